/* How the readers show values. */
#include "e2e/exports/readers.h"
#include "e2e/values/shown.h"

static const char *record_types(void)
{
	return rt_record(RT_TAKERS,
			 RT_ARGV(rt_compile(rt_penter_toolchain, "values/types.c", NULL)))
		.trace;
}

static const char *plain(json_object *value)
{
	return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN);
}

static const char *argument(json_object *replay, const char *function, const char *name)
{
	return plain(rt_test_json_find(rt_test_json_find(replay, "calls", "name", function),
				       "arguments", "name", name));
}

Test(answers, json_has_each_value_with_its_type_and_its_text)
{
	static const struct {
		const char *function, *name, *rest;
	} expected[] = {
		{"take_integers", "h",
		 "\"long unsigned "
		 "int\",\"known\":true,\"value\":18446744073709551615,\"text\":"
		 "\"18446744073709551615\""},
		{"take_reals", "c", "\"double\",\"known\":true,\"value\":-2.5,\"text\":\"-2.5\""},
		{"take_reals", "e", "\"double\",\"known\":true,\"value\":\"inf\",\"text\":\"inf\""},
		{"take_small", "yes", "\"_Bool\",\"known\":true,\"value\":true,\"text\":\"true\""},
		{"take_small", "letter", "\"char\",\"known\":true,\"value\":113,\"text\":\"'q'\""},
		{"take_small", "negative",
		 "\"colour\",\"known\":true,\"value\":-1,\"text\":\"BLACK\""},
		{"take_strings", "none",
		 "\"name\",\"known\":true,\"value\":null,\"cut\":false,\"text\":\"null\""},
		{"take_strings", "odd",
		 "\"const char "
		 "*\",\"known\":true,\"value\":\"a\\\"\\n\\\\\\u001b[0m\xef\xbf\xbd\",\"cut\":"
		 "false,"
		 "\"text\":\"\\\"a\\\\\\\"\\\\n\\\\\\\\\\u001b[0m\xef\xbf\xbd\\\"\""},
		{"take_structs", "point",
		 "\"point\",\"known\":false,\"value\":null,\"text\":\"?\""},
	};
	json_object *replay = rt_ask("replay", record_types(), NULL);
	for (size_t i = 0; i < sizeof(expected) / sizeof(*expected); i++)
		RT_EXPECT_TEXT(argument(replay, expected[i].function, expected[i].name),
			       rt_test_format("{\"name\":\"%s\",\"type\":%s}", expected[i].name,
					      expected[i].rest));
	RT_EXPECT_CONTAINS(argument(replay, "take_strings", "large"), "x\",\"cut\":true,");
	RT_EXPECT_TEXT(plain(rt_test_json_field(
			       rt_test_json_find(replay, "calls", "name", "take_float"), "result")),
		       "{\"type\":\"float\",\"known\":true,\"value\":2.5,\"text\":\"2.5\"}");
	cr_expect_null(
		strstr(plain(rt_test_json_find(replay, "calls", "name", "other")), "arguments"));
}

Test(answers, slow_shows_what_the_slow_call_and_a_typical_one_worked_on)
{
	const char *trace =
		rt_record(RT_TAKERS, rt_hazard(rt_penter_toolchain, RT_ARGV("dawdles"))).trace;
	const char *text = rt_test_output(RT_ARGV(RT_RINGTRACE, "slow", trace, "take_time"));
	RT_EXPECT_CONTAINS(text, "this  take_time(steps=100000) = 200000\n");
	RT_EXPECT_CONTAINS(text, "typical  take_time(steps=1) = 2\n");
	json_object *slowest =
		rt_test_json_at(rt_ask("slow", trace, RT_ARGV("take_time")), "slowest", 0);
	cr_expect_eq(rt_test_json_int(rt_test_json_at(slowest, "arguments", 0), "value"), 100000);
	cr_expect_eq(rt_test_json_int(
			     rt_test_json_field(rt_test_json_field(slowest, "typical"), "result"),
			     "value"),
		     2);
	RT_EXPECT_TEXT(rt_shown_calls(trace),
		       "take_time(steps=1) = 2\ntake_time(steps=1) = 2\n"
		       "take_time(steps=100000) = 200000\ntake_time(steps=1) = 2\n");
}

Test(answers, the_window_around_a_slow_call_keeps_its_values)
{
	const char *const *options = RT_ARGV("--args", "take_time", "--when", "take_time>50ms");
	RT_EXPECT_CONTAINS(rt_shown_calls(rt_record(options, rt_hazard(rt_penter_toolchain,
								       RT_ARGV("dawdles")))
						  .trace),
			   "take_time(steps=100000) = 200000\n");
}

Test(answers, perfetto_reads_them_from_both_exports)
{
	const char *trace = record_types();
	const char *const *files = RT_ARGV(rt_export_for(RT_READ_PERFETTO, trace, NULL),
					   rt_export_for(RT_READ_CHROME, trace, NULL));
	json_object **answers = rt_query_timelines(
		"select name || ' ' || substr(key, instr(key, '.') + 1) || ' ' || "
		"coalesce(int_value, real_value, string_value) as line "
		"from slice join args using (arg_set_id) "
		"where name in ('take_several', 'take_colour', 'take_for_struct') and "
		"(key glob '*.arguments.*' or key glob '*.result') order by line",
		files);
	for (size_t i = 0; files[i]; i++) {
		const char *lines = "";
		RT_JSON_EACH (row, answers[i], "rows")
			lines = rt_test_format("%s%s\n", lines, rt_test_json_string(row, "line"));
		RT_EXPECT_TEXT(lines, "take_colour arguments.number 200\n"
				      "take_colour result GREEN\n"
				      "take_for_struct arguments.first 1\n"
				      "take_for_struct arguments.second 2\n"
				      "take_for_struct result ?\n"
				      "take_several arguments.count 2\n"
				      "take_several arguments.scale 0.5\n");
	}
}
