#include "analyze/census.h"

#include "analyze/sieve.h"

static void count_events(const struct rt_selection *selection, struct rt_census *census)
{
	const struct rt_trace *trace = selection->trace;
	RT_VECTOR_EACH (file, &trace->files)
		census->bytes += file->size;
	RT_VECTOR_EACH (block, &trace->blocks)
		census->trace_events += block->event_count;
	RT_VECTOR_EACH (piece, &selection->pieces) {
		uint32_t thread = piece->block->thread;
		uint32_t process = trace->threads.items[thread].process;
		census->thread_events[thread] += piece->events;
		census->processes[process].events += piece->events;
		/* A block that the time range cuts is taken to be alike throughout. */
		if (piece->events)
			census->processes[process].untimed_events +=
				(double)piece->block->untimed_count * piece->events /
				piece->block->event_count;
		census->processes[process].stalled_ns +=
			(double)piece->block->stalled_ticks *
			trace->processes.items[process].ns_per_tick;
	}
	RT_VECTOR_EACH (gap, &trace->gaps) {
		if (gap->process != RT_NONE && rt_selection_has_gap(selection, gap))
			census->processes[gap->process].lost_events += gap->lost_events;
	}
}

static void sum_corrections(const struct rt_trace *trace, struct rt_census *census)
{
	struct rt_process_census *all = &census->all;
	all->events = census->counts.stored;
	all->lost_events = census->counts.lost;
	for (size_t i = 0; i < trace->processes.count; i++) {
		const struct rt_trace_process *process = &trace->processes.items[i];
		struct rt_process_census *own = &census->processes[i];
		own->probe_cost_ns = process->probe_ticks * process->ns_per_tick;
		own->probe_error_ns = process->probe_error_ticks * process->ns_per_tick;
		own->untimed_cost_ns = process->untimed_probe_ticks * process->ns_per_tick;
		own->taken_out_ns =
			(((double)own->events - own->untimed_events) * own->probe_cost_ns) +
			(own->untimed_events * own->untimed_cost_ns) + own->stalled_ns;

		double share = own->events ? (double)own->events / (double)all->events : 0;
		all->probe_cost_ns += share * own->probe_cost_ns;
		all->probe_error_ns += share * own->probe_error_ns;
		all->untimed_events += own->untimed_events;
		all->untimed_cost_ns += share * own->untimed_cost_ns;
		all->stalled_ns += own->stalled_ns;
		all->taken_out_ns += own->taken_out_ns;
	}
}

struct rt_error *rt_census_take(struct rt_selection *selection, struct rt_census *census)
{
	const struct rt_trace *trace = selection->trace;
	census->processes = calloc(trace->processes.count + 1, sizeof(*census->processes));
	census->thread_events = calloc(trace->threads.count + 1, sizeof(*census->thread_events));
	if (!census->processes || !census->thread_events)
		return rt_error_no_memory();
	RT_TRY(rt_selection_verify(selection));
	census->counts = rt_selection_count(selection);
	count_events(selection, census);
	sum_corrections(trace, census);
	return NULL;
}

void rt_census_free(struct rt_census *census)
{
	free(census->processes);
	free(census->thread_events);
}
