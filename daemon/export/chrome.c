/*
 * Chrome's trace events. A slice is a "B" and an "E": with one "X", a reader would have to guess
 * how calls nest that begin or end in the same nanosecond.
 */
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "export/annotations.h"
#include "export/callees.h"
#include "export/fit.h"
#include "export/phrases.h"
#include "export/remarks.h"
#include "export/time_text.h"

static const struct rt_viewer viewer = {"Perfetto in a browser, as JSON", 2000000, 255};

/* Above any PID that Linux gives. */
static const uint32_t first_alias = 1000000000;

struct timeline {
	struct rt_buffer buffer;
	const struct rt_trace *trace;
	/* For each callee: the end of its "B". */
	struct rt_phrases callees;
	/* For each process: what the file calls it, or 0 until it is needed. */
	uint32_t *pids;
	struct rt_map pids_in_use;
	/* The start of the thread's events, up to the end of their time. */
	struct rt_time_text head;
	bool has_events;
};

static void timeline_free(struct timeline *timeline)
{
	rt_buffer_free(&timeline->buffer);
	rt_phrases_free(&timeline->callees);
	free(timeline->pids);
	rt_map_free(&timeline->pids_in_use);
}

static void write_callee(FILE *out, const struct rt_trace *trace, uint32_t callee)
{
	const struct rt_trace_function *function = rt_function_of(trace, callee);
	fprintf(out, ",\"ph\":\"B\",\"cat\":\"%s%s\",\"name\":",
		rt_runtime_name(rt_module_of(trace, callee)->runtime),
		rt_callee_inlined(callee) ? "," RT_INLINED_CATEGORY : "");
	rt_write_json_string(out, function->name);
	if (function->has_namesakes) {
		fputs(",\"args\":{\"file\":", out);
		rt_write_json_string(out, basename(rt_source_of(trace, callee)));
		fprintf(out, ",\"line\":%u}", function->line);
	}
	fputc('}', out);
}

static const char *separator(struct timeline *timeline)
{
	const char *text = timeline->has_events ? "," : "";
	timeline->has_events = true;
	return text;
}

static struct rt_error *write_name(struct timeline *timeline, const char *kind, uint32_t pid,
				   uint32_t tid, const char *name)
{
	FILE *out = timeline->buffer.out;
	RT_TRY(rt_buffer_flush(&timeline->buffer));
	fprintf(out,
		"%s\n{\"pid\":%u,\"tid\":%u,\"ph\":\"M\",\"name\":\"%s_name\",\"args\":{\"name\":",
		separator(timeline), pid, tid, kind);
	rt_write_json_string(out, name);
	fputs("}}", out);
	return NULL;
}

/* The format knows a process only by its PID, so one that repeats a PID, as by exec, gets an alias.
 */
static struct rt_error *introduce_process(void *context, uint32_t place)
{
	struct timeline *timeline = context;
	const struct rt_trace_process *process = &timeline->trace->processes.items[place];
	if (timeline->pids[place])
		return NULL;
	uint64_t *uses = rt_map_at(&timeline->pids_in_use, (uint64_t)process->pid + 1);
	if (!uses)
		return rt_error_no_memory();
	bool is_alias = (*uses)++ || !process->pid;
	uint32_t pid = timeline->pids[place] = is_alias ? first_alias + place : process->pid;
	if (!is_alias)
		return write_name(timeline, "process", pid, pid, rt_process_name(process));
	char *name;
	if (asprintf(&name, "%s (pid %u)", rt_process_name(process), process->pid) < 0)
		return rt_error_no_memory();
	RT_CLEANUP(rt_free) char *owned = name;
	return write_name(timeline, "process", pid, pid, owned);
}

static struct rt_error *begin_thread(void *context, uint32_t place)
{
	struct timeline *timeline = context;
	const struct rt_trace_thread *thread = &timeline->trace->threads.items[place];
	uint32_t pid = timeline->pids[thread->process];
	bool is_first = thread->tid == rt_trace_process_of(timeline->trace, place)->pid;
	uint32_t tid = is_first ? pid : thread->tid;
	char prefix[RT_MOST_TIME_PREFIX];
	snprintf(prefix, sizeof(prefix), ",\n{\"pid\":%u,\"tid\":%u,\"ts\":", pid, tid);
	rt_time_text_init(&timeline->head, prefix, true);
	return write_name(timeline, "thread", pid, tid, thread->name);
}

static struct rt_error *begin_slice(void *context, const struct rt_slice *slice)
{
	struct timeline *timeline = context;
	rt_buffer_add_time(&timeline->buffer, &timeline->head, slice->start.raw_ns);
	rt_buffer_add_phrase(&timeline->buffer, &timeline->callees, slice->callee);
	return rt_buffer_flush_if_full(&timeline->buffer);
}

