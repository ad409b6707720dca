#include <string.h>

#include "analyze/profile.h"
#include "base/order.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/reading/async.h"
#include "cli/reading/cells.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/muted.h"
#include "cli/reading/reading.h"
#include "cli/reading/report_programs.h"
#include "cli/reading/splits.h"
#include "cli/reading/untimed.h"
#include "cli/reading/warnings.h"

/* The orders of --sort after those of rt_measure. */
enum {
	SORT_BY_CALLS = RT_MEASURE_COUNT,
	SORT_BY_NAME,
};

struct settings {
	struct rt_reading_settings reading;
	unsigned sort;
	enum rt_grouping grouping;
	uint64_t top;
};

struct report {
	const struct settings *settings;
	const struct rt_trace *trace;
	rt_profile rows;
	/* Only by process. */
	struct rt_programs programs;
};

static const struct {
	const char *heading, *key;
} measure_names[RT_MEASURE_COUNT] =
	{
		[RT_MEASURE_SELF] = {"self", "self_ns"}, [RT_MEASURE_TOTAL] = {"total", "total_ns"},
		[RT_MEASURE_MIN] = {"min", "min_ns"},	 [RT_MEASURE_P50] = {"p50", "p50_ns"},
		[RT_MEASURE_P99] = {"p99", "p99_ns"},	 [RT_MEASURE_MAX] = {"max", "max_ns"},
},
  grouping_names[] = {
	  [RT_BY_FUNCTION] = {"function", "functions"},
	  [RT_BY_MODULE] = {"module", "modules"},
	  [RT_BY_THREAD] = {"thread", "threads"},
	  [RT_BY_PROCESS] = {"process", "processes"},
};

static void report_free(struct report *report)
{
	rt_profile_free(&report->rows);
	rt_programs_free(&report->programs);
}

static const char *name_of(const struct report *report, const struct rt_profile_row *row)
{
	const struct rt_trace *trace = report->trace;
	switch (report->settings->grouping) {
	case RT_BY_FUNCTION:
		return trace->functions.items[row->subject].name;
	case RT_BY_MODULE:
		return row->subject ? trace->modules.items[row->subject].name : "[no module]";
	case RT_BY_THREAD:
		return trace->threads.items[row->subject].name;
	default:
		return rt_process_name(&trace->processes.items[row->subject]);
	}
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct report *report = context;
	const struct rt_profile_row *a = left;
	const struct rt_profile_row *b = right;
	unsigned sort = report->settings->sort;
	int order = 0;
	if (sort < RT_MEASURE_COUNT)
		order = RT_COMPARE(b->measures[sort].ns, a->measures[sort].ns);
	if (!order && sort != SORT_BY_NAME)
		order = RT_COMPARE(b->calls, a->calls);
	return order ?: strcmp(name_of(report, a), name_of(report, b))
		     ?: RT_COMPARE(a->subject, b->subject);
}

static int measure_count(const struct report *report)
{
	return report->settings->grouping == RT_BY_FUNCTION ? RT_MEASURE_COUNT : RT_MEASURE_MIN;
}

static bool has_measure(const struct rt_profile_row *row, int measure)
{
	return measure < RT_MEASURE_MIN || row->samples;
}

/* Its figures of single calls are of those that were timed. */
static bool is_sampled(const struct rt_profile_row *row)
{
	return row->untimed_calls && row->samples;
}

static size_t shown_rows(const struct report *report)
{
	uint64_t top = report->settings->top;
	return top && top < report->rows.count ? top : report->rows.count;
}

static void json_subject(struct rt_json *json, const struct report *report,
			 const struct rt_profile_row *row)
{
	const struct rt_trace *trace = report->trace;
	enum rt_grouping grouping = report->settings->grouping;
	if (grouping == RT_BY_FUNCTION) {
		rt_json_function(json, trace, row->subject);
		return;
	}
	rt_json_string(json, "name", name_of(report, row));
	if (grouping == RT_BY_MODULE) {
		rt_json_string(json, "path", trace->modules.items[row->subject].path);
		return;
	}
	uint32_t process = row->subject;
	if (grouping == RT_BY_THREAD) {
		process = trace->threads.items[row->subject].process;
		rt_json_count(json, "tid", trace->threads.items[row->subject].tid);
	}
	rt_json_count(json, "pid", trace->processes.items[process].pid);
	rt_json_count(json, "process", trace->processes.items[process].id);
}

