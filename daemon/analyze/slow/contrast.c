#include "analyze/slow/contrast.h"

#include <math.h>
#include <sys/param.h>

#include "analyze/sieve.h"
#include "analyze/slow/wall_paths.h"
#include "base/map.h"
#include "base/order.h"

enum {
	MAX_CAUSES = 3,
	/* A cause is worth naming if it holds one part in this many of the difference. */
	LEAST_CAUSE_PARTS = 20,
};

/* Follows one call through its blocks. A frame outside it has the tag 0. */
struct follower {
	const struct rt_found_call *call;
	struct rt_call_paths *paths;
	uint64_t max_depth;
	uint32_t depth;
	bool is_last_piece, is_over;
	/* The node that the last event left, or 0. */
	uint32_t left;
	struct rt_stretch longest;
};

static void clear_figures(struct rt_call_paths *paths)
{
	RT_VECTOR_EACH (path, &paths->all)
		*path = (struct rt_call_path){.parent = path->parent, .callee = path->callee};
}

/* The innermost frame then has its caller's tag, and gives its time to that. */
RT_INLINE bool is_too_deep(const struct follower *follower)
{
	return follower->depth - follower->call->depth >= follower->max_depth;
}

RT_INLINE void note_stretch(struct follower *follower, uint32_t node, const struct rt_instant *now)
{
	if (node && now->elapsed[RT_NS] > follower->longest.ns)
		follower->longest = (struct rt_stretch){now->elapsed[RT_NS], node, follower->left};
}

RT_INLINE struct rt_error *follow_enter(void *context, struct rt_frame *frame,
					const struct rt_instant *now, enum rt_arrival arrival)
{
	struct follower *follower = context;
	const struct rt_found_call *call = follower->call;
	follower->depth++;
	frame->tag = frame[-1].tag;
	note_stretch(follower, frame->tag, now);
	if (arrival != RT_ARRIVAL_CARRIED)
		follower->left = 0;
	if (frame->tag && is_too_deep(follower))
		return rt_call_paths_leave(follower->paths, frame, now, RT_END_CARRIED);
	if (frame->tag)
		return rt_call_paths_enter(follower->paths, frame, now, arrival);
	if (follower->is_over || follower->depth != call->depth || frame->callee != call->callee ||
	    frame->start_ticks != call->start_ticks)
		return NULL;
	/* On a coarse clock, a call just before may have looked the same. */
	if (arrival != RT_ARRIVAL_CARRIED)
		clear_figures(follower->paths);
	return rt_call_paths_enter(follower->paths, frame, now, arrival);
}

RT_INLINE struct rt_error *follow_leave(void *context, const struct rt_frame *frame,
					const struct rt_instant *now, enum rt_end end)
{
	struct follower *follower = context;
	note_stretch(follower, frame->tag, now);
	if (is_too_deep(follower))
		end = RT_END_CARRIED;
	if (end != RT_END_CARRIED)
		follower->left = frame->tag;
	if (follower->depth-- == follower->call->depth && frame->tag)
		follower->is_over =
			follower->is_last_piece && now->events == follower->call->end_events;
	return frame->tag ? rt_call_paths_leave(follower->paths, frame, now, end) : NULL;
}

static struct rt_error *follow_call(struct rt_selection *selection,
				    const struct rt_logical_calls *logical,
				    const struct rt_found_call *call, uint64_t depth,
				    struct rt_contrast *contrast)
{
	static const struct rt_visitor visitor = {follow_enter, follow_leave};
	contrast->longest = (struct rt_stretch){0};
	if (call->logical)
		return rt_wall_paths_add(selection, logical, call->logical, depth ?: UINT64_MAX,
					 &contrast->slow.paths, &contrast->awaited);
	struct rt_piece *last = &selection->pieces.items[call->piece];
	struct rt_piece *piece = last;
	while (piece->block != piece->run && piece->block->start_ticks >= call->start_ticks)
		piece--;
	RT_CLEANUP(rt_walker_free) struct rt_walker walker = {.selection = selection};
	struct follower follower = {call, &contrast->slow.paths, depth ?: UINT64_MAX, .depth = 0};
	for (; piece <= last; piece++) {
		follower.is_last_piece = piece == last;
		RT_TRY(rt_walker_load(&walker, piece));
		RT_TRY(rt_visit(&walker, &visitor, &follower));
	}
	contrast->longest = follower.longest;
	return NULL;
}

