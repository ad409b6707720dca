#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "instrument/seizing.h"
#include "instrument/snapshot.h"
#include "instrument/x86_64_frame.h"

enum {
	RED_ZONE = 128,
	MOST_COPIED_BYTES = 256 << 10,
	POLL_MICROSECONDS = 50,
	/* For threads that are slow to stop. The others have gone on by then. */
	MOST_POLLS = 1000,
};

static const char has_ended[] = "it has ended";
static const char is_denied[] = "ptrace is denied";
static const char has_not_stopped[] = "it is in a wait in the kernel that nothing interrupts";

struct pause {
	const struct rt_target *target;
	rt_snapshot *threads;
	size_t seized;
};

static int compare_to_mapping(const void *key, const void *item)
{
	const uint64_t *address = key;
	const struct rt_mapping *mapping = item;
	return *address < mapping->start ? -1 : *address >= mapping->end;
}

static void copy_stack(const struct rt_target *target, struct rt_thread_copy *thread)
{
	uint64_t stack = thread->registers.values[RT_STACK_POINTER];
	const struct rt_mapping *mapping =
		bsearch(&stack, target->mappings.list.items, target->mappings.list.count,
			sizeof(*mapping), compare_to_mapping);
	/* The first thread's stack may have grown since the mappings were read. */
	thread->address = MAX(stack - RED_ZONE, mapping ? mapping->start : 0);
	size_t size = MIN(mapping ? mapping->end - thread->address : SIZE_MAX, MOST_COPIED_BYTES);
	thread->bytes = malloc(size);
	ssize_t copied = process_vm_readv(thread->tid, &(struct iovec){thread->bytes, size}, 1,
					  &(struct iovec){(void *)thread->address, size}, 1, 0);
	thread->size = MAX(copied, 0);
}

static void copy_and_release(const struct rt_target *target, struct rt_thread_copy *thread,
			     int status)
{
	struct user_regs_struct r;
	if (!WIFSTOPPED(status) || ptrace(PTRACE_GETREGS, thread->tid, 0, &r) < 0)
		return;
	thread->problem = NULL;
	thread->registers =
		(struct rt_registers){{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
				       r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip}};
	bool is_event = status >> 16;
	/* Where job control has stopped it, the interruption is not ours to take back. */
	if (!is_event || WSTOPSIG(status) == SIGTRAP)
		rt_take_back_interruption(&r);
	if (r.rax != thread->registers.values[0])
		ptrace(PTRACE_SETREGS, thread->tid, 0, &r);
	copy_stack(target, thread);
	ptrace(PTRACE_DETACH, thread->tid, 0, (uintptr_t)(is_event ? 0 : WSTOPSIG(status)));
}

/* Gives the number that have yet to stop. */
static size_t serve_stopped(const struct pause *pause)
{
	size_t awaited = 0;
	RT_VECTOR_EACH (thread, pause->threads) {
		if (thread->problem != has_not_stopped)
			continue;
		int status = 0;
		if (waitpid(thread->tid, &status, __WALL | WNOHANG) == 0) {
			awaited++;
			continue;
		}
		thread->problem = has_ended;
		copy_and_release(pause->target, thread, status);
	}
	return awaited;
}

/* All are interrupted before any goes on, so that the copies show one moment. */
static void *run_pause(void *argument)
{
	struct pause *pause = argument;
	RT_VECTOR_EACH (thread, pause->threads) {
		if (rt_seize_another(thread->tid))
			thread->problem = has_not_stopped;
		else
			thread->problem = rt_proc_has_ended(thread->tid) ? has_ended : is_denied;
		pause->seized += thread->problem == has_not_stopped;
	}
	RT_VECTOR_EACH (thread, pause->threads) {
		if (thread->problem == has_not_stopped)
			ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
	}
	for (int polls = 0; serve_stopped(pause) && polls < MOST_POLLS; polls++)
		usleep(POLL_MICROSECONDS);
	return NULL;
}

struct rt_error *rt_snapshot_take(const struct rt_target *target, rt_snapshot *threads)
{
	struct pause pause = {target, threads, 0};
	/* A Ctrl-C or Ctrl-Z must wait until the process has gone on. */
	sigset_t all, old;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	/* Only its tracer's end lets go of a thread that has never stopped. */
	pthread_t tracer;
	int failure = pthread_create(&tracer, NULL, run_pause, &pause);
	if (!failure)
		pthread_join(tracer, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (failure)
		return rt_error_system(failure, "cannot start a thread");
	if (pause.seized)
		return NULL;
	if (target->status.tracer)
		return rt_error_new("process %d is tracing it; end that first",
				    target->status.tracer);
	return rt_error_new("ptrace is denied, or it has ended; kernel.yama.ptrace_scope or a "
			    "security policy may require running ringtrace as root");
}
