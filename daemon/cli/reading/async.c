#include "cli/reading/async.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/reading.h"
#include "cli/reading/splits.h"

enum {
	/* One part in this many of a call's wall time is worth a mention. */
	NOTABLE_PARTS = 20
};

static bool is_async(const struct rt_trace *trace, uint32_t function)
{
	return trace->functions.items[function].async_kind == RT__ASYNC_KIND__ASYNC_METHOD;
}

void rt_print_wall_time(const struct rt_trace *trace, const struct rt_profile_row *row)
{
	if (is_async(trace, row->subject) && row->samples)
		printf("  [async: %s wall]",
		       rt_format_duration((double)rt_profile_sum_of_samples(row)).text);
}

void rt_json_wall_time(struct rt_json *json, const struct rt_trace *trace,
		       const struct rt_profile_row *row)
{
	if (!is_async(trace, row->subject))
		return;
	rt_json_bool(json, "async", true);
	rt_json_count(json, "completed_calls", row->samples);
	if (row->samples)
		rt_json_count(json, "wall_ns", rt_profile_sum_of_samples(row));
	else
		rt_json_null(json, "wall_ns");
}

static struct rt_running running_of(const struct rt_trace *trace,
				    const struct rt_logical_call *call)
{
	struct rt_running running = RT_NO_RUNNING;
	for (size_t i = 0; i < call->slice_count; i++)
		rt_running_add(&running, trace, &call->slices[i], call->slices[i].start_ticks,
			       rt_logical_slice_end(call, i));
	return running;
}

static uint64_t wall_ns(const struct rt_trace *trace, const struct rt_logical_call *call)
{
	const struct rt_period period = rt_logical_call_period(trace, call);
	return period.end_ns - period.start_ns;
}

static void print_waits(const struct rt_running *running)
{
	const struct rt_split_text waits = rt_format_waits(&running->split);
	if (*waits.text)
		printf(" (%s)", waits.text);
}

void rt_print_running_time(const struct rt_trace *trace, const struct rt_logical_call *call,
			   const struct rt_running *awaited, const char *subject,
			   uint64_t corrected_ns)
{
	const struct rt_running running = running_of(trace, call);
	printf("%s ran for %s in %s slice%s", subject, rt_format_duration((double)running.ns).text,
	       rt_format_count(call->slice_count).text, call->slice_count == 1 ? "" : "s");
	print_waits(&running);
	const bool is_whole = call->origin == RT_FRAME_CALLED;
	puts(is_whole ? ", and was suspended for the rest."
		      : ", and in others that were not read.");
	const double wall = (double)wall_ns(trace, call), added = wall - (double)corrected_ns;
	if ((double)awaited->ns > wall / NOTABLE_PARTS) {
		printf("%s awaited calls that ran for %s", subject,
		       rt_format_duration((double)awaited->ns).text);
		print_waits(awaited);
		puts(".");
	}
	if (is_whole && added > wall / NOTABLE_PARTS)
		printf("%s had a wall time of %s, with %s of tracing that the other figures leave "
		       "out.\n",
		       subject, rt_format_duration(wall).text, rt_format_duration(added).text);
}

void rt_json_logical_call(struct rt_json *json, const struct rt_trace *trace,
			  const struct rt_logical_call *call)
{
	const struct rt_running running = running_of(trace, call);
	rt_json_count(json, "async_call", call->slices->call);
	if (call->slices->parent)
		rt_json_count(json, "parent", call->slices->parent);
	else
		rt_json_null(json, "parent");
	if (call->slices->call_start_ticks && call->end != RT_END_UNFINISHED)
		rt_json_count(json, "wall_ns", wall_ns(trace, call));
	else
		rt_json_null(json, "wall_ns");
	rt_json_count(json, "running_ns", running.ns);
	rt_json_split(json, "", &running.split);
	rt_json_open(json, "slices", '[');
	for (size_t i = 0; i < call->slice_count; i++) {
		const struct rt_period period = rt_logical_slice_period(trace, call, i);
		const uint32_t await = call->slices[i].await;
		rt_json_open(json, NULL, '{');
		rt_json_count(json, "tid", trace->threads.items[period.thread].tid);
		rt_json_count(json, "start_ns", period.start_ns);
		rt_json_count(json, "duration_ns", period.end_ns - period.start_ns);
		rt_json_string(json, "await", await ? trace->functions.items[await].name : NULL);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}

/* A slice's logical callers begin with it, and one may be of its function; but those are inherited.
 */
static uint64_t key_of(uint32_t thread, uint32_t function, uint64_t start_ns, bool is_inherited)
{
	return rt_map_mix(rt_map_mix((uint64_t)thread << 32 | function, start_ns), is_inherited);
}

struct rt_error *rt_slice_finder_open(struct rt_selection *selection,
				      struct rt_slice_finder *finder)
{
	const struct rt_trace *trace = selection->trace;
	finder->selection = selection;
	RT_TRY(rt_logical_calls_build(selection, &finder->logical));
	RT_VECTOR_EACH (call, &finder->logical.calls) {
		for (size_t i = 0; i < call->slice_count; i++) {
			const struct rt_logical_slice *slice = &call->slices[i];
			uint64_t *known =
				rt_map_at(&finder->slices,
					  key_of(slice->thread, slice->function,
						 rt_logical_slice_period(trace, call, i).start_ns,
						 !slice->call_start_ticks));
			if (!known)
				return rt_error_no_memory();
			*known = (uintptr_t)slice;
		}
	}
	return NULL;
}

void rt_slice_finder_free(struct rt_slice_finder *finder)
{
	rt_logical_calls_free(&finder->logical);
	rt_map_free(&finder->slices);
}

const struct rt_logical_slice *rt_slice_find(const struct rt_slice_finder *finder,
					     const struct rt_call *call)
{
	const uint64_t *known = rt_map_find(
		&finder->slices, key_of(call->thread, rt_callee_function(call->callee),
					call->start_ns, call->origin == RT_FRAME_INHERITED));
	return known ? (const struct rt_logical_slice *)*known : NULL;
}

void rt_write_slice(FILE *out, const struct rt_slice_finder *finder,
		    const struct rt_logical_slice *slice)
{
	const struct rt_trace *trace = finder->selection->trace;
	const struct rt_logical_call *call =
		rt_logical_call_by_id(&finder->logical, slice->process, slice->call);
	fprintf(out, "  [async call %" PRIu64, slice->call);
	if (slice->await) {
		fputs(": ", out);
		rt_write_text(out, trace->functions.items[slice->await].name);
	} else if (slice->call_start_ticks && call->end != RT_END_UNFINISHED) {
		fprintf(out, ": %s wall", rt_format_duration((double)wall_ns(trace, call)).text);
	}
	fputc(']', out);
}

void rt_json_logical_calls(struct rt_json *json, const struct rt_slice_finder *finder)
{
	const struct rt_trace *trace = finder->selection->trace;
	if (!finder->logical.calls.count)
		return;
	rt_json_open(json, "async_calls", '[');
	RT_VECTOR_EACH (call, &finder->logical.calls) {
		if (!rt_logical_call_is_shown(finder->selection, call))
			continue;
		rt_json_open(json, NULL, '{');
		rt_json_place(json, trace, call->slices->process, call->slices->thread);
		rt_json_string(json, "name", trace->functions.items[call->slices->function].name);
		rt_json_count(json, "start_ns", rt_logical_call_period(trace, call).start_ns);
		rt_json_string(json, "origin", rt_origin_names[call->origin].key);
		rt_json_string(json, "end", rt_end_names[call->end].key);
		rt_json_logical_call(json, trace, call);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}
