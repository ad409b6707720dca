/* A stopped thread's state, and the signal frame from which it can restore that by itself. */
#pragma once

#include <sys/user.h>

#include "instrument/address_space.h"

enum {
	RT_RED_ZONE = 128,
	RT_SYSCALL_BYTES = 2,
	RT_XSAVE_ALIGNMENT = 64,
	RT_MOST_XSTATE_BYTES = 16 << 10,
	RT_XSTATE_COMPONENTS = 64
};

struct rt_thread_state_x86 {
	struct user_regs_struct registers;
	uint64_t blocked_signals;
	/* NT_X86_XSTATE, or NT_PRFPREG on a processor that has only FXSAVE. */
	uintptr_t xstate_kind;
	size_t xstate_size;
	unsigned char xstate[RT_MOST_XSTATE_BYTES];
};

/* Where each component ends in an XSAVE area. Asking is slow in a virtual machine. */
struct rt_xstate_layout {
	uint32_t ends[RT_XSTATE_COMPONENTS];
};

struct rt_xstate_layout rt_xstate_layout(void);

/* Whether the stop broke into a system call. */
bool rt_was_waiting(const struct user_regs_struct *registers);

/*
 * Of a thread that has just stopped. A call that failed with EINTR for that will start again,
 * unless a signal handler is to run or job control has stopped it.
 */
bool rt_read_registers(pid_t thread, bool is_job_control, struct user_regs_struct *registers);

/*
 * Call it before the stopped thread runs other code. The kernel would take that for the end of its
 * restartable sequence, and so fail to abort it.
 */
void rt_abort_sequence(const struct rt_address_space *space, pid_t thread,
		       struct user_regs_struct *registers);

/* Whether the call has just moved whole pages, but fewer than it was asked to. */
bool rt_was_cut_short(const struct user_regs_struct *registers);

/* Whether the stop broke into a wait that any signal handler ends, such as ppoll. */
bool rt_handler_ends_wait(const struct user_regs_struct *registers);

/* Goes back to the instruction that made the call, so that no handler can end it. */
void rt_rewind_call(struct user_regs_struct *registers);

/* False for a stack whose end is unknown, such as a fiber's on the heap: data may lie below it. */
bool rt_stack_is_bounded(const struct rt_address_space *space, pid_t thread,
			 const struct user_regs_struct *registers);

/* What lay where the frame was written. */
struct rt_covered_bytes {
	size_t size;
	unsigned char bytes[RT_MOST_XSTATE_BYTES + 512];
};

/* Writes the frame below the red zone, and gives its address, or 0. It begins with `restorer`. */
uintptr_t rt_write_signal_frame(const struct rt_address_space *space,
				const struct rt_thread_state_x86 *state,
				const struct rt_xstate_layout *layout, uintptr_t restorer,
				struct rt_covered_bytes *covered);

/* See rt_tracee_interrupted_address(). */
uintptr_t rt_find_signal_frame(const struct rt_address_space *space,
			       const struct rt_thread_state_x86 *state, uint64_t caught_signals,
			       uintptr_t restorer);