/* A call is found again by its time, which fails if the blocks contradict each other. */
static struct rt_error *add_call(struct rt_selection *selection,
				 const struct rt_logical_calls *logical,
				 const struct rt_found_call *call, uint64_t depth,
				 struct rt_contrast *contrast)
{
	RT_TRY(follow_call(selection, logical, call, depth, contrast));
	if (contrast->slow.paths.all.count > RT_CONTRAST_ROOT)
		return NULL;
	return rt_error_new("the trace is damaged: the times of a thread's blocks contradict each "
			    "other; record it again");
}

/* Copies the paths that `to` lacks: with their figures, or with zeros. */
static struct rt_error *copy_paths(struct rt_call_paths *to, const struct rt_call_paths *from,
				   bool with_figures)
{
	for (size_t i = to->all.count; i < from->all.count; i++) {
		const struct rt_call_path *path = &from->all.items[i];
		struct rt_call_path bare = {.parent = path->parent, .callee = path->callee};
		RT_TRY(RT_VECTOR_PUSH(&to->all, with_figures ? *path : bare));
	}
	return NULL;
}

static struct rt_error *build_trees(struct rt_selection *selection, const struct rt_slow_call *slow,
				    uint64_t depth, struct rt_contrast *contrast)
{
	struct rt_call_paths *paths = &contrast->slow.paths;
	RT_TRY(rt_call_paths_reset(paths));
	if (slow->typical.depth) {
		/* One may be an inlined copy, and the other not. */
		struct rt_call_paths *typical = &contrast->typical.paths;
		RT_TRY(add_call(selection, slow->logical_calls, &slow->typical, depth, contrast));
		RT_TRY(copy_paths(typical, paths, true));
		typical->all.items[RT_CONTRAST_ROOT].callee = slow->call.callee;
		RT_TRY(rt_call_paths_reset(paths));
		for (size_t i = 1; i < typical->all.count; i++) {
			const struct rt_call_path *path = &typical->all.items[i];
			if (!rt_call_paths_extend(paths, path->parent, path->callee))
				return rt_error_no_memory();
		}
	}
	RT_TRY(add_call(selection, slow->logical_calls, &slow->call, depth, contrast));
	RT_TRY(copy_paths(&contrast->typical.paths, paths, false));
	RT_TRY(rt_tree_sum(&contrast->slow));
	RT_TRY(rt_tree_sum(&contrast->typical));

	for (size_t i = 0; i < paths->all.count; i++)
		RT_TRY(RT_VECTOR_PUSH(&contrast->extra, contrast->slow.totals.items[i] -
								contrast->typical.totals.items[i]));
	rt_time *totals = contrast->slow.totals.items;
	contrast->slow.totals.items = contrast->extra.items;
	struct rt_error *err = rt_tree_link(&contrast->slow, selection->trace);
	contrast->slow.totals.items = totals;
	return err;
}

static enum rt_cause_kind kind_of(const struct rt_contrast *contrast, uint32_t node)
{
	double calls = (double)contrast->slow.paths.all.items[node].calls;
	double typical_calls = (double)contrast->typical.paths.all.items[node].calls;
	bool has_typical = contrast->typical.paths.all.items[RT_CONTRAST_ROOT].calls;
	if (!has_typical || node == RT_CONTRAST_ROOT || !calls)
		return RT_CAUSE_OWN_TIME;
	if (!typical_calls)
		return RT_CAUSE_NEW_CALL;
	/* The count is the cause if it grew by more than the time of each call did. */
	rt_time typical = contrast->typical.totals.items[node];
	double growth = contrast->slow.totals.items[node][RT_NS] /
			fmax(fmax(typical[RT_NS], typical[RT_ERROR_NS]), 1);
	double more = calls / typical_calls;
	return more >= 2 && more * more >= growth ? RT_CAUSE_MORE_CALLS : RT_CAUSE_OWN_TIME;
}

