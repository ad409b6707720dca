#include "instrument/thread_taps.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/kernel_file.h"
#include "base/map.h"
#include "base/units.h"
#include "instrument/namespaces.h"

/* A thread that begins meanwhile may have inherited nothing. To be tapped twice does no harm. */
enum {
	MOST_PASSES = 4
};

/* The kernel charges the collector's user with this much of the buffers at most. */
static uint64_t most_charged_bytes(void)
{
	char text[32];
	if (!rt_read_kernel_file(text, sizeof(text), "/proc/sys/kernel/perf_event_mlock_kb"))
		return UINT64_MAX;
	return (strtoull(text, NULL, 10) << 10) * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

/* A program's io_uring counts its user's charge against RLIMIT_MEMLOCK, so it keeps two thirds. */
static uint64_t harmless_bytes(const rt_targets *targets, uid_t collector)
{
	uint64_t spare = UINT64_MAX;
	RT_VECTOR_EACH (target, targets) {
		if (target->status.uid != collector ||
		    target->status.capabilities & 1ULL << CAP_IPC_LOCK)
			continue;
		struct rlimit locked = {0};
		prlimit(target->pid, RLIMIT_MEMLOCK, NULL, &locked);
		spare = MIN(spare, locked.rlim_cur / 3);
	}
	return most_charged_bytes() <= spare ? UINT64_MAX : spare;
}

static struct rt_error *count_missed(const struct rt_switch_tap *tap)
{
	if (!tap->missed)
		return NULL;
	struct rt_error *err =
		rt_error_system(tap->shortage, "the waits of %s of %s threads are not recorded",
				rt_format_count(tap->missed).text,
				rt_format_count(tap->missed + tap->events.count / tap->cpus).text);
	return tap->shortage == EMFILE
		       ? rt_error_advise(err, "each takes a descriptor for each CPU, so raise the "
					      "hard limit on those (ulimit -Hn)")
		       : err;
}

struct tapping {
	struct rt_switch_tap *tap;
	const struct rt_agent_settings *agent;
	/* The collector listens in its network. */
	pid_t first;
	struct rt_map tapped;
};

static void free_tapping(struct tapping *tapping)
{
	rt_map_free(&tapping->tapped);
}

static struct rt_error *send_set(void *context)
{
	const struct tapping *tapping = context;
	rt_switch_tap_send(tapping->tap, tapping->agent, true);
	rt_switch_tap_confirm(tapping->tap);
	return NULL;
}

static struct rt_error *send_beginning(void *context)
{
	rt_switch_tap_begin(((const struct tapping *)context)->agent);
	return NULL;
}

static struct rt_error *tap_new_threads(struct tapping *tapping, pid_t pid)
{
	RT_CLEANUP(rt_vector_free) rt_numbers threads = {0};
	/* That it has ended is for the attaching to say. */
	rt_error_free(rt_proc_list_threads(pid, &threads));
	RT_VECTOR_EACH (tid, &threads) {
		if (rt_map_find(&tapping->tapped, *tid))
			continue;
		if (!rt_map_add(&tapping->tapped, *tid))
			return rt_error_no_memory();
		bool has_grown;
		RT_TRY(rt_switch_tap_grow(tapping->tap, &has_grown));
		if (has_grown)
			RT_TRY(rt_in_network_of(tapping->first, send_set, tapping));
		RT_TRY(rt_switch_tap_add_thread(tapping->tap, (pid_t)*tid));
	}
	return NULL;
}

struct rt_error *rt_tap_targets(const rt_targets *targets, const struct rt_agent_settings *agent,
				struct rt_switch_tap *tap)
{
	RT_CLEANUP(free_tapping) struct tapping tapping = {tap, agent, targets->items[0].pid, {0}};
	RT_TRY(rt_switch_tap_open(tap, agent));
	RT_TRY(rt_in_network_of(tapping.first, send_set, &tapping));
	if (tap->denial)
		return NULL;
	tap->most_bytes = harmless_bytes(targets, agent->collector_uid);
	for (size_t pass = 0, before = SIZE_MAX;
	     pass < MOST_PASSES && before != tapping.tapped.count; pass++) {
		before = tapping.tapped.count;
		RT_VECTOR_EACH (target, targets)
			RT_TRY(tap_new_threads(&tapping, target->pid));
	}
	RT_TRY(rt_in_network_of(tapping.first, send_beginning, &tapping));
	return count_missed(tap);
}
