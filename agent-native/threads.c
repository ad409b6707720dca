/*
 * A thread can run hooks up to its last instruction, long after its destructors. So it never gives
 * up its own slot: each new thread asks the kernel about a few old ones, and retires the dead.
 */
#include "agent-native/threads.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "agent-native/blocks.h"
#include "agent-native/gate.h"
#include "agent-native/own_stack.h"
#include "agent-native/process.h"
#include "agent-native/settings.h"
#include "agent-native/writer.h"

enum {
	SWEPT_FOR_EACH_NEW_THREAD = 3,
	/* Not all: each is a system call, and thousands of threads may be past the limit. */
	SWEPT_FOR_WANT_OF_A_SLOT = 256,
	KEYS_IN_DESCRIPTOR = 32
};

static void set_bit(_Atomic uint64_t *bitmap, size_t number)
{
	atomic_fetch_or(&bitmap[number / 64], 1ULL << number % 64);
}

static void give_back_number(size_t number)
{
	atomic_fetch_and(&rt_agent.ring.taken_threads[number / 64], ~(1ULL << number % 64));
}

void rt_threads_withdraw(void)
{
	struct rt_process *process = rt_agent.process;
	for (uint32_t i = 0; i < process->threads_used; i++) {
		atomic_store_explicit(&process->threads[i].cursor, 0, memory_order_relaxed);
		atomic_store_explicit(&process->threads[i].slot, NULL, memory_order_relaxed);
		process->threads[i].dropping = false;
	}
}

void rt_threads_carry_over(void)
{
	/* A second time, as one last unlocked xadd of each thread may have undone the first. */
	rt_threads_withdraw();
	struct rt_process *process = rt_agent.process;
	for (uint32_t i = 0; i < process->threads_used; i++) {
		if (!process->threads[i].tid)
			continue;
		set_bit(rt_agent.ring.taken_threads, i);
		set_bit(rt_agent.ring.taken_blocks, process->threads[i].block);
	}
}

static void retire(struct rt_thread *thread)
{
	struct rt_ring_thread *slot = thread->slot;
	thread->slot = NULL;
	thread->tid = 0;
	if (!slot) {
		give_back_number(thread - rt_agent.process->threads);
		return;
	}
	rt_block_count_sealed();
	/* Release: the collector frees the slot, which a new thread may then take. */
	atomic_store_explicit(&slot->state, RT_THREAD_DEAD, memory_order_release);
	rt_block_wake_collector();
}

/* Looks at the next `count` threads that hold a slot. */
static void sweep(uint32_t count)
{
	struct rt_process *process = rt_agent.process;
	uint32_t used = process->threads_used;
	for (uint32_t seen = 0; seen < used && count; seen++) {
		struct rt_thread *thread = &process->threads[process->next_to_sweep++ % used];
		if (!thread->tid)
			continue;
		count--;
		if (RT_SYSCALL(SYS_tgkill, thread->group_id, thread->tid, 0) < 0 && errno == ESRCH)
			retire(thread);
	}
}

static void set_name(struct rt_ring_thread *slot, const char *name)
{
	uint64_t words[2] = {0};
	memcpy(words, name, strnlen(name, sizeof(words) - 1));
	atomic_store_explicit(&slot->name[0], words[0], memory_order_relaxed);
	atomic_store_explicit(&slot->name[1], words[1], memory_order_relaxed);
}

static struct rt_thread *take_slot(int group_id, int tid)
{
	struct rt_ring *ring = &rt_agent.ring;
	struct rt_thread taken = {.group_id = group_id, .tid = tid};
	bool has_number = rt_local.own && rt_local.own->tid == tid;
	int number = has_number ? (int)(rt_local.own - rt_agent.process->threads)
				: rt_bitmap_take(ring->taken_threads, ring->geometry.threads);
	if (number < 0)
		return NULL;
	if (!rt_block_take_first(&taken)) {
		if (!has_number)
			give_back_number(number);
		return NULL;
	}

