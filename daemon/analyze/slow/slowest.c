#include "analyze/slow/slowest.h"

#include <math.h>
#include <sys/param.h>

#include "analyze/sieve.h"
#include "base/order.h"

enum {
	MOST_DRAWN = 31
};

enum {
	/* As many as a recording keeps. */
	MOST_ASYNC_CALLERS = 128
};

/* What is known so far of one wanted function. */
struct quarry {
	struct rt_found_call typical;
	/* How many of its frames are on the stack. */
	uint32_t open;
	/* Its median is then that of inner calls, which are nothing like an outermost one. */
	bool recurses;
	/* The outermost calls with the lowest lots, in order; and, once it is full, the last lot.
	 */
	RT_VECTOR(struct rt_found_call) drawn;
	uint64_t last_lot;
};

struct findings {
	const struct search *search;
	const struct rt_walker *walker;
	/* By the function's number. */
	struct quarry *quarries;
	/* Longest first. */
	RT_VECTOR(struct rt_found_call) longest;
	/* No shorter call belongs among them. */
	double least_ns;
};

struct search {
	size_t count;
	/* For each function: its number from 1 if it is wanted, or 0. */
	uint32_t *numbers;
	RT_VECTOR(const struct rt_profile_row *) rows;
	/* If only they are sought: the starts of the calls that set off a trigger. */
	struct rt_map trigger_starts;
	struct findings merged;
};

static void findings_free(void *own)
{
	struct findings *findings = own;
	for (size_t i = 0; findings->quarries && i < findings->search->rows.count; i++)
		rt_vector_free(&findings->quarries[i].drawn);
	free(RT_TAKE(findings->quarries));
	rt_vector_free(&findings->longest);
}

static struct rt_error *findings_begin(struct findings *findings, const struct search *search)
{
	findings_free(findings);
	findings->search = search;
	findings->least_ns = -INFINITY;
	findings->quarries = calloc(search->rows.count, sizeof(*findings->quarries));
	if (!findings->quarries)
		return rt_error_no_memory();
	return RT_VECTOR_RESERVE(&findings->longest, search->count + 1);
}

/* Breaks ties, so that the answer does not depend on which core took which block. */
static int compare_places(const struct rt_found_call *a, const struct rt_found_call *b)
{
	return RT_COMPARE(a->piece, b->piece) ?: RT_COMPARE(a->end_events, b->end_events)
					      ?: RT_COMPARE(b->depth, a->depth);
}

static void offer_as_long(struct findings *findings, const struct rt_found_call *call)
{
	struct rt_found_call *longest = findings->longest.items;
	size_t count = findings->longest.count;
	size_t at = RT_BISECT(
		i, count,
		(RT_COMPARE(call->ns, longest[i].ns) ?: compare_places(&longest[i], call)) < 0);
	memmove(longest + at + 1, longest + at, (count - at) * sizeof(*longest));
	longest[at] = *call;
	findings->longest.count = MIN(count + 1, findings->search->count);
	if (findings->longest.count == findings->search->count)
		findings->least_ns = longest[findings->longest.count - 1].ns;
}

RT_INLINE double from_median(const struct search *search, uint32_t number, double ns)
{
	return fabs(ns - (double)search->rows.items[number]->measures[RT_MEASURE_P50].ns);
}

static void offer_as_typical(struct findings *findings, uint32_t number,
			     const struct rt_found_call *call)
{
	struct rt_found_call *typical = &findings->quarries[number].typical;
	double distance = from_median(findings->search, number, call->ns);
	double least = from_median(findings->search, number, typical->ns);
	if (call->depth &&
	    (!typical->depth || (RT_COMPARE(distance, least) ?: compare_places(call, typical)) < 0))
		*typical = *call;
}

RT_INLINE uint64_t lot_of(uint64_t start_ticks)
{
	return rt_map_mix(start_ticks, 0);
}

