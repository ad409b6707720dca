#include "export/remarks.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

#include "analyze/gaps.h"
#include "analyze/programs.h"
#include "analyze/words.h"
#include "base/units.h"

RT_PRINTF(3)
static struct rt_error *add(rt_remarks *remarks, struct rt_remark remark, const char *format, ...)
{
	RT_TRY(RT_VECTOR_RESERVE(remarks, remarks->count + 1));
	va_list arguments;
	va_start(arguments, format);
	int size = vasprintf(&remark.text, format, arguments);
	va_end(arguments);
	if (size < 0)
		return rt_error_no_memory();
	remarks->items[remarks->count++] = remark;
	return NULL;
}

struct rt_error *rt_caveats_list(const struct rt_selection *selection, rt_remarks *remarks)
{
	const struct rt_trace *trace = selection->trace;
	RT_CLEANUP(rt_vector_free) rt_timed_gaps gaps = {0};
	RT_TRY(rt_gaps_list(selection, &gaps));
	RT_VECTOR_EACH (timed, &gaps) {
		const struct rt_trace_gap *gap = timed->gap;
		struct rt_remark remark = {gap->process, timed->start_ns, timed->duration_ns,
					   .category = "gap"};
		char whose[32] = "";
		if (gap->thread != RT_NONE)
			snprintf(whose, sizeof(whose), " of thread %u",
				 trace->threads.items[gap->thread].tid);
		RT_TRY(add(remarks, remark, "%s events%s were lost because %s",
			   rt_format_count(gap->lost_events).text, whose,
			   rt_loss_names[gap->cause].text));
	}

	for (uint32_t place = 0; place < trace->processes.count; place++) {
		const struct rt_trace_process *process = &trace->processes.items[place];
		struct rt_remark remark = {place,
					   rt_trace_time(trace, process, process->start_ticks),
					   .category = "fast"};
		if (process->is_fast && process->thread_count &&
		    rt_selection_has_process(selection, place))
			RT_TRY(add(remarks, remark,
				   "pid %u was recorded with --fast: the time of an untimed call "
				   "counts as its caller's",
				   process->pid));
	}

	RT_VECTOR_EACH (muted, &trace->muted) {
		if (!rt_selection_has_muted(selection, muted))
			continue;
		const struct rt_trace_process *process = &trace->processes.items[muted->process];
		struct rt_remark remark = {muted->process,
					   rt_trace_time(trace, process, muted->ticks),
					   .category = "muted"};
		RT_TRY(add(remarks, remark, "%s is not recorded from here on",
			   trace->functions.items[muted->function].name));
	}
	return NULL;
}

/* A build is made of these, and nothing else would draw them. */
static struct rt_error *add_silent_processes(const struct rt_selection *selection,
					     rt_remarks *remarks)
{
	const struct rt_filter *filter = &selection->filter;
	RT_CLEANUP(rt_programs_free) struct rt_programs programs = {0};
	RT_TRY(rt_programs_sum(selection, &programs));
	RT_VECTOR_EACH (place, &programs.processes) {
		const struct rt_trace_process *process = &selection->trace->processes.items[*place];
		uint64_t start =
			MAX(rt_process_start_ns(selection->trace, process), filter->from_ns);
		uint64_t end = MIN(rt_process_end_ns(selection->trace, process),
				   filter->until_ns ?: UINT64_MAX);
		struct rt_remark remark = {*place, start, end - start, .category = "process"};
		if (!process->thread_count && remark.duration_ns > filter->longer_than_ns)
			RT_TRY(add(remarks, remark, "%s", rt_process_name(process)));
	}
	return NULL;
}

struct rt_error *rt_remarks_list(const struct rt_selection *selection, rt_remarks *remarks)
{
	RT_TRY(rt_caveats_list(selection, remarks));
	return add_silent_processes(selection, remarks);
}

void rt_remarks_free(rt_remarks *remarks)
{
	RT_VECTOR_EACH (remark, remarks)
		free(remark->text);
	rt_vector_free(remarks);
}