	char name[16] = "";
	RT_SYSCALL(SYS_prctl, PR_GET_NAME, name);
	taken.slot = &ring->threads[number];
	taken.slot->tid = tid;
	taken.slot->is_vfork_child = group_id != rt_agent.process->pid;
	taken.slot->first_block = taken.block;
	atomic_store_explicit(&taken.slot->lost_events, 0, memory_order_relaxed);
	set_name(taken.slot, name);
	/* Release: the collector reads the fields above once it sees this. */
	atomic_store_explicit(&taken.slot->state, RT_THREAD_LIVE, memory_order_release);
	if ((uint32_t)number >= ring->header->thread_high_water)
		ring->header->thread_high_water = number + 1;
	if ((uint32_t)number >= rt_agent.process->threads_used)
		rt_agent.process->threads_used = number + 1;
	rt_agent.process->threads[number] = taken;
	return &rt_agent.process->threads[number];
}

static struct rt_thread *new_thread(int group_id, int tid)
{
	/* The slots of dead threads are part of the backlog. A first block is taken regardless. */
	if (rt_settings.waits)
		rt_ring_wait_for_room();
	rt_process_lock();
	sweep(SWEPT_FOR_EACH_NEW_THREAD);
	struct rt_thread *thread = take_slot(group_id, tid);
	if (!thread) {
		sweep(SWEPT_FOR_WANT_OF_A_SLOT);
		rt_local.slotless_events = UINT16_MAX;
	}
	rt_process_unlock();
	return thread;
}

static void note_exit(void *unused)
{
	(void)unused;
	rt_record_note(RT_NOTE_THREAD_EXIT, 0);
}

/* The key is made early, and used only if it is among the first: setting those allocates nothing.
 */
static pthread_key_t exit_key;
static bool has_exit_key;

__attribute__((constructor)) static void make_exit_key(void)
{
	has_exit_key =
		pthread_key_create(&exit_key, note_exit) == 0 && exit_key < KEYS_IN_DESCRIPTOR;
}

/* The child's slot is swept like any other, once that process has gone. */
static struct rt_thread *vfork_child(int tid)
{
	struct rt_thread *child = rt_local.vfork_child;
	if (!child || !child->slot || child->tid != tid)
		rt_local.vfork_child = new_thread(tid, tid);
	return rt_local.vfork_child;
}

/* One that was set before the agent came. */
static void note_signal_stack(struct rt_thread *thread)
{
	stack_t stack;
	if (RT_SYSCALL(SYS_sigaltstack, NULL, &stack) == 0 && !(stack.ss_flags & SS_DISABLE))
		rt_append(thread, 0,
			  rt_note_word(RT_NOTE_ALTSTACK,
				       rt_stack_payload((uintptr_t)stack.ss_sp, stack.ss_size)));
}

struct rt_thread *rt_thread_current(void)
{
	if (rt_local.vfork_parent_tid) {
		int tid = (int)RT_SYSCALL(SYS_gettid);
		if (tid != rt_local.vfork_parent_tid)
			return vfork_child(tid);
		rt_local.vfork_parent_tid = 0;
	}
	if (rt_local.own && rt_local.own->slot)
		return rt_local.own;
	rt_local.own = new_thread(rt_agent.process->pid, (int)RT_SYSCALL(SYS_gettid));
	if (rt_local.own)
		rt_append(rt_local.own, 0,
			  rt_note_word(RT_NOTE_OWN_STACK,
				       rt_own_stack(rt_local.own->tid == rt_agent.process->pid)));
	if (rt_local.own && rt_settings.is_attached)
		note_signal_stack(rt_local.own);
	if (rt_local.own && has_exit_key)
		pthread_setspecific(exit_key, rt_local.own);
	return rt_local.own;
}

void rt_thread_rename(pthread_t handle, const char *name)
{
	if (handle == pthread_self() && !rt_local.vfork_parent_tid) {
		if (rt_local.own && rt_local.own->slot)
			set_name(rt_local.own->slot, name);
		return;
	}
	/* glibc names a thread's CPU clock after its id. */
	clockid_t clock;
	if (handle == pthread_self() || pthread_getcpuclockid(handle, &clock) != 0)
		return;
	rt_process_lock();
	for (uint32_t i = 0; i < rt_agent.ring.header->thread_high_water; i++) {
		struct rt_thread *thread = &rt_agent.process->threads[i];
		if (thread->slot && thread->tid == ~(clock >> 3))
			set_name(thread->slot, name);
	}
	rt_process_unlock();
}
