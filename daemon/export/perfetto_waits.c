#include "export/perfetto_waits.h"

#include <sys/param.h>

#include "base/units.h"

enum {
	/* They share a viewer's memory with the calls. */
	MOST_SLICES = 500000,
	/* No call that is shorter holds a wait. */
	LEAST_WAIT_NS = 1000,
};

static bool is_wait(struct rt_wait_span span)
{
	return span.part != RT_PART_ON_CPU;
}

/* The least power of two that leaves few enough. */
static uint64_t find_least_ns(const struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	uint64_t counts[64] = {0}, kept = 0;
	for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
		const struct rt_trace_process *process = rt_trace_process_of(trace, thread);
		const struct rt_tick_range range = rt_selection_range(selection, process);
		if (!rt_selection_has_thread(selection, thread))
			continue;
		RT_EACH_WAIT_SPAN (cursor, rt_line_of(trace->waits, thread), range.from,
				   range.until) {
			uint64_t ns = rt_ns_of_ticks(cursor.now.end_ticks - cursor.now.start_ticks,
						     process->ns_per_tick);
			counts[63 - __builtin_clzll(ns | 1)] += is_wait(cursor.now);
		}
	}
	for (int power = 62; power >= 0; power--) {
		kept += counts[power];
		if (kept > MOST_SLICES)
			return 2ULL << power;
	}
	return 0;
}

void rt_perfetto_waits_start(struct rt_perfetto_waits *waits, struct rt_perfetto *perfetto,
			     const struct rt_export *job)
{
	const struct rt_selection *selection = job->selection;
	*waits = (struct rt_perfetto_waits){.perfetto = perfetto, .selection = selection};
	if (!selection->trace->waits)
		return;
	const uint64_t wanted_ns = MAX(selection->filter.longer_than_ns, LEAST_WAIT_NS);
	const uint64_t fitting_ns = find_least_ns(selection);
	waits->least_ns = MAX(wanted_ns, fitting_ns);
	if (fitting_ns > wanted_ns)
		job->advise("waits under %s get no slice, as there are over %s; --from and --until "
			    "show a part with all of them",
			    rt_format_duration((double)fitting_ns).text,
			    rt_format_count(MOST_SLICES).text);
	waits->category = rt_perfetto_intern(perfetto, RT_PERFETTO_CATEGORIES, "wait");
	for (int part = 0; part < RT_PART_STALL; part++)
		waits->keys[part] = rt_perfetto_intern(perfetto, RT_PERFETTO_ANNOTATION_NAMES,
						       rt_part_names[part].key);
}

void rt_perfetto_annotate_waits(const struct rt_perfetto_waits *waits, struct rt_period call)
{
	if (!waits->category || call.end_ns - call.start_ns < LEAST_WAIT_NS)
		return;
	const struct rt_split split = rt_split_raw(waits->selection->trace, call);
	if (split.ns[RT_PART_ON_CPU] == rt_split_total(&split))
		return;
	for (int part = split.has_states ? 0 : RT_PART_UNKNOWN; part < RT_PART_STALL; part++) {
		if (split.ns[part])
			rt_perfetto_annotate(waits->perfetto, waits->keys[part],
					     (int64_t)split.ns[part]);
	}
}

static struct rt_error *write_wait(const struct rt_perfetto_waits *waits, struct rt_period wait,
				   enum rt_part part, uint64_t track)
{
	struct rt_perfetto *perfetto = waits->perfetto;
	const struct rt_trace_collection *collection =
		part == RT_PART_GC ? rt_next_stopper(waits->selection->trace, wait, NULL) : NULL;
	const char *label = part == RT_PART_STALL ? "ringtrace" : rt_part_names[part].label;
	uint64_t name = rt_perfetto_intern(perfetto, RT_PERFETTO_NAMES, label);
	rt_perfetto_open_event(perfetto, RT_PERFETTO_BEGIN, track, wait.start_ns);
	if (collection)
		rt_perfetto_name_event(perfetto, rt_describe_collection(collection).text);
	else
		rt_perfetto_refer(perfetto, RT_PERFETTO_EVENT_NAME_ID, name);
	rt_perfetto_refer(perfetto, RT_PERFETTO_EVENT_CATEGORY_ID, waits->category);
	RT_TRY(rt_perfetto_close_event(perfetto));
	rt_perfetto_open_event(perfetto, RT_PERFETTO_END, track, wait.end_ns);
	return rt_perfetto_close_event(perfetto);
}

struct rt_error *rt_perfetto_write_waits(const struct rt_perfetto_waits *waits,
					 struct rt_period period, uint64_t thread_track)
{
	const struct rt_trace *trace = waits->selection->trace;
	if (!trace->waits)
		return NULL;
	const struct rt_trace_process *process = rt_trace_process_of(trace, period.thread);
	const uint64_t from = rt_trace_ticks(trace, process, period.start_ns);
	const uint64_t until = rt_trace_ticks(trace, process, period.end_ns);
	uint64_t track = 0;
	RT_EACH_WAIT_SPAN (cursor, rt_line_of(trace->waits, period.thread), from, until) {
		const struct rt_period wait = {
			period.thread,
			MAX(rt_trace_time(trace, process, cursor.now.start_ticks), period.start_ns),
			MIN(rt_trace_time(trace, process, cursor.now.end_ticks), period.end_ns)};
		if (!is_wait(cursor.now) || wait.end_ns < wait.start_ns + waits->least_ns)
			continue;
		track = track
				?: rt_perfetto_add_track(waits->perfetto, thread_track, "waits",
							 wait.start_ns);
		RT_TRY(write_wait(waits, wait, cursor.now.part, track));
	}
	return NULL;
}
