#include "analyze/selection.h"

#include <inttypes.h>

#include "analyze/patterns.h"
#include "base/units.h"

static bool allows(const rt_numbers *wanted, uint64_t number)
{
	RT_VECTOR_EACH (each, wanted) {
		if (*each == number)
			return true;
	}
	return !wanted->count;
}

bool rt_selection_has_thread(const struct rt_selection *selection, uint32_t thread)
{
	return allows(&selection->filter.tids, selection->trace->threads.items[thread].tid) &&
	       allows(&selection->filter.pids, rt_trace_process_of(selection->trace, thread)->pid);
}

bool rt_selection_has_process(const struct rt_selection *selection, uint32_t process)
{
	const struct rt_trace_process *asked = &selection->trace->processes.items[process];
	if (!selection->filter.tids.count)
		return allows(&selection->filter.pids, asked->pid);
	for (uint32_t i = 0; i < asked->thread_count; i++) {
		if (rt_selection_has_thread(selection, asked->first_thread + i))
			return true;
	}
	return false;
}

struct rt_tick_range rt_selection_range(const struct rt_selection *selection,
					const struct rt_trace_process *process)
{
	const struct rt_filter *filter = &selection->filter;
	struct rt_tick_range range = {0, UINT64_MAX};
	if (filter->from_ns)
		range.from = rt_trace_ticks(selection->trace, process, filter->from_ns);
	if (filter->until_ns)
		range.until = rt_trace_ticks(selection->trace, process, filter->until_ns);
	return range;
}

static bool overlaps(const struct rt_selection *selection, const struct rt_trace_process *process,
		     uint64_t start_ticks, uint64_t end_ticks)
{
	struct rt_tick_range range = rt_selection_range(selection, process);
	return end_ticks >= range.from && start_ticks < range.until;
}

bool rt_selection_has_gap(const struct rt_selection *selection, const struct rt_trace_gap *gap)
{
	if (gap->process == RT_NONE)
		return true;
	bool chosen = gap->thread == RT_NONE ? rt_selection_has_process(selection, gap->process)
					     : rt_selection_has_thread(selection, gap->thread);
	/* A gap with no time could be anywhere. */
	return chosen && (!gap->end_ticks ||
			  overlaps(selection, &selection->trace->processes.items[gap->process],
				   gap->start_ticks, gap->end_ticks));
}

bool rt_selection_has_muted(const struct rt_selection *selection,
			    const struct rt_trace_muted *muted)
{
	const struct rt_trace_process *process = &selection->trace->processes.items[muted->process];
	return rt_selection_has_process(selection, muted->process) &&
	       muted->ticks < rt_selection_range(selection, process).until;
}

