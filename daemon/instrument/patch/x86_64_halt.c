#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <ucontext.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "instrument/patch/halt.h"
#include "instrument/ptrace/tracee.h"
#include "instrument/ptrace/x86_64_frame.h"
#include "instrument/ptrace/x86_64_hold.h"
#include "proto/clock.h"

enum {
	/* A thread that is slow to stop must not hold up the others: all go on, and we try again.
	 */
	FIRST_PATIENCE_NS = 10000000,
	PATIENCE_NS_A_THREAD = 50000,
	ATTEMPTS = 8,
	RETRY_US = 20000,
	/* Of a stack whose end is not known, such as a fiber's or a signal stack on the heap. */
	MOST_SEARCHED_BYTES = 256 << 10,
	MOST_NESTED_STACKS = 4,
	MOST_BYTES_TO_XSAVE = 1024,
};

struct halt {
	const struct rt_address_space *space;
	const struct rt_halt_job *job;
	uint64_t patience_ns;
	struct rt_hold hold;
	/* The ids of its threads. */
	struct rt_map known;
	/* The first from moving one. */
	struct rt_error *failure;
};

static size_t bytes_to_search(const struct halt *halt, const struct rt_held_thread *thread,
			      uint64_t stack)
{
	const struct rt_mapping *mapping = rt_mappings_from(&halt->space->mappings, stack);
	if (!mapping)
		return MOST_SEARCHED_BYTES;
	uint64_t descriptor = thread->registers.fs_base;
	/* glibc keeps a thread's descriptor at the top of its stack. */
	if (thread->id != halt->space->pid && mapping->start <= stack && descriptor > stack &&
	    descriptor < mapping->end)
		return descriptor - stack;
	if (strcmp(mapping->path, "[stack]") == 0 && mapping->start < stack + MOST_SEARCHED_BYTES)
		return mapping->end - stack;
	return mapping->start <= stack ? MIN(mapping->end - stack, MOST_SEARCHED_BYTES)
				       : MOST_SEARCHED_BYTES;
}

/* By its shape, as a handler may have any restorer, and may leave its signal unblocked. */
static bool is_signal_frame(const ucontext_t *context, uint64_t address,
			    const struct rt_held_thread *thread)
{
	uintptr_t vectors = (uintptr_t)context->uc_mcontext.fpregs;
	return !context->uc_link && vectors - address < MOST_BYTES_TO_XSAVE &&
	       vectors % RT_XSAVE_ALIGNMENT == 0 &&
	       (uint16_t)context->uc_mcontext.gregs[REG_CSGSFS] == thread->registers.cs;
}

/* Leaves in `*stack` where a frame leads from a signal stack to another, or 0. */
static struct rt_error *move_signal_frames(const struct halt *halt,
					   const struct rt_held_thread *thread, uint64_t *stack)
{
	const uint64_t start = *stack & -sizeof(uint64_t);
	size_t size = bytes_to_search(halt, thread, start);
	RT_CLEANUP(rt_free) char *copy = malloc(size + sizeof(ucontext_t));
	if (!copy)
		return rt_error_no_memory();
	size = (size_t)MAX(pread(halt->space->memory, copy, size, (off_t)start), 0);
	*stack = 0;
	for (size_t at = 0; at + offsetof(ucontext_t, uc_sigmask) <= size; at += sizeof(uint64_t)) {
		const ucontext_t *context = (const ucontext_t *)(copy + at);
		if (!is_signal_frame(context, start + at, thread))
			continue;
		const greg_t *saved = context->uc_mcontext.gregs;
		uint64_t moved = halt->job->move(halt->job->context, saved[REG_RIP]);
		if (moved != (uint64_t)saved[REG_RIP] &&
		    !rt_address_space_write(halt->space, start + ((char *)&saved[REG_RIP] - copy),
					    &moved, sizeof(moved)))
			return rt_address_space_gone();
		if (saved[REG_RSP] - start >= size)
			*stack = saved[REG_RSP];
	}
	return NULL;
}

