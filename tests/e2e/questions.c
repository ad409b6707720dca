/* The slow call, the regression and the build, on real recordings. */
#include <sys/stat.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"
#include "support/files.h"

static const char *record_plant(const char *plant)
{
	return rt_record(NULL, RT_ARGV(rt_program("planted.c"), plant)).trace;
}

static const char *second_line(const char *text)
{
	text = strchr(text, '\n') + 1;
	return rt_test_format("%.*s", (int)strcspn(text, "\n"), text);
}

Test(questions, slow_names_the_planted_cause_in_its_first_lines)
{
	const char *text =
		rt_test_output(RT_ARGV(RT_RINGTRACE, "slow", record_plant("miss"), "handle"));
	RT_EXPECT_CONTAINS(second_line(text),
			   "of the difference is in refill_cache, which a typical "
			   "call does not reach; mostly in wait_for_disk");
	RT_EXPECT_CONTAINS(text, "handle: 10,000 whole calls;");
}

Test(questions, slow_names_a_function_whose_tail_call_waited)
{
	const char *program = rt_compile(rt_penter_toolchain, "planted.c", RT_WITH_TAIL_CALLS);
	const char *trace = rt_record(NULL, RT_ARGV(program, "lock")).trace;
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "slow", trace, "handle")),
			   "is in lock_table [tail call or caller] itself");
}

Test(questions, slow_shows_who_held_the_lock)
{
	json_object *slowest = rt_test_json_at(
		rt_ask("slow", record_plant("lock"), RT_ARGV("handle")), "slowest", 0);
	RT_EXPECT_TEXT(rt_test_json_string(rt_test_json_at(slowest, "causes", 0), "name"),
		       "lock_table");
	cr_assert_eq(rt_test_json_count(slowest, "meanwhile"), 1);
	RT_EXPECT_TEXT(json_object_get_string(rt_test_json_field(
			       rt_test_json_at(slowest, "meanwhile", 0), "path")),
		       "[ \"compactor\", \"compact\", \"wait_for_disk\" ]");
}

Test(questions, diff_matches_the_functions_of_another_build_and_fails_on_its_regression)
{
	const char *rebuilt = rt_copy_binary(
		rt_compile(rt_penter_toolchain, "planted.c", RT_ARGV("-DLOOKUPS=100", "-no-pie")),
		"renamed");
	const char *const *diff = RT_ARGV(RT_RINGTRACE, "diff", record_plant("none"),
					  rt_record(NULL, RT_ARGV(rebuilt)).trace);
	struct rt_test_result result =
		rt_test_run(rt_test_join(diff, RT_ARGV("--fail-on=10%", "--json")));
	cr_expect_eq(result.status, 1);
	RT_EXPECT_CONTAINS(result.err, "lookup was called 1,000,000 times, against 20,000\n");
	json_object *answer = rt_test_json_parse(result.out);
	cr_expect_eq(rt_test_json_count(answer, "functions"), 5);
	RT_JSON_EACH (function, answer, "functions")
		cr_expect(rt_test_json_field(function, "old") &&
			  rt_test_json_field(function, "new"));
	cr_expect_eq(rt_test_run(diff).status, 0);
}

Test(questions, a_build_is_summed_by_program_though_none_has_hooks)
{
	rt_test_write_text(rt_test_path("Makefile"), "all: a.o b.o c.o\n%.o: %.c\n\t@gcc -c $<\n");
	for (const char *name = "abc"; *name; name++)
		rt_test_write_text(rt_test_path("%c.c", *name), "int f(void) { return 1; }\n");
	const char *trace = rt_record(NULL, RT_ARGV("make", "-sj2", "-C", rt_test_scratch())).trace;
	json_object *report = rt_ask("report", trace, RT_ARGV("--by", "process"));
	json_object *compiler = rt_test_json_find(report, "programs", "name", "cc1");
	cr_expect_eq(rt_test_json_int(compiler, "processes"), 3);

	int64_t cpu_ns = 0;
	RT_JSON_EACH (process, rt_ask("info", trace, NULL), "processes") {
		if (!strcmp(rt_test_json_string(process, "executable"),
			    rt_test_json_string(compiler, "path")))
			cpu_ns += rt_test_json_int(process, "cpu_ns");
	}
	cr_expect_gt(cpu_ns, 0);
	cr_expect_eq(rt_test_json_int(compiler, "cpu_ns"), cpu_ns);
	struct rt_test_result text =
		rt_test_run(RT_ARGV(RT_RINGTRACE, "report", trace, "--by=process"));
	RT_EXPECT_CONTAINS(text.out,
			   rt_test_format(" 3  %s\n", rt_test_json_string(compiler, "path")));
	cr_expect_null(strstr(text.out, "  cc1 x86_64"), "%s", text.out);
	cr_expect_null(strstr(text.err, "no events"), "%s", text.err);
}

Test(questions, a_step_that_only_waits_heads_the_report_of_a_build)
{
	rt_test_write_text(rt_test_path("Makefile"),
			   "all: a b c\na b c: fetch\n\t@/bin/true $@\nfetch:\n\t@head -n1 gate\n");
	cr_assert_eq(mkfifo(rt_test_path("gate"), 0600), 0);
	const char *trace = rt_new_trace_path();
	struct rt_test_process *build = rt_test_start(
		rt_record_command(trace, NULL, RT_ARGV("make", "-sj3", "-C", rt_test_scratch())));
	/* The shell's open returns once the step has opened the other end. */
	rt_test_shell("exec >'%s'; sleep 0.2; echo", rt_test_path("gate"));
	struct rt_test_result built = rt_test_finish(build);
	cr_assert_eq(built.status, 0);
	RT_EXPECT_CONTAINS(built.err, " processes, which 'ringtrace report' shows");

	json_object *report = rt_ask("report", trace, RT_ARGV("--by", "process"));
	json_object *step = rt_test_json_find(report, "steps", "name", "head");
	cr_expect_geq(rt_test_json_int(step, "alone_ns"), 200000000);
	int64_t shares_ns = 0;
	RT_JSON_EACH (each, report, "steps")
		shares_ns += rt_test_json_int(each, "share_ns");
	cr_expect_leq(llabs(shares_ns - rt_test_json_int(report, "elapsed_ns")), 10);
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "report", trace)), "  head gate\n");
	cr_expect(json_object_equal(
		rt_test_json_find(rt_ask("report", trace, NULL), "steps", "name", "head"), step));
}

Test(questions, diff_does_not_match_addresses_between_two_stripped_builds)
{
	const char *traces[3];
	for (size_t i = 0; i < 3; i++) {
		const char *id = rt_test_format("-Wl,--build-id=0x0000000%zu", i / 2);
		const char *binary = rt_compile(rt_usual_toolchain, "plain.c", RT_ARGV("-s", id));
		traces[i] = rt_record(NULL, RT_ARGV(binary)).trace;
	}
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "diff", "--fail-on=1000000%",
						  traces[0], traces[1])),
			   "+0x");
	struct rt_test_result rebuilt =
		rt_test_run(RT_ARGV(RT_RINGTRACE, "diff", "--fail-on=10%", traces[0], traces[2]));
	cr_expect_eq(rebuilt.status, 1);
	RT_EXPECT_CONTAINS(rebuilt.err, "no function is in both traces");
}