struct rt_event_counts rt_selection_count(const struct rt_selection *selection)
{
	struct rt_event_counts counts = {0};
	RT_VECTOR_EACH (piece, &selection->pieces)
		counts.stored += piece->events;
	RT_VECTOR_EACH (gap, &selection->trace->gaps) {
		if (rt_selection_has_gap(selection, gap)) {
			counts.lost += gap->lost_events;
			counts.lost_by_cause[gap->cause] += gap->lost_events;
		}
	}
	return counts;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/* Checks that `wanted` is the TID of a thread that --pid allows, or else some process's PID. */
static struct rt_error *check_id(const struct rt_selection *selection, uint64_t wanted, bool is_tid)
{
	const struct rt_trace *trace = selection->trace;
	const char *kind = is_tid ? "thread" : "process";
	uint64_t nearest = UINT64_MAX;
	for (uint32_t i = 0; i < (is_tid ? trace->threads.count : trace->processes.count); i++) {
		if (is_tid && !allows(&selection->filter.pids, rt_trace_process_of(trace, i)->pid))
			continue;
		uint64_t id = is_tid ? trace->threads.items[i].tid : trace->processes.items[i].pid;
		if (nearest == UINT64_MAX || distance(id, wanted) < distance(nearest, wanted))
			nearest = id;
	}
	if (nearest == wanted && nearest != UINT64_MAX)
		return NULL;
	struct rt_error *err =
		rt_error_new("there is no %s %" PRIu64 " in %s", kind, wanted,
			     is_tid && selection->filter.pids.count ? "that process" : "the trace");
	if (nearest != UINT64_MAX)
		err = rt_error_advise(err, "the nearest is %" PRIu64, nearest);
	return rt_error_advise(err, "'ringtrace info' lists them all");
}

static bool succeeded(struct rt_error *err)
{
	rt_error_free(err);
	return !err;
}

static struct rt_error *check_id_in_either(const struct rt_selection *selection, uint64_t wanted,
					   bool is_tid)
{
	const struct rt_filter *filter = &selection->filter;
	struct rt_selection other = {(struct rt_trace *)filter->or_in, .filter = *filter};
	if (other.trace && succeeded(check_id(&other, wanted, is_tid)))
		return NULL;
	return check_id(selection, wanted, is_tid);
}

static struct rt_error *mark(struct rt_selection *selection, const char *pattern, uint8_t bit)
{
	struct rt_error *err =
		rt_mark_with_tail_rows(selection->trace, pattern, bit, selection->marks);
	const struct rt_trace *other = selection->filter.or_in;
	if (!err || !other || !succeeded(rt_mark_functions(other, pattern, 0, NULL)))
		return err;
	rt_error_free(err);
	return NULL;
}

struct rt_error *rt_error_needs_events(const char *what)
{
	return rt_error_new("%s needs single events, and this trace is a summary; record without "
			    "--summary, as in 'ringtrace record -- ./app', or read it with report, "
			    "tree, diff, view or 'export --to folded'",
			    what);
}

static struct rt_error *check_filter(const struct rt_selection *selection)
{
	const struct rt_filter *filter = &selection->filter;
	if (selection->trace->is_summary && (filter->from_ns || filter->until_ns))
		return rt_error_needs_events(filter->from_ns ? "--from" : "--until");
	if (selection->trace->is_summary && filter->longer_than_ns)
		return rt_error_needs_events("--longer-than");
	RT_VECTOR_EACH (pid, &filter->pids)
		RT_TRY(check_id_in_either(selection, *pid, false));
	RT_VECTOR_EACH (tid, &filter->tids)
		RT_TRY(check_id_in_either(selection, *tid, true));
	if (filter->from_ns > selection->trace->duration_ns)
		return rt_error_new("--from %s is past the end of the trace, which lasts %s",
				    rt_format_duration((double)filter->from_ns).text,
				    rt_format_duration((double)selection->trace->duration_ns).text);
	return NULL;
}

static struct rt_error *mark_functions(struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	const struct rt_filter *filter = &selection->filter;
	selection->marks = calloc(trace->functions.count, sizeof(*selection->marks));
	if (!selection->marks)
		return rt_error_no_memory();
	RT_VECTOR_EACH (pattern, &filter->only)
		RT_TRY(mark(selection, *pattern, RT_MARK_ONLY));
	RT_VECTOR_EACH (pattern, &filter->skip)
		RT_TRY(mark(selection, *pattern, RT_MARK_SKIP));
	if (filter->within)
		RT_TRY(mark(selection, filter->within, RT_MARK_WITHIN));
	RT_VECTOR_EACH (muted, &trace->muted) {
		if (rt_selection_has_muted(selection, muted))
			selection->marks[muted->function] |= RT_MARK_MUTED;
	}
	return NULL;
}

static bool follows(const struct rt_trace_block *block, const struct rt_trace_block *before)
{
	return block == before + 1 && block->thread == before->thread && !block->follows_hole &&
	       block->events_before == before->events_before + before->event_count;
}

void rt_selection_drop_damaged(struct rt_selection *selection)
{
	struct rt_piece *kept = selection->pieces.items;
	size_t count = 0;
	RT_VECTOR_EACH (piece, &selection->pieces) {
		if (piece->block->damaged)
			continue;
		piece->run = piece->block;
		piece->ends_run = true;
		if (count && follows(piece->block, kept[count - 1].block)) {
			piece->run = kept[count - 1].run;
			kept[count - 1].ends_run = false;
		}
		kept[count++] = *piece;
	}
	selection->pieces.count = count;
}

struct rt_error *rt_select(struct rt_trace *trace, const struct rt_filter *filter,
			   struct rt_selection *selection)
{
	*selection = (struct rt_selection){
		.trace = trace,
		.filter = *filter,
		.sifts = filter->only.count || filter->skip.count || filter->within ||
			 filter->from_ns || filter->until_ns || filter->longer_than_ns ||
			 filter->depth || filter->no_inlined,
	};
	RT_TRY(check_filter(selection));
	RT_TRY(mark_functions(selection));
	RT_VECTOR_EACH (block, &trace->blocks) {
		struct rt_piece piece = {block, .events = block->event_count,
					 .open_ending = RT_NONE};
		if (rt_selection_has_thread(selection, block->thread) &&
		    overlaps(selection, rt_trace_process_of(trace, block->thread),
			     block->start_ticks, block->end_ticks))
			RT_TRY(RT_VECTOR_PUSH(&selection->pieces, piece));
	}
	rt_selection_drop_damaged(selection);
	return NULL;
}

void rt_selection_free(struct rt_selection *selection)
{
	free(selection->marks);
	rt_vector_free(&selection->pieces);
	rt_vector_free(&selection->endings);
}