static struct rt_error *move_thread(const struct halt *halt, const struct rt_held_thread *thread)
{
	const struct rt_halt_job *job = halt->job;
	struct user_regs_struct registers = thread->registers;
	/* The kernel may yet step back to the instruction that made the call. */
	const uint64_t call = registers.rip - RT_SYSCALL_BYTES;
	if (rt_was_waiting(&registers) && (job->move(job->context, call) != call ||
					   job->move(job->context, registers.rip) != registers.rip))
		rt_rewind_call(&registers);
	registers.rip = job->move(job->context, registers.rip);
	if (registers.rip != thread->registers.rip &&
	    ptrace(PTRACE_SETREGS, thread->id, 0, &registers) < 0)
		return rt_address_space_gone();
	uint64_t stack = registers.rsp;
	for (int i = 0; stack && i < MOST_NESTED_STACKS; i++)
		RT_TRY(move_signal_frames(halt, thread, &stack));
	return NULL;
}

/* Threads move first, to stubs that work either way: so they are safe if we are killed. */
static void move_stopped(void *context, struct rt_held_thread *thread)
{
	struct halt *halt = context;
	if (halt->job->move && !halt->failure)
		halt->failure = move_thread(halt, thread);
}

static struct rt_error *seize_new_threads(struct halt *halt)
{
	RT_CLEANUP(rt_vector_free) rt_numbers ids = {0};
	RT_TRY(rt_proc_list_threads(halt->space->pid, &ids));
	RT_VECTOR_EACH (id, &ids) {
		if (rt_map_find(&halt->known, *id))
			continue;
		if (!rt_map_add(&halt->known, *id))
			return rt_error_no_memory();
		RT_TRY(RT_VECTOR_PUSH(&halt->hold.threads,
				      (struct rt_held_thread){.id = (pid_t)*id}));
	}
	rt_hold_seize(&halt->hold);
	RT_VECTOR_EACH (thread, &halt->hold.threads) {
		if (thread->state == RT_HOLD_DENIED)
			return rt_error_new(
				"ptrace is denied: a debugger has attached, or a security "
				"policy forbids it");
	}
	return NULL;
}

/* Those that sleep come first, so the busy ones stand still no longer for there being many. */
static bool stop_seized(struct halt *halt)
{
	const uint64_t patience_ns =
		halt->patience_ns + (halt->hold.threads.count * PATIENCE_NS_A_THREAD);
	for (int running = false; running <= true; running++) {
		rt_hold_interrupt(&halt->hold, running);
		if (!rt_hold_await(&halt->hold, rt_clock_ns(CLOCK_MONOTONIC) + patience_ns))
			return false;
	}
	return true;
}

static struct rt_error *do_job(void *context)
{
	struct halt *halt = context;
	/* Seizing stops nothing, so it is over before the pause begins. */
	RT_TRY(seize_new_threads(halt));
	rt_hurry(true);
	for (size_t stopped = 0; stopped != halt->hold.threads.count;) {
		if (!stop_seized(halt))
			return rt_error_coded(EAGAIN, "one of its threads does not stop, as in a "
						      "wait for a disk or for a child of vfork");
		stopped = halt->hold.threads.count;
		RT_TRY(seize_new_threads(halt));
	}
	if (rt_address_space_is_gone(halt->space))
		return rt_address_space_gone();
	RT_TRY(RT_TAKE(halt->failure));
	halt->job->act(halt->job->context);
	return NULL;
}

struct rt_error *rt_halt(const struct rt_address_space *space, const struct rt_halt_job *job)
{
	for (int attempts = 0;; usleep(RETRY_US)) {
		struct halt halt = {
			.space = space,
			.job = job,
			.patience_ns = (uint64_t)FIRST_PATIENCE_NS << attempts,
			.hold = {.pid = space->pid, .stopped = move_stopped, .context = &halt},
		};
		struct rt_error *err = rt_hold_run(&halt.hold, do_job);
		rt_vector_free(&halt.hold.threads);
		rt_map_free(&halt.known);
		rt_error_free(halt.failure);
		if (!err || rt_error_code(err) != EAGAIN || ++attempts == ATTEMPTS)
			return err;
		rt_error_free(err);
	}
}
