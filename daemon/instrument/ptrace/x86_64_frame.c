#include "instrument/ptrace/x86_64_frame.h"

#include <cpuid.h>
#include <elf.h>
#include <errno.h>
#include <linux/rseq.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

/* The kernel's own values. */
enum {
	ERESTARTSYS = 512,
	ERESTARTNOINTR = 513,
	ERESTARTNOHAND = 514,
	ERESTART_RESTARTBLOCK = 516,
	CONTEXT_HAS_XSTATE_AND_SS = 7,
};

enum {
	XSAVE_SOFTWARE_BYTES_AT = 464,
	XSAVE_HEADER_AT = 512,
	XSAVE_LEAST_BYTES = 576,
	XSAVE_LEAF = 0xd,
	X87_AND_SSE = 3,
	SEARCHED_STACK_BYTES = 32 << 10,
};

struct signal_frame {
	uint64_t restorer, flags, link;
	stack_t stack;
	mcontext_t context;
	uint64_t blocked_signals;
};

struct rt_xstate_layout rt_xstate_layout(void)
{
	struct rt_xstate_layout layout = {0};
	unsigned low, high, size, offset, unused;
	__cpuid_count(XSAVE_LEAF, 0, low, size, offset, high);
	for (unsigned i = 2; i < RT_XSTATE_COMPONENTS; i++) {
		if (!(((uint64_t)high << 32 | low) >> i & 1))
			continue;
		__cpuid_count(XSAVE_LEAF, i, size, offset, unused, unused);
		layout.ends[i] = offset + size;
	}
	return layout;
}

bool rt_was_waiting(const struct user_regs_struct *registers)
{
	long error = -(long)registers->rax;
	return (long)registers->orig_rax >= 0 &&
	       (error == ERESTARTSYS || error == ERESTARTNOINTR || error == ERESTARTNOHAND ||
		error == ERESTART_RESTARTBLOCK);
}

bool rt_read_registers(pid_t thread, bool is_job_control, struct user_regs_struct *registers)
{
	if (ptrace(PTRACE_GETREGS, thread, 0, registers) < 0)
		return false;
	/* The descriptor is closed, whatever close says. */
	if (is_job_control || (long)registers->orig_rax < 0 || registers->orig_rax == SYS_close ||
	    (long)registers->rax != -EINTR)
		return true;
	registers->rax = -ERESTARTNOHAND;
	return ptrace(PTRACE_SETREGS, thread, 0, registers) == 0;
}

void rt_abort_sequence(const struct rt_address_space *space, pid_t thread,
		       struct user_regs_struct *registers)
{
	struct __ptrace_rseq_configuration area;
	uint64_t current;
	struct rseq_cs sequence;
	if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread, sizeof(area), &area) > 0 &&
	    area.rseq_abi_pointer &&
	    rt_address_space_read(space, area.rseq_abi_pointer + offsetof(struct rseq, rseq_cs),
				  &current, sizeof(current)) &&
	    current && rt_address_space_read(space, current, &sequence, sizeof(sequence)) &&
	    registers->rip - sequence.start_ip < sequence.post_commit_offset)
		registers->rip = sequence.abort_ip;
}

bool rt_was_cut_short(const struct user_regs_struct *registers)
{
	long call = (long)registers->orig_rax, moved = (long)registers->rax;
	bool transfers = call == SYS_read || call == SYS_pread64 || call == SYS_write ||
			 call == SYS_sendto || call == SYS_getrandom;
	uint64_t asked = call == SYS_getrandom ? registers->rsi : registers->rdx;
	return transfers && moved > 0 && (uint64_t)moved < asked && moved % PAGE_SIZE == 0;
}

bool rt_handler_ends_wait(const struct user_regs_struct *registers)
{
	return rt_was_waiting(registers) && (long)registers->rax == -ERESTARTNOHAND;
}

void rt_rewind_call(struct user_regs_struct *registers)
{
	registers->rax = registers->orig_rax;
	registers->orig_rax = -1;
	registers->rip -= RT_SYSCALL_BYTES;
}

bool rt_stack_is_bounded(const struct rt_address_space *space, pid_t thread,
			 const struct user_regs_struct *registers)
{
	uintptr_t guard_end = 0;
	RT_VECTOR_EACH (mapping, &space->mappings.list) {
		if (registers->rsp > mapping->start && registers->rsp <= mapping->end) {
			/* glibc keeps a thread's descriptor at the top of its stack. */
			bool is_own = thread != space->pid && registers->fs_base > registers->rsp &&
				      registers->fs_base < mapping->end;
			return is_own || strcmp(mapping->path, "[stack]") == 0 ||
			       (!*mapping->path && guard_end == mapping->start);
		}
		guard_end = mapping->is_guard ? mapping->end : 0;
	}
	return false;
}

