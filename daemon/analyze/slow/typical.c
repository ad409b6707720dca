#include "analyze/slow/typical.h"

#include <math.h>
#include <sys/param.h>

#include "analyze/sieve.h"
#include "base/map.h"

enum {
	MOST_FIRST_PIECES = 128,
	SAMPLE_GROWTH = 4,
	MOST_DRAWN = 31,
};

/* The outermost calls with the lowest lots, in order. It has room for one that is to go. */
struct draw {
	size_t count;
	struct rt_found_call calls[MOST_DRAWN + 1];
};

struct search {
	rt_typicals *sought;
	/* In step with `sought`. */
	struct draw *draws;
	/* For each function: its place in `sought`, from 1, or 0. */
	uint32_t *numbers;
	/* For each piece. */
	bool *is_due;
};

struct candidates {
	struct rt_typical nearest;
	struct draw draw;
	/* How many of the function's frames are on the stack. */
	uint32_t open;
};

struct part {
	const struct search *search;
	const struct rt_walker *walker;
	RT_VECTOR(struct candidates) found;
};

RT_INLINE double from_median(const struct rt_typical *typical, double ns)
{
	return fabs(ns - typical->median_ns);
}

void rt_typical_offer(struct rt_typical *typical, const struct rt_found_call *call)
{
	int order =
		RT_COMPARE(from_median(typical, call->ns), from_median(typical, typical->call.ns));
	if (call->depth &&
	    (!typical->call.depth || (order ?: rt_compare_places(call, &typical->call)) < 0))
		typical->call = *call;
}

RT_INLINE uint64_t lot_of(uint64_t start_ticks)
{
	return rt_map_mix(start_ticks, 0);
}

static void offer_to_draw(struct draw *draw, const struct rt_found_call *call)
{
	struct rt_found_call *calls = draw->calls;
	size_t at = RT_BISECT(i, draw->count,
			      (RT_COMPARE(lot_of(calls[i].start_ticks), lot_of(call->start_ticks))
				       ?: rt_compare_places(&calls[i], call)) < 0);
	memmove(calls + at + 1, calls + at, (draw->count - at) * sizeof(*calls));
	calls[at] = *call;
	draw->count = MIN(draw->count + 1, MOST_DRAWN);
}

static int compare_lengths(const void *left, const void *right)
{
	const struct rt_found_call *a = left, *b = right;
	return RT_COMPARE(a->ns, b->ns) ?: rt_compare_places(a, b);
}

static struct rt_found_call median_of(struct draw *draw)
{
	qsort(draw->calls, draw->count, sizeof(*draw->calls), compare_lengths);
	return draw->calls[(draw->count - 1) / 2];
}

RT_INLINE struct candidates *candidates_for(const struct part *part, const struct rt_frame *frame)
{
	uint32_t number = part->search->numbers[rt_callee_function(frame->callee)];
	return number ? &part->found.items[number - 1] : NULL;
}

RT_INLINE struct rt_error *note_enter(void *context, struct rt_frame *frame,
				      const struct rt_instant *now, enum rt_arrival arrival)
{
	struct candidates *found = candidates_for(context, frame);
	if (found)
		found->open++;
	return rt_tag_with_depth(NULL, frame, now, arrival);
}

RT_INLINE bool is_wanted(const struct candidates *found, uint64_t start_ticks, double ns)
{
	const struct rt_typical *nearest = &found->nearest;
	if (nearest->recurses)
		return found->draw.count < MOST_DRAWN ||
		       lot_of(start_ticks) <= lot_of(found->draw.calls[MOST_DRAWN - 1].start_ticks);
	return !nearest->call.depth ||
	       from_median(nearest, ns) < from_median(nearest, nearest->call.ns);
}

RT_INLINE struct rt_error *judge_call(void *context, const struct rt_frame *frame,
				      const struct rt_instant *now, enum rt_end end)
{
	const struct part *part = context;
	struct candidates *found = candidates_for(part, frame);
	double ns = (now->time - frame->start)[RT_NS];
	if (!found || --found->open || !rt_is_whole_call(frame, end) ||
	    !is_wanted(found, frame->start_ticks, ns))
		return NULL;
	const struct rt_found_call call = rt_found_call_of(part->walker, frame, now, end, ns);
	if (found->nearest.recurses)
		offer_to_draw(&found->draw, &call);
	else
		found->nearest.call = call;
	return NULL;
}

