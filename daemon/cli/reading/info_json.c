#include "cli/reading/info_json.h"

#include <sys/wait.h>

#include "cli/reading/info_deaths.h"
#include "cli/reading/info_flight.h"
#include "cli/reading/info_life.h"
#include "cli/reading/info_waits.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/reading.h"

static void json_texts(struct rt_json *json, const char *key, const rt_texts *texts)
{
	rt_json_open(json, key, '[');
	RT_VECTOR_EACH (text, texts)
		rt_json_string(json, NULL, *text);
	rt_json_close(json, ']');
}

static void json_correction(struct rt_json *json, const struct rt_process_census *census)
{
	rt_json_number(json, "probe_cost_ns", census->probe_cost_ns, 3);
	rt_json_number(json, "probe_error_ns", census->probe_error_ns, 3);
	if (census->untimed_events) {
		rt_json_number(json, "untimed_events", census->untimed_events, 0);
		rt_json_number(json, "untimed_probe_cost_ns", census->untimed_cost_ns, 3);
	}
	rt_json_number(json, "stalled_ns", census->stalled_ns, 0);
	rt_json_number(json, "taken_out_ns", census->taken_out_ns, 0);
}

static void json_modules(struct rt_json *json, const struct rt_trace *trace,
			 const struct rt_trace_process *process)
{
	rt_json_open(json, "modules", '[');
	for (size_t id = 1; id < process->modules.count; id++) {
		const struct rt_trace_module *module =
			&trace->modules.items[process->modules.items[id]];
		rt_json_open(json, NULL, '{');
		rt_json_string(json, "path", module->path);
		rt_json_string(json, "runtime", rt_runtime_name(module->runtime));
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}

static void json_skipped(struct rt_json *json, const struct rt_trace *trace)
{
	rt_json_open(json, "skipped", '[');
	RT_VECTOR_EACH (skipped, &trace->skipped) {
		rt_json_open(json, NULL, '{');
		rt_json_string(json, "name", skipped->name);
		rt_json_string(json, "reason", skipped->reason);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}

static void json_process(struct rt_json *json, const struct rt_selection *selection,
			 const struct rt_census *census, uint32_t place)
{
	const struct rt_trace *trace = selection->trace;
	const struct rt_trace_process *process = &trace->processes.items[place];
	rt_json_open(json, NULL, '{');
	rt_json_count(json, "id", process->id);
	rt_json_count(json, "parent_id", process->parent_id);
	rt_json_count(json, "pid", process->pid);
	rt_json_count(json, "parent_pid", process->parent_pid);
	rt_json_string(json, "executable", process->executable);
	json_texts(json, "arguments", &process->arguments);
	rt_json_life(json, trace, process);
	rt_json_count(json, "events", census->processes[place].events);
	rt_json_count(json, "lost_events", census->processes[place].lost_events);
	json_correction(json, &census->processes[place]);
	json_modules(json, trace, process);

	rt_json_open(json, "threads", '[');
	for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count;
	     i++) {
		if (!rt_selection_has_thread(selection, i))
			continue;
		rt_json_open(json, NULL, '{');
		rt_json_count(json, "id", trace->threads.items[i].id);
		rt_json_count(json, "tid", trace->threads.items[i].tid);
		rt_json_string(json, "name", trace->threads.items[i].name);
		rt_json_count(json, "events", census->thread_events[i]);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
	rt_json_close(json, '}');
}

static void json_recording(struct rt_json *json, const struct rt_trace *trace)
{
	rt_json_string(json, "path", trace->path);
	json_texts(json, "command", &trace->command);
	rt_json_string(json, "host", trace->host);
	rt_json_string(json, "ringtrace_version", trace->ringtrace_version);
	rt_json_count(json, "start_unix_ns", trace->start_unix_ns);
	rt_json_count(json, "duration_ns", trace->duration_ns);
	if (trace->has_wait_status && WIFSIGNALED(trace->wait_status))
		rt_json_count(json, "signal", WTERMSIG(trace->wait_status));
	else if (trace->has_wait_status)
		rt_json_count(json, "exit_status", WEXITSTATUS(trace->wait_status));
}

static void json_losses(struct rt_json *json, const struct rt_trace *trace,
			const struct rt_census *census)
{
	rt_json_open(json, "lost_by_cause", '{');
	for (int cause = 0; cause < RT_LOSS_COUNT; cause++)
		rt_json_count(json, rt_loss_names[cause].key, census->counts.lost_by_cause[cause]);
	rt_json_close(json, '}');
	rt_json_count(json, "expired_events", trace->expired_events + trace->flight.expired_events);

	rt_json_open(json, "cut_files", '[');
	RT_VECTOR_EACH (file, &trace->files) {
		if (file->state == RT_FILE_WHOLE)
			continue;
		rt_json_open(json, NULL, '{');
		rt_json_string(json, "path", file->path);
		rt_json_bool(json, "damaged", file->state == RT_FILE_DAMAGED);
		rt_json_count(json, "bytes", file->size);
		rt_json_count(json, "usable_bytes", file->usable_size);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}

void rt_print_info_json(const struct rt_selection *selection, const struct rt_census *census,
			const rt_deaths *deaths)
{
	const struct rt_trace *trace = selection->trace;
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	json_recording(&json, trace);
	rt_json_event_counts(&json, selection);
	if (selection->trace->is_summary)
		rt_json_bool(&json, "summary", true);
	rt_json_count(&json, "bytes", census->bytes);
	json_losses(&json, trace, census);
	json_correction(&json, &census->all);
	rt_json_wait_sources(&json, selection);
	json_texts(&json, "notices", &trace->notices);
	json_skipped(&json, trace);
	rt_json_flight(&json, selection);
	rt_json_deaths(&json, trace, deaths);
	rt_json_open(&json, "processes", '[');
	for (uint32_t i = 0; i < trace->processes.count; i++) {
		if (rt_selection_has_process(selection, i))
			json_process(&json, selection, census, i);
	}
	rt_json_close(&json, ']');
	rt_json_close(&json, '}');
}
