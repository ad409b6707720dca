#include "instrument/thread_taps.h"

#include "base/cleanup.h"
#include "base/map.h"
#include "instrument/namespaces.h"

/* A thread that begins meanwhile may have inherited nothing. To be tapped twice does no harm. */
enum {
	MOST_PASSES = 4
};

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
	RT_CLEANUP(rt_map_free) struct rt_map tapped = {0};
	for (size_t pass = 0, before = SIZE_MAX;
	     !tap->denial && pass < MOST_PASSES && before != tapped.count; pass++) {
		before = tapped.count;
		RT_VECTOR_EACH (target, targets)
			RT_TRY(tap_new_threads(target->pid, &tapped, tap));
	}
	return rt_in_network_of(targets->items[0].pid, send_tap, &(struct sending){tap, agent});
}
