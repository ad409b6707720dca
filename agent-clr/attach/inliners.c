#include "agent-clr/attach/inliners.h"

#include <search.h>

#include "agent-clr/choice.h"
#include "agent-clr/patterns.h"
#include "agent-clr/runtime.h"

static int compare_tokens(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Nearly all its methods are compiled anew in any case, so the rest are not worth a search. */
static bool is_wholly_chosen(const struct rt_assembly *assembly)
{
	return assembly->method_count && !rt_patterns_filter_methods();
}

/* Code is inlined only among assemblies that were compiled together, and those ship together. */
static bool may_inline(const struct rt_assembly *host, const struct rt_assembly *guest)
{
	size_t folder_length = basename(host->path) - host->path;
	return host->flags & guest->flags & RT_MODULE_READY_TO_RUN &&
	       guest->path + folder_length == basename(guest->path) &&
	       memcmp(host->path, guest->path, folder_length) == 0;
}

static void note_all(struct rt_method_list *list)
{
	struct rt_method_ref inliner;
	uint32_t count;
	while (RT_CALL(list, Next, 1, &inliner, &count) == RT_S_OK) {
		struct rt_assembly *owner = rt_assemblies_find(inliner.module);
		if (owner)
			tsearch((void *)(uintptr_t)inliner.token, &owner->inliners, compare_tokens);
	}
}

static void search(const struct rt_assembly *host, const struct rt_assembly *guest)
{
	if (is_wholly_chosen(host) || !may_inline(host, guest))
		return;
	for (uint32_t row = 1; row <= guest->method_count; row++) {
		struct rt_method_list *list = NULL;
		int32_t is_incomplete;
		if (guest->verdicts[row] != RT_LEFT_ALONE &&
		    RT_CALL(rt_runtime, EnumNgenModuleMethodsInliningThisMethod, host->id,
			    guest->id, RT_TOKEN_METHOD | row, &is_incomplete, &list) >= 0)
			note_all(list);
		rt_release(list);
	}
}

void rt_inliners_find(struct rt_assembly *loaded)
{
	if (!(loaded->flags & RT_MODULE_READY_TO_RUN))
		return;
	rt_assemblies_lock();
	for (struct rt_assembly *other = rt_assemblies_first(); other; other = other->next) {
		search(loaded, other);
		if (other != loaded)
			search(other, loaded);
	}
	rt_assemblies_unlock();
}

bool rt_inliners_include(struct rt_assembly *assembly, uint32_t method)
{
	if (is_wholly_chosen(assembly))
		return true;
	rt_assemblies_lock();
	bool is_found = tfind((void *)(uintptr_t)method, &assembly->inliners, compare_tokens);
	rt_assemblies_unlock();
	return is_found;
}

bool rt_inliners_may_exist(const struct rt_assembly *host)
{
	rt_assemblies_lock();
	const struct rt_assembly *guest = rt_assemblies_first();
	while (guest && !(guest->method_count && may_inline(host, guest)))
		guest = guest->next;
	rt_assemblies_unlock();
	return guest;
}
