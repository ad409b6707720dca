#include "analyze/value_words.h"
#include "cli/reading/async.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/reading.h"
#include "cli/reading/replay_text.h"
#include "cli/reading/splits.h"
#include "cli/reading/warnings.h"

struct settings {
	struct rt_reading_settings reading;
	bool all;
};

struct replay {
	const struct rt_trace *trace;
	struct rt_timeline *timeline;
	/* In time order. */
	rt_timed_gaps gaps;
	struct rt_slice_finder slices;
};

static void replay_free(struct replay *replay)
{
	rt_timeline_close_at(&replay->timeline);
	rt_vector_free(&replay->gaps);
	rt_slice_finder_free(&replay->slices);
}

static struct rt_error *json_call(struct rt_json *json, const struct replay *replay,
				  const struct rt_call *call)
{
	const struct rt_trace *trace = replay->trace;
	const struct rt_call_values *values;
	RT_TRY(rt_trace_values(trace, call->thread, rt_callee_function(call->callee), call->events,
			       &values));
	rt_json_open(json, NULL, '{');
	rt_json_place(json, trace, trace->threads.items[call->thread].process, call->thread);
	rt_json_count(json, "depth", call->depth);
	rt_json_string(json, "name", trace->functions.items[rt_callee_function(call->callee)].name);
	if (call->untimed) {
		rt_json_null(json, "start_ns");
		rt_json_null(json, "duration_ns");
		rt_json_count(json, "after_ns", call->start_ns);
	} else {
		rt_json_count(json, "start_ns", call->start_ns);
		rt_json_count(json, "duration_ns", call->duration_ns);
	}
	const struct rt_period period = {call->thread, call->start_ns,
					 call->start_ns + call->duration_ns};
	const struct rt_split split =
		call->untimed ? (struct rt_split){0} : rt_split_raw(trace, period);
	rt_json_period(json, trace, period, &split);
	rt_json_bool(json, "inlined", rt_callee_inlined(call->callee));
	rt_json_string(json, "origin", rt_origin_names[call->origin].key);
	rt_json_string(json, "end", rt_end_names[call->end].key);
	if (rt_call_exception(trace, call))
		rt_json_string(json, "exception", rt_call_exception(trace, call));
	const struct rt_logical_slice *slice = rt_slice_find(&replay->slices, call);
	if (slice)
		rt_json_count(json, "async_call", slice->call);
	rt_json_values(json, values);
	rt_json_close(json, '}');
	return NULL;
}

static struct rt_error *print_json(struct replay *replay, const struct rt_selection *selection)
{
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_open(&json, "calls", '[');
	while (!ferror(stdout)) {
		const struct rt_call *call;
		RT_TRY(rt_timeline_next(replay->timeline, &call));
		if (!call)
			break;
		RT_TRY(json_call(&json, replay, call));
	}
	rt_json_close(&json, ']');
	rt_json_logical_calls(&json, &replay->slices);

	rt_json_open(&json, "gaps", '[');
	RT_VECTOR_EACH (timed, &replay->gaps) {
		rt_json_open(&json, NULL, '{');
		rt_json_place(&json, replay->trace, timed->gap->process, timed->gap->thread);
		rt_json_count(&json, "start_ns", timed->start_ns);
		rt_json_count(&json, "duration_ns", timed->duration_ns);
		rt_json_count(&json, "lost_events", timed->gap->lost_events);
		rt_json_string(&json, "cause", rt_loss_names[timed->gap->cause].key);
		rt_json_close(&json, '}');
	}
	rt_json_close(&json, ']');
	rt_json_event_counts(&json, selection);
	rt_json_close(&json, '}');
	return NULL;
}

static struct rt_error *answer(struct rt_selection *selection, const void *own)
{
	const struct settings *settings = own;
	RT_CLEANUP(replay_free) struct replay replay = {.trace = selection->trace};
	RT_TRY(rt_selection_load_waits(selection));
	RT_TRY(rt_timeline_open(selection, &replay.timeline));
	RT_TRY(rt_slice_finder_open(selection, &replay.slices));
	RT_TRY(rt_gaps_list(selection, &replay.gaps));
	rt_warn(selection);
	if (settings->reading.json)
		return print_json(&replay, selection);
	if (!selection->pieces.count && !replay.gaps.count)
		return NULL;
	return rt_print_replay(replay.trace, replay.timeline, &replay.gaps, &replay.slices,
			       settings->all);
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	return rt_read_trace(invocation, invocation->operands[0], answer);
}

static const struct rt_option options[] = {
	{"all", 0, RT_OPTION_FLAG, offsetof(struct settings, all),
	 .help = "print a line for each call, and each name whole"},
	{0},
};

const struct rt_command rt_replay_command = {
	.name = "replay",
	.summary = "every call, in time order",
	.operands = "[TRACE]",
	.description =
		"Prints the calls in order of entry, with raw times: these include the tracer's\n"
		"own cost. Calls that repeat are one line, with their count and total time.\n"
		"With no TRACE, it reads the newest in the current directory.\n",
	.examples = "ringtrace replay --longer-than 1ms\n"
		    "ringtrace replay my-trace --tid 4242 --from 1.5s --until 1.51s\n",
	.groups = RT_READING_GROUPS(options),
	.settings_size = sizeof(struct settings),
	.max_operands = 1,
	.is_paged = true,
	.run = run,
};