static struct rt_error *search_block(void *answer, void *own, struct rt_walker *walker)
{
	static const struct rt_visitor visitor = {note_enter, judge_call};
	struct part *part = own;
	part->search = answer;
	part->walker = walker;
	for (size_t i = part->found.count; i < part->search->sought->count; i++) {
		struct candidates none = {.nearest = part->search->sought->items[i]};
		none.nearest.call.depth = 0;
		RT_TRY(RT_VECTOR_PUSH(&part->found, none));
	}
	return rt_visit(walker, &visitor, part);
}

static struct rt_error *merge_part(void *answer, void *own)
{
	const struct search *search = answer;
	const struct part *part = own;
	for (size_t i = 0; i < part->found.count; i++) {
		const struct candidates *found = &part->found.items[i];
		rt_typical_offer(&search->sought->items[i], &found->nearest.call);
		for (size_t drawn = 0; drawn < found->draw.count; drawn++)
			offer_to_draw(&search->draws[i], &found->draw.calls[drawn]);
	}
	return NULL;
}

static void free_part(void *own)
{
	rt_vector_free(&((struct part *)own)->found);
}

static enum rt_need need_of(const void *answer, const struct rt_selection *selection, size_t piece)
{
	(void)selection;
	return ((const struct search *)answer)->is_due[piece] ? RT_NEED_WALK : RT_NEED_NOTHING;
}

static bool is_near_enough(const struct rt_typical *typical)
{
	return typical->call.depth &&
	       from_median(typical, fmax(typical->call.ns, 0)) <= 1 + (typical->median_ns / 100);
}

static bool has_read_enough(const struct search *search)
{
	for (size_t i = 0; i < search->sought->count; i++) {
		const struct rt_typical *typical = &search->sought->items[i];
		if (typical->has_whole_call &&
		    (typical->recurses ? search->draws[i].count < MOST_DRAWN
				       : !is_near_enough(typical)))
			return false;
	}
	return true;
}

static void search_free(struct search *search)
{
	free(search->draws);
	free(search->numbers);
	free(search->is_due);
}

struct rt_error *rt_typicals_find(struct rt_selection *selection, const bool *has_calls,
				  rt_typicals *sought)
{
	static const struct rt_pass pass = {sizeof(struct part), .walk = search_block,
					    .merge = merge_part, .free_part = free_part,
					    .need_of = need_of};
	if (!sought->count)
		return NULL;
	const size_t pieces = selection->pieces.count;
	RT_CLEANUP(search_free)
	struct search search = {sought, calloc(sought->count, sizeof(struct draw)),
				calloc(selection->trace->functions.count, sizeof(uint32_t)),
				calloc(pieces + 1, sizeof(bool))};
	if (!search.draws || !search.numbers || !search.is_due)
		return rt_error_no_memory();
	for (uint32_t i = 0; i < sought->count; i++)
		search.numbers[sought->items[i].function] = i + 1;

	size_t candidates = 0, stride = 1;
	for (size_t i = 0; i < pieces; i++)
		candidates += has_calls[i];
	while (candidates > stride * MOST_FIRST_PIECES)
		stride *= SAMPLE_GROWTH;
	for (size_t before = 0; stride; before = stride, stride /= SAMPLE_GROWTH) {
		for (size_t i = 0, rank = 0; i < pieces; rank += has_calls[i++])
			search.is_due[i] =
				has_calls[i] && rank % stride == 0 && (!before || rank % before);
		RT_TRY(rt_sifted_pass_run(selection, &pass, &search));
		if (has_read_enough(&search))
			break;
	}
	for (size_t i = 0; i < sought->count; i++) {
		if (search.draws[i].count)
			sought->items[i].call = median_of(&search.draws[i]);
	}
	return NULL;
}