static struct rt_error *offer_to_draw(struct quarry *quarry, const struct rt_found_call *call)
{
	size_t count = quarry->drawn.count;
	RT_TRY(RT_VECTOR_RESERVE(&quarry->drawn, count + 1));
	struct rt_found_call *drawn = quarry->drawn.items;
	size_t at = RT_BISECT(i, count,
			      (RT_COMPARE(lot_of(drawn[i].start_ticks), lot_of(call->start_ticks))
				       ?: compare_places(&drawn[i], call)) < 0);
	memmove(drawn + at + 1, drawn + at, (count - at) * sizeof(*drawn));
	drawn[at] = *call;
	quarry->drawn.count = MIN(count + 1, MOST_DRAWN);
	if (quarry->drawn.count == MOST_DRAWN)
		quarry->last_lot = lot_of(drawn[MOST_DRAWN - 1].start_ticks);
	return NULL;
}

static int compare_lengths(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_found_call *a = left, *b = right;
	return RT_COMPARE(a->ns, b->ns) ?: compare_places(a, b);
}

static struct rt_found_call typical_of(struct quarry *quarry)
{
	if (!quarry->recurses || !quarry->drawn.count)
		return quarry->typical;
	RT_VECTOR_SORT(&quarry->drawn, compare_lengths, NULL);
	return quarry->drawn.items[(quarry->drawn.count - 1) / 2];
}

RT_INLINE struct rt_error *note_enter(void *context, struct rt_frame *frame,
				      const struct rt_instant *now, enum rt_arrival arrival)
{
	(void)now, (void)arrival;
	struct findings *findings = context;
	frame->tag = frame[-1].tag + 1;
	uint32_t number = findings->search->numbers[rt_callee_function(frame->callee)];
	if (number)
		findings->quarries[number].open++;
	return NULL;
}

static bool has_triggered(const struct findings *findings, const struct rt_frame *frame)
{
	bool began_unseen = frame->origin == RT_FRAME_INHERITED;
	if (!began_unseen && !rt_map_find(&findings->search->trigger_starts, frame->start_ticks))
		return false;
	RT_VECTOR_EACH (reason, &findings->walker->selection->trace->flight.reasons) {
		uint64_t latest = began_unseen ? reason->call_end_ticks : reason->call_start_ticks;
		if (reason->kind == RT__WINDOW_REASON__REASON_TRIGGER &&
		    reason->thread == findings->walker->piece->block->thread &&
		    reason->function == rt_callee_function(frame->callee) &&
		    frame->start_ticks >= reason->call_start_ticks && frame->start_ticks <= latest)
			return true;
	}
	return false;
}

RT_INLINE struct rt_error *judge_call(void *context, const struct rt_frame *frame,
				      const struct rt_instant *now, enum rt_end end)
{
	struct findings *findings = context;
	uint32_t number = findings->search->numbers[rt_callee_function(frame->callee)];
	if (!number)
		return NULL;
	struct quarry *quarry = &findings->quarries[number];
	if (--quarry->open) {
		quarry->recurses = true;
		return NULL;
	}
	if (end == RT_END_CARRIED || end == RT_END_SUSPENDED || frame->untimed)
		return NULL;

	const struct rt_walker *walker = findings->walker;
	if (RT_UNLIKELY(frame->origin != RT_FRAME_CALLED) &&
	    walker->selection->trace->functions.items[rt_callee_function(frame->callee)].async_kind)
		return NULL;
	double ns = (now->time - frame->start)[RT_NS];
	if (RT_UNLIKELY(frame->origin == RT_FRAME_INHERITED))
		ns = fmin(ns,
			  (double)(now->ticks - frame->start_ticks) * walker->process->ns_per_tick);
	bool is_long = ns >= findings->least_ns &&
		       (!findings->search->trigger_starts.count || has_triggered(findings, frame));
	bool is_whole = frame->origin == RT_FRAME_CALLED && end == RT_END_RETURNED;
	bool is_drawn = is_whole && lot_of(frame->start_ticks) <= (quarry->last_lot ?: UINT64_MAX);
	bool is_typical =
		is_whole && (!quarry->typical.depth ||
			     from_median(findings->search, number, ns) <
				     from_median(findings->search, number, quarry->typical.ns));
	if (!is_long && !is_typical && !is_drawn)
		return NULL;

	struct rt_found_call call = {
		.ns = ns,
		.start_ticks = frame->start_ticks,
		.end_ticks = now->ticks,
		.piece = (uint32_t)(walker->piece - walker->selection->pieces.items),
		.end_events = now->events,
		.thread = walker->piece->block->thread,
		.callee = frame->callee,
		.depth = frame->tag,
		.origin = frame->origin,
		.end = end,
		.events = {frame->entry, rt_exit_event(walker, now, end)},
	};
	if (is_long)
		offer_as_long(findings, &call);
	if (is_typical)
		quarry->typical = call;
	return is_drawn ? offer_to_draw(quarry, &call) : NULL;
}

