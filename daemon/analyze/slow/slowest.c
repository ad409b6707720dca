#include "analyze/slow/slowest.h"

#include <math.h>
#include <sys/param.h>

#include "analyze/sieve.h"
#include "analyze/slow/typical.h"
#include "analyze/tallies.h"

enum {
	/* As many as a recording keeps. */
	MOST_ASYNC_CALLERS = 128
};

/* What is known so far of one wanted function. */
struct quarry {
	/* These two only once the findings are merged. The second is a place from 1, or 0. */
	const struct rt_profile_row *row;
	uint32_t typical;
	bool recurses, has_whole_call;
};

struct findings {
	struct search *search;
	const struct rt_walker *walker;
	struct rt_tallier tallier;
	bool block_has_whole_call;
	/* By the function's number. */
	struct quarry *quarries;
	/* Longest first. */
	RT_VECTOR(struct rt_found_call) longest;
	/* No shorter call belongs among them. */
	double least_ns;
};

struct search {
	const struct rt_selection *selection;
	size_t count;
	/* For each function: its number from 1 if it is wanted, or 0. */
	uint32_t *numbers;
	uint32_t last_number;
	struct rt_tallies tallies;
	/* For each piece: whether a whole, outermost call to a wanted function ends in it. */
	bool *has_whole_call;
	rt_typicals typicals;
	/* If only they are sought: the starts of the calls that set off a trigger. */
	struct rt_map trigger_starts;
	struct findings merged;
};

static void findings_free(void *own)
{
	struct findings *findings = own;
	free(RT_TAKE(findings->quarries));
	rt_vector_free(&findings->longest);
	rt_tallier_free(&findings->tallier);
}

static struct rt_error *findings_begin(struct findings *findings, struct search *search)
{
	findings_free(findings);
	findings->search = search;
	findings->least_ns = -INFINITY;
	findings->quarries = calloc(search->last_number + 1, sizeof(*findings->quarries));
	if (!findings->quarries)
		return rt_error_no_memory();
	return RT_VECTOR_RESERVE(&findings->longest, search->count + 1);
}

static void offer_as_long(struct findings *findings, const struct rt_found_call *call)
{
	struct rt_found_call *longest = findings->longest.items;
	size_t count = findings->longest.count;
	size_t at = RT_BISECT(
		i, count,
		(RT_COMPARE(call->ns, longest[i].ns) ?: rt_compare_places(&longest[i], call)) < 0);
	memmove(longest + at + 1, longest + at, (count - at) * sizeof(*longest));
	longest[at] = *call;
	findings->longest.count = MIN(count + 1, findings->search->count);
	if (findings->longest.count == findings->search->count)
		findings->least_ns = longest[findings->longest.count - 1].ns;
}

