#include "analyze/slow/wall_paths.h"

#include <sys/param.h>

#include "analyze/sieve.h"
#include "base/order.h"

/* A stretch of a slice, or the wait after one. */
struct stretch {
	const struct rt_logical_slice *slice;
	/* For a wait, `from` is the slice's end, and the two are as far apart as it counts. */
	uint64_t from, until;
	/* For a wait: the function that takes it, or 0 for the slice's own. */
	uint32_t await;
};

typedef RT_VECTOR(struct stretch) stretch_list;

/* A part of a call's time that is yet to be split. */
struct share {
	const struct rt_logical_call *call;
	uint64_t from, until;
};

struct level {
	uint32_t callee;
	/* 0 until it is needed. */
	uint32_t path;
};

struct splitter {
	const struct rt_logical_calls *logical;
	const struct rt_logical_slice *first;
	struct rt_call_paths *paths;
	uint64_t max_depth;
	double ns_per_tick;
	RT_VECTOR(struct share) shares;
	/* By thread and by time; and the first of each that has not been passed. */
	stretch_list runs, waits;
	size_t run, wait;

	/* The walk. `root` is the depth of the call's own frame, or 0. */
	uint32_t thread;
	uint64_t ticks;
	RT_VECTOR(struct level) stack;
	size_t root, recursion;
};

enum {
	ROOT_PATH = 1,
	LEAST_AWAIT_PARTS = 20,
};

static void splitter_free(struct splitter *splitter)
{
	rt_vector_free(&splitter->shares);
	rt_vector_free(&splitter->runs);
	rt_vector_free(&splitter->waits);
	rt_vector_free(&splitter->stack);
}

/* Whether the await's name is that of a call of `method`: "await Cart.Load (Cart.cs:12)". */
static bool awaits_method(const char *await, const char *method)
{
	const char *name = strchr(await, '.');
	size_t length = name ? strcspn(name, " :") : 0;
	const char *found = length ? memmem(method, strlen(method), name, length) : NULL;
	return found && (!found[length] || found[length] == '<');
}

/*
 * If the call was not resumed by its callee's own thread, the callee is known only where the await
 * is of its very result. That is the last that the slice has begun.
 */
static const struct rt_logical_call *find_awaited(const struct splitter *splitter,
						  const struct rt_trace *trace,
						  const struct rt_logical_slice *slice,
						  uint64_t resumed)
{
	const struct rt_logical_calls *logical = splitter->logical;
	const struct rt_logical_call *call =
		rt_logical_call_by_id(logical, slice->process, slice->last_callee);
	return call && call->end != RT_END_UNFINISHED && call->end_ticks <= resumed &&
			       awaits_method(trace->functions.items[slice->await].name,
					     trace->functions.items[call->slices->function].name)
		       ? call
		       : NULL;
}

static struct rt_error *plan_wait(struct splitter *splitter, const struct rt_trace *trace,
				  const struct share *share, size_t index)
{
	const struct rt_logical_call *call = share->call;
	const struct rt_logical_slice *slice = &call->slices[index];
	const uint64_t resumed = rt_logical_wait_end(call, index);
	const uint64_t from = MAX(rt_logical_slice_end(call, index), share->from);
	const uint64_t until = MIN(resumed, share->until);
	if (from >= until)
		return NULL;
	const struct rt_logical_call *waker =
		index + 1 < call->slice_count
			? rt_logical_call_by_id(splitter->logical, slice->process, slice[1].waker)
			: NULL;
	struct stretch wait = {slice, slice->end_ticks, slice->end_ticks + (until - from),
			       slice->await};
	const struct rt_logical_call *awaited =
		waker ?: find_awaited(splitter, trace, slice, resumed);
	/* Only a callee that began later, so that a damaged trace leads in no circle. */
	if (awaited && awaited->start_ticks > call->start_ticks) {
		struct share part = {awaited, MAX(from, awaited->start_ticks),
				     MIN(until, awaited->end_ticks)};
		if (part.from < part.until) {
			RT_TRY(RT_VECTOR_PUSH(&splitter->shares, part));
			wait.until -= part.until - part.from;
		}
	}
	/* Little more than the callee's own time is not worth a line. */
	if ((wait.until - wait.from) * LEAST_AWAIT_PARTS < until - from)
		wait.await = 0;
	return RT_VECTOR_PUSH(&splitter->waits, wait);
}