static struct rt_cause cause_at(const struct rt_contrast *contrast, uint32_t node)
{
	const struct rt_call_path *slow = &contrast->slow.paths.all.items[node];
	const struct rt_call_path *typical = &contrast->typical.paths.all.items[node];
	struct rt_cause cause = {kind_of(contrast, node),
				 (slow->self - typical->self)[RT_NS],
				 slow->calls,
				 typical->calls,
				 node,
				 .hottest = node};
	if (cause.kind == RT_CAUSE_OWN_TIME) {
		if (contrast->longest.node == node && 2 * contrast->longest.ns > cause.extra_ns)
			cause.after = contrast->longest.after;
		const struct rt_tree *tree = &contrast->slow;
		for (uint32_t child = tree->first_child[node]; child;
		     child = tree->next_sibling[child])
			cause.has_untimed_callees |= tree->paths.all.items[child].untimed_calls > 0;
		return cause;
	}
	cause.extra_ns = contrast->extra.items[node][RT_NS];
	for (uint32_t child; (child = contrast->slow.first_child[cause.hottest]) &&
			     2 * contrast->extra.items[child][RT_NS] > cause.extra_ns;)
		cause.hottest = child;
	return cause;
}

static int compare_causes(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_cause *a = left, *b = right;
	return RT_COMPARE(b->extra_ns, a->extra_ns) ?: RT_COMPARE(a->node, b->node);
}

/* Recursion spreads one cause over many paths. The first of each function and kind takes all. */
static struct rt_error *merge_causes(struct rt_contrast *contrast)
{
	RT_CLEANUP(rt_map_free) struct rt_map firsts = {0};
	size_t kept = 0;
	RT_VECTOR_EACH (cause, &contrast->causes) {
		uint32_t callee = contrast->slow.paths.all.items[cause->node].callee;
		uint64_t *first = rt_map_at(&firsts, (uint64_t)(cause->kind + 1) << 32 |
							     rt_callee_function(callee));
		if (!first)
			return rt_error_no_memory();
		if (!*first) {
			contrast->causes.items[kept] = *cause;
			*first = ++kept;
			continue;
		}
		struct rt_cause *sum = &contrast->causes.items[*first - 1];
		sum->extra_ns += cause->extra_ns;
		sum->has_untimed_callees |= cause->has_untimed_callees;
		sum->calls += cause->calls;
		sum->typical_calls += cause->typical_calls;
		if (2 * contrast->longest.ns <= sum->extra_ns)
			sum->after = 0;
	}
	contrast->causes.count = kept;
	return NULL;
}

static struct rt_error *find_causes(struct rt_contrast *contrast)
{
	for (struct rt_tree_tour tour = {0}; rt_tree_step(&contrast->slow, &tour);) {
		if (tour.leaving)
			continue;
		struct rt_cause cause = cause_at(contrast, tour.node);
		RT_TRY(RT_VECTOR_PUSH(&contrast->causes, cause));
		tour.leaving = cause.kind != RT_CAUSE_OWN_TIME;
	}
	RT_VECTOR_SORT(&contrast->causes, compare_causes, NULL);
	RT_TRY(merge_causes(contrast));
	RT_VECTOR_SORT(&contrast->causes, compare_causes, NULL);

	double least = fmax(contrast->extra.items[RT_CONTRAST_ROOT][RT_NS] / LEAST_CAUSE_PARTS, 1);
	contrast->causes.count = RT_BISECT(i, MIN(contrast->causes.count, MAX_CAUSES),
					   contrast->causes.items[i].extra_ns >= (i ? least : 1));
	return NULL;
}

struct rt_error *rt_contrast_build(struct rt_selection *selection, const struct rt_slow_call *slow,
				   uint64_t depth, struct rt_contrast *contrast)
{
	RT_TRY(build_trees(selection, slow, depth, contrast));
	return find_causes(contrast);
}

void rt_contrast_free(struct rt_contrast *contrast)
{
	rt_tree_free(&contrast->slow);
	rt_tree_free(&contrast->typical);
	rt_vector_free(&contrast->extra);
	rt_vector_free(&contrast->causes);
}