static void json_row(struct rt_json *json, const struct report *report,
		     const struct rt_profile_row *row)
{
	rt_json_open(json, NULL, '{');
	json_subject(json, report, row);
	rt_json_calls(json, row->calls, row->is_muted);
	rt_json_count(json, "inlined_calls", row->inlined_calls);
	if (report->settings->grouping == RT_BY_FUNCTION) {
		rt_json_count(json, "thrown_calls", row->thrown_calls);
		rt_json_wall_time(json, report->trace, row);
	}
	rt_json_untimed_calls(json, row->untimed_calls);
	if (is_sampled(row))
		rt_json_count(json, "sampled_calls", row->samples);
	for (int i = 0; i < measure_count(report); i++) {
		if (i < RT_MEASURE_MIN)
			rt_json_sum(json, measure_names[i].heading, row->measures[i].ns,
				    row->untimed_calls);
		else if (has_measure(row, i))
			rt_json_count(json, measure_names[i].key, row->measures[i].ns);
		else
			rt_json_null(json, measure_names[i].key);
	}
	rt_json_split(json, "", &row->splits[RT_MEASURE_TOTAL]);
	rt_json_split(json, "self_", &row->splits[RT_MEASURE_SELF]);
	rt_json_open(json, "below_error", '[');
	for (int i = 0; i < measure_count(report); i++) {
		if (row->measures[i].below_error)
			rt_json_string(json, NULL, measure_names[i].key);
	}
	rt_json_close(json, ']');
	rt_json_close(json, '}');
}

static bool has_programs(const struct report *report)
{
	return report->programs.processes.count > 1;
}

static struct rt_error *print_json(const struct report *report,
				   const struct rt_selection *selection)
{
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_event_counts(&json, selection);
	rt_json_open(&json, grouping_names[report->settings->grouping].key, '[');
	for (size_t i = 0; i < shown_rows(report); i++)
		json_row(&json, report, &report->rows.items[i]);
	rt_json_close(&json, ']');
	if (report->settings->grouping == RT_BY_PROCESS || has_programs(report))
		RT_TRY(rt_json_program_times(&json, report->trace, &report->programs));
	rt_json_close(&json, '}');
	return NULL;
}

static void print_subject(const struct report *report, const struct rt_profile_row *row)
{
	const struct rt_trace *trace = report->trace;
	enum rt_grouping grouping = report->settings->grouping;
	const char *name = name_of(report, row);
	if (grouping == RT_BY_FUNCTION) {
		rt_write_function(stdout, trace, row->subject);
		if (row->inlined_calls && row->inlined_calls == row->calls)
			fputs("  [inlined]", stdout);
		else if (row->inlined_calls)
			printf("  [%s inlined]", rt_format_count(row->inlined_calls).text);
		rt_print_wall_time(trace, row);
		if (row->thrown_calls)
			printf("  [%s threw]", rt_format_count(row->thrown_calls).text);
		if (row->is_muted)
			fputs("  [muted]", stdout);
		if (is_sampled(row))
			printf("  [sampled: %s timed]", rt_format_count(row->samples).text);
		else if (row->untimed_calls)
			fputs("  [untimed]", stdout);
		return;
	}
	if (grouping == RT_BY_MODULE && row->subject)
		name = trace->modules.items[row->subject].path;
	rt_write_text(stdout, name);
	if (grouping == RT_BY_THREAD)
		printf("  (tid %u, pid %u)", trace->threads.items[row->subject].tid,
		       rt_trace_process_of(trace, row->subject)->pid);
	if (grouping == RT_BY_PROCESS)
		printf("  (pid %u)", trace->processes.items[row->subject].pid);
}

