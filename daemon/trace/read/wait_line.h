/* What one thread's time went to. A service has millions of spans, so they are kept packed. */
#pragma once

#include "trace/column.h"
#include "trace/read/decoder.h"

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

struct rt_part_ticks {
	uint64_t of[RT_PART_COUNT];
};

struct rt_wait_span {
	uint64_t start_ticks, end_ticks;
	enum rt_part part;
};

/* A place to start reading, with the sums up to there. */
struct rt_wait_mark {
	size_t offset;
	uint64_t ticks;
	struct rt_part_ticks sum;
};

/* Zero it, extend it, and close it. It then reaches from 0 to RT_LAST_TICK, and can be read. */
struct rt_wait_line {
	/* A varint for each span: its length, above its part. No two neighbours are of one part. */
	rt_byte_column spans;
	RT_VECTOR(struct rt_wait_mark) marks;
	/* Not yet packed. */
	struct rt_wait_span last;
};

/* Gives `part` whatever time the line lacks up to `ticks`. */
RT_MUST_CHECK struct rt_error *rt_wait_line_extend(struct rt_wait_line *line, enum rt_part part,
						   uint64_t ticks);
RT_MUST_CHECK struct rt_error *rt_wait_line_close(struct rt_wait_line *line, enum rt_part rest);
void rt_wait_line_free(struct rt_wait_line *line);

struct rt_wait_cursor {
	struct rt_wait_span now;
	struct rt_varints later;
};

/* At the span that holds `ticks`. */
struct rt_wait_cursor rt_wait_line_at(const struct rt_wait_line *line, uint64_t ticks);

/* Those after the last are empty, and start at RT_LAST_TICK. */
void rt_wait_cursor_next(struct rt_wait_cursor *cursor);

/* The ticks that `part` has in a time that is not before the cursor, which moves to its end. */
uint64_t rt_wait_cursor_pass(struct rt_wait_cursor *cursor, enum rt_part part, uint64_t from,
			     uint64_t until);

/* Declares `cursor`, at each span in turn that has time between `from` and `until`. */
#define RT_EACH_WAIT_SPAN(cursor, line, from, until)                                        \
	for (struct rt_wait_cursor(cursor) = rt_wait_line_at(line, from);                   \
	     (cursor).now.start_ticks < (until) && (cursor).now.start_ticks < RT_LAST_TICK; \
	     rt_wait_cursor_next(&(cursor)))

/* It takes no longer for a long time. */
struct rt_part_ticks rt_wait_line_sum(const struct rt_wait_line *line, uint64_t from,
				      uint64_t until);
