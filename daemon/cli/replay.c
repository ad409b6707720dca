#include "analyze/gaps.h"
#include "analyze/repeats.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/reading.h"

enum {
	START_WIDTH = 13,
	THREAD_WIDTH = 8,
};

struct settings {
	struct rt_reading_settings reading;
	bool all;
};

struct replay {
	const struct rt_trace *trace;
	struct rt_timeline *timeline;
	/* NULL if repeats are not folded. */
	struct rt_repeats *repeats;
	struct rt_repeat unfolded;
	/* In time order. */
	rt_timed_gaps gaps;
};

static void replay_free(struct replay *replay)
{
	rt_repeats_close_at(&replay->repeats);
	rt_timeline_close_at(&replay->timeline);
	rt_vector_free(&replay->gaps);
}

static void json_call(struct rt_json *json, const struct rt_trace *trace,
		      const struct rt_call *call)
{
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
	rt_json_bool(json, "inlined", rt_callee_inlined(call->callee));
	rt_json_string(json, "origin", rt_origin_names[call->origin].key);
	rt_json_string(json, "end", rt_end_names[call->end].key);
	if (rt_call_exception(trace, call))
		rt_json_string(json, "exception", rt_call_exception(trace, call));
	rt_json_close(json, '}');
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
		json_call(&json, replay->trace, call);
	}
	rt_json_close(&json, ']');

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

static void print_times(uint64_t start_ns, uint64_t duration_ns)
{
	rt_print_cell(rt_format_fixed(start_ns, 9).text, START_WIDTH);
	rt_print_estimate((struct rt_estimate){.ns = duration_ns});
}

static void print_no_times(void)
{
	rt_print_cell("-", START_WIDTH);
	rt_print_cell("-", RT_TIME_WIDTH);
}

static void print_thread(const struct rt_trace *trace, uint32_t thread)
{
	if (thread == RT_NONE)
		rt_print_spaces(THREAD_WIDTH);
	else
		rt_print_cell(rt_format_fixed(trace->threads.items[thread].tid, 0).text,
			      THREAD_WIDTH);
	rt_print_spaces(2);
}

static void print_gap(const struct rt_trace *trace, const struct rt_timed_gap *timed)
{
	print_times(timed->start_ns, timed->duration_ns);
	print_thread(trace, timed->gap->thread);
	printf("--- gap: %s events were lost because %s\n",
	       rt_format_count(timed->gap->lost_events).text,
	       rt_loss_names[timed->gap->cause].text);
}

static void introduce_thread(const struct rt_trace *trace, uint32_t thread)
{
	const struct rt_trace_process *process = rt_trace_process_of(trace, thread);
	printf("%*u  --- thread '", START_WIDTH + RT_TIME_WIDTH + THREAD_WIDTH,
	       trace->threads.items[thread].tid);
	rt_write_text(stdout, trace->threads.items[thread].name);
	fputs("' of ", stdout);
	rt_write_text(stdout, rt_process_name(process));
	printf(", pid %u\n", process->pid);
}

static void print_count(const struct rt_repeat *repeat)
{
	fputs(" x ", stdout);
	fputs(rt_format_count(repeat->count).text, stdout);
	if (repeat->in_turn)
		fputs(" in turn", stdout);
	if (repeat->call.untimed)
		return;
	fputs(", longest ", stdout);
	fputs(rt_format_duration((double)repeat->longest_ns).text, stdout);
}

static void print_call(const struct rt_trace *trace, const struct rt_repeat *repeat)
{
	const struct rt_call *call = &repeat->call;
	if (call->untimed)
		print_no_times();
	else
		print_times(call->start_ns, call->duration_ns);
	print_thread(trace, call->thread);
	if (call->depth < RT_MAX_INDENT)
		rt_print_spaces(2 * (int)call->depth);
	else
		printf("%*s[%u] ", 2 * RT_MAX_INDENT, "", call->depth + 1);
	rt_print_function(trace, rt_callee_function(call->callee));
	if (repeat->count > 1)
		print_count(repeat);
	if (rt_callee_inlined(call->callee))
		fputs("  [inlined]", stdout);
	fputs(rt_origin_names[call->origin].text, stdout);
	const char *exception = rt_call_exception(trace, call);
	if (exception) {
		fputs("  [threw ", stdout);
		rt_write_text(stdout, exception);
	}
	puts(exception ? "]" : rt_end_names[call->end].text);
}

static struct rt_error *next_line(struct replay *replay, const struct rt_repeat **repeat)
{
	if (replay->repeats)
		return rt_repeats_next(replay->repeats, repeat);
	const struct rt_call *call;
	RT_TRY(rt_timeline_next(replay->timeline, &call));
	if (call)
		replay->unfolded = (struct rt_repeat){*call, .count = 1};
	*repeat = call ? &replay->unfolded : NULL;
	return NULL;
}

static struct rt_error *print_text(struct replay *replay)
{
	const struct rt_trace *trace = replay->trace;
	RT_CLEANUP(rt_free) bool *introduced = calloc(trace->threads.count + 1, sizeof(bool));
	if (!introduced)
		return rt_error_no_memory();
	printf("%*s%*s%*s  function\n", START_WIDTH, "start (s)", RT_TIME_WIDTH, "took",
	       THREAD_WIDTH, "thread");
	for (size_t gap = 0; !ferror(stdout);) {
		const struct rt_repeat *repeat;
		RT_TRY(next_line(replay, &repeat));
		const struct rt_call *call = repeat ? &repeat->call : NULL;
		for (; gap < replay->gaps.count &&
		       (!call || replay->gaps.items[gap].start_ns < call->start_ns);
		     gap++)
			print_gap(trace, &replay->gaps.items[gap]);
		if (!call)
			break;
		if (!introduced[call->thread])
			introduce_thread(trace, call->thread);
		introduced[call->thread] = true;
		print_call(trace, repeat);
	}
	return NULL;
}

static struct rt_error *answer(struct rt_selection *selection, const void *own)
{
	const struct settings *settings = own;
	RT_CLEANUP(replay_free) struct replay replay = {.trace = selection->trace};
	RT_TRY(rt_timeline_open(selection, &replay.timeline));
	RT_TRY(rt_gaps_list(selection, &replay.gaps));
	rt_warn(selection);
	if (settings->reading.json)
		return print_json(&replay, selection);
	if (!settings->all)
		RT_TRY(rt_repeats_open(replay.timeline, replay.trace->threads.count,
				       &replay.repeats));
	return selection->pieces.count || replay.gaps.count ? print_text(&replay) : NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	return rt_read_trace(invocation, invocation->operands[0], answer);
}

static const struct rt_option options[] = {
	{"all", 0, RT_OPTION_FLAG, offsetof(struct settings, all),
	 .help = "print a line for each call, and fold no repeats"},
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
