#include <signal.h>
#include <sys/param.h>

#include "analyze/diff/changes.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/reading/cells.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/muted.h"
#include "cli/reading/reading.h"
#include "cli/reading/untimed.h"
#include "cli/reading/warnings.h"

enum {
	SHARE_WIDTH = 8,
	/* Of the screen, for all but the rows. */
	OTHER_LINES = 9,
};

static const double usual_threshold = 0.1;

struct settings {
	struct rt_reading_settings reading;
	const char *fail_on;
	uint64_t top;
};

struct diff {
	const struct settings *settings;
	struct rt_reading readings[RT_SIDE_COUNT];
	struct rt_changes changes;
	double threshold;
};

static const char *const side_names[] = {"old", "new"};

static const struct {
	const char *key, *mark;
	enum rt_tone tone;
} verdicts[] = {
	[RT_VERDICT_SLOWER] = {"slower", "  [slower]", RT_TONE_BAD},
	[RT_VERDICT_MORE_CALLS] = {"more_calls", "  [more calls]", RT_TONE_BAD},
	[RT_VERDICT_FASTER] = {"faster", "  [faster]", RT_TONE_GOOD},
	[RT_VERDICT_FEWER_CALLS] = {"fewer_calls", "  [fewer calls]", RT_TONE_GOOD},
	[RT_VERDICT_ADDED] = {"added", "  [added]", RT_TONE_PLAIN},
	[RT_VERDICT_REMOVED] = {"removed", "  [removed]", RT_TONE_PLAIN},
	[RT_VERDICT_SAME] = {"same", "", RT_TONE_PLAIN},
};

static void diff_free(struct diff *diff)
{
	rt_changes_free(&diff->changes);
	rt_reading_close(&diff->readings[RT_NEW]);
	rt_reading_close(&diff->readings[RT_OLD]);
}

/* The side whose name, file and line a row goes by. */
static enum rt_side naming_side(const struct rt_change *change)
{
	return change->runs[RT_NEW].function == RT_NONE ? RT_OLD : RT_NEW;
}

static void json_change(struct rt_json *json, const struct diff *diff,
			const struct rt_change *change)
{
	enum rt_side named = naming_side(change);
	rt_json_open(json, NULL, '{');
	rt_json_function(json, diff->readings[named].trace, change->runs[named].function);
	rt_json_string(json, "verdict", verdicts[change->verdict].key);
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++) {
		const struct rt_run_figures *run = &change->runs[side];
		if (run->function == RT_NONE) {
			rt_json_null(json, side_names[side]);
			continue;
		}
		rt_json_open(json, side_names[side], '{');
		rt_json_calls(json, run->calls, run->is_muted);
		rt_json_sum(json, "total", rt_to_unsigned(run->total_ns), run->untimed_calls);
		rt_json_sum(json, "self", rt_to_unsigned(run->self_ns), run->untimed_calls);
		rt_json_close(json, '}');
	}
	rt_json_close(json, '}');
}

static void print_json(const struct diff *diff)
{
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++) {
		rt_json_open(&json, side_names[side], '{');
		rt_json_event_counts(&json, &diff->readings[side].selection);
		rt_json_count(&json, "calls", diff->changes.totals[side].calls);
		rt_json_count(&json, "total_ns", rt_to_unsigned(diff->changes.totals[side].ns));
		rt_json_close(&json, '}');
	}
	rt_json_bool(&json, "omits_preempted", diff->changes.omits_preempted);
	rt_json_count(&json, "regressions", diff->changes.regressions);
	rt_json_open(&json, "functions", '[');
	for (size_t i = 0; i < MIN(diff->changes.functions.count, diff->settings->top ?: SIZE_MAX);
	     i++)
		json_change(&json, diff, &diff->changes.functions.items[i]);
	rt_json_close(&json, ']');
	rt_json_close(&json, '}');
}

