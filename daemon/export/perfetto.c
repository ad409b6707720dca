/* Perfetto's own format: a track of slices for each thread, and tracks for the remarks. */
#include "export/annotations.h"
#include "export/callees.h"
#include "export/fit.h"
#include "export/perfetto_async.h"
#include "export/perfetto_waits.h"
#include "export/remarks.h"

static const struct rt_viewer viewer = {"Perfetto in a browser", 4000000, 255};

/* Interned ids. All are 0 until the callee's first slice. */
struct callee_ids {
	uint32_t name, source, runtime, inlined;
};

struct timeline {
	struct rt_perfetto perfetto;
	const struct rt_trace *trace;
	/* For each callee. */
	struct callee_ids *callees;
	/* For each process, or 0 until it is needed. */
	uint64_t *process_tracks;
	uint64_t thread_track;
	/* From the thread's first slice to the end of its latest. */
	struct rt_period seen;
	struct rt_perfetto_waits waits;
	uint64_t corrected_key, untimed_key, annotation_keys[RT_ANNOTATION_COUNT];
};

static void timeline_free(struct timeline *timeline)
{
	rt_perfetto_free(&timeline->perfetto);
	free(timeline->callees);
	free(timeline->process_tracks);
}

static uint64_t process_track(struct timeline *timeline, uint32_t place)
{
	const struct rt_trace *trace = timeline->trace;
	const struct rt_trace_process *process = &trace->processes.items[place];
	if (!timeline->process_tracks[place])
		timeline->process_tracks[place] = rt_perfetto_add_process(
			&timeline->perfetto, process,
			rt_trace_time(trace, process, process->start_ticks));
	return timeline->process_tracks[place];
}

static struct rt_error *begin_thread(void *context, uint32_t thread)
{
	(void)thread;
	((struct timeline *)context)->thread_track = 0;
	return NULL;
}

static struct rt_error *end_thread(void *context, uint32_t thread)
{
	(void)thread;
	const struct timeline *timeline = context;
	return timeline->thread_track ? rt_perfetto_write_waits(&timeline->waits, timeline->seen,
								timeline->thread_track)
				      : NULL;
}

static void introduce_thread(struct timeline *timeline, const struct rt_slice *first)
{
	const struct rt_trace_thread *thread = &timeline->trace->threads.items[first->thread];
	process_track(timeline, thread->process);
	timeline->seen =
		(struct rt_period){first->thread, first->start.raw_ns, first->start.raw_ns};
	timeline->thread_track = rt_perfetto_add_thread(
		&timeline->perfetto, rt_trace_process_of(timeline->trace, first->thread)->pid,
		thread, first->start.raw_ns);
}

static void introduce_callee(struct timeline *timeline, uint32_t callee)
{
	struct rt_perfetto *perfetto = &timeline->perfetto;
	const struct rt_trace_function *function = rt_function_of(timeline->trace, callee);
	const struct rt_trace_module *module = rt_module_of(timeline->trace, callee);
	struct callee_ids *ids = &timeline->callees[callee];
	ids->name = rt_perfetto_intern(perfetto, RT_PERFETTO_NAMES, function->name);
	ids->source = rt_perfetto_add_source(
		perfetto, *function->signature ? function->signature : function->name,
		rt_source_of(timeline->trace, callee), function->line);
	ids->runtime = rt_perfetto_intern(perfetto, RT_PERFETTO_CATEGORIES,
					  rt_runtime_name(module->runtime));
	if (rt_callee_inlined(callee))
		ids->inlined =
			rt_perfetto_intern(perfetto, RT_PERFETTO_CATEGORIES, RT_INLINED_CATEGORY);
}

static struct rt_error *begin_slice(void *context, const struct rt_slice *slice)
{
	struct timeline *timeline = context;
	struct rt_perfetto *perfetto = &timeline->perfetto;
	const struct callee_ids *ids = &timeline->callees[slice->callee];
	if (RT_UNLIKELY(!timeline->thread_track))
		introduce_thread(timeline, slice);
	if (RT_UNLIKELY(!ids->name))
		introduce_callee(timeline, slice->callee);
	rt_perfetto_open_event(perfetto, RT_PERFETTO_BEGIN, timeline->thread_track,
			       slice->start.raw_ns);
	rt_perfetto_refer(perfetto, RT_PERFETTO_EVENT_NAME_ID, ids->name);
	rt_perfetto_refer(perfetto, RT_PERFETTO_EVENT_SOURCE_ID, ids->source);
	rt_perfetto_refer(perfetto, RT_PERFETTO_EVENT_CATEGORY_ID, ids->runtime);
	rt_perfetto_refer(perfetto, RT_PERFETTO_EVENT_CATEGORY_ID, ids->inlined);
	return rt_perfetto_close_event(perfetto);
}

static void annotate(struct timeline *timeline, const struct rt_slice *slice)
{
	struct rt_annotations annotations = rt_annotations_of(slice);
	for (int i = 0; i < RT_ANNOTATION_COUNT; i++) {
		if (annotations.texts[i])
			rt_perfetto_annotate_text(&timeline->perfetto, timeline->annotation_keys[i],
						  annotations.texts[i]);
	}
}

