/* Each format's real reader sees the calls and the times that `report` gives. */
#include "e2e/exports/readers.h"
#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"
#include "unit/analyze/model.h"

/* Random traces, with every kind of frame and ending, cut into many blocks. */
static const struct {
	uint64_t seed;
	/* A time range spreads the correction over fractions of a nanosecond, so it has none. */
	bool corrected;
	const char *filter[4];
} cases[] = {
	{1, true, {NULL}},
	{2, true, {"--skip=f2", "--no-inlined", "--depth=5"}},
	{4, false, {"--from=3us", "--until=20us", "--longer-than=150ns"}},
	{5, true, {"--tid=101", "--only=f[1-4]"}},
};

/* Its times are noise, which each format rounds and clamps at places of its own. */
static void expect_real_calls(json_object *read, json_object *report)
{
	RT_JSON_EACH (function, report, "functions") {
		const char *name = rt_test_json_string(function, "name");
		json_object *row = rt_test_json_find(read, "rows", "name", name);
		cr_expect_eq(rt_test_json_int(row, "calls"), rt_test_json_int(function, "calls"),
			     "%s", name);
	}
	cr_expect_eq(rt_test_json_count(read, "rows"), rt_test_json_count(report, "functions"));
}

static void expect_agreement(enum rt_reader reader, size_t case_count)
{
	const char *files[RT_COUNT(cases) + 2] = {0};
	const char *expected[RT_COUNT(cases)];
	for (size_t i = 0; i < case_count; i++) {
		RT_CLEANUP(rt_vector_free) rt_model_calls calls = {0};
		const char *trace = rt_model_generate(cases[i].seed, cases[i].corrected, &calls);
		expected[i] =
			rt_function_lines(rt_ask("report", trace, cases[i].filter), "functions");
		cr_assert_str_not_empty(expected[i]);
		files[i] = rt_export_for(reader, trace, cases[i].filter);
	}
	const char *recorded =
		rt_record(NULL, RT_ARGV(rt_program("threads.c"), "crowd", "3", "50", "1")).trace;
	files[case_count] = rt_export_for(reader, recorded, NULL);

	json_object **answers = rt_read_functions(reader, files);
	for (size_t i = 0; i < case_count; i++)
		RT_EXPECT_TEXT(rt_function_lines(answers[i], "rows"), expected[i]);
	expect_real_calls(answers[case_count], rt_ask("report", recorded, NULL));
}

Test(totals, perfetto_agrees_with_report)
{
	expect_agreement(RT_READ_PERFETTO, RT_COUNT(cases));
}

Test(totals, chrome_agrees_with_report)
{
	expect_agreement(RT_READ_CHROME, RT_COUNT(cases));
}

/* A browser is slow to load a file, and the filters are the other timelines' too. */
Test(totals, speedscope_agrees_with_report)
{
	expect_agreement(RT_READ_SPEEDSCOPE, 1);
}

Test(totals, pprof_agrees_with_report)
{
	expect_agreement(RT_READ_PPROF, RT_COUNT(cases));
}

Test(totals, a_flame_graph_agrees_with_report)
{
	expect_agreement(RT_READ_FOLDED, RT_COUNT(cases));
}

Test(totals, both_tables_agree_with_report)
{
	expect_agreement(RT_READ_CSV, RT_COUNT(cases));
	expect_agreement(RT_READ_CSV_CALLS, RT_COUNT(cases));
}
