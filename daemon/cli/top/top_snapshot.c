#include "cli/top/top_snapshot.h"

#include <sys/param.h>

#include "base/units.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/muted.h"
#include "cli/reading/reading.h"
#include "cli/reading/untimed.h"
#include "proto/clock.h"

struct rt_error *rt_top_print_text(struct rt_top_table *table,
				   const struct rt_top_snapshot *snapshot)
{
	RT_CLEANUP(rt_vector_free) rt_top_rows rows = {0};
	RT_TRY(rt_top_functions(table, snapshot->order, &rows));
	rt_top_write_status(stdout, table, snapshot->subject);
	putchar('\n');
	rt_top_write_muted(stdout, table);
	if (rt_top_next_muted(table, &(uint32_t){0}) != RT_NONE)
		putchar('\n');
	rt_top_write_heading(stdout, RT_TOP_COLUMNS, "function");
	putchar('\n');
	size_t shown = MIN(rows.count, snapshot->most_rows);
	for (size_t i = 0; i < shown; i++) {
		rt_top_write_row(stdout, table, &rows.items[i]);
		putchar('\n');
	}
	if (shown < rows.count)
		printf("... and %s more\n", rt_format_count(rows.count - shown).text);
	putchar('\n');
	return NULL;
}

static void json_sums(struct rt_json *json, const struct rt_top_table *table,
		      const struct rt_profile_row *figures)
{
	rt_json_calls(json, figures->calls, figures->is_muted);
	rt_json_number(json, "calls_per_second", rt_top_per_second(table, figures->calls), 1);
	rt_json_untimed_calls(json, figures->untimed_calls);
	rt_json_sum(json, "self", figures->measures[RT_MEASURE_SELF].ns, figures->untimed_calls);
	rt_json_sum(json, "total", figures->measures[RT_MEASURE_TOTAL].ns, figures->untimed_calls);
}

static void json_percentile(struct rt_json *json, const char *key, const struct rt_top_row *row,
			    enum rt_measure measure)
{
	if (row->figures.samples)
		rt_json_count(json, key, row->figures.measures[measure].ns);
	else
		rt_json_null(json, key);
}

static struct rt_error *json_row(struct rt_json *json, struct rt_top_table *table,
				 const struct rt_top_row *row)
{
	RT_CLEANUP(rt_vector_free) rt_top_rows callers = {0};
	RT_TRY(rt_top_callers(table, row->function, RT_TOP_CALLS, &callers));
	rt_json_open(json, NULL, '{');
	rt_json_function(json, table->trace, row->function);
	json_sums(json, table, &row->figures);
	json_percentile(json, "p50_ns", row, RT_MEASURE_P50);
	json_percentile(json, "p99_ns", row, RT_MEASURE_P99);
	rt_json_open(json, "callers", '[');
	RT_VECTOR_EACH (caller, &callers) {
		rt_json_open(json, NULL, '{');
		rt_json_string(json, "name", table->trace->functions.items[caller->function].name);
		json_sums(json, table, &caller->figures);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
	rt_json_close(json, '}');
	return NULL;
}

struct rt_error *rt_top_print_json(struct rt_top_table *table,
				   const struct rt_top_snapshot *snapshot)
{
	RT_CLEANUP(rt_vector_free) rt_top_rows rows = {0};
	RT_TRY(rt_top_functions(table, snapshot->order, &rows));
	struct rt_json json = {.out = stdout, .is_one_line = true};
	rt_json_open(&json, NULL, '{');
	rt_json_count(&json, "unix_ms", rt_clock_ns(CLOCK_REALTIME) / 1000000);
	rt_json_count(&json, "interval_ns", table->interval_ns);
	rt_json_count(&json, "processes", table->processes);
	rt_json_count(&json, "calls", table->calls);
	rt_json_count(&json, "lost_events", table->lost_events);
	rt_json_open(&json, "muted", '[');
	for (uint32_t next = 0, function; (function = rt_top_next_muted(table, &next)) != RT_NONE;)
		rt_json_string(&json, NULL, table->trace->functions.items[function].name);
	rt_json_close(&json, ']');
	rt_json_open(&json, "functions", '[');
	for (size_t i = 0; i < MIN(rows.count, snapshot->most_rows); i++)
		RT_TRY(json_row(&json, table, &rows.items[i]));
	rt_json_close(&json, ']');
	rt_json_close(&json, '}');
	return NULL;
}
