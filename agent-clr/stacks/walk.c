#include "agent-clr/stacks/walk.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent-clr/runtime.h"

enum {
	WITH_REGISTERS = 1,
	FIRST_ROOM = 64,
	MOST_RETRIES = 400,
	RETRY_MICROSECONDS = 250,
/* In the runtime's CONTEXT. */
#ifdef __x86_64__
	STACK_POINTER_OFFSET = 0x98,
	FRAME_POINTER_OFFSET = 0xa0,
#else
	STACK_POINTER_OFFSET = 0x100,
	FRAME_POINTER_OFFSET = 0xf0,
#endif
	LEAST_CONTEXT_BYTES = 0x108,
};

/* It only takes notes, as the runtime may hold off collections meanwhile. */
static rt_hresult note_frame(rt_function_id function, uintptr_t code, uintptr_t frame_info,
			     uint32_t context_size, const uint8_t *context, void *argument)
{
	(void)frame_info;
	struct rt_walk *walk = argument;
	if ((!function && !walk->keeps_native_runs) || context_size < LEAST_CONTEXT_BYTES)
		return RT_S_OK;
	if (walk->count == walk->room) {
		size_t room = walk->room ? 2 * walk->room : FIRST_ROOM;
		struct rt_walked_frame *frames = reallocarray(walk->frames, room, sizeof(*frames));
		walk->lacked_memory |= !frames;
		if (!frames)
			return RT_E_OUTOFMEMORY;
		walk->frames = frames;
		walk->room = room;
	}
	struct rt_walked_frame *frame = &walk->frames[walk->count++];
	frame->function = function;
	frame->code = code;
	memcpy(&frame->stack_pointer, context + STACK_POINTER_OFFSET, sizeof(uintptr_t));
	memcpy(&frame->frame_pointer, context + FRAME_POINTER_OFFSET, sizeof(uintptr_t));
	return RT_S_OK;
}

bool rt_walk_thread(struct rt_walk *walk, uintptr_t thread)
{
	size_t before = walk->count;
	for (;;) {
		const rt_hresult result = RT_CALL(rt_runtime, DoStackSnapshot, thread, note_frame,
						  WITH_REGISTERS, walk, NULL, 0);
		if (result == RT_S_OK)
			return true;
		/* That is for one that has set out for managed code, and is yet to be held. */
		if (result != RT_E_NOTIMPL || walk->retries++ >= MOST_RETRIES)
			break;
		usleep(RETRY_MICROSECONDS);
	}
	walk->count = before;
	return false;
}

size_t rt_walk_beyond(const struct rt_walk *walk, const struct rt_method_ref *entered)
{
	for (size_t at = 0; at < walk->count; at++) {
		struct rt_method_ref method = rt_runtime_method_of(walk->frames[at].function);
		if (method.module == entered->module && method.token == entered->token)
			return at + 1;
	}
	return 0;
}
