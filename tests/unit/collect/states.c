/* Past its limits, which a test cannot reach through the kernel, a thread's time is in no span. */
#include "collect/waits/states.h"

#include "unit/trace/script.h"

enum {
	PID = 1,
	MOST_CHANGES = 1 << 20,
	MOST_THREADS = 1 << 18,
};

static void apply(struct rt_states *states, uint32_t tid, enum rt_switch_kind kind, uint64_t ticks)
{
	RT_MUST(rt_states_apply(states, &(struct rt_switch){{.pid = PID, .tid = tid}, kind},
				ticks));
}

struct taken {
	uint64_t known_ticks, lost;
};

static struct taken take(struct rt_states *states, uint32_t tid, uint64_t ticks)
{
	struct taken taken = {0};
	struct rt_span_column column = {0};
	RT_MUST(rt_states_take(states, PID, ticks, true, &column, &taken.lost));
	struct rt_varints varints = rt_varints_of(&column.bytes);
	for (struct rt_stored_span span = {0}; rt_next_span(&varints, &span);)
		taken.known_ticks += span.tid == tid ? span.end_ticks - span.start_ticks : 0;
	rt_vector_free(&column.bytes);
	return taken;
}

Test(states, switches_past_the_limit_are_counted_and_later_ones_are_kept)
{
	RT_CLEANUP(rt_states_free) struct rt_states states = {0};
	RT_MUST(rt_states_claim(&states, PID));
	const uint64_t end = MOST_CHANGES + 100;
	for (uint64_t ticks = 0; ticks < end; ticks++)
		apply(&states, 1, ticks % 2 ? RT_SWITCH_BLOCKS : RT_SWITCH_IN, ticks);
	const struct taken past = take(&states, 1, end);
	cr_expect_eq(past.known_ticks, MOST_CHANGES);
	cr_expect_eq(past.lost, 100);

	apply(&states, 1, RT_SWITCH_BLOCKS, end + 3);
	const struct taken later = take(&states, 1, end + 10);
	cr_expect_eq(later.known_ticks, 10);
	cr_expect_eq(later.lost, 0);
}

Test(states, a_thread_past_the_limit_is_known_only_from_its_last_dropped_switch)
{
	RT_CLEANUP(rt_states_free) struct rt_states states = {0};
	RT_MUST(rt_states_claim(&states, PID));
	for (uint32_t tid = 1; tid <= MOST_THREADS; tid++)
		apply(&states, tid, RT_SWITCH_IN, 10);
	const uint32_t late = MOST_THREADS + 1;
	apply(&states, late, RT_SWITCH_BLOCKS, 20);
	apply(&states, 1, RT_SWITCH_EXITS, 30);
	apply(&states, late, RT_SWITCH_IN, 40);
	cr_expect_eq(take(&states, late, 35).known_ticks, 0);

	RT_MUST(rt_states_sweep(&states, 35));
	apply(&states, late, RT_SWITCH_BLOCKS, 50);
	cr_expect_eq(take(&states, late, 100).known_ticks, 60);
}
