#include "cli/reading/json_fields.h"

#include "analyze/words.h"
#include "cli/reading/muted.h"

void rt_json_event_counts(struct rt_json *json, const struct rt_selection *selection)
{
	struct rt_event_counts counts = rt_selection_count(selection);
	rt_json_count(json, "events", counts.stored);
	rt_json_count(json, "lost_events", counts.lost);
	rt_json_bool(json, "cut", rt_trace_is_cut(selection->trace));
	rt_json_muted(json, selection);
}

void rt_json_place(struct rt_json *json, const struct rt_trace *trace, uint32_t process,
		   uint32_t thread)
{
	const struct rt_trace_process *owner = process == RT_NONE
						       ? &(struct rt_trace_process){0}
						       : &trace->processes.items[process];
	const struct rt_trace_thread *own =
		thread == RT_NONE ? &(struct rt_trace_thread){0} : &trace->threads.items[thread];
	rt_json_count(json, "pid", owner->pid);
	rt_json_count(json, "tid", own->tid);
	rt_json_count(json, "process", owner->id);
	rt_json_count(json, "thread", own->id);
}

void rt_json_function(struct rt_json *json, const struct rt_trace *trace, uint32_t function)
{
	const struct rt_trace_function *named = &trace->functions.items[function];
	const struct rt_trace_module *module = &trace->modules.items[named->module];
	rt_json_string(json, "name", named->name);
	rt_json_string(json, "module", module->name);
	rt_json_string(json, "runtime", rt_runtime_name(module->runtime));
	rt_json_string(json, "signature", named->signature);
	rt_json_string(json, "file", named->file);
	rt_json_count(json, "line", named->line);
}