static struct rt_error *add_values(struct timeline *timeline, const struct rt_slice *slice)
{
	const struct rt_call_values *values;
	RT_TRY(rt_slice_values(timeline->trace, slice, &values));
	if (values)
		rt_perfetto_annotate_values(&timeline->perfetto, values);
	return NULL;
}

static struct rt_error *end_slice(void *context, const struct rt_slice *slice)
{
	struct timeline *timeline = context;
	struct rt_perfetto *perfetto = &timeline->perfetto;
	rt_perfetto_open_event(perfetto, RT_PERFETTO_END, timeline->thread_track,
			       slice->stop.raw_ns);
	if (slice->untimed)
		rt_perfetto_annotate(perfetto, timeline->untimed_key, 1);
	else
		rt_perfetto_annotate(perfetto, timeline->corrected_key,
				     rt_slice_corrected_ns(slice));
	timeline->seen.end_ns = slice->stop.raw_ns;
	if (!slice->untimed)
		rt_perfetto_annotate_waits(
			&timeline->waits,
			(struct rt_period){slice->thread, slice->start.raw_ns, slice->stop.raw_ns});
	if (RT_UNLIKELY(rt_has_annotations(slice)))
		annotate(timeline, slice);
	if (RT_UNLIKELY(timeline->trace->signatures.count))
		RT_TRY(add_values(timeline, slice));
	return rt_perfetto_close_event(perfetto);
}

/* Remarks may overlap calls and each other, so each has a track of its own. */
static struct rt_error *write_remark(struct timeline *timeline, const struct rt_remark *remark)
{
	struct rt_perfetto *perfetto = &timeline->perfetto;
	uint64_t parent = remark->process == RT_NONE ? 0 : process_track(timeline, remark->process);
	uint64_t track =
		rt_perfetto_add_track(perfetto, parent, remark->category, remark->start_ns);
	uint64_t category = rt_perfetto_intern(perfetto, RT_PERFETTO_CATEGORIES, remark->category);
	rt_perfetto_open_event(perfetto, RT_PERFETTO_BEGIN, track, remark->start_ns);
	rt_perfetto_name_event(perfetto, remark->text);
	rt_perfetto_refer(perfetto, RT_PERFETTO_EVENT_CATEGORY_ID, category);
	RT_TRY(rt_perfetto_close_event(perfetto));
	rt_perfetto_open_event(perfetto, RT_PERFETTO_END, track,
			       remark->start_ns + remark->duration_ns);
	return rt_perfetto_close_event(perfetto);
}

static struct rt_error *start(struct timeline *timeline)
{
	const struct rt_trace *trace = timeline->trace;
	struct rt_perfetto *perfetto = &timeline->perfetto;
	timeline->callees = calloc(rt_callee_count(trace), sizeof(*timeline->callees));
	timeline->process_tracks = calloc(trace->processes.count + 1, sizeof(uint64_t));
	if (!timeline->callees || !timeline->process_tracks)
		return rt_error_no_memory();
	rt_perfetto_start(perfetto);
	timeline->corrected_key =
		rt_perfetto_intern(perfetto, RT_PERFETTO_ANNOTATION_NAMES, RT_CORRECTED_KEY);
	timeline->untimed_key =
		rt_perfetto_intern(perfetto, RT_PERFETTO_ANNOTATION_NAMES, RT_UNTIMED_KEY);
	for (int i = 0; i < RT_ANNOTATION_COUNT; i++)
		timeline->annotation_keys[i] = rt_perfetto_intern(
			perfetto, RT_PERFETTO_ANNOTATION_NAMES, rt_annotation_keys[i]);
	return NULL;
}

struct rt_error *rt_export_perfetto(const struct rt_export *job, FILE *out)
{
	static const struct rt_slice_writer writer = {.begin_thread = begin_thread,
						      .begin = begin_slice,
						      .end = end_slice,
						      .end_thread = end_thread};
	RT_TRY(rt_prepare_slices(job, &viewer));
	RT_CLEANUP(timeline_free)
	struct timeline timeline = {.perfetto.buffer.out = out, .trace = job->selection->trace};
	RT_TRY(start(&timeline));
	RT_TRY(rt_selection_load_waits(job->selection));
	rt_perfetto_waits_start(&timeline.waits, &timeline.perfetto, job);
	RT_TRY(rt_slices_write(job->selection, &writer, &timeline, out));

	RT_CLEANUP(rt_logical_calls_free) struct rt_logical_calls logical = {0};
	RT_TRY(rt_logical_calls_build(job->selection, &logical));
	RT_VECTOR_EACH (call, &logical.calls) {
		if (rt_logical_call_is_shown(job->selection, call))
			RT_TRY(rt_perfetto_write_async_call(
				&timeline.perfetto, timeline.trace, call,
				process_track(&timeline, call->slices->process)));
	}

	RT_CLEANUP(rt_remarks_free) rt_remarks remarks = {0};
	RT_TRY(rt_remarks_list(job->selection, &remarks));
	RT_VECTOR_EACH (remark, &remarks)
		RT_TRY(write_remark(&timeline, remark));
	return rt_buffer_flush(&timeline.perfetto.buffer);
}
