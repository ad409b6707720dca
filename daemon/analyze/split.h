/* A time, divided by what its thread was doing, and the words for that. */
#pragma once

#include "analyze/selection.h"
#include "trace/read/waits.h"

/* The parts add up to the time, less any stalls in it. */
struct rt_split {
	uint64_t ns[RT_PART_STALL];
	/* Whether the first four are known at all, and whether the others are. */
	bool has_states, has_pauses;
};

extern const struct rt_part_name {
	/* For JSON; in a list; and in a sentence, before "for 5 ms". */
	const char *key, *label, *phrase;
} rt_part_names[RT_PART_STALL];

/* Reads what the selection needs into its trace. Profiles that are built after it have splits. */
RT_MUST_CHECK struct rt_error *rt_selection_load_waits(struct rt_selection *selection);

/* Given the other parts, leaves the rest of `total_ns` to the CPU. `waits` may be NULL. */
struct rt_split rt_split_settle(const struct rt_waits *waits, const uint64_t ns[RT_PART_STALL],
				uint64_t total_ns);

/* A stretch of one thread's time, since the start of the trace. */
struct rt_period {
	uint32_t thread;
	uint64_t start_ns, end_ns;
};

/* Of its raw length; and of a corrected one. */
struct rt_split rt_split_raw(const struct rt_trace *trace, struct rt_period period);
struct rt_split rt_split_corrected(const struct rt_trace *trace, struct rt_period period,
				   uint64_t total_ns);

uint64_t rt_split_total(const struct rt_split *split);

/* Its parts that are worth a mention, largest first. Gives their number. */
size_t rt_split_rank(const struct rt_split *split, enum rt_part out[static RT_PART_STALL]);

enum {
	/* A wait that is shorter gets no mention. */
	RT_NOTABLE_WAIT_NS = 100000
};

/* The collections that stopped a period's thread within it. Start with NULL, which also ends. */
const struct rt_trace_collection *rt_next_stopper(const struct rt_trace *trace,
						  struct rt_period period,
						  const struct rt_trace_collection *last);

struct rt_collection_words {
	unsigned generation;
	bool is_background;
	const char *reason;
	/* As "gen 2 collection (induced)". */
	char text[80];
};

struct rt_collection_words rt_describe_collection(const struct rt_trace_collection *collection);

/* When it began and ended. Its thread is RT_NONE. */
struct rt_period rt_period_of_collection(const struct rt_trace *trace,
					 const struct rt_trace_collection *collection);
bool rt_selection_has_collection(const struct rt_selection *selection,
				 const struct rt_trace_collection *collection);

/* Whole, so that sums do not depend on their order. */
static inline uint64_t rt_ns_of_ticks(uint64_t ticks, double ns_per_tick)
{
	double ns = ((double)ticks * ns_per_tick) + 0.5;
	return ns < 0x1p62 ? (uint64_t)ns : 1ULL << 62;
}
