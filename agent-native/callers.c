#include "agent-native/callers.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "agent-native/blocks.h"
#include "agent-native/cursor.h"
#include "agent-native/gate.h"
#include "agent-native/modules.h"
#include "agent-native/own_stack.h"
#include "agent-native/patch/stubs.h"
#include "agent-native/process.h"

enum {
	/* Takes well under a millisecond. */
	MOST_SCANNED_BYTES = 256 << 10,
	LEAST_ADDRESS = 64 << 10,
	ADDRESS_BITS = 48,
};

static bool send_note(struct rt_thread *thread, uint64_t value, enum rt_record_kind kind,
		      uint64_t payload)
{
	return rt_block_make_room(thread, 1) &&
	       rt_append(thread, value, rt_note_word(kind, payload));
}

static uint64_t module_of(uintptr_t value)
{
	if (value < LEAST_ADDRESS || value >> ADDRESS_BITS)
		return 0;
	rt_process_lock();
	uint16_t module = rt_module_number(value);
	rt_process_unlock();
	return module;
}

/* The bytes above `stack` that are safe to read; 0 on a fiber's stack or a signal's. */
static size_t readable_bytes(const struct rt_thread *thread, uintptr_t stack)
{
	uint64_t bounds = rt_own_stack(thread->tid == rt_agent.process->pid);
	size_t size = (bounds >> 32) * RT_STACK_SIZE_UNIT;
	size_t below = (size_t)(rt_position(stack) - (uint32_t)bounds) * RT_POSITION_UNIT;
	/* The size was rounded up, and no frame is in the last unit. */
	if (below + RT_STACK_SIZE_UNIT >= size)
		return 0;
	size_t bytes = MIN(size - below - RT_STACK_SIZE_UNIT, MOST_SCANNED_BYTES);
	/* The program may have put a guard page in a local array. */
	uintptr_t page = stack & -(uintptr_t)RT_LARGEST_PAGE_BYTES;
	return RT_SYSCALL(SYS_madvise, page, stack + bytes - page, MADV_POPULATE_READ) < 0 ? 0
											   : bytes;
}

static bool send_stack(struct rt_thread *thread, const struct rt_hook *hook, size_t most_bytes)
{
	rt_process_lock();
	const uintptr_t code = rt_stubs_origin(hook->return_address);
	rt_process_unlock();
	bool sent = send_note(thread, code, RT_NOTE_STACK_WORD, module_of(code) << 32) &&
		    send_note(thread, hook->frame_pointer, RT_NOTE_STACK_WORD, 0) &&
		    send_note(thread, hook->stack, RT_NOTE_STACK_WORD, 0);
	const size_t readable = readable_bytes(thread, hook->stack);
	const size_t bytes = MIN(readable, most_bytes);
	const volatile uintptr_t *words = (const uintptr_t *)hook->stack;
	for (size_t i = 0, notes = 3;
	     sent && i < bytes / sizeof(*words) && notes < RT_MAX_CALLER_NOTES; i++) {
		uintptr_t value = words[i];
		bool is_in_stack = value - hook->stack < bytes;
		uint64_t module = is_in_stack ? 0 : module_of(value);
		if (!is_in_stack && !module)
			continue;
		sent = send_note(thread, value, RT_NOTE_STACK_WORD,
				 module << 32 | rt_position((uintptr_t)&words[i]));
		notes++;
	}
	return sent;
}

/*
 * A hooked frame that has had no event is older than the recording or the gap, so its time is left
 * at 0, which stands for that. A probe with no frames told gives a site, but no words.
 */
void rt_callers_tell(struct rt_thread *thread, const struct rt_hook *hook, uint32_t site)
{
	if ((rt_site_is_managed(hook->kind) || send_stack(thread, hook, SIZE_MAX)) &&
	    send_note(thread, 0, RT_NOTE_CALLERS, site ?: RT_MAX_SITES))
		thread->callers = RT_CALLERS_TOLD;
}

void rt_callers_tell_managed(struct rt_thread *thread, const struct rt_managed_frame *frames,
			     size_t count)
{
	bool sent = count <= RT_MAX_CALLER_NOTES;
	while (sent && count--)
		sent = send_note(thread, frames[count].stack_pointer, RT_NOTE_OUTER_METHOD,
				 frames[count].method - rt_agent.first_method);
	if (sent && send_note(thread, rt_now(), RT_NOTE_CALLERS, 0))
		thread->callers = RT_CALLERS_TOLD;
}

static bool send_caller(struct rt_thread *thread, const struct rt_managed_caller *caller,
			uintptr_t end)
{
	if (caller->is_managed)
		return send_note(thread, 0, RT_NOTE_MANAGED_CALLER, caller->place);
	const struct rt_hook registers = {.return_address = caller->code,
					  .stack = caller->stack_pointer,
					  .frame_pointer = caller->frame_pointer};
	return send_stack(thread, &registers, end - caller->stack_pointer) &&
	       send_note(thread, 0, RT_NOTE_NATIVE_CALLERS, 0);
}

bool rt_callers_tell_stack(struct rt_thread *thread, const struct rt_hook *hook, uint32_t site,
			   uint64_t began)
{
	const struct rt_managed_stack *stack = hook->callers;
	bool sent = stack || (send_stack(thread, hook, SIZE_MAX) &&
			      send_note(thread, 0, RT_NOTE_NATIVE_CALLERS, site));
	for (size_t i = 0; sent && stack && i < stack->count; i++)
		sent = send_caller(thread, &stack->callers[i],
				   i + 1 < stack->count ? stack->callers[i + 1].stack_pointer
							: UINTPTR_MAX);
	return sent && send_note(thread, began, RT_NOTE_ENTRY_STACK, site);
}
