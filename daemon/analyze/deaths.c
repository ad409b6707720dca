#include "analyze/deaths.h"

#include <sys/wait.h>

#include "analyze/programs.h"
#include "analyze/walker.h"
#include "base/order.h"

enum {
	RECENT_CALLS = 32
};

/* Keeps the frames that were left since the last call or return. */
struct follower {
	struct rt_last_stand *stand;
	uint32_t exception;
	uint64_t last_ticks, calls, entry_ticks[RECENT_CALLS];
};

static void move_on(struct follower *follower, const struct rt_instant *now)
{
	follower->stand->functions.count = 0;
	follower->exception = 0;
	follower->last_ticks = now->ticks;
}

static struct rt_error *follow_enter(void *context, struct rt_frame *frame,
				     const struct rt_instant *now, enum rt_arrival arrival)
{
	(void)frame;
	struct follower *follower = context;
	if (arrival == RT_ARRIVAL_CALLED) {
		move_on(follower, now);
		follower->entry_ticks[follower->calls++ % RECENT_CALLS] = now->ticks;
	}
	return NULL;
}

static struct rt_error *follow_leave(void *context, const struct rt_frame *frame,
				     const struct rt_instant *now, enum rt_end end)
{
	struct follower *follower = context;
	if (end == RT_END_THROWN) {
		follower->exception = now->exception;
		follower->last_ticks = now->ticks;
	}
	if (end == RT_END_THROWN || end == RT_END_UNFINISHED)
		return RT_VECTOR_PUSH(&follower->stand->functions,
				      rt_callee_function(frame->callee));
	if (end != RT_END_CARRIED)
		move_on(follower, now);
	return NULL;
}

static struct rt_error *add_thread(struct rt_walker *walker, struct rt_piece *last,
				   struct rt_death *death)
{
	static const struct rt_visitor visitor = {follow_enter, follow_leave};
	RT_TRY(RT_VECTOR_PUSH(&death->threads,
			      (struct rt_last_stand){.thread = last->block->thread}));
	struct rt_last_stand *stand = &death->threads.items[death->threads.count - 1];
	struct follower follower = {.stand = stand};
	struct rt_piece *piece = last;
	for (uint64_t events = 0; (events += piece->block->event_count) < 2ULL * RECENT_CALLS &&
				  piece->block != piece->run;)
		piece--;
	for (; piece <= last; piece++) {
		RT_TRY(rt_walker_load(walker, piece));
		RT_TRY(rt_walk(walker, &visitor, &follower));
	}

	const struct rt_trace *trace = walker->selection->trace;
	const struct rt_trace_process *process = walker->process;
	size_t oldest = follower.calls < RECENT_CALLS ? 0 : follower.calls % RECENT_CALLS;
	if (follower.last_ticks) {
		stand->last_ns = rt_trace_time(trace, process, follower.last_ticks);
		stand->recent_ns = rt_trace_time(
			trace, process, follower.entry_ticks[oldest] ?: follower.last_ticks);
	}
	stand->exception = follower.exception ? process->labels.items[follower.exception] : NULL;
	if (!stand->functions.count) {
		rt_vector_free(&stand->functions);
		death->threads.count--;
	}
	return NULL;
}

static bool is_command(const struct rt_trace *trace, const struct rt_trace_process *process)
{
	return trace->has_wait_status && process->pid == trace->processes.items->pid;
}

/* One that exits leaves its exact CPU time. */
static int signal_of(const struct rt_trace *trace, const struct rt_trace_process *process)
{
	const struct rt_trace_life *life = &process->life;
	return is_command(trace, process) && WIFSIGNALED(trace->wait_status) && life->end_ns &&
			       life->cause == RT__END_CAUSE__END_EXITED &&
			       life->cpu_time != RT__CPU_TIME__CPU_EXACT
		       ? WTERMSIG(trace->wait_status)
		       : 0;
}

bool rt_process_has_died(const struct rt_trace *trace, const struct rt_trace_process *process)
{
	const struct rt_trace_reason *reasons = trace->flight.reasons.items;
	const size_t place = process - trace->processes.items, count = trace->flight.reasons.count;
	for (size_t at = RT_BISECT(i, count, reasons[i].process < place);
	     at < count && reasons[at].process == place; at++) {
		if (reasons[at].kind == RT__WINDOW_REASON__REASON_CRASH)
			return true;
	}
	if (is_command(trace, process))
		return signal_of(trace, process);
	/* One without calls has nothing to show, and in a pipeline is often meant to be killed. */
	return process->life.has_died && process->thread_count;
}

static int compare_stands(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_last_stand *a = left, *b = right;
	return RT_COMPARE(b->last_ns, a->last_ns) ?: RT_COMPARE(a->thread, b->thread);
}

static bool ends_thread(const struct rt_trace *trace, const struct rt_trace_block *block)
{
	return block + 1 == trace->blocks.items + trace->blocks.count ||
	       block[1].thread != block->thread;
}

/* A thread that is only in an earlier window has ended since, with no event saved. */
static uint64_t start_of_last_window(const struct rt_trace *trace, uint32_t process)
{
	const struct rt_trace_window *windows = trace->flight.windows.items;
	const size_t end = RT_BISECT(i, trace->flight.windows.count, windows[i].process <= process);
	return end && windows[end - 1].process == process ? windows[end - 1].start_ticks : 0;
}

static struct rt_error *add_threads(struct rt_selection *selection, struct rt_death *death)
{
	const struct rt_trace *trace = selection->trace;
	const struct rt_trace_process *process = &trace->processes.items[death->process];
	RT_CLEANUP(rt_walker_free) struct rt_walker walker = {.selection = selection};
	struct rt_piece *pieces = selection->pieces.items;
	const size_t count = trace->is_summary ? 0 : selection->pieces.count;
	const uint64_t since = start_of_last_window(trace, death->process);
	for (size_t at = RT_BISECT(i, count, pieces[i].block->thread < process->first_thread);
	     at < count && pieces[at].block->thread < process->first_thread + process->thread_count;
	     at++) {
		if (ends_thread(trace, pieces[at].block) && pieces[at].block->end_ticks >= since)
			RT_TRY(add_thread(&walker, &pieces[at], death));
	}
	RT_VECTOR_SORT(&death->threads, compare_stands, NULL);
	return NULL;
}

struct rt_error *rt_deaths_find(struct rt_selection *selection, rt_deaths *deaths)
{
	const struct rt_trace *trace = selection->trace;
	for (uint32_t i = 0; i < trace->processes.count; i++) {
		const struct rt_trace_process *process = &trace->processes.items[i];
		if (!rt_selection_has_process(selection, i) ||
		    !rt_process_has_died(trace, process) ||
		    rt_process_end_ns(trace, process) >= (selection->filter.until_ns ?: UINT64_MAX))
			continue;
		RT_TRY(RT_VECTOR_PUSH(deaths,
				      (struct rt_death){i, .signal = signal_of(trace, process)}));
		RT_TRY(add_threads(selection, &deaths->items[deaths->count - 1]));
	}
	return NULL;
}

void rt_deaths_free(rt_deaths *deaths)
{
	RT_VECTOR_EACH (death, deaths) {
		RT_VECTOR_EACH (stand, &death->threads)
			rt_vector_free(&stand->functions);
		rt_vector_free(&death->threads);
	}
	rt_vector_free(deaths);
}
