#include "trace/read/wait_line.h"

#include <sys/param.h>

enum {
	PART_BITS = 3,
	/* A search reads half as many. */
	BYTES_FOR_EACH_MARK = 256,
};

void rt_wait_cursor_next(struct rt_wait_cursor *cursor)
{
	const uint64_t packed = rt_next_varint(&cursor->later), start = cursor->now.end_ticks;
	cursor->now = (struct rt_wait_span){start, start + (packed >> PART_BITS),
					    packed % (1 << PART_BITS)};
}

uint64_t rt_wait_cursor_pass(struct rt_wait_cursor *cursor, enum rt_part part, uint64_t from,
			     uint64_t until)
{
	const struct rt_wait_span *now = &cursor->now;
	for (uint64_t ticks = 0;; rt_wait_cursor_next(cursor)) {
		const uint64_t end = MIN(now->end_ticks, until);
		if (now->part == part)
			ticks += end - MIN(MAX(now->start_ticks, from), end);
		if (now->end_ticks >= MIN(until, RT_LAST_TICK))
			return ticks;
	}
}

/* Also sets `sum` to that of the time before `ticks`. */
static struct rt_wait_cursor seek(const struct rt_wait_line *line, uint64_t ticks,
				  struct rt_part_ticks *sum)
{
	static const struct rt_wait_mark origin;
	ticks = MIN(ticks, RT_LAST_TICK - 1);
	const size_t passed = RT_BISECT(i, line->marks.count, line->marks.items[i].ticks <= ticks);
	const struct rt_wait_mark *mark = passed ? &line->marks.items[passed - 1] : &origin;
	const uint8_t *bytes = line->spans.items;
	struct rt_wait_cursor cursor = {{mark->ticks, mark->ticks, RT_PART_ON_CPU},
					{bytes + mark->offset, bytes + line->spans.count, false}};
	*sum = mark->sum;
	while (cursor.now.end_ticks <= ticks && cursor.later.at < cursor.later.end) {
		rt_wait_cursor_next(&cursor);
		sum->of[cursor.now.part] +=
			MIN(cursor.now.end_ticks, ticks) - cursor.now.start_ticks;
	}
	return cursor;
}

static struct rt_error *pack_last(struct rt_wait_line *line)
{
	struct rt_wait_span *last = &line->last;
	if (last->start_ticks == last->end_ticks)
		return NULL;
	const size_t marked =
		line->marks.count ? line->marks.items[line->marks.count - 1].offset : 0;
	if (line->spans.count >= marked + BYTES_FOR_EACH_MARK) {
		struct rt_wait_mark mark = {line->spans.count, .ticks = last->start_ticks};
		seek(line, mark.ticks, &mark.sum);
		RT_TRY(RT_VECTOR_PUSH(&line->marks, mark));
	}
	const uint64_t packed = (last->end_ticks - last->start_ticks) << PART_BITS | last->part;
	last->start_ticks = last->end_ticks;
	return rt_column_add_varints(&line->spans, &packed, 1);
}

struct rt_error *rt_wait_line_extend(struct rt_wait_line *line, enum rt_part part, uint64_t ticks)
{
	if (ticks <= line->last.end_ticks)
		return NULL;
	if (part != line->last.part)
		RT_TRY(pack_last(line));
	line->last.part = part;
	line->last.end_ticks = MIN(ticks, RT_LAST_TICK);
	return NULL;
}

struct rt_error *rt_wait_line_close(struct rt_wait_line *line, enum rt_part rest)
{
	return rt_wait_line_extend(line, rest, RT_LAST_TICK) ?: pack_last(line);
}

void rt_wait_line_free(struct rt_wait_line *line)
{
	rt_vector_free(&line->spans);
	rt_vector_free(&line->marks);
}

struct rt_wait_cursor rt_wait_line_at(const struct rt_wait_line *line, uint64_t ticks)
{
	struct rt_part_ticks unused;
	return seek(line, ticks, &unused);
}

struct rt_part_ticks rt_wait_line_sum(const struct rt_wait_line *line, uint64_t from,
				      uint64_t until)
{
	struct rt_part_ticks before, sum = {0};
	const struct rt_wait_span first = seek(line, from, &before).now;
	if (until <= MAX(from, first.end_ticks)) {
		sum.of[first.part] = until - MIN(from, until);
		return sum;
	}
	seek(line, until, &sum);
	for (int part = 0; part < RT_PART_COUNT; part++)
		sum.of[part] -= before.of[part];
	return sum;
}