static int compare_stretches(const void *left, const void *right, void *context)
{
	(void)context;
	const struct stretch *a = left, *b = right;
	return RT_COMPARE(a->slice->thread, b->slice->thread)
		       ?: RT_COMPARE(a->from, b->from)
		       ?: RT_COMPARE(b->slice->start_ticks, a->slice->start_ticks);
}

static struct rt_error *plan(struct splitter *splitter, const struct rt_trace *trace)
{
	while (splitter->shares.count) {
		const struct share share = splitter->shares.items[--splitter->shares.count];
		for (size_t i = 0; i < share.call->slice_count; i++) {
			const struct rt_logical_slice *slice = &share.call->slices[i];
			const struct stretch run = {
				slice, MAX(slice->start_ticks, share.from),
				.until = MIN(rt_logical_slice_end(share.call, i), share.until)};
			if (run.from < run.until)
				RT_TRY(RT_VECTOR_PUSH(&splitter->runs, run));
			RT_TRY(plan_wait(splitter, trace, &share, i));
		}
	}
	RT_VECTOR_SORT(&splitter->runs, compare_stretches, NULL);
	RT_VECTOR_SORT(&splitter->waits, compare_stretches, NULL);
	return NULL;
}

/* How many levels the innermost frame lies below the call's own. */
static size_t levels_below(const struct splitter *splitter)
{
	return splitter->root ? splitter->stack.count - splitter->root : 0;
}

/* The innermost frame's path. 0 means out of memory. */
static uint32_t current_path(struct splitter *splitter)
{
	if (!splitter->root)
		return ROOT_PATH;
	struct level *root = &splitter->stack.items[splitter->root - 1];
	struct level *top = root + MIN(levels_below(splitter), splitter->max_depth - 1), *at = top;
	root->path = ROOT_PATH;
	while (!at->path)
		at--;
	for (; at < top && at->path; at++)
		at[1].path = rt_call_paths_extend(splitter->paths, at->path, at[1].callee);
	return top->path;
}

static bool is_past(const struct splitter *splitter, const struct stretch *stretch, uint64_t ticks)
{
	return (RT_COMPARE(stretch->slice->thread, splitter->thread)
			?: RT_COMPARE(ticks, splitter->ticks)) < 0;
}

/* Gives the innermost frame the part of the time up to `now` that lies in the runs. */
static struct rt_error *pass_time(struct splitter *splitter, const struct rt_instant *now,
				  bool *is_in_run)
{
	const struct stretch *runs = splitter->runs.items, *end = runs + splitter->runs.count;
	while (splitter->run < splitter->runs.count &&
	       is_past(splitter, &runs[splitter->run], runs[splitter->run].until))
		splitter->run++;
	const uint64_t from = splitter->ticks, until = splitter->ticks = now->ticks;
	*is_in_run = false;
	for (const struct stretch *run = runs + splitter->run;
	     run < end && run->slice->thread == splitter->thread && run->from <= until; run++) {
		*is_in_run |= until < run->until;
		uint64_t first = MAX(from, run->from), last = MIN(until, run->until);
		if (from == until ? !*is_in_run : first >= last)
			continue;
		uint32_t path = current_path(splitter);
		if (!path)
			return rt_error_no_memory();
		splitter->paths->all.items[path].self +=
			now->elapsed *
			(from == until ? 1 : (double)(last - first) / (double)(until - from));
	}
	return NULL;
}

static struct rt_error *add_wait(struct splitter *splitter, uint32_t path, size_t levels)
{
	const struct stretch *wait = &splitter->waits.items[splitter->wait++];
	bool has_own_path = path && wait->await && levels + 1 < splitter->max_depth;
	if (has_own_path)
		path = rt_call_paths_extend(splitter->paths, path, rt_callee(wait->await, false));
	if (!path)
		return rt_error_no_memory();
	splitter->paths->all.items[path].calls += has_own_path;
	splitter->paths->all.items[path].self[RT_NS] +=
		(double)(wait->until - wait->from) * splitter->ns_per_tick;
	return NULL;
}

/* Those of slices that the filter hides go to the call itself. */
static struct rt_error *add_passed_waits(struct splitter *splitter)
{
	while (splitter->wait < splitter->waits.count) {
		const struct stretch *wait = &splitter->waits.items[splitter->wait];
		if (!is_past(splitter, wait, wait->from))
			break;
		RT_TRY(add_wait(splitter, ROOT_PATH, 0));
	}
	return NULL;
}

