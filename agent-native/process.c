#include "agent-native/process.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent-native/gate.h"
#include "agent-native/greeting.h"
#include "agent-native/patch/stubs.h"
#include "agent-native/peeking.h"
#include "agent-native/remarks.h"
#include "agent-native/ring_memory.h"
#include "agent-native/service_switches.h"
#include "agent-native/settings.h"
#include "agent-native/state.h"
#include "agent-native/threads.h"
#include "agent-native/usage.h"
#include "proto/futex.h"

struct rt_agent rt_agent;
__attribute__((tls_model("initial-exec"))) _Thread_local struct rt_local rt_local;

enum {
	UNLOCKED,
	LOCKED,
	CONTENDED
};
enum {
	LOCK_RECHECK_NS = 500000000
};

bool rt_libc_is_ready(void)
{
	static const void *const volatile relocated = &rt_agent;
	/* libc sets the name when it starts, unless the program was given an empty one. */
	return relocated == &rt_agent && (rt_agent.was_constructed || *program_invocation_name);
}

void rt_process_lock(void)
{
	_Atomic uint32_t *lock = &rt_agent.process->lock;
	uint32_t expected = UNLOCKED;
	if (atomic_compare_exchange_strong(lock, &expected, LOCKED))
		return;
	while (atomic_exchange(lock, CONTENDED) != UNLOCKED)
		rt_futex_wait(lock, CONTENDED, LOCK_RECHECK_NS);
}

