#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "instrument/patch/halt.h"
#include "instrument/seizing.h"
#include "instrument/tracee.h"
#include "instrument/x86_64_frame.h"
#include "proto/clock.h"

enum {
	/* A thread that is slow to stop must not hold up the others: all go on, and we try again.
	 */
	FIRST_PATIENCE_NS = 10000000,
	PATIENCE_NS_A_THREAD = 50000,
	ATTEMPTS = 8,
	RETRY_US = 20000,
	RECHECK_NS = 200000,
	SYSCALL_BYTES = 2,
	/* Of a stack whose end is not known, such as a fiber's or a signal stack on the heap. */
	MOST_SEARCHED_BYTES = 256 << 10,
	MOST_NESTED_STACKS = 4,
	XSAVE_ALIGNMENT = 64,
	MOST_BYTES_TO_XSAVE = 1024,
};

struct held {
	pid_t id;
	enum {
		STOPPING,
		STOPPED,
		GONE
	} state;
	/* The one that it was about to take. */
	int signal;
	struct user_regs_struct registers;
};

struct halt {
	const struct rt_address_space *space;
	const struct rt_halt_job *job;
	uint64_t patience_ns;
	RT_VECTOR(struct held) threads;
	/* Their ids. */
	struct rt_map known;
	struct rt_error *outcome;
};

static struct rt_error *seize(struct halt *halt, pid_t id)
{
	RT_TRY(RT_VECTOR_RESERVE(&halt->threads, halt->threads.count + 1));
	if (!rt_map_at(&halt->known, id))
		return rt_error_no_memory();
	bool is_seized = rt_seize_another(id);
	if (!is_seized && !rt_proc_has_ended(id))
		return rt_error_new("ptrace is denied: a debugger has attached, or a security "
				    "policy forbids it");
	halt->threads.items[halt->threads.count++] =
		(struct held){.id = id, .state = is_seized ? STOPPING : GONE};
	return NULL;
}

/* Seizing stops nothing, so it is over before the pause begins. */
static struct rt_error *interrupt_new_threads(struct halt *halt)
{
	RT_CLEANUP(rt_vector_free) rt_numbers ids = {0};
	RT_TRY(rt_proc_list_threads(halt->space->pid, &ids));
	size_t known = halt->threads.count;
	RT_VECTOR_EACH (id, &ids) {
		if (!rt_map_find(&halt->known, *id))
			RT_TRY(seize(halt, (pid_t)*id));
	}
	for (size_t i = known; i < halt->threads.count; i++)
		ptrace(PTRACE_INTERRUPT, halt->threads.items[i].id, 0, 0);
	return NULL;
}

static bool has_stopped(struct held *thread)
{
	int status = 0;
	if (thread->state != STOPPING || !waitpid(thread->id, &status, __WALL | WNOHANG))
		return thread->state != STOPPING;
	struct user_regs_struct *registers = &thread->registers;
	bool is_there = WIFSTOPPED(status) && ptrace(PTRACE_GETREGS, thread->id, 0, registers) == 0;
	thread->state = is_there ? STOPPED : GONE;
	bool is_event = status >> 16;
	thread->signal = is_event ? 0 : WSTOPSIG(status);
	const uint64_t result = registers->rax;
	/* Where job control has stopped it, the interruption is not ours to take back. */
	if (is_there && (!is_event || WSTOPSIG(status) == SIGTRAP))
		rt_take_back_interruption(registers);
	if (registers->rax != result)
		ptrace(PTRACE_SETREGS, thread->id, 0, registers);
	return true;
}

static bool stop_in_time(struct halt *halt, uint64_t deadline_ns)
{
	sigset_t child;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	bool is_in_time = true;
	/* Each by its id, or the kernel would look through them all for each. */
	RT_VECTOR_EACH (thread, &halt->threads) {
		while (!has_stopped(thread) && rt_clock_ns(CLOCK_MONOTONIC) < deadline_ns)
			sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = RECHECK_NS});
		is_in_time &= thread->state != STOPPING;
	}
	return is_in_time;
}

