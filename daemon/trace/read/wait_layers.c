#include "trace/read/wait_layers.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "base/order.h"

/* Where a layer has this, the one below shows. */
static const enum rt_part clear = RT_PART_ON_CPU;

static struct rt_error *append(struct rt_wait_line *line, enum rt_part gap,
			       const struct rt_wait_span *span)
{
	return rt_wait_line_extend(line, gap, span->start_ticks)
		       ?: rt_wait_line_extend(line, span->part, span->end_ticks);
}

struct rt_error *rt_wait_layers_add(struct rt_wait_layers *layers, struct rt_wait_span span)
{
	if (span.end_ticks <= span.start_ticks || span.end_ticks >= RT_LAST_TICK)
		return NULL;
	if (span.part < RT_PART_LOCK)
		return append(&layers->kernel, layers->otherwise, &span);
	if (span.part == RT_PART_STALL && span.start_ticks >= layers->stalls.last.end_ticks)
		return append(&layers->stalls, clear, &span);
	return RT_VECTOR_PUSH(&layers->covers, span);
}

static struct rt_error *lay_over(struct rt_wait_line *line, struct rt_wait_line *layer)
{
	RT_TRY(rt_wait_line_close(layer, clear));
	RT_CLEANUP(rt_wait_line_free) struct rt_wait_line below = *line;
	*line = (struct rt_wait_line){0};
	struct rt_wait_cursor under = rt_wait_line_at(&below, 0), over = rt_wait_line_at(layer, 0);
	while (line->last.end_ticks < RT_LAST_TICK) {
		const uint64_t ticks = MIN(under.now.end_ticks, over.now.end_ticks);
		RT_TRY(rt_wait_line_extend(
			line, over.now.part == clear ? under.now.part : over.now.part, ticks));
		if (under.now.end_ticks == ticks)
			rt_wait_cursor_next(&under);
		if (over.now.end_ticks == ticks)
			rt_wait_cursor_next(&over);
	}
	return rt_wait_line_close(line, clear);
}

static int compare_covers(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_wait_span *a = left, *b = right;
	return RT_COMPARE(a->part, b->part) ?: RT_COMPARE(a->start_ticks, b->start_ticks);
}

struct rt_error *rt_wait_layers_flatten(struct rt_wait_layers *layers, struct rt_wait_line *out)
{
	*out = layers->kernel;
	layers->kernel = (struct rt_wait_line){0};
	RT_VECTOR_SORT(&layers->covers, compare_covers, NULL);
	const struct rt_wait_span *covers = layers->covers.items;
	for (size_t i = 0; i < layers->covers.count;) {
		RT_CLEANUP(rt_wait_line_free) struct rt_wait_line layer = {0};
		const enum rt_part part = covers[i].part;
		for (; i < layers->covers.count && covers[i].part == part; i++)
			RT_TRY(append(&layer, clear, &covers[i]));
		RT_TRY(lay_over(out, &layer));
	}
	return layers->stalls.last.end_ticks ? lay_over(out, &layers->stalls) : NULL;
}

void rt_wait_layers_free(struct rt_wait_layers *layers)
{
	rt_wait_line_free(&layers->kernel);
	rt_wait_line_free(&layers->stalls);
	rt_vector_free(&layers->covers);
}