static void fill_context(greg_t *to, struct user_regs_struct registers)
{
	/* sigreturn starts no call again. */
	if (rt_was_waiting(&registers))
		rt_rewind_call(&registers);
	const struct user_regs_struct *from = &registers;
	const uint64_t values[NGREG] = {
		[REG_R8] = from->r8,
		[REG_R9] = from->r9,
		[REG_R10] = from->r10,
		[REG_R11] = from->r11,
		[REG_R12] = from->r12,
		[REG_R13] = from->r13,
		[REG_R14] = from->r14,
		[REG_R15] = from->r15,
		[REG_RDI] = from->rdi,
		[REG_RSI] = from->rsi,
		[REG_RBP] = from->rbp,
		[REG_RBX] = from->rbx,
		[REG_RDX] = from->rdx,
		[REG_RCX] = from->rcx,
		[REG_RSP] = from->rsp,
		[REG_EFL] = from->eflags,
		[REG_RAX] = from->rax,
		[REG_RIP] = from->rip,
		[REG_CSGSFS] = from->cs | from->ss << 48,
	};
	memcpy(to, values, sizeof(values));
}

/* Only the components that are in use, as the thread's stack may be small. Gives the size. */
static size_t fill_xstate(unsigned char *to, const struct rt_thread_state_x86 *state,
			  const struct rt_xstate_layout *layout)
{
	if (state->xstate_kind == NT_PRFPREG) {
		memcpy(to, state->xstate, XSAVE_SOFTWARE_BYTES_AT);
		memset(to + XSAVE_SOFTWARE_BYTES_AT, 0, sizeof(struct _fpx_sw_bytes));
		return XSAVE_HEADER_AT;
	}
	uint64_t in_use;
	memcpy(&in_use, state->xstate + XSAVE_HEADER_AT, sizeof(in_use));
	uint32_t size = XSAVE_LEAST_BYTES;
	for (int i = 0; i < RT_XSTATE_COMPONENTS; i++)
		size = in_use >> i & 1 ? MAX(size, layout->ends[i]) : size;
	size = MIN(size, state->xstate_size);
	const struct _fpx_sw_bytes described = {
		.magic1 = FP_XSTATE_MAGIC1,
		.extended_size = size + FP_XSTATE_MAGIC2_SIZE,
		.xstate_bv = in_use | X87_AND_SSE,
		.xstate_size = size,
	};
	memcpy(to, state->xstate, size);
	memcpy(to + XSAVE_SOFTWARE_BYTES_AT, &described, sizeof(described));
	memcpy(to + size, &(uint32_t){FP_XSTATE_MAGIC2}, FP_XSTATE_MAGIC2_SIZE);
	return described.extended_size;
}

uintptr_t rt_write_signal_frame(const struct rt_address_space *space,
				const struct rt_thread_state_x86 *state,
				const struct rt_xstate_layout *layout, uintptr_t restorer,
				struct rt_covered_bytes *covered)
{
	struct {
		struct signal_frame frame;
		unsigned char xstate[RT_MOST_XSTATE_BYTES + FP_XSTATE_MAGIC2_SIZE];
	} image;
	size_t xstate_size = fill_xstate(image.xstate, state, layout);
	uintptr_t xstate_at =
		(state->registers.rsp - RT_RED_ZONE - xstate_size) & -RT_XSAVE_ALIGNMENT;
	image.frame = (struct signal_frame){
		.restorer = restorer,
		.flags = CONTEXT_HAS_XSTATE_AND_SS,
		/* sigreturn passes over flags that are invalid, and the signal stack stays as it
		   is. */
		.stack.ss_flags = SS_ONSTACK | SS_DISABLE,
		.context.fpregs = (fpregset_t)xstate_at,
		.blocked_signals = state->blocked_signals,
	};
	fill_context(image.frame.context.gregs, state->registers);
	uintptr_t frame_at = xstate_at - sizeof(image.frame);
	/* Unlike a write to /proc/PID/mem, this stops at a guard page. */
	struct iovec from = {&image, sizeof(image.frame) + xstate_size},
		     to = {(void *)frame_at, from.iov_len};
	_Static_assert(sizeof(image) <= sizeof(covered->bytes), "a frame must fit");
	covered->size = from.iov_len;
	if (!rt_address_space_read(space, frame_at, covered->bytes, covered->size))
		return 0;
	return process_vm_writev(space->pid, &from, 1, &to, 1, 0) == (ssize_t)from.iov_len
		       ? frame_at
		       : 0;
}

/* A frame whose handler has returned may still lie on the stack. Its signal is no longer blocked.
 */
uintptr_t rt_find_signal_frame(const struct rt_address_space *space,
			       const struct rt_thread_state_x86 *state, uint64_t caught_signals,
			       uintptr_t restorer)
{
	uint64_t suspects = state->blocked_signals & caught_signals;
	uint64_t words[SEARCHED_STACK_BYTES / sizeof(uint64_t)];
	ssize_t size = suspects ? pread(space->memory, words, sizeof(words),
					(off_t)(state->registers.rsp & -sizeof(*words)))
				: 0;
	struct signal_frame frame;
	for (size_t i = 0; (ssize_t)(i * sizeof(*words) + sizeof(frame)) <= size; i++) {
		if (words[i] != restorer)
			continue;
		memcpy(&frame, &words[i], sizeof(frame));
		if (suspects & ~frame.blocked_signals &&
		    (uint16_t)frame.context.gregs[REG_CSGSFS] == state->registers.cs)
			return frame.context.gregs[REG_RIP];
	}
	return 0;
}