static struct rt_error *stop_all(struct halt *halt)
{
	uint64_t deadline_ns = 0;
	for (size_t known = SIZE_MAX; known != halt->threads.count;) {
		known = halt->threads.count;
		RT_TRY(interrupt_new_threads(halt));
		deadline_ns = deadline_ns
				      ?: rt_clock_ns(CLOCK_MONOTONIC) + halt->patience_ns +
						 (halt->threads.count * PATIENCE_NS_A_THREAD);
		if (!stop_in_time(halt, deadline_ns))
			return rt_error_coded(EAGAIN, "one of its threads does not stop, as in a "
						      "wait for a disk or for a child of vfork");
	}
	return rt_address_space_is_gone(halt->space) ? rt_address_space_gone() : NULL;
}

static size_t bytes_to_search(const struct halt *halt, const struct held *thread, uint64_t stack)
{
	const struct rt_mappings *mappings = &halt->space->mappings;
	size_t at = RT_BISECT(i, mappings->list.count, mappings->list.items[i].end <= stack);
	if (at == mappings->list.count)
		return MOST_SEARCHED_BYTES;
	const struct rt_mapping *mapping = &mappings->list.items[at];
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
static bool is_signal_frame(const ucontext_t *context, uint64_t address, const struct held *thread)
{
	uintptr_t vectors = (uintptr_t)context->uc_mcontext.fpregs;
	return !context->uc_link && vectors - address < MOST_BYTES_TO_XSAVE &&
	       vectors % XSAVE_ALIGNMENT == 0 &&
	       (uint16_t)context->uc_mcontext.gregs[REG_CSGSFS] == thread->registers.cs;
}

/* Leaves in `*stack` where a frame leads from a signal stack to another, or 0. */
static struct rt_error *move_signal_frames(const struct halt *halt, const struct held *thread,
					   uint64_t *stack)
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

static struct rt_error *move_thread(const struct halt *halt, const struct held *thread)
{
	const struct rt_halt_job *job = halt->job;
	struct user_regs_struct registers = thread->registers;
	/* The kernel may yet step back to the instruction that made the call. */
	const uint64_t call = registers.rip - SYSCALL_BYTES;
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
static struct rt_error *do_job(struct halt *halt)
{
	RT_TRY(stop_all(halt));
	RT_VECTOR_EACH (thread, &halt->threads) {
		if (thread->state == STOPPED)
			RT_TRY(move_thread(halt, thread));
	}
	halt->job->act(halt->job->context);
	return NULL;
}

static void *attempt(void *argument)
{
	struct halt *halt = argument;
	rt_hurry(true);
	halt->outcome = do_job(halt);
	RT_VECTOR_EACH (thread, &halt->threads) {
		if (thread->state == STOPPED)
			ptrace(PTRACE_DETACH, thread->id, 0, (uintptr_t)thread->signal);
	}
	return NULL;
}

struct rt_error *rt_halt(const struct rt_address_space *space, const struct rt_halt_job *job)
{
	for (int attempts = 0;; usleep(RETRY_US)) {
		struct halt halt = {.space = space,
				    .job = job,
				    .patience_ns = (uint64_t)FIRST_PATIENCE_NS << attempts};
		/* Only its tracer's end lets go of a thread that has never stopped. */
		pthread_t tracer;
		int code = pthread_create(&tracer, NULL, attempt, &halt);
		if (code)
			return rt_error_system(code, "cannot start a thread");
		pthread_join(tracer, NULL);
		rt_vector_free(&halt.threads);
		rt_map_free(&halt.known);
		if (!halt.outcome || rt_error_code(halt.outcome) != EAGAIN ||
		    ++attempts == ATTEMPTS)
			return halt.outcome;
		rt_error_free(halt.outcome);
	}
}