/* Returns whether any figure was marked. */
static bool print_row(const struct report *report, const struct rt_profile_row *row, double all_ns)
{
	bool marked = false;
	printf("%5.1f%%", all_ns ? 100 * (double)row->measures[RT_MEASURE_SELF].ns / all_ns : 0);
	for (int i = 0; i < measure_count(report); i++) {
		if (i < RT_MEASURE_MIN)
			rt_print_sum(row->measures[i], row->untimed_calls);
		else if (has_measure(row, i))
			rt_print_estimate(row->measures[i]);
		else
			rt_print_cell("-", RT_TIME_WIDTH);
		if (i == RT_MEASURE_TOTAL)
			rt_print_calls(row->calls, row->is_muted);
		marked |= row->measures[i].below_error;
	}
	fputs("  ", stdout);
	print_subject(report, row);
	const struct rt_split_text waits = rt_format_waits(&row->splits[RT_MEASURE_SELF]);
	if (*waits.text)
		printf("  [%s]", waits.text);
	putchar('\n');
	return marked;
}

static void print_text(const struct report *report)
{
	double all_ns = 0;
	RT_VECTOR_EACH (row, &report->rows)
		all_ns += (double)row->measures[RT_MEASURE_SELF].ns;

	printf("%6s", "self%");
	for (int i = 0; i < measure_count(report); i++) {
		rt_print_cell(measure_names[i].heading, RT_TIME_WIDTH);
		if (i == RT_MEASURE_TOTAL)
			rt_print_cell("calls", RT_COUNT_WIDTH);
	}
	printf("  %s\n", grouping_names[report->settings->grouping].heading);
	bool marked = false;
	for (size_t i = 0; i < shown_rows(report); i++)
		marked |= print_row(report, &report->rows.items[i], all_ns);
	if (shown_rows(report) < report->rows.count)
		printf("... and %s more\n",
		       rt_format_count(report->rows.count - shown_rows(report)).text);
	if (marked)
		rt_print_estimate_legend();
}

static struct rt_error *answer(struct rt_selection *selection, const void *settings)
{
	RT_CLEANUP(report_free) struct report report = {settings, .trace = selection->trace};
	RT_TRY(rt_selection_load_waits(selection));
	RT_TRY(rt_profile_build(selection, report.settings->grouping, &report.rows));
	RT_VECTOR_SORT(&report.rows, compare_rows, &report);
	/* A build has no calls, and its processes are all that there is to report. */
	if (report.settings->grouping == RT_BY_PROCESS ||
	    (!report.trace->blocks.count && !report.trace->flight.keep_ns &&
	     !report.trace->jit_parts.count))
		RT_TRY(rt_programs_sum(selection, &report.programs));
	if (has_programs(&report) && !report.rows.count && !report.trace->gaps.count)
		rt_warn_of_trace(selection);
	else
		rt_warn(selection);
	if (report.settings->reading.json)
		return print_json(&report, selection);
	if (has_programs(&report))
		RT_TRY(rt_print_program_times(report.trace, &report.programs,
					      report.settings->top));
	if (has_programs(&report) && report.rows.count)
		putchar('\n');
	if (report.rows.count)
		print_text(&report);
	return NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	if (settings->grouping != RT_BY_FUNCTION && settings->sort >= RT_MEASURE_MIN &&
	    settings->sort <= RT_MEASURE_MAX) {
		invocation->status = RT_EXIT_USAGE;
		return rt_error_new("only functions have a %s; sort by self, total, calls or name",
				    measure_names[settings->sort].heading);
	}
	return rt_read_trace(invocation, invocation->operands[0], answer);
}

static const struct rt_option options[] = {
	{"sort", 0, RT_OPTION_CHOICE, offsetof(struct settings, sort),
	 "self|total|min|p50|p99|max|calls|name", "the order of the rows", "self"},
	{"by", 0, RT_OPTION_CHOICE, offsetof(struct settings, grouping),
	 "function|module|thread|process", "what a row is", "function"},
	{"top", 0, RT_OPTION_COUNT, offsetof(struct settings, top), "N",
	 .help = "print only the first N rows"},
	{0},
};

const struct rt_command rt_report_command = {
	.name = "report",
	.summary = "where the time went, by function",
	.operands = "[TRACE]",
	.description =
		"Prints each function's calls and times, with the tracer's own cost taken out.\n"
		"For a build, it prints the programs and the steps that took the time.\n"
		"With no TRACE, it reads the newest in the current directory.\n",
	.examples = "ringtrace report --top 20\n"
		    "ringtrace report my-trace --sort p99 --only 'parse*'\n",
	.groups = RT_READING_GROUPS(options),
	.settings_size = sizeof(struct settings),
	.max_operands = 1,
	.is_paged = true,
	.run = run,
};