/* "+12%", or "31x" where a percentage would be hard to read. */
static struct rt_figure format_growth(double old, double new)
{
	struct rt_figure figure = {""};
	if (old > 0 && new >= 10 * old)
		snprintf(figure.text, sizeof(figure.text), "%.0fx", new / old);
	else if (old > 0)
		snprintf(figure.text, sizeof(figure.text), "%+.0f%%", 100 * (new - old) / old);
	return figure;
}

static void print_figures(const struct rt_run_figures runs[static RT_SIDE_COUNT])
{
	const struct rt_run_figures *old = &runs[RT_OLD], *new = &runs[RT_NEW];
	if (old->untimed_calls || new->untimed_calls)
		rt_print_cell("-", RT_CHANGE_WIDTH);
	else
		rt_print_change(new->self_ns - old->self_ns);
	for (const struct rt_run_figures *run = old; run <= new; run++) {
		if (run->function == RT_NONE)
			rt_print_cell("-", RT_TIME_WIDTH);
		else
			rt_print_sum(rt_estimate_of((rt_time){run->total_ns, run->error_ns}),
				     run->untimed_calls);
	}
	bool is_known = new->function != RT_NONE && old->total_ns >= old->error_ns &&
			!old->untimed_calls && !new->untimed_calls;
	rt_print_cell(is_known ? format_growth(old->total_ns, new->total_ns).text : "",
		      SHARE_WIDTH);
	rt_print_calls(old->calls, old->is_muted);
	rt_print_calls(new->calls, new->is_muted);
	fputs("  ", stdout);
}

static bool has_common_function(const struct rt_changes *changes)
{
	RT_VECTOR_EACH (change, &changes->functions) {
		if (change->verdict != RT_VERDICT_ADDED && change->verdict != RT_VERDICT_REMOVED)
			return true;
	}
	return false;
}

static void print_text(const struct diff *diff)
{
	const struct rt_screen *screen = &diff->settings->reading.screen;
	const struct rt_changes *changes = &diff->changes;
	printf("%*s%*s%*s%*s%*s%*s  function\n", RT_CHANGE_WIDTH, "self +/-", RT_TIME_WIDTH,
	       "total", RT_TIME_WIDTH, "now", SHARE_WIDTH, "change", RT_COUNT_WIDTH, "calls",
	       RT_COUNT_WIDTH, "now");
	struct rt_run_figures all[RT_SIDE_COUNT];
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++)
		all[side] = (struct rt_run_figures){.calls = changes->totals[side].calls,
						    .self_ns = changes->totals[side].ns,
						    .total_ns = changes->totals[side].ns};
	print_figures(all);
	puts("(all)");

	size_t rows =
		MIN(changes->functions.count, diff->settings->top ?: screen->lines - OTHER_LINES);
	bool marked = false;
	for (const struct rt_change *change = changes->functions.items;
	     rows && change < changes->functions.items + rows; change++) {
		enum rt_side named = naming_side(change);
		rt_set_tone(screen, verdicts[change->verdict].tone);
		print_figures(change->runs);
		rt_write_short_function(stdout, diff->readings[named].trace,
					change->runs[named].function);
		fputs(verdicts[change->verdict].mark, stdout);
		rt_set_tone(screen, RT_TONE_PLAIN);
		putchar('\n');
		for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++)
			marked |= change->runs[side].total_ns < change->runs[side].error_ns;
	}
	if (rows < changes->functions.count)
		printf("... and %s more, which --top shows\n",
		       rt_format_count(changes->functions.count - rows).text);
	if (marked)
		rt_print_estimate_legend();
	if (changes->omits_preempted)
		puts("Times leave out when a thread was preempted.");
	if (!has_common_function(changes))
		puts("\nNo function is in both traces, so none was compared.");
	else if (!changes->regressions)
		printf("\nNo function grew by more than %g%% and the noise between runs.\n",
		       100 * diff->threshold);
}

