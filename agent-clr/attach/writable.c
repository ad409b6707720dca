#include "agent-clr/attach/writable.h"

#include "agent-clr/attach/compile_gate.h"
#include "agent-clr/attach/suspension.h"
#include "agent-clr/choice.h"
#include "agent-clr/views.h"

bool rt_lacks_probe_tokens(const struct rt_assembly *assembly)
{
	for (uint32_t row = 1; row <= assembly->method_count && !assembly->tokens.quick_probe;
	     row++) {
		if (assembly->verdicts[row] == RT_CHOSEN)
			return true;
	}
	return false;
}

static struct rt_assembly *next_lacking(struct rt_assembly *assembly)
{
	while (assembly && !rt_lacks_probe_tokens(assembly))
		assembly = assembly->next;
	return assembly;
}

bool rt_make_assemblies_writable(void)
{
	struct rt_assembly *assembly = next_lacking(rt_assemblies_first());
	if (!assembly)
		return true;
	rt_gate_bar_all();
	bool is_suspended = rt_suspend_runtime();
	if (is_suspended) {
		rt_await_rest();
		for (; assembly; assembly = next_lacking(assembly->next))
			rt_release(rt_view_open(assembly, RT_VIEW_EMIT));
		rt_resume_runtime();
	}
	return is_suspended;
}
