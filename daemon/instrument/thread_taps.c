#include "instrument/thread_taps.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "base/units.h"
#include "instrument/namespaces.h"

/* A thread that begins meanwhile may have inherited nothing. To be tapped twice does no harm. */
enum {
	MOST_PASSES = 4
};

/* The kernel charges our user with this much of the buffers at most, and us with the rest. */
static uint64_t most_charged_bytes(void)
{
	RT_CLEANUP(rt_close_fd)
	int fd = open("/proc/sys/kernel/perf_event_mlock_kb", O_RDONLY | O_CLOEXEC);
	char text[32] = "";
	if (read(fd, text, sizeof(text) - 1) <= 0)
		return UINT64_MAX;
	return (strtoull(text, NULL, 10) << 10) * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

/* A program's io_uring counts its user's charge against RLIMIT_MEMLOCK, so it keeps two thirds. */
static uint64_t harmless_bytes(const rt_targets *targets)
{
	uint64_t spare = UINT64_MAX;
	RT_VECTOR_EACH (target, targets) {
		if (target->status.uid != getuid() ||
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

static struct rt_error *tap_new_threads(pid_t pid, struct rt_map *tapped, struct rt_switch_tap *tap)
{
	RT_CLEANUP(rt_vector_free) rt_numbers threads = {0};
	/* That it has ended is for the attaching to say. */
	rt_error_free(rt_proc_list_threads(pid, &threads));
	RT_VECTOR_EACH (tid, &threads) {
		if (rt_map_find(tapped, *tid))
			continue;
		if (!rt_map_add(tapped, *tid))
			return rt_error_no_memory();
		RT_TRY(rt_switch_tap_add_thread(tap, (pid_t)*tid));
	}
	return NULL;
}

struct sending {
	const struct rt_switch_tap *tap;
	const struct rt_agent_settings *agent;
};

static struct rt_error *send_tap(void *context)
{
	const struct sending *sending = context;
	rt_switch_tap_send(sending->tap, sending->agent);
	return NULL;
}

struct rt_error *rt_tap_targets(const rt_targets *targets, const struct rt_agent_settings *agent,
				struct rt_switch_tap *tap)
{
	RT_TRY(rt_switch_tap_open(tap, agent));
	tap->most_bytes = harmless_bytes(targets);
	RT_CLEANUP(rt_map_free) struct rt_map tapped = {0};
	for (size_t pass = 0, before = SIZE_MAX;
	     !tap->denial && pass < MOST_PASSES && before != tapped.count; pass++) {
		before = tapped.count;
		RT_VECTOR_EACH (target, targets)
			RT_TRY(tap_new_threads(target->pid, &tapped, tap));
	}
	RT_TRY(rt_in_network_of(targets->items[0].pid, send_tap, &(struct sending){tap, agent}));
	return count_missed(tap);
}