/* A check that cannot see must not pass, nor fail for what it did not see. */
static struct rt_error *check_judgeable(const struct diff *diff)
{
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++) {
		const struct rt_reading *reading = &diff->readings[side];
		if (!diff->changes.totals[side].calls)
			return rt_error_new(
				"--fail-on cannot judge, as no call of the %s trace was read",
				side_names[side]);
		if (rt_selection_count(&reading->selection).lost || rt_trace_is_cut(reading->trace))
			return rt_error_new("--fail-on cannot judge, as the %s trace is not whole; "
					    "record it again with 'ringtrace record'",
					    side_names[side]);
	}
	return has_common_function(&diff->changes)
		       ? NULL
		       : rt_error_new(
				 "--fail-on cannot judge, as no function is in both traces; those "
				 "of a stripped program can be matched only within one build");
}

static struct rt_error *regression_error(const struct diff *diff)
{
	const struct rt_change *worst = diff->changes.functions.items;
	const struct rt_run_figures *old = &worst->runs[RT_OLD], *new = &worst->runs[RT_NEW];
	const char *name = diff->readings[RT_NEW].trace->functions.items[new->function].name;
	struct rt_error *err = worst->verdict == RT_VERDICT_SLOWER
				       ? rt_error_new("%s took %s, against %s", name,
						      rt_format_duration(new->total_ns).text,
						      rt_format_duration(old->total_ns).text)
				       : rt_error_new("%s was called %s times, against %s", name,
						      rt_format_count(new->calls).text,
						      rt_format_count(old->calls).text);
	size_t count = diff->changes.regressions;
	return rt_error_wrap(err, "%s function%s grew by more than %g%%",
			     rt_format_count(count).text, count == 1 ? "" : "s",
			     100 * diff->threshold);
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	struct settings *settings = invocation->settings;
	RT_CLEANUP(diff_free) struct diff diff = {settings, .threshold = usual_threshold};
	struct rt_error *err =
		settings->fail_on ? rt_parse_growth(settings->fail_on, &diff.threshold) : NULL;
	if (err) {
		invocation->status = RT_EXIT_USAGE;
		return rt_error_wrap(err, "--fail-on");
	}
	struct rt_selection *selections[RT_SIDE_COUNT];
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++)
		RT_TRY(rt_reading_open(invocation, invocation->operands[side],
				       &diff.readings[side]));
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++) {
		settings->reading.filter.or_in = diff.readings[RT_NEW - side].trace;
		RT_TRY(rt_reading_select(invocation, &diff.readings[side]));
		selections[side] = &diff.readings[side].selection;
		selections[side]->title = side == RT_OLD ? "old trace" : "new trace";
	}
	RT_TRY(rt_changes_find(selections, diff.threshold, &diff.changes));
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++)
		rt_warn(selections[side]);

	/* Whoever stops reading has not waived the check. */
	if (settings->fail_on)
		signal(SIGPIPE, SIG_IGN);
	if (settings->reading.json)
		print_json(&diff);
	else
		print_text(&diff);
	if (!settings->fail_on)
		return NULL;
	fflush(stdout);
	RT_TRY(check_judgeable(&diff));
	return diff.changes.regressions ? regression_error(&diff) : NULL;
}

static const struct rt_option options[] = {
	{"fail-on", 0, RT_OPTION_TEXT, offsetof(struct settings, fail_on), "N%",
	 .help = "exit 1 if a function has grown by more than this, and than the noise"},
	{"top", 0, RT_OPTION_COUNT, offsetof(struct settings, top), "N",
	 .help = "print N rows, and not a screenful"},
	{0},
};

const struct rt_command rt_diff_command = {
	.name = "diff",
	.summary = "what got slower between two traces",
	.operands = "OLD_TRACE NEW_TRACE",
	.description =
		"Compares two runs of the same work, function by function, in calls and in\n"
		"time. Functions are matched by name, so the program may have been rebuilt.\n",
	.examples = "ringtrace diff yesterday.trace today.trace\n"
		    "ringtrace diff main.trace branch.trace --fail-on 10%\n",
	.groups = RT_READING_GROUPS(options),
	.settings_size = sizeof(struct settings),
	.min_operands = 2,
	.max_operands = 2,
	.is_paged = true,
	.run = run,
};
