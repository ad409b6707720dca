/*
 * speedscope's own format: a profile of events for each thread. It shows one thread at a time, so
 * each can have a corrected clock of its own.
 */
#include <sys/param.h>

#include "analyze/words.h"
#include "base/json_writer.h"
#include "base/units.h"
#include "export/callees.h"
#include "export/fit.h"
#include "export/slices.h"
#include "export/time_text.h"

static const struct rt_viewer viewer = {"speedscope", 1000000, 5000};

struct profiles {
	struct rt_buffer buffer;
	struct rt_json json;
	struct rt_time_text at;
	const struct rt_trace *trace;
	enum rt_weight weight;
	/* The functions in order of first use, and for each function its place there plus one. */
	RT_VECTOR(uint32_t) frames;
	uint32_t *frame_numbers;
	/* For each thread. */
	uint64_t *lost_events;

	/* Of the current thread. */
	struct thread_state {
		uint64_t first, now;
		/* From the corrected clock to the profile's. */
		int64_t offset;
		/* Slices whose beginning or end was not seen. */
		uint64_t partial;
		uint64_t untimed;
		bool has_events;
	} thread;
};

static void profiles_free(struct profiles *profiles)
{
	rt_buffer_free(&profiles->buffer);
	rt_vector_free(&profiles->frames);
	free(profiles->frame_numbers);
	free(profiles->lost_events);
}

static struct rt_error *begin_thread(void *context, uint32_t thread)
{
	(void)thread;
	struct profiles *profiles = context;
	struct rt_json *json = &profiles->json;
	profiles->thread = (struct thread_state){0};
	rt_json_open(json, NULL, '{');
	rt_json_string(json, "type", "evented");
	rt_json_string(json, "unit", profiles->weight == RT_WEIGHT_TIME ? "nanoseconds" : "none");
	rt_json_open(json, "events", '[');
	return NULL;
}

/* Where the correction takes the clock back, it stands still until it has caught up. */
RT_INLINE void advance(struct profiles *profiles, struct rt_slice_time time)
{
	struct thread_state *thread = &profiles->thread;
	if (profiles->weight == RT_WEIGHT_TIME)
		thread->now = MAX((int64_t)thread->now, time.corrected_ns + thread->offset);
}

RT_INLINE struct rt_error *add_event(struct profiles *profiles, const char *opening,
				     uint32_t function)
{
	struct rt_buffer *buffer = &profiles->buffer;
	rt_buffer_add_text(buffer, opening);
	rt_buffer_add_count(buffer, profiles->frame_numbers[function] - 1);
	rt_buffer_add_time(buffer, &profiles->at, profiles->thread.now);
	rt_buffer_add_text(buffer, "}");
	return rt_buffer_flush_if_full(buffer);
}

static struct rt_error *begin_slice(void *context, const struct rt_slice *slice)
{
	struct profiles *profiles = context;
	struct thread_state *thread = &profiles->thread;
	uint32_t function = rt_callee_function(slice->callee);
	if (RT_UNLIKELY(!profiles->frame_numbers[function])) {
		RT_TRY(RT_VECTOR_PUSH(&profiles->frames, function));
		profiles->frame_numbers[function] = profiles->frames.count;
	}
	/* An outermost call begins at its raw time, so a gap keeps its place and its width. */
	if (!slice->depth)
		thread->offset = (int64_t)MIN(MAX(slice->start.raw_ns, thread->now), 1ULL << 61) -
				 slice->start.corrected_ns;
	advance(profiles, slice->start);
	if (thread->has_events)
		rt_buffer_add_text(&profiles->buffer, ",");
	else
		thread->first = thread->now;
	thread->has_events = true;
	RT_TRY(add_event(profiles, "\n{\"type\":\"O\",\"frame\":", function));
	thread->now += profiles->weight == RT_WEIGHT_CALLS && slice->origin == RT_FRAME_CALLED;
	return NULL;
}

static struct rt_error *end_slice(void *context, const struct rt_slice *slice)
{
	struct profiles *profiles = context;
	profiles->thread.partial += slice->origin == RT_FRAME_INHERITED ||
				    slice->end == RT_END_UNFINISHED || slice->end == RT_END_GAP;
	profiles->thread.untimed += slice->untimed;
	advance(profiles, slice->stop);
	return add_event(profiles,
			 ",\n{\"type\":\"C\",\"frame\":", rt_callee_function(slice->callee));
}

