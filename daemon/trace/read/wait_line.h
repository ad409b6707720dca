/* What one thread's time went to, as a run of edges. Each holds until the next. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

/* No moment is in two of them. Where a later one from RT_PART_LOCK on applies, it wins. */
enum rt_part {
	RT_PART_ON_CPU,
	RT_PART_BLOCKED,
	RT_PART_PREEMPTED,
	RT_PART_UNKNOWN,
	RT_PART_LOCK,
	RT_PART_JIT,
	RT_PART_GC,
	/* The tracer's own, which is in no corrected time. */
	RT_PART_STALL,
	RT_PART_COUNT,
};

#define RT_LAST_TICK ((1ULL << 61) - 1)

struct rt_edge {
	uint64_t ticks : 61, part : 3;
};

struct rt_part_ticks {
	uint64_t of[RT_PART_COUNT];
};

struct rt_cover {
	uint64_t start_ticks, end_ticks;
	enum rt_part part;
};

typedef RT_VECTOR(struct rt_edge) rt_edges;

/* Zero it, add to it, and finish it. The first edge is then at 0, and the last at RT_LAST_TICK. */
struct rt_wait_line {
	rt_edges edges;
	/* The sums up to every so many edges. */
	RT_VECTOR(struct rt_part_ticks) marks;
	/* Until it is finished: the parts that win, in any order. */
	RT_VECTOR(struct rt_cover) covers;
};

/* The kernel's parts must come in order. Time that none of them holds is `otherwise`. */
RT_MUST_CHECK struct rt_error *rt_wait_line_add(struct rt_wait_line *line, struct rt_cover span,
						enum rt_part otherwise);
RT_MUST_CHECK struct rt_error *rt_wait_line_finish(struct rt_wait_line *line,
						   enum rt_part otherwise);
void rt_wait_line_free(struct rt_wait_line *line);

/* The edge that holds at `ticks`. It is never the last. */
const struct rt_edge *rt_wait_line_at(const struct rt_wait_line *line, uint64_t ticks);

/* It takes no longer for a long stretch. */
struct rt_part_ticks rt_wait_line_sum(const struct rt_wait_line *line, uint64_t from,
				      uint64_t until);
