#include "agent-clr/rewrite/inlining_hints.h"

#include "agent-clr/views.h"

/* MethodImplAttributes */
enum {
	NO_INLINING = 0x8,
	NO_OPTIMIZATION = 0x40,
	AGGRESSIVE_INLINING = 0x100,
};

enum {
	/* The most that the JIT considers without a profile. */
	MOST_BODY_BYTES = 128
};

static uint32_t flags_of(const struct rt_traced_method *method)
{
	return rt_metadata_method(method->assembly->import, method->definition.token, NULL)
		.implementation;
}

static void set_hint(struct rt_traced_method *method, bool is_wanted)
{
	struct rt_emit *emit = rt_view_open(method->assembly, RT_VIEW_EMIT);
	uint32_t flags =
		(flags_of(method) & ~AGGRESSIVE_INLINING) | (is_wanted ? AGGRESSIVE_INLINING : 0);
	if (emit && RT_CALL(emit, SetMethodImplFlags, method->definition.token, flags) >= 0)
		method->is_hinted = is_wanted;
	rt_release(emit);
}

void rt_inlining_hint(struct rt_traced_method *method)
{
	if (method->body_size <= MOST_BODY_BYTES &&
	    !(flags_of(method) & (NO_INLINING | NO_OPTIMIZATION | AGGRESSIVE_INLINING)))
		set_hint(method, true);
}

void rt_inlining_hints_withdraw(struct rt_assembly *assembly)
{
	for (struct rt_traced_method *method = assembly->traced_methods; method;
	     method = method->next) {
		if (method->is_hinted)
			set_hint(method, false);
	}
}
