/* The agent's state: for the program image, for the process, and for each thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "proto/ring.h"

#define RT_EXPORT __attribute__((visibility("default")))
#define RT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define RT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The private side of a thread slot. A child of fork finds it zeroed, and so without room. */
struct rt_thread {
	/* See RT_CURSOR_STEP. */
	_Alignas(64) _Atomic uint64_t cursor;
	/* NULL until the thread has taken part in this recording. */
	struct rt_ring_thread *_Atomic slot;
	/* 0 while this is free. Its thread keeps it for life, as it may hold a pointer to it. */
	int group_id, tid;
	uint32_t block;
	uint32_t blocks_taken;
	bool has_calibrated;
	/* Its cursor ends with the first page of its first block. */
	bool is_on_first_page;
	uint64_t lost_when_noted;
	/* Drops events until half the ring is free. */
	bool dropping;
	/* Of its outer frames. See callers.h. */
	enum {
		RT_CALLERS_UNTOLD,
		RT_CALLERS_TOLD,
		RT_CALLERS_LOST_IN_GAP
	} callers;
};

enum rt_phase {
	RT_UNSTARTED,
	RT_RECORDING,
	/* The program forbids what recording takes. Its events are only counted. */
	RT_COUNTING,

	RT_STOPPED
};

/* Zeroed in a child of fork, which therefore starts again, with the lock free. */
struct rt_process {
	_Atomic uint32_t phase;
	/* Guards starting, the tables of the ring, and the taking of thread slots. */
	_Atomic uint32_t lock;
	int pid;
	struct rt_thread *threads;
	uint32_t threads_used, next_to_sweep;
	/* The threads that are in a section, and whether one is attaching or detaching. */
	_Atomic uint32_t sections;
	_Atomic bool is_changing;
	uint32_t module_count, site_count, text_used;
	/* The rt_heartbeat_mark() at which a thread gave up waiting. */
	_Atomic uint32_t stalled_heartbeat;
	_Atomic bool calibrated;
	_Atomic uint32_t forks_under_way;
};

/* Inherited by a child of fork. */
struct rt_agent {
	/* NULL unless a hook may take the shortest path. Needs no relocation, so is read first. */
	struct rt_ring_entry *_Atomic fast_index;
	/* For the hooks in assembly: `index_mask` times 8, and two parts of the ring. */
	uintptr_t place_mask;
	char *blocks;
	struct rt_ring_site *sites;
	/* The number of a managed method, less its site. Each recording begins beyond the last. */
	_Atomic uint32_t first_method;
	uintptr_t index_mask;
	/* A child maps its own ring over its parent's, so these pointers never dangle. */
	struct rt_ring ring;
	uint64_t ring_id;
	struct rt_process *_Atomic process;
	/* 0 unless the first thread's stack has been grown past its limit. */
	size_t first_stack_bytes;
	/* Numbers forks and fiber switches. */
	_Atomic uint64_t last_serial;
	_Atomic uint64_t events_before_libc;
	_Atomic bool was_constructed;
	/* Changes whenever a module is loaded. */
	_Atomic uint32_t loads;
	/* The process, or one that it was forked from, may make no system call of ours. */
	_Atomic bool is_confined;
	/* Set by the first attach. It gets an address in each module that is loaded from then on.
	 */
	void (*_Atomic rebind_module)(uintptr_t address);
};

enum rt_activity {
	RT_IN_PROGRAM,
	RT_IN_AGENT,
	RT_CALIBRATING
};

/* Initial-exec TLS comes out of a small reserve when the agent is loaded late: keep it small. */
struct rt_local {
	/* The thread that the hooks append to; NULL sends them all to the slow path. */
	struct rt_thread *active;
	/* See rt_managed_watch_caller(). */
	const uintptr_t *return_slot;
	uintptr_t return_address;
	struct rt_thread *own;
	/* A child of vfork borrows these variables. It gets a slot of its own, and is never active.
	 */
	struct rt_thread *vfork_child;
	int vfork_parent_tid;
	/* Events to drop before asking for a slot again. */
	uint16_t slotless_events;
	uint8_t activity;
	uint64_t fork_serial;
};

extern __attribute__((visibility("hidden"))) struct rt_agent rt_agent;
extern __attribute__((visibility("hidden"),
		      tls_model("initial-exec"))) _Thread_local struct rt_local rt_local;

static inline enum rt_phase rt_phase(void)
{
	/* Acquire, twice: whoever sees RT_RECORDING must see the ring. */
	struct rt_process *process = atomic_load_explicit(&rt_agent.process, memory_order_acquire);
	enum rt_phase phase = process ? atomic_load_explicit(&process->phase, memory_order_acquire)
				      : RT_UNSTARTED;
	return phase == RT_UNSTARTED && rt_agent.is_confined ? RT_STOPPED : phase;
}