void rt_process_unlock(void)
{
	_Atomic uint32_t *lock = &rt_agent.process->lock;
	if (atomic_exchange(lock, UNLOCKED) == CONTENDED)
		RT_SYSCALL(SYS_futex, lock, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static void *map_wiped_on_fork(size_t size)
{
	void *memory = (void *)RT_SYSCALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return NULL;
	if (RT_SYSCALL(SYS_madvise, memory, size, MADV_WIPEONFORK) < 0) {
		RT_SYSCALL(SYS_munmap, memory, size);
		return NULL;
	}
	return memory;
}

static struct rt_ring_text claim_text(long size)
{
	struct rt_ring_text text = {rt_agent.process->text_used, (uint32_t)MAX(size, 0)};
	rt_agent.process->text_used += text.size;
	return text;
}

struct rt_ring_text rt_process_reserve_text(size_t size)
{
	if (size >= rt_agent.ring.geometry.text_bytes - rt_agent.process->text_used)
		return (struct rt_ring_text){0};
	return claim_text((long)size);
}

struct rt_ring_text rt_process_add_text(const char *first, const char *second)
{
	struct rt_ring_text text =
		rt_process_reserve_text(strlen(first) + 1 + (second ? strlen(second) : 0));
	if (text.size)
		stpcpy(stpcpy(rt_agent.ring.text + text.offset, first) + 1, second ?: "");
	return text;
}

/* The smallest ring has room for all. */
static void describe_program(void)
{
	struct rt_ring *ring = &rt_agent.ring;
	if (rt_settings.takes_values)
		claim_text(rt_plan_area_bytes(ring));
	ring->header->executable =
		claim_text(RT_SYSCALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe",
				      ring->text + rt_agent.process->text_used, PATH_MAX));
	int fd = (int)RT_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	ring->header->arguments = claim_text(RT_SYSCALL(
		SYS_read, fd, ring->text + rt_agent.process->text_used, RT_MAX_ARGUMENT_BYTES + 1));
	RT_SYSCALL(SYS_close, fd);
}

static bool hand_over_ring(struct rt_process *process)
{
	bool had_hooks = rt_agent.ring.header && rt_agent.ring.header->has_hooks;
	/* A child of fork still has its parent's ring. */
	if (rt_agent.ring_id && rt_agent.ring.header)
		rt_agent.ring.header->forked_children++;
	if (!rt_agent.ring_id && rt_settings.takes_values)
		rt_peeking_begin();
	process->pid = (int)RT_SYSCALL(SYS_getpid);
	struct rt_greeting greeting = {
		.type = RT_GREETING_PROCESS,
		.features = (rt_settings.cycle_counter ? RT_FEATURE_CYCLE_COUNTER : 0) |
			    (rt_settings.is_attached ? RT_FEATURE_ATTACHED : 0) |
			    (rt_settings.takes_values ? RT_FEATURE_PLANS : 0) |
			    (rt_settings.waits ? RT_FEATURE_WAITS : 0),
		.pid = process->pid,
		.parent_pid = (uint32_t)RT_SYSCALL(SYS_getppid),
		.start_ticks = rt_now(),
		.parent_ring_id = rt_agent.ring_id,
		.fork_serial = rt_local.fork_serial,
		.began = rt_usage_now(),
	};
	memcpy(greeting.program, program_invocation_short_name,
	       strnlen(program_invocation_short_name, sizeof(greeting.program)));
	greeting.ring_id = rt_agent.ring_id =
		greeting.start_ticks << RT_RING_ID_PID_BITS | (uint32_t)process->pid;

	int fd = rt_ring_create();
	if (fd >= 0) {
		/* Never the parent's array again: the forking thread may still point into that. */
		if (!process->threads)
			process->threads = map_wiped_on_fork(rt_agent.ring.geometry.threads *
							     sizeof(struct rt_thread));
		rt_threads_carry_over();
		describe_program();
		rt_agent.ring.header->has_hooks = had_hooks;
		rt_agent.ring.header->lost_without_thread =
			atomic_exchange(&rt_agent.events_before_libc, 0);
		greeting.geometry = rt_agent.ring.geometry;
	}
	if (fd < 0 || !process->threads)
		greeting.error = fd < 0 ? -fd : ENOMEM;
	bool sent = rt_greeting_send(&greeting, greeting.error ? -1 : fd);
	if (fd >= 0)
		RT_SYSCALL(SYS_close, fd);
	/* The ring may have taken the last descriptor, which is now free to say so with. */
	if (!sent && !greeting.error && errno == EMFILE) {
		greeting.error = EMFILE;
		rt_greeting_send(&greeting, -1);
	}
	return sent && !greeting.error;
}

static struct rt_process *this_process(void)
{
	static struct rt_process untraceable = {.phase = RT_STOPPED};
	struct rt_process *process = rt_agent.process;
	if (process)
		return process;
	struct rt_process *made = map_wiped_on_fork(sizeof(*made));
	if (!atomic_compare_exchange_strong(&rt_agent.process, &process, made ?: &untraceable) &&
	    made)
		RT_SYSCALL(SYS_munmap, made, sizeof(*made));
	return rt_agent.process;
}

static bool start(struct rt_process *process)
{
	const bool is_forked = rt_agent.ring_id;
	bool records = rt_settings_read() && hand_over_ring(process);
	if (records && !is_forked)
		rt_service_send_switches();
	if (records && is_forked)
		rt_stubs_inherit();
	rt_agent.fast_index = records && rt_settings.cycle_counter && !rt_settings.takes_stacks
				      ? rt_agent.ring.index
				      : NULL;
	if (records && rt_agent.ring.header->lost_without_thread)
		rt_remark(RT_REMARK_NOTICE,
			  "calls before the C library is ready, as in an IFUNC resolver, cannot be "
			  "recorded; mark such functions no_instrument_function",
			  NULL);
	process->phase = records ? RT_RECORDING : RT_STOPPED;
	return records;
}

bool rt_process_start(void)
{
	struct rt_process *process = this_process();
	if (process->phase == RT_UNSTARTED) {
		rt_process_lock();
		if (process->phase == RT_UNSTARTED)
			start(process);
		rt_process_unlock();
	}
	return process->phase == RT_RECORDING;
}

bool rt_process_start_again(void)
{
	struct rt_process *process = rt_agent.process;
	/* With a margin, as a leave's site is one above its method's. */
	rt_agent.first_method += process->site_count + 2;
	process->module_count = process->site_count = process->text_used = 0;
	process->stalled_heartbeat = 0;
	process->calibrated = false;
	rt_agent.ring_id = rt_local.fork_serial = 0;
	return start(process);
}

void rt_process_stop(void)
{
	rt_agent.fast_index = NULL;
	if (atomic_exchange(&rt_agent.process->phase, RT_STOPPED) == RT_RECORDING &&
	    rt_agent.ring.header->collector & RT_COLLECTOR_GONE)
		rt_ring_discard_blocks();
}

void rt_process_only_count(void)
{
	rt_agent.is_confined = true;
	rt_agent.fast_index = NULL;
	rt_agent.process->phase = RT_COUNTING;
}

void rt_process_forget_parent(void)
{
	struct rt_process *process = rt_agent.process;
	if (process && process->pid && process->pid != RT_SYSCALL(SYS_getpid))
		*process = (struct rt_process){0};
}
