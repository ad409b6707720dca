#include "export/remarks.h"

#include <stdarg.h>
#include <stdio.h>

#include "analyze/gaps.h"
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

struct rt_error *rt_remarks_list(const struct rt_selection *selection, rt_remarks *remarks)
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

void rt_remarks_free(rt_remarks *remarks)
{
	RT_VECTOR_EACH (remark, remarks)
		free(remark->text);
	rt_vector_free(remarks);
}
