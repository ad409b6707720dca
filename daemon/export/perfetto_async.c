#include "export/perfetto_async.h"

#include "analyze/words.h"

struct writer {
	struct rt_perfetto *perfetto;
	uint64_t track;
};

static uint64_t key(struct rt_perfetto *perfetto, const char *name)
{
	return rt_perfetto_intern(perfetto, RT_PERFETTO_ANNOTATION_NAMES, name);
}

/* Leaves the event open. */
static void begin(const struct writer *writer, const char *category, const char *name, uint64_t ns)
{
	struct rt_perfetto *perfetto = writer->perfetto;
	uint64_t category_id = rt_perfetto_intern(perfetto, RT_PERFETTO_CATEGORIES, category);
	uint64_t name_id = rt_perfetto_intern(perfetto, RT_PERFETTO_NAMES, name);
	rt_perfetto_open_event(perfetto, RT_PERFETTO_BEGIN, writer->track, ns);
	rt_perfetto_refer(perfetto, RT_PERFETTO_EVENT_NAME_ID, name_id);
	rt_perfetto_refer(perfetto, RT_PERFETTO_EVENT_CATEGORY_ID, category_id);
}

static struct rt_error *end(const struct writer *writer, uint64_t ns)
{
	rt_perfetto_open_event(writer->perfetto, RT_PERFETTO_END, writer->track, ns);
	return rt_perfetto_close_event(writer->perfetto);
}

static struct rt_error *write_slice(const struct writer *writer, const struct rt_trace *trace,
				    const struct rt_logical_call *call, size_t index)
{
	struct rt_perfetto *perfetto = writer->perfetto;
	const struct rt_period period = rt_logical_slice_period(trace, call, index);
	const uint64_t tid = key(perfetto, "tid");
	begin(writer, "running", "running", period.start_ns);
	rt_perfetto_annotate(perfetto, tid, trace->threads.items[period.thread].tid);
	RT_TRY(rt_perfetto_close_event(perfetto));
	RT_TRY(end(writer, period.end_ns));

	const uint32_t await = call->slices[index].await;
	const uint64_t resumed_ns = rt_trace_time(trace, rt_trace_process_of(trace, period.thread),
						  rt_logical_wait_end(call, index));
	if (!await || resumed_ns <= period.end_ns)
		return NULL;
	begin(writer, "await", trace->functions.items[await].name, period.end_ns);
	RT_TRY(rt_perfetto_close_event(perfetto));
	return end(writer, resumed_ns);
}

struct rt_error *rt_perfetto_write_async_call(struct rt_perfetto *perfetto,
					      const struct rt_trace *trace,
					      const struct rt_logical_call *call,
					      uint64_t process_track)
{
	const char *name = trace->functions.items[call->slices->function].name;
	const struct rt_period period = rt_logical_call_period(trace, call);
	const struct writer writer = {
		perfetto, rt_perfetto_add_track(perfetto, process_track, name, period.start_ns)};
	const uint64_t id = key(perfetto, "async_call"), parent = key(perfetto, "parent"),
		       origin = key(perfetto, "origin"), ending = key(perfetto, "end");
	begin(&writer, "async", name, period.start_ns);
	rt_perfetto_annotate(perfetto, id, (int64_t)call->slices->call);
	if (call->slices->parent)
		rt_perfetto_annotate(perfetto, parent, (int64_t)call->slices->parent);
	if (call->origin != RT_FRAME_CALLED)
		rt_perfetto_annotate_text(perfetto, origin, rt_origin_names[call->origin].key);
	if (call->end != RT_END_RETURNED)
		rt_perfetto_annotate_text(perfetto, ending, rt_end_names[call->end].key);
	RT_TRY(rt_perfetto_close_event(perfetto));
	for (size_t i = 0; i < call->slice_count; i++)
		RT_TRY(write_slice(&writer, trace, call, i));
	return end(&writer, period.end_ns);
}
