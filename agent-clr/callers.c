#include "agent-clr/callers.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "agent-clr/attach/session.h"
#include "agent-clr/runtime.h"
#include "agent-clr/stacks/entry_stacks.h"
#include "agent-clr/stacks/walk.h"
#include "agent-native/managed/managed.h"

/* Where the frame keeps its return address, or NULL if its caller is not a managed frame. */
static const uintptr_t *return_slot(const struct rt_walk *walk, size_t at)
{
	if (at + 1 == walk->count)
		return NULL;
	const struct rt_walked_frame *caller = &walk->frames[at + 1];
	const uintptr_t *slot = (const uintptr_t *)caller->stack_pointer - 1;
	return *slot == caller->code ? slot : NULL;
}

static bool is_chosen(rt_function_id function, uint32_t *number)
{
	return rt_session_number_caller(rt_runtime_method_of(function), number);
}

static void give_callers(const struct rt_walk *walk, size_t outside)
{
	struct rt_managed_frame *callers = calloc(walk->count, sizeof(*callers));
	if (!callers)
		return;
	size_t count = 0;
	for (size_t at = outside; at < walk->count; at++) {
		if (!is_chosen(walk->frames[at].function, &callers[count].method))
			continue;
		if (!count)
			rt_managed_watch_caller(return_slot(walk, at));
		callers[count++].stack_pointer = walk->frames[at].stack_pointer;
	}
	rt_managed_give_callers(callers, count);
	free(callers);
}

/* The runtime too overwrites a return address for a while, to stop a thread for a collection. */
static void review_callers(const struct rt_walk *walk, size_t outside, const uintptr_t *slot,
			   uintptr_t return_address)
{
	uintptr_t end = (uintptr_t)(slot + 1);
	size_t at = outside;
	for (uint32_t number; at < walk->count; at++) {
		const struct rt_walked_frame outermost = {.stack_pointer = UINTPTR_MAX};
		const struct rt_walked_frame *caller =
			at + 1 < walk->count ? &walk->frames[at + 1] : &outermost;
		if (caller->stack_pointer == end && caller->code == return_address) {
			rt_managed_watch_caller(return_slot(walk, at));
			return;
		}
		if (caller->stack_pointer > end && is_chosen(walk->frames[at].function, &number))
			break;
	}
	uintptr_t alive = walk->frames[MIN(at, walk->count - 1)].stack_pointer;
	rt_managed_end_callers(MAX(alive, end) - sizeof(*slot));
	if (at < walk->count)
		rt_managed_watch_caller(return_slot(walk, at));
}

static void look_at_callers(const struct rt_method_ref *entered)
{
	uintptr_t return_address;
	const uintptr_t *slot = rt_managed_doubted_caller(&return_address);
	bool are_due = rt_managed_lacks_callers();
	if (!are_due && !slot)
		return;
	rt_managed_watch_caller(NULL);
	struct rt_walk walk = {0};
	size_t outside = rt_walk_thread(&walk, RT_OWN_THREAD) ? rt_walk_beyond(&walk, entered) : 0;
	if (outside && are_due)
		give_callers(&walk, outside);
	else if (outside)
		review_callers(&walk, outside, slot, return_address);
	free(walk.frames);
}

void rt_enter_slowly(uint32_t method, const struct rt_method_ref *definition)
{
	int saved_errno = errno;
	if (!rt_managed_is_off(method))
		look_at_callers(definition);
	bool has_entered = rt_enter_with_stack(method, definition);
	errno = saved_errno;
	if (!has_entered)
		rt_managed_enter_slowly(method);
}
