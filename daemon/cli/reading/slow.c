#include "analyze/patterns.h"
#include "analyze/slow/standouts.h"
#include "base/units.h"
#include "cli/messages.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/slow_answer.h"
#include "cli/reading/warnings.h"

enum {
	MOST_CALLS = 1000
};

struct settings {
	struct rt_reading_settings reading;
	uint64_t top;
	const char *pattern;
	/* --depth counts from the slow call. */
	uint64_t depth;
};

static void answer_free(struct rt_slow_answer *answer)
{
	rt_contrast_free(&answer->contrast);
	rt_meanwhile_free(&answer->meanwhile);
}

static struct rt_error *find_triggered(struct rt_selection *selection,
				       const struct settings *settings, struct rt_slowest *slowest)
{
	const struct rt_trace_flight *flight = &selection->trace->flight;
	uint64_t calls = 0, saved = 0;
	RT_VECTOR_EACH (trigger, &flight->triggers) {
		calls += trigger->calls;
		saved += trigger->saved_calls;
	}
	if (!calls)
		return rt_error_new(
			"no call reached the limit of a trigger; 'ringtrace info' lists them");
	RT_TRY(rt_slowest_find(selection, NULL, settings->top, slowest));
	rt_warn(selection);
	if (!slowest->calls.count)
		return rt_error_new(
			"no call that triggered is in the part of the trace that was read; "
			"'ringtrace info' lists its windows");
	if (calls > slowest->calls.count)
		rt_print_note("%s calls triggered, and %s of them were saved; --top sets how many "
			      "are shown",
			      rt_format_count(calls).text, rt_format_count(saved).text);
	return NULL;
}

static struct rt_error *find(struct rt_selection *selection, const struct settings *settings,
			     struct rt_slowest *slowest)
{
	RT_CLEANUP(rt_free) uint8_t *wanted = calloc(selection->trace->functions.count, 1);
	if (!wanted)
		return rt_error_no_memory();
	RT_TRY(rt_mark_functions(selection->trace, settings->pattern, 1, wanted));
	RT_TRY(rt_slowest_find(selection, wanted, settings->top, slowest));
	rt_warn(selection);
	if (slowest->calls.count)
		return NULL;
	RT_VECTOR_EACH (row, &slowest->profile) {
		if (wanted[row->subject] && row->untimed_calls)
			return rt_error_new(
				"--fast timed no call to '%s' in the part of the trace that was "
				"read; ask for its caller, or record it with --when",
				settings->pattern);
	}
	return rt_error_new("no call to '%s' is in the part of the trace that was read; "
			    "'ringtrace report', with the same filters, lists those that are",
			    settings->pattern);
}

static struct rt_error *find_standout(struct rt_selection *selection,
				      const struct settings *settings, struct rt_slowest *slowest)
{
	if (selection->trace->is_summary)
		return rt_error_needs_events("this command");
	if (selection->trace->flight.triggers.count)
		return find_triggered(selection, settings, slowest);
	uint32_t standouts[RT_MOST_STANDOUTS];
	RT_TRY(rt_standouts_find(selection, standouts));
	if (!*standouts)
		return rt_error_coded(EINVAL, "no call stands out, so slow needs a function, as in "
					      "'ringtrace slow my-trace handle'; 'ringtrace report "
					      "--sort max' lists those with long calls");
	const struct rt_trace_function *functions = selection->trace->functions.items;
	struct settings named = *settings;
	named.pattern = functions[*standouts].name;
	RT_TRY(find(selection, &named, slowest));
	rt_print_note("no function was named; '%s' has the longest call that is far from its usual "
		      "length",
		      named.pattern);
	for (size_t i = 1; i < RT_MOST_STANDOUTS && standouts[i]; i++)
		rt_print_note("another to ask about is '%s'", functions[standouts[i]].name);
	return NULL;
}

static struct rt_error *answer(struct rt_selection *selection, const void *own)
{
	const struct settings *settings = own;
	RT_CLEANUP(rt_slowest_free) struct rt_slowest slowest = {0};
	RT_TRY((settings->pattern ? find : find_standout)(selection, settings, &slowest));
	RT_TRY(rt_selection_load_waits(selection));
	struct rt_json json = {.out = stdout};
	if (settings->reading.json) {
		rt_json_open(&json, NULL, '{');
		rt_json_event_counts(&json, selection);
		rt_json_slow_functions(&json, selection, &slowest);
		rt_json_open(&json, "slowest", '[');
	}
	RT_VECTOR_EACH (slow, &slowest.calls) {
		RT_CLEANUP(answer_free)
		struct rt_slow_answer one = {selection, &settings->reading.screen, &slowest,
					     .slow = slow};
		RT_TRY(rt_contrast_build(selection, slow, settings->depth, &one.contrast));
		RT_TRY(rt_meanwhile_build(selection, &slow->call, &one.meanwhile));
		RT_TRY(settings->reading.json ? rt_json_slow_call(&json, &one)
					      : rt_print_slow_call(&one));
	}
	if (settings->reading.json) {
		rt_json_close(&json, ']');
		rt_json_close(&json, '}');
	}
	return NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	struct settings *settings = invocation->settings;
	struct rt_trace_and_pattern operands = rt_trace_and_pattern(invocation);
	if (settings->top > MOST_CALLS) {
		invocation->status = RT_EXIT_USAGE;
		return rt_error_new("--top must be at most %d; 'ringtrace replay "
				    "--longer-than' lists any number of calls",
				    MOST_CALLS);
	}
	settings->pattern = operands.pattern;
	settings->depth = settings->reading.filter.depth;
	settings->reading.filter.depth = 0;
	struct rt_error *err = rt_read_trace_for(invocation, operands, answer);
	if (err && !operands.pattern && rt_error_code(err) == EINVAL)
		invocation->status = RT_EXIT_USAGE;
	return err;
}

static const struct rt_option options[] = {
	{"top", 0, RT_OPTION_COUNT, offsetof(struct settings, top), "N",
	 "how many of the slowest calls to explain", "3"},
	{0},
};

const struct rt_command rt_slow_command = {
	.name = "slow",
	.summary = "why a function's slowest calls were slow",
	.operands = "[TRACE] [GLOB]",
	.description =
		"Prints the function's histogram and its slowest calls. Each stands beside a\n"
		"typical call, with what explains the difference, and what other threads ran.\n"
		"With no GLOB, it takes the calls that set off a trigger of --when; or else\n"
		"the function with the longest call that is far from its usual length.\n"
		"With no TRACE, it reads the newest in the current directory.\n",
	.examples = "ringtrace slow handle_request\n"
		    "ringtrace slow my-trace 'Shop.Cart.*' --top 10\n",
	.groups = RT_READING_GROUPS(options),
	.settings_size = sizeof(struct settings),
	.max_operands = 2,
	.is_paged = true,
	.run = run,
};
