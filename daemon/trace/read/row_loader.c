#include "trace/read/row_loader.h"

#include <sys/param.h>

#include "base/order.h"
#include "trace/read/definitions.h"

struct rt_error *rt_loader_keep_row(struct rt_loader *loader, const Rt__Row *row)
{
	if (!row->process || !row->process->id || loader->trace->processes.count)
		return rt_error_damaged();
	RT_TRY(RT_VECTOR_RESERVE(&loader->rows, loader->rows.count + 1));
	uint64_t *number = rt_map_at(&loader->row_numbers, row->process->id);
	if (!number)
		return rt_error_no_memory();
	if (!*number) {
		loader->rows.items[loader->rows.count] = (struct rt_loader_row){0};
		*number = ++loader->rows.count;
	}
	struct rt_loader_row *kept = &loader->rows.items[*number - 1];
	rt_trace_process_free(&kept->process);
	*kept = (struct rt_loader_row){.events = row->events, .lost_events = row->lost_events};
	kept->outside_windows = row->expired_events;
	kept->write_failed = row->write_failed;
	RT_TRY(rt_define_process(loader->trace, row->process, &kept->process));
	kept->process.cycle_counter = false;
	kept->process.start_ticks = row->start_ns;
	kept->process.life = (struct rt_trace_life){
		.start_ns = row->start_ns,
		.end_ns = row->end_ns,
		.cause = row->cause,
		.cpu_time = row->cpu_time,
		.cpu_ns = row->cpu_ns,
		.has_died = row->has_died,
	};
	return NULL;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_loader_row *a = left, *b = right;
	return RT_COMPARE(a->process.id, b->process.id);
}

struct rt_error *rt_loader_add_loss(struct rt_trace *trace, uint64_t events, enum rt_loss cause)
{
	uint64_t ticks = trace->processes.items[trace->processes.count - 1].start_ticks;
	const struct rt_trace_gap gap = {
		.process = trace->processes.count - 1,
		.thread = RT_NONE,
		.start_ticks = ticks,
		.end_ticks = ticks,
		.lost_events = events,
		.cause = cause,
	};
	return events ? RT_VECTOR_PUSH(&trace->gaps, gap) : NULL;
}

static uint64_t excess(uint64_t value, uint64_t over)
{
	return value - MIN(value, over);
}

/* `began_late`: its first segments are gone. `goes_on`: so are its last. */
static struct rt_error *settle(struct rt_trace *trace, const struct rt_loader_row *row,
			       struct rt_loader_tally told, bool began_late, bool goes_on)
{
	trace->flight.expired_events += excess(row->outside_windows, told.outside_windows);
	uint64_t untold = excess(row->events + row->lost_events, told.events + told.lost_events);
	/* The gaps in the first segments have expired with them. */
	uint64_t lost = began_late && !row->write_failed
				? 0
				: MIN(untold, excess(row->lost_events, told.lost_events));
	RT_TRY(rt_loader_add_loss(trace, lost,
				  row->write_failed ? RT_LOSS_WRITE_FAILED : RT_LOSS_OTHER));
	if (goes_on)
		return rt_loader_add_loss(trace, untold - lost, RT_LOSS_MISSING);
	if (began_late)
		trace->expired_events += untold - lost;
	return NULL;
}

struct rt_error *rt_loader_add_rows_before(struct rt_loader *loader, uint64_t id)
{
	struct rt_trace *trace = loader->trace;
	if (!trace->processes.count)
		RT_VECTOR_SORT(&loader->rows, compare_rows, NULL);
	for (; loader->next_row < loader->rows.count; loader->next_row++) {
		struct rt_loader_row *row = &loader->rows.items[loader->next_row];
		if (row->process.id >= id)
			break;
		row->process.first_thread = trace->threads.count;
		RT_TRY(RT_VECTOR_PUSH(&trace->processes, row->process));
		row->process = (struct rt_trace_process){0};
		RT_TRY(settle(trace, row, (struct rt_loader_tally){0}, true, false));
	}
	return NULL;
}

struct rt_error *rt_loader_join_row(struct rt_loader *loader)
{
	struct rt_trace *trace = loader->trace;
	struct rt_trace_process *process = &trace->processes.items[trace->processes.count - 1];
	if (loader->next_row == loader->rows.count ||
	    loader->rows.items[loader->next_row].process.id != process->id)
		return NULL;
	const struct rt_loader_row *row = &loader->rows.items[loader->next_row++];
	process->life = row->process.life;
	return settle(trace, row, loader->tally, loader->began_late, loader->goes_on);
}

struct rt_error *rt_loader_settle_recording(struct rt_loader *loader)
{
	struct rt_trace *trace = loader->trace;
	if (!loader->all_events)
		return NULL;
	uint64_t told_lost = 0, told = trace->expired_events + trace->flight.expired_events;
	RT_VECTOR_EACH (gap, &trace->gaps)
		told_lost += gap->lost_events;
	RT_VECTOR_EACH (block, &trace->blocks)
		told += block->event_count;
	uint64_t untold = excess(loader->all_events, told + told_lost);
	const struct rt_trace_gap gap = {
		.process = RT_NONE,
		.thread = RT_NONE,
		.lost_events = MIN(untold, excess(loader->lost_events, told_lost)),
		.cause = RT_LOSS_WRITE_FAILED,
	};
	trace->expired_events += untold - gap.lost_events;
	return gap.lost_events ? RT_VECTOR_PUSH(&trace->gaps, gap) : NULL;
}