static struct rt_error *search_block(void *answer, void *own, struct rt_walker *walker)
{
	static const struct rt_visitor visitor = {note_enter, judge_call};
	struct findings *findings = own;
	if (!findings->quarries)
		RT_TRY(findings_begin(findings, answer));
	findings->walker = walker;
	return rt_visit(walker, &visitor, findings);
}

static struct rt_error *reset_search(void *answer)
{
	struct search *search = answer;
	return findings_begin(&search->merged, search);
}

static struct rt_error *merge_findings(void *answer, void *own)
{
	struct search *search = answer;
	const struct findings *findings = own;
	RT_VECTOR_EACH (call, &findings->longest)
		offer_as_long(&search->merged, call);
	for (uint32_t i = 1; findings->quarries && i < search->rows.count; i++) {
		offer_as_typical(&search->merged, i, &findings->quarries[i].typical);
		search->merged.quarries[i].recurses |= findings->quarries[i].recurses;
		RT_VECTOR_EACH (call, &findings->quarries[i].drawn)
			RT_TRY(offer_to_draw(&search->merged.quarries[i], call));
	}
	return NULL;
}

static bool is_trigger_of(const struct rt_trace *trace, const struct rt_logical_call *call)
{
	RT_VECTOR_EACH (reason, &trace->flight.reasons) {
		if (reason->kind == RT__WINDOW_REASON__REASON_TRIGGER &&
		    reason->process == call->slices->process &&
		    reason->function == call->slices->function &&
		    reason->call_start_ticks == call->start_ticks)
			return true;
	}
	return false;
}

static bool lies_within_itself(const struct rt_logical_calls *logical,
			       const struct rt_logical_call *call)
{
	const struct rt_logical_call *outer = call;
	for (int level = 0; call->slices->recursion && level < MOST_ASYNC_CALLERS; level++) {
		outer = rt_logical_call_by_id(logical, call->slices->process,
					      outer->slices->parent);
		if (!outer || outer->slices->function == call->slices->function)
			return outer && outer->end_ticks >= call->end_ticks;
	}
	return false;
}

static void judge_logical_calls(struct search *search, const struct rt_selection *selection,
				const struct rt_logical_calls *logical)
{
	const struct rt_trace *trace = selection->trace;
	RT_VECTOR_EACH (whole, &logical->calls) {
		const struct rt_logical_slice *first = whole->slices;
		const uint32_t number = search->numbers[first->function];
		if (!number || !rt_logical_call_is_shown(selection, whole))
			continue;
		const struct rt_trace_process *process = &trace->processes.items[first->process];
		const struct rt_tick_range range = rt_selection_range(selection, process);
		const uint64_t start = MAX(whole->start_ticks, range.from);
		const uint64_t end = MIN(whole->end_ticks, range.until);
		const struct rt_found_call call = {
			.ns = (double)(end - start) * process->ns_per_tick,
			.start_ticks = start,
			.end_ticks = end,
			.piece = RT_NONE,
			.end_events = (uint32_t)(whole - logical->calls.items),
			.thread = first->thread,
			.callee = rt_callee(first->function, false),
			.depth = 1,
			.origin = start == whole->start_ticks ? whole->origin : RT_FRAME_INHERITED,
			.end = end == whole->end_ticks ? whole->end : RT_END_UNFINISHED,
			.events.entry =
				!first->number && first->call_start_ticks ? first->entry : 0,
			.logical = whole,
		};
		if (call.ns >= search->merged.least_ns && !lies_within_itself(logical, whole) &&
		    (!search->trigger_starts.count || is_trigger_of(trace, whole)))
			offer_as_long(&search->merged, &call);
		if (call.origin == RT_FRAME_CALLED && call.end == RT_END_RETURNED)
			offer_as_typical(&search->merged, number, &call);
	}
}

