/* What Perfetto's and Chrome's timelines say of a slice, beside its name and its times. */
#pragma once

#include "analyze/value_words.h"
#include "analyze/words.h"
#include "export/slices.h"

/* On every timed slice. The sum over a function's outermost slices is its total in `report`. */
#define RT_CORRECTED_KEY "corrected_ns"
/* On every other, as 1. */
#define RT_UNTIMED_KEY "untimed"

/* A slice's category is its runtime, and also this if it is an inlined copy. */
#define RT_INLINED_CATEGORY "inlined"

/* Under --args. */
#define RT_ARGUMENTS_KEY "arguments"
#define RT_RESULT_KEY "result"

/* As rt_trace_values(). */
static inline struct rt_error *rt_slice_values(const struct rt_trace *trace,
					       const struct rt_slice *slice,
					       const struct rt_call_values **out)
{
	return rt_trace_values(trace, slice->thread, rt_callee_function(slice->callee),
			       slice->events, out);
}

enum rt_annotation {
	RT_ANNOTATION_ORIGIN,
	RT_ANNOTATION_END,
	RT_ANNOTATION_EXCEPTION,
	RT_ANNOTATION_COUNT,
};

static const char *const rt_annotation_keys[RT_ANNOTATION_COUNT] = {
	[RT_ANNOTATION_ORIGIN] = "origin",
	[RT_ANNOTATION_END] = "end",
	[RT_ANNOTATION_EXCEPTION] = "exception",
};

/* Each is NULL where the slice is as usual. */
struct rt_annotations {
	const char *texts[RT_ANNOTATION_COUNT];
};

/* False for nearly all. */
static inline bool rt_has_annotations(const struct rt_slice *slice)
{
	return slice->origin != RT_FRAME_CALLED || slice->end != RT_END_RETURNED;
}

static inline struct rt_annotations rt_annotations_of(const struct rt_slice *slice)
{
	struct rt_annotations annotations = {.texts[RT_ANNOTATION_EXCEPTION] = slice->exception};
	if (slice->origin != RT_FRAME_CALLED)
		annotations.texts[RT_ANNOTATION_ORIGIN] = rt_origin_names[slice->origin].key;
	if (slice->end != RT_END_RETURNED)
		annotations.texts[RT_ANNOTATION_END] = rt_end_names[slice->end].key;
	return annotations;
}
