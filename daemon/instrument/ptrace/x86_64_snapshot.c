#include <sys/param.h>
#include <sys/uio.h>

#include "base/cleanup.h"
#include "instrument/ptrace/snapshot.h"
#include "instrument/ptrace/x86_64_frame.h"
#include "instrument/ptrace/x86_64_hold.h"
#include "proto/clock.h"

enum {
	MOST_COPIED_BYTES = 256 << 10,
	/* For threads that are slow to stop. The others have gone on by then. */
	PATIENCE_NS = 100000000,
};

static const char *const problems[] = {
	[RT_HOLD_STOPPING] = "it is in a wait in the kernel that nothing interrupts",
	[RT_HOLD_GONE] = "it has ended",
	[RT_HOLD_DENIED] = "ptrace is denied",
	[RT_HOLD_KERNEL_WORKER] = "it is a worker of the kernel's",
};

struct pause {
	const struct rt_target *target;
	/* In the order of the held threads. */
	rt_snapshot *copies;
	struct rt_hold hold;
};

static void copy_stack(const struct rt_target *target, struct rt_thread_copy *thread)
{
	uint64_t stack = thread->registers.values[RT_STACK_POINTER];
	const struct rt_mapping *mapping = rt_mappings_from(&target->mappings, stack);
	mapping = mapping && mapping->start <= stack ? mapping : NULL;
	/* The first thread's stack may have grown since the mappings were read. */
	thread->address = MAX(stack - RT_RED_ZONE, mapping ? mapping->start : 0);
	size_t size = MIN(mapping ? mapping->end - thread->address : SIZE_MAX, MOST_COPIED_BYTES);
	thread->bytes = malloc(size);
	ssize_t copied = process_vm_readv(thread->tid, &(struct iovec){thread->bytes, size}, 1,
					  &(struct iovec){(void *)thread->address, size}, 1, 0);
	thread->size = MAX(copied, 0);
}

static void copy_and_release(void *context, struct rt_held_thread *thread)
{
	const struct pause *pause = context;
	struct rt_thread_copy *copy = &pause->copies->items[thread - pause->hold.threads.items];
	const struct user_regs_struct r = thread->registers;
	copy->registers =
		(struct rt_registers){{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
				       r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip}};
	copy->system_call = (long)r.orig_rax;
	copy_stack(pause->target, copy);
	rt_hold_release(thread);
}

/* All are interrupted before any goes on, so that the copies show one moment. */
static struct rt_error *stop_each(void *context)
{
	struct pause *pause = context;
	rt_hold_seize(&pause->hold);
	rt_hold_interrupt(&pause->hold, false);
	rt_hold_interrupt(&pause->hold, true);
	rt_hold_await(&pause->hold, rt_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS);
	return NULL;
}

static void free_pause(struct pause *pause)
{
	rt_vector_free(&pause->hold.threads);
}

struct rt_error *rt_snapshot_take(const struct rt_target *target, rt_snapshot *threads)
{
	RT_CLEANUP(free_pause)
	struct pause pause = {target,
			      threads,
			      {.pid = target->pid, .stopped = copy_and_release, .context = &pause}};
	RT_VECTOR_EACH (thread, threads)
		RT_TRY(RT_VECTOR_PUSH(&pause.hold.threads,
				      (struct rt_held_thread){.id = thread->tid}));
	RT_TRY(rt_hold_run(&pause.hold, stop_each));
	bool has_seized = false;
	for (size_t i = 0; i < pause.hold.threads.count; i++) {
		const enum rt_hold_state state = pause.hold.threads.items[i].state;
		threads->items[i].problem = problems[state];
		has_seized |= state == RT_HOLD_RELEASED || state == RT_HOLD_STOPPING;
	}
	if (has_seized)
		return NULL;
	if (target->status.tracer)
		return rt_error_new("process %d is tracing it; end that first",
				    target->status.tracer);
	return rt_error_new("ptrace is denied, or it has ended; kernel.yama.ptrace_scope or a "
			    "security policy may require running ringtrace as root");
}