static struct rt_error *annotate(struct rt_buffer *buffer, const struct rt_slice *slice)
{
	RT_TRY(rt_buffer_flush(buffer));
	struct rt_annotations annotations = rt_annotations_of(slice);
	for (int i = 0; i < RT_ANNOTATION_COUNT; i++) {
		if (!annotations.texts[i])
			continue;
		fprintf(buffer->out, ",\"%s\":", rt_annotation_keys[i]);
		rt_write_json_string(buffer->out, annotations.texts[i]);
	}
	return NULL;
}

static void write_value(FILE *out, const struct rt_value *value)
{
	if (rt_value_is_literal(value))
		fputs(rt_value_text(value).text, out);
	else
		rt_write_json_string(out, rt_value_text(value).text);
}

static struct rt_error *add_values(struct timeline *timeline, const struct rt_slice *slice)
{
	const struct rt_call_values *values;
	RT_TRY(rt_slice_values(timeline->trace, slice, &values));
	if (!values)
		return NULL;
	FILE *out = timeline->buffer.out;
	RT_TRY(rt_buffer_flush(&timeline->buffer));
	fputs(",\"" RT_ARGUMENTS_KEY "\":{", out);
	for (size_t i = 0; i < values->parts[RT_ARGUMENTS].count; i++) {
		fputs(i ? "," : "", out);
		rt_write_json_string(out, rt_value_name(values, i).text);
		fputc(':', out);
		write_value(out, &values->parts[RT_ARGUMENTS].items[i]);
	}
	fputc('}', out);
	RT_VECTOR_EACH (result, &values->parts[RT_RESULT]) {
		fputs(",\"" RT_RESULT_KEY "\":", out);
		write_value(out, result);
	}
	return NULL;
}

static struct rt_error *end_slice(void *context, const struct rt_slice *slice)
{
	struct timeline *timeline = context;
	struct rt_buffer *buffer = &timeline->buffer;
	rt_buffer_add_time(&timeline->buffer, &timeline->head, slice->stop.raw_ns);
	if (slice->untimed) {
		rt_buffer_add_text(buffer, ",\"ph\":\"E\",\"args\":{\"" RT_UNTIMED_KEY "\":1");
	} else {
		rt_buffer_add_text(buffer, ",\"ph\":\"E\",\"args\":{\"" RT_CORRECTED_KEY "\":");
		rt_buffer_add_signed(buffer, rt_slice_corrected_ns(slice));
	}
	if (RT_UNLIKELY(rt_has_annotations(slice)))
		RT_TRY(annotate(buffer, slice));
	if (RT_UNLIKELY(timeline->trace->signatures.count))
		RT_TRY(add_values(timeline, slice));
	rt_buffer_add_text(buffer, "}}");
	return rt_buffer_flush_if_full(buffer);
}

/* Remarks may overlap calls and each other, so they are asynchronous events. */
static struct rt_error *write_remark(struct timeline *timeline, const struct rt_remark *remark,
				     size_t id)
{
	FILE *out = timeline->buffer.out;
	if (remark->process != RT_NONE)
		RT_TRY(introduce_process(timeline, remark->process));
	uint32_t pid = remark->process == RT_NONE ? 0 : timeline->pids[remark->process];
	for (int is_end = 0; is_end <= 1; is_end++) {
		uint64_t ns = remark->start_ns + (is_end ? remark->duration_ns : 0);
		fprintf(out,
			"%s\n{\"pid\":%u,\"tid\":%u,\"ts\":%s,\"ph\":\"%c\",\"id2\":{\"local\":\"%"
			"zx\"},"
			"\"cat\":\"%s\",\"name\":",
			separator(timeline), pid, pid, rt_format_fixed(ns, 3).text,
			is_end ? 'e' : 'b', id, remark->category);
		rt_write_json_string(out, remark->text);
		fputc('}', out);
	}
	return NULL;
}

struct rt_error *rt_export_chrome(const struct rt_export *job, FILE *out)
{
	static const struct rt_slice_writer writer = {introduce_process, begin_thread, begin_slice,
						      .end = end_slice};
	const struct rt_trace *trace = job->selection->trace;
	RT_TRY(rt_prepare_slices(job, &viewer));
	RT_CLEANUP(timeline_free) struct timeline timeline = {.buffer.out = out, .trace = trace};
	RT_TRY(rt_phrases_init(&timeline.callees, trace, rt_callee_count(trace), write_callee));
	timeline.pids = calloc(trace->processes.count + 1, sizeof(*timeline.pids));
	if (!timeline.pids)
		return rt_error_no_memory();

	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
	RT_TRY(rt_slices_write(job->selection, &writer, &timeline, out));
	RT_TRY(rt_buffer_flush(&timeline.buffer));
	RT_CLEANUP(rt_remarks_free) rt_remarks remarks = {0};
	RT_TRY(rt_remarks_list(job->selection, &remarks));
	for (size_t i = 0; i < remarks.count; i++)
		RT_TRY(write_remark(&timeline, &remarks.items[i], i + 1));
	fputs("\n]}\n", out);
	return NULL;
}
