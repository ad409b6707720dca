#include "symbols/spans.h"

#include <stdlib.h>

struct rt_error *rt_spans_add(rt_spans *spans, uint64_t start, uint64_t end, uint64_t value)
{
	if (!start || end <= start)
		return NULL;
	return RT_VECTOR_PUSH(spans, (struct rt_span){start, end, value});
}

static int compare_spans(const void *left, const void *right)
{
	const struct rt_span *a = left, *b = right;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->end != b->end)
		return a->end < b->end ? -1 : 1;
	/* The lowest value is the one found: a linker keeps the first copy of a function. */
	return (a->value < b->value) - (a->value > b->value);
}

void rt_spans_sort(rt_spans *spans)
{
	if (spans->count)
		qsort(spans->items, spans->count, sizeof(*spans->items), compare_spans);
}

const struct rt_span *rt_spans_find(const rt_spans *spans, uint64_t address)
{
	size_t low = RT_BISECT(i, spans->count, spans->items[i].start <= address);
	return low && address < spans->items[low - 1].end ? &spans->items[low - 1] : NULL;
}