static void search_free(struct search *search)
{
	free(search->numbers);
	rt_map_free(&search->trigger_starts);
	findings_free(&search->merged);
	rt_vector_free(&search->rows);
}

static struct rt_error *list_calls(const struct search *search, struct rt_slowest *slowest)
{
	RT_VECTOR_EACH (call, &search->merged.longest) {
		uint32_t number = search->numbers[rt_callee_function(call->callee)];
		struct rt_slow_call slow = {*call, typical_of(&search->merged.quarries[number]),
					    search->rows.items[number], &slowest->logical};
		if (slowest->calls.count && !search->trigger_starts.count && slow.typical.depth &&
		    call->ns <= slow.typical.ns)
			continue;
		if (!compare_places(call, &slow.typical))
			slow.typical = (struct rt_found_call){0};
		RT_TRY(RT_VECTOR_PUSH(&slowest->calls, slow));
	}
	return NULL;
}

/* Until they are numbered, `numbers` marks their functions. */
static struct rt_error *seek_triggers(const struct rt_trace *trace, struct search *search)
{
	RT_VECTOR_EACH (reason, &trace->flight.reasons) {
		if (reason->kind != RT__WINDOW_REASON__REASON_TRIGGER)
			continue;
		search->numbers[reason->function] = 1;
		if (!rt_map_at(&search->trigger_starts, reason->call_start_ticks ?: 1))
			return rt_error_no_memory();
	}
	return NULL;
}

struct rt_error *rt_slowest_find(struct rt_selection *selection, const uint8_t *wanted,
				 size_t count, struct rt_slowest *slowest)
{
	static const struct rt_pass pass = {sizeof(struct findings), reset_search, search_block,
					    merge_findings, findings_free};
	RT_TRY(rt_profile_build(selection, RT_BY_FUNCTION, &slowest->profile));
	RT_CLEANUP(search_free) struct search search = {.count = count};
	search.numbers = calloc(selection->trace->functions.count, sizeof(*search.numbers));
	if (!search.numbers)
		return rt_error_no_memory();
	if (!wanted)
		RT_TRY(seek_triggers(selection->trace, &search));
	RT_TRY(RT_VECTOR_PUSH(&search.rows, NULL));
	RT_VECTOR_EACH (row, &slowest->profile) {
		if (wanted ? !wanted[row->subject] : !search.numbers[row->subject])
			continue;
		search.numbers[row->subject] = search.rows.count;
		RT_TRY(RT_VECTOR_PUSH(&search.rows, row));
	}
	slowest->function_count = search.rows.count - 1;
	RT_TRY(rt_sifted_pass_run(selection, &pass, &search));
	RT_TRY(rt_logical_calls_build(selection, &slowest->logical));
	judge_logical_calls(&search, selection, &slowest->logical);
	return list_calls(&search, slowest);
}

void rt_slowest_free(struct rt_slowest *slowest)
{
	rt_profile_free(&slowest->profile);
	rt_logical_calls_free(&slowest->logical);
	rt_vector_free(&slowest->calls);
}

struct rt_error *rt_found_values(const struct rt_trace *trace, const struct rt_found_call *call,
				 const struct rt_call_values **out)
{
	return rt_trace_values(trace, call->thread, rt_callee_function(call->callee), call->events,
			       out);
}

uint64_t rt_found_start_ns(const struct rt_trace *trace, const struct rt_found_call *call)
{
	return rt_trace_time(trace, rt_trace_process_of(trace, call->thread), call->start_ticks);
}

uint64_t rt_found_end_ns(const struct rt_trace *trace, const struct rt_found_call *call)
{
	return rt_trace_time(trace, rt_trace_process_of(trace, call->thread), call->end_ticks);
}