static struct rt_error *enter(void *context, struct rt_frame *frame, const struct rt_instant *now,
			      enum rt_arrival arrival)
{
	struct splitter *splitter = context;
	bool is_in_run;
	RT_TRY(pass_time(splitter, now, &is_in_run));
	RT_TRY(RT_VECTOR_PUSH(&splitter->stack, (struct level){.callee = frame->callee}));
	if (rt_callee_function(frame->callee) == splitter->first->function &&
	    splitter->recursion++ == splitter->first->recursion)
		splitter->root = splitter->stack.count;
	if (!is_in_run || arrival != RT_ARRIVAL_CALLED || !levels_below(splitter) ||
	    levels_below(splitter) >= splitter->max_depth)
		return NULL;
	uint32_t path = current_path(splitter);
	if (!path)
		return rt_error_no_memory();
	splitter->paths->all.items[path].calls++;
	return NULL;
}

static struct rt_error *leave(void *context, const struct rt_frame *frame,
			      const struct rt_instant *now, enum rt_end end)
{
	struct splitter *splitter = context;
	bool is_in_run;
	RT_TRY(pass_time(splitter, now, &is_in_run));
	RT_TRY(add_passed_waits(splitter));
	const uint32_t function = rt_callee_function(frame->callee);
	const uint32_t path = splitter->stack.items[splitter->stack.count - 1].path;
	if (path && frame->untimed)
		splitter->paths->all.items[path].untimed_calls += rt_ends_call(end);
	if (splitter->wait < splitter->waits.count && end == RT_END_SUSPENDED) {
		const struct rt_logical_slice *slice = splitter->waits.items[splitter->wait].slice;
		if (slice->thread == splitter->thread && slice->end_ticks == now->ticks &&
		    slice->function == function)
			RT_TRY(add_wait(splitter, current_path(splitter), levels_below(splitter)));
	}
	splitter->recursion -= function == splitter->first->function;
	if (splitter->stack.count-- == splitter->root)
		splitter->root = 0;
	return NULL;
}

static void mark_pieces(const struct rt_selection *selection, const stretch_list *stretches,
			bool *is_needed)
{
	RT_VECTOR_EACH (stretch, stretches) {
		const struct rt_piece *piece = &selection->pieces.items[stretch->slice->piece];
		for (;; piece--) {
			is_needed[piece - selection->pieces.items] = true;
			if (piece->block == piece->run ||
			    piece->block->start_ticks <= stretch->from)
				break;
		}
	}
}

struct rt_error *rt_wall_paths_add(struct rt_selection *selection,
				   const struct rt_logical_calls *logical,
				   const struct rt_logical_call *call, uint64_t max_depth,
				   struct rt_call_paths *paths, struct rt_running *awaited)
{
	static const struct rt_visitor visitor = {enter, leave};
	const struct rt_trace_process *process =
		&selection->trace->processes.items[call->slices->process];
	RT_CLEANUP(splitter_free)
	struct splitter splitter = {logical, call->slices, paths, max_depth,
				    .ns_per_tick = process->ns_per_tick};
	const struct rt_tick_range range = rt_selection_range(selection, process);
	RT_TRY(RT_VECTOR_PUSH(&splitter.shares, (struct share){call, range.from, range.until}));
	RT_TRY(plan(&splitter, selection->trace));
	*awaited = RT_NO_RUNNING;
	RT_VECTOR_EACH (run, &splitter.runs) {
		if (run->slice->call != call->slices->call)
			rt_running_add(awaited, selection->trace, run->slice, run->from,
				       run->until);
	}
	RT_CLEANUP(rt_free) bool *is_needed = calloc(selection->pieces.count, sizeof(bool));
	if (!is_needed || !rt_call_paths_extend(paths, 0, rt_callee(call->slices->function, false)))
		return rt_error_no_memory();
	paths->all.items[ROOT_PATH].calls = 1;
	mark_pieces(selection, &splitter.runs, is_needed);
	mark_pieces(selection, &splitter.waits, is_needed);

	RT_CLEANUP(rt_walker_free) struct rt_walker walker = {.selection = selection};
	RT_VECTOR_EACH (piece, &selection->pieces) {
		if (!is_needed[piece - selection->pieces.items])
			continue;
		RT_TRY(rt_walker_load(&walker, piece));
		splitter.thread = piece->block->thread;
		splitter.ticks = MAX(piece->block->start_ticks, range.from);
		RT_TRY(rt_sift(&walker, &visitor, &splitter));
	}
	splitter.thread = RT_NONE;
	return add_passed_waits(&splitter);
}