/* An event can carry no mark, so the profile's name says what the thread lacks. */
static struct rt_error *write_profile_name(struct profiles *profiles, uint32_t place)
{
	const struct rt_trace_thread *thread = &profiles->trace->threads.items[place];
	const struct rt_trace_process *process = rt_trace_process_of(profiles->trace, place);
	char partial[64] = "";
	char lost[64] = "";
	char untimed[64] = "";
	if (profiles->thread.partial)
		snprintf(partial, sizeof(partial), "; calls seen in part: %s",
			 rt_format_count(profiles->thread.partial).text);
	if (profiles->lost_events[place])
		snprintf(lost, sizeof(lost), "; events lost: %s",
			 rt_format_count(profiles->lost_events[place]).text);
	if (profiles->thread.untimed)
		snprintf(untimed, sizeof(untimed), "; untimed calls: %s",
			 rt_format_count(profiles->thread.untimed).text);
	char *name;
	if (asprintf(&name, "%s %u, %s %u%s%s%s", rt_process_name(process), process->pid,
		     thread->name, thread->tid, partial, lost, untimed) < 0)
		return rt_error_no_memory();
	rt_json_string(&profiles->json, "name", name);
	free(name);
	return NULL;
}

static struct rt_error *end_thread(void *context, uint32_t thread)
{
	struct profiles *profiles = context;
	struct rt_json *json = &profiles->json;
	RT_TRY(rt_buffer_flush(&profiles->buffer));
	rt_json_close(json, ']');
	rt_json_count(json, "startValue", profiles->thread.first);
	rt_json_count(json, "endValue", profiles->thread.now);
	RT_TRY(write_profile_name(profiles, thread));
	rt_json_close(json, '}');
	return NULL;
}

static void write_frames(struct profiles *profiles)
{
	struct rt_json *json = &profiles->json;
	rt_json_open(json, "shared", '{');
	rt_json_open(json, "frames", '[');
	RT_VECTOR_EACH (place, &profiles->frames) {
		const struct rt_trace_function *function =
			&profiles->trace->functions.items[*place];
		rt_json_open(json, NULL, '{');
		rt_json_string(json, "name", function->name);
		rt_json_string(json, "file",
			       rt_source_of(profiles->trace, rt_callee(*place, false)));
		if (function->line)
			rt_json_count(json, "line", function->line);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
	rt_json_close(json, '}');
}

struct rt_error *rt_export_speedscope(const struct rt_export *job, FILE *out)
{
	static const struct rt_slice_writer writer = {NULL, begin_thread, begin_slice, end_slice,
						      end_thread};
	const struct rt_trace *trace = job->selection->trace;
	RT_TRY(rt_prepare_slices(job, &viewer));
	RT_CLEANUP(profiles_free)
	struct profiles profiles = {
		.buffer.out = out,
		.json.out = out,
		.trace = trace,
		.weight = job->weight,
		.frame_numbers = calloc(trace->functions.count, sizeof(uint32_t)),
		.lost_events = calloc(trace->threads.count + 1, sizeof(uint64_t)),
	};
	if (!profiles.frame_numbers || !profiles.lost_events)
		return rt_error_no_memory();
	RT_VECTOR_EACH (gap, &trace->gaps) {
		if (gap->thread != RT_NONE && rt_selection_has_gap(job->selection, gap))
			profiles.lost_events[gap->thread] += gap->lost_events;
	}

	rt_time_text_init(&profiles.at, ",\"at\":", false);
	struct rt_json *json = &profiles.json;
	rt_json_open(json, NULL, '{');
	rt_json_string(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	rt_json_string(json, "exporter", "ringtrace " RT_VERSION);
	rt_json_string(json, "name", trace->command.count ? trace->command.items[0] : trace->path);
	rt_json_open(json, "profiles", '[');
	RT_TRY(rt_slices_write(job->selection, &writer, &profiles, out));
	rt_json_close(json, ']');
	write_frames(&profiles);
	rt_json_close(json, '}');
	return NULL;
}