RT_INLINE struct rt_error *note_enter(void *context, struct rt_frame *frame,
				      const struct rt_instant *now, enum rt_arrival arrival)
{
	struct findings *findings = context;
	if (findings->search->numbers[rt_callee_function(frame->callee)])
		RT_TRY(rt_tally_enter_function(&findings->tallier, frame, now, arrival));
	return rt_tag_with_depth(NULL, frame, now, arrival);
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
	RT_TRY(rt_tally_leave_function(&findings->tallier, frame, now, end));
	if (findings->tallier.own.items[rt_callee_function(frame->callee)].open) {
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
	if (rt_is_whole_call(frame, end))
		findings->block_has_whole_call = quarry->has_whole_call = true;
	if (ns >= findings->least_ns &&
	    (!findings->search->trigger_starts.count || has_triggered(findings, frame))) {
		const struct rt_found_call call = rt_found_call_of(walker, frame, now, end, ns);
		offer_as_long(findings, &call);
	}
	return NULL;
}

static struct rt_error *search_block(void *answer, void *own, struct rt_walker *walker)
{
	static const struct rt_visitor visitor = {note_enter, judge_call};
	struct search *search = answer;
	struct findings *findings = own;
	if (!findings->quarries)
		RT_TRY(findings_begin(findings, search));
	RT_TRY(rt_tallier_prepare(&findings->tallier, &search->tallies,
				  search->selection->trace->functions.count));
	findings->walker = walker;
	findings->block_has_whole_call = false;
	RT_TRY(rt_visit(walker, &visitor, findings));
	search->has_whole_call[walker->piece - search->selection->pieces.items] =
		findings->block_has_whole_call;
	return NULL;
}

static struct rt_error *reset_search(void *answer)
{
	struct search *search = answer;
	rt_tallies_free(&search->tallies);
	RT_TRY(rt_tallies_grow(&search->tallies, search->selection->trace->functions.count));
	return findings_begin(&search->merged, search);
}

static struct rt_error *merge_findings(void *answer, void *own)
{
	struct search *search = answer;
	struct findings *findings = own;
	RT_VECTOR_EACH (call, &findings->longest)
		offer_as_long(&search->merged, call);
	for (uint32_t i = 1; findings->quarries && i <= search->last_number; i++) {
		search->merged.quarries[i].recurses |= findings->quarries[i].recurses;
		search->merged.quarries[i].has_whole_call |= findings->quarries[i].has_whole_call;
	}
	return rt_tallier_flush(&findings->tallier);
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

static struct rt_found_call found_logical_call(const struct rt_selection *selection,
					       const struct rt_logical_calls *logical,
					       const struct rt_logical_call *whole)
{
	const struct rt_logical_slice *first = whole->slices;
	const struct rt_trace_process *process = &selection->trace->processes.items[first->process];
	const struct rt_tick_range range = rt_selection_range(selection, process);
	const uint64_t start = MAX(whole->start_ticks, range.from);
	const uint64_t end = MIN(whole->end_ticks, range.until);
	return (struct rt_found_call){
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
		.events.entry = !first->number && first->call_start_ticks ? first->entry : 0,
		.logical = whole,
	};
}

static struct quarry *quarry_of(const struct search *search, uint32_t function)
{
	return &search->merged.quarries[search->numbers[function]];
}

static void offer_logical_calls_as_long(struct search *search,
					const struct rt_logical_calls *logical)
{
	RT_VECTOR_EACH (whole, &logical->calls) {
		if (!quarry_of(search, whole->slices->function)->row ||
		    !rt_logical_call_is_shown(search->selection, whole))
			continue;
		const struct rt_found_call call =
			found_logical_call(search->selection, logical, whole);
		if (call.ns >= search->merged.least_ns && !lies_within_itself(logical, whole) &&
		    (!search->trigger_starts.count ||
		     is_trigger_of(search->selection->trace, whole)))
			offer_as_long(&search->merged, &call);
	}
}

/* For the functions of the longest calls. */
static struct rt_error *find_typicals(struct search *search, struct rt_selection *selection,
				      const struct rt_logical_calls *logical)
{
	RT_VECTOR_EACH (call, &search->merged.longest) {
		struct quarry *quarry = quarry_of(search, rt_callee_function(call->callee));
		if (quarry->typical)
			continue;
		const struct rt_typical sought = {
			.function = quarry->row->subject,
			.median_ns = (double)quarry->row->measures[RT_MEASURE_P50].ns,
			.recurses = quarry->recurses,
			.has_whole_call = quarry->has_whole_call};
		RT_TRY(RT_VECTOR_PUSH(&search->typicals, sought));
		quarry->typical = search->typicals.count;
	}
	RT_VECTOR_EACH (whole, &logical->calls) {
		const uint32_t place = quarry_of(search, whole->slices->function)->typical;
		if (!place || !rt_logical_call_is_shown(selection, whole))
			continue;
		const struct rt_found_call call = found_logical_call(selection, logical, whole);
		if (rt_begins_whole(call.origin) && call.end == RT_END_RETURNED)
			rt_typical_offer(&search->typicals.items[place - 1], &call);
	}
	return rt_typicals_find(selection, search->has_whole_call, &search->typicals);
}

static void search_free(struct search *search)
{
	free(search->numbers);
	rt_map_free(&search->trigger_starts);
	findings_free(&search->merged);
	rt_tallies_free(&search->tallies);
	free(search->has_whole_call);
	rt_vector_free(&search->typicals);
}

static struct rt_error *list_calls(const struct search *search, struct rt_slowest *slowest)
{
	RT_VECTOR_EACH (call, &search->merged.longest) {
		const struct quarry *quarry = quarry_of(search, rt_callee_function(call->callee));
		struct rt_slow_call slow = {*call, search->typicals.items[quarry->typical - 1].call,
					    quarry->row, &slowest->logical};
		if (slowest->calls.count && !search->trigger_starts.count && slow.typical.depth &&
		    call->ns <= slow.typical.ns)
			continue;
		if (!rt_compare_places(call, &slow.typical))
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
					    merge_findings, .free_part = findings_free};
	const size_t functions = selection->trace->functions.count;
	RT_CLEANUP(search_free)
	struct search search = {selection, count, calloc(functions, sizeof(uint32_t)),
				.has_whole_call =
					calloc(selection->pieces.count + 1, sizeof(bool))};
	if (!search.numbers || !search.has_whole_call)
		return rt_error_no_memory();
	if (!wanted)
		RT_TRY(seek_triggers(selection->trace, &search));
	for (uint32_t i = RT_UNKNOWN_CALLERS + 1; i < functions; i++) {
		if (wanted ? wanted[i] : search.numbers[i])
			search.numbers[i] = ++search.last_number;
	}
	RT_TRY(rt_sifted_pass_run(selection, &pass, &search));
	RT_TRY(rt_profile_of_tallies(selection, &search.tallies, &slowest->profile));
	RT_VECTOR_EACH (row, &slowest->profile)
		quarry_of(&search, row->subject)->row = row;
	RT_TRY(rt_logical_calls_build(selection, &slowest->logical));
	offer_logical_calls_as_long(&search, &slowest->logical);
	RT_TRY(find_typicals(&search, selection, &slowest->logical));
	slowest->function_count = slowest->profile.count;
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
