#include "analyze/programs.h"

#include <string.h>
#include <sys/param.h>

#include "base/order.h"

static uint64_t since_start(const struct rt_trace *trace, uint64_t monotonic_ns)
{
	return monotonic_ns - MIN(monotonic_ns, trace->start_ns);
}

uint64_t rt_process_start_ns(const struct rt_trace *trace, const struct rt_trace_process *process)
{
	return process->life.start_ns ? since_start(trace, process->life.start_ns)
				      : rt_trace_time(trace, process, process->start_ticks);
}

uint64_t rt_process_end_ns(const struct rt_trace *trace, const struct rt_trace_process *process)
{
	uint64_t end = process->life.end_ns ? since_start(trace, process->life.end_ns)
					    : trace->duration_ns;
	return MAX(end, rt_process_start_ns(trace, process));
}

static int compare_processes(const void *left, const void *right, void *context)
{
	const struct rt_trace_process *processes = context;
	const struct rt_trace_process *a = &processes[*(const uint32_t *)left];
	const struct rt_trace_process *b = &processes[*(const uint32_t *)right];
	return strcmp(a->executable, b->executable) ?: RT_COMPARE(b->life.cpu_ns, a->life.cpu_ns)
						    ?: RT_COMPARE(a, b);
}

static int compare_programs(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_program_sums *a = left, *b = right;
	return RT_COMPARE(b->cpu_ns, a->cpu_ns) ?: strcmp(a->executable, b->executable);
}

struct rt_error *rt_programs_sum(const struct rt_selection *selection, struct rt_programs *programs)
{
	const struct rt_trace *trace = selection->trace;
	const struct rt_filter *filter = &selection->filter;
	for (uint32_t i = 0; i < trace->processes.count; i++) {
		const struct rt_trace_process *process = &trace->processes.items[i];
		if (rt_selection_has_process(selection, i) &&
		    rt_process_end_ns(trace, process) >= filter->from_ns &&
		    rt_process_start_ns(trace, process) < (filter->until_ns ?: UINT64_MAX))
			RT_TRY(RT_VECTOR_PUSH(&programs->processes, i));
	}
	RT_VECTOR_SORT(&programs->processes, compare_processes, trace->processes.items);

	struct rt_program_sums *sums = NULL;
	RT_VECTOR_EACH (place, &programs->processes) {
		const struct rt_trace_process *process = &trace->processes.items[*place];
		if (!sums || sums->executable != process->executable) {
			RT_TRY(RT_VECTOR_PUSH(
				&programs->all,
				(struct rt_program_sums){process->executable, .processes = place}));
			sums = &programs->all.items[programs->all.count - 1];
		}
		sums->process_count++;
		sums->cpu_ns += process->life.cpu_ns;
		sums->wall_ns +=
			rt_process_end_ns(trace, process) - rt_process_start_ns(trace, process);
		sums->cpu_is_partial |= process->life.cpu_time != RT__CPU_TIME__CPU_EXACT;
	}
	RT_VECTOR_SORT(&programs->all, compare_programs, NULL);
	return NULL;
}

void rt_programs_free(struct rt_programs *programs)
{
	rt_vector_free(&programs->all);
	rt_vector_free(&programs->processes);
}
