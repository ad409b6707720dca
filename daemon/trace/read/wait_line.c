#include "trace/read/wait_line.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "base/order.h"

enum {
	EDGES_FOR_EACH_MARK = 32
};

/* An edge that is not after the last takes its place. */
static struct rt_error *append(rt_edges *edges, uint64_t ticks, enum rt_part part)
{
	ticks = MIN(ticks, RT_LAST_TICK - 1);
	if (edges->count && edges->items[edges->count - 1].ticks >= ticks)
		ticks = edges->items[--edges->count].ticks;
	if (edges->count && edges->items[edges->count - 1].part == part)
		return NULL;
	return RT_VECTOR_PUSH(edges, (struct rt_edge){ticks, part});
}

struct rt_error *rt_wait_line_add(struct rt_wait_line *line, struct rt_cover span,
				  enum rt_part otherwise)
{
	if (span.end_ticks <= span.start_ticks || span.end_ticks >= RT_LAST_TICK)
		return NULL;
	if (span.part >= RT_PART_LOCK)
		return RT_VECTOR_PUSH(&line->covers, span);
	if (!line->edges.count)
		RT_TRY(append(&line->edges, 0, otherwise));
	RT_TRY(append(&line->edges, span.start_ticks, span.part));
	return append(&line->edges, span.end_ticks, otherwise);
}

static int compare_covers(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_cover *a = left, *b = right;
	return RT_COMPARE(a->part, b->part) ?: RT_COMPARE(a->start_ticks, b->start_ticks);
}

/* Lays the next covers over the edges, for as long as they are of one part. */
static struct rt_error *lay_over(struct rt_wait_line *line, const struct rt_cover **next)
{
	RT_CLEANUP(rt_vector_free) rt_edges under = line->edges;
	line->edges = (rt_edges){0};
	const struct rt_cover *end = line->covers.items + line->covers.count;
	size_t at = 0;
	for (const enum rt_part part = (*next)->part; *next < end && (*next)->part == part;) {
		struct rt_cover cover = **next;
		for (; *next < end && (*next)->part == part &&
		       (*next)->start_ticks <= cover.end_ticks;
		     ++*next)
			cover.end_ticks = MAX(cover.end_ticks, (*next)->end_ticks);
		for (; at < under.count && under.items[at].ticks <= cover.end_ticks; at++) {
			if (under.items[at].ticks < cover.start_ticks)
				RT_TRY(append(&line->edges, under.items[at].ticks,
					      under.items[at].part));
		}
		RT_TRY(append(&line->edges, cover.start_ticks, part));
		RT_TRY(append(&line->edges, cover.end_ticks, under.items[at - 1].part));
	}
	for (; at < under.count; at++)
		RT_TRY(append(&line->edges, under.items[at].ticks, under.items[at].part));
	return NULL;
}

struct rt_error *rt_wait_line_finish(struct rt_wait_line *line, enum rt_part otherwise)
{
	if (!line->edges.count)
		RT_TRY(append(&line->edges, 0, otherwise));
	RT_VECTOR_SORT(&line->covers, compare_covers, NULL);
	for (const struct rt_cover *next = line->covers.items;
	     next && next < line->covers.items + line->covers.count;)
		RT_TRY(lay_over(line, &next));
	rt_vector_free(&line->covers);
	RT_TRY(RT_VECTOR_PUSH(&line->edges, (struct rt_edge){RT_LAST_TICK, otherwise}));

	struct rt_part_ticks sum = {0};
	for (size_t i = 0; i + 1 < line->edges.count; i++) {
		const struct rt_edge *edge = &line->edges.items[i];
		if (i % EDGES_FOR_EACH_MARK == 0)
			RT_TRY(RT_VECTOR_PUSH(&line->marks, sum));
		sum.of[edge->part] += edge[1].ticks - edge->ticks;
	}
	return NULL;
}

void rt_wait_line_free(struct rt_wait_line *line)
{
	rt_vector_free(&line->edges);
	rt_vector_free(&line->marks);
	rt_vector_free(&line->covers);
}

const struct rt_edge *rt_wait_line_at(const struct rt_wait_line *line, uint64_t ticks)
{
	const struct rt_edge *edges = line->edges.items;
	return edges + RT_BISECT(i, line->edges.count - 1, edges[i].ticks <= ticks) - 1;
}

static struct rt_part_ticks sum_up_to(const struct rt_wait_line *line, const struct rt_edge *last,
				      uint64_t ticks)
{
	size_t mark = (size_t)(last - line->edges.items) / EDGES_FOR_EACH_MARK;
	struct rt_part_ticks sum = line->marks.items[mark];
	for (const struct rt_edge *edge = line->edges.items + (mark * EDGES_FOR_EACH_MARK);
	     edge < last; edge++)
		sum.of[edge->part] += edge[1].ticks - edge->ticks;
	sum.of[last->part] += ticks - last->ticks;
	return sum;
}

struct rt_part_ticks rt_wait_line_sum(const struct rt_wait_line *line, uint64_t from,
				      uint64_t until)
{
	struct rt_part_ticks sum = {0};
	const struct rt_edge *first = rt_wait_line_at(line, from);
	if (until <= MAX(from, (uint64_t)first[1].ticks)) {
		sum.of[first->part] = until - MIN(from, until);
		return sum;
	}
	const struct rt_part_ticks before = sum_up_to(line, first, from);
	sum = sum_up_to(line, rt_wait_line_at(line, until), until);
	for (int part = 0; part < RT_PART_COUNT; part++)
		sum.of[part] -= before.of[part];
	return sum;
}
