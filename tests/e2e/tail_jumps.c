/* The time after a jump to code that is not traced is never shown as the caller's own. */
#include "e2e/attach/attaching.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

#define TAIL(function) function " [tail call or caller]"
#define TAIL_LINES(function) "  " function "\n  " TAIL(function) " (tail_call)\n"

enum {
	NAP_NS = 19000000
};

static const char *program(const struct rt_toolchain *toolchain, const char *const *flags)
{
	const char *library =
		rt_compile(&rt_hookless_toolchain, "library_jumps.c", RT_ARGV("-shared", "-fPIC"));
	return rt_compile(
		toolchain, "tail_jumps.c",
		rt_test_join(rt_test_join(RT_WITH_TAIL_CALLS, flags),
			     RT_ARGV("-w", "-Wl,--no-as-needed", library,
				     toolchain->hooks ? "-g" : "-fpatchable-function-entry=5")));
}

static const char *hooked(void)
{
	return program(rt_penter_toolchain, NULL);
}

static const char *patched(void)
{
	return program(&rt_hookless_toolchain, NULL);
}

/* `main` has no hooks, but can be patched. */
static const char *record(const char *const *options, const char *const *command)
{
	const bool skips_main = !strcmp(command[0], patched());
	const char *trace = rt_record_unharmed(rt_test_join(skips_main ? RT_ARGV("--skip", "main",
										 "--skip", "_start")
								       : NULL,
							    options),
					       command)
				    .trace;
	rt_expect_nothing_lost(trace);
	return trace;
}

static int64_t self_ns(const char *trace, const char *function)
{
	return rt_test_json_int(rt_function(rt_ask("report", trace, NULL), function), "self_ns");
}

static void expect_library_tree(const char *const *options, const char *binary)
{
	const char *trace = record(options, RT_ARGV(binary, "library"));
	/* clang-format off */
	rt_expect_lines(binary, rt_tree_text(trace),
			"library\n"
			TAIL_LINES("nap")
			"  after\n"
			TAIL_LINES("sum")
			TAIL_LINES("twice")
			"    callback\n"
			"    callback\n"
			TAIL_LINES("caller"));
	/* clang-format on */
	cr_expect_geq(self_ns(trace, TAIL("nap")), NAP_NS);
}

Test(tail_jumps, to_a_library_have_a_frame_and_keep_stack_arguments_and_return_address)
{
	expect_library_tree(NULL, hooked());
	expect_library_tree(NULL, patched());
}

Test(tail_jumps, have_it_on_the_slow_paths_and_in_a_summary)
{
	expect_library_tree(RT_ARGV("--clock", "monotonic"), hooked());
	expect_library_tree(RT_ARGV("--args", "*"), hooked());
	expect_library_tree(RT_ARGV("--stack", "*"), hooked());
	expect_library_tree(RT_TINY_RING, hooked());
	cr_expect_geq(
		self_ns(record(RT_ARGV("--summary"), RT_ARGV(hooked(), "library")), TAIL("nap")),
		NAP_NS);
}

Test(tail_jumps, have_it_in_a_static_program)
{
	const char *object = rt_compile(&rt_hookless_toolchain, "library_jumps.c", RT_ARGV("-c"));
	const char *binary = rt_test_path("static");
	rt_test_output(rt_test_join(
		rt_test_join(RT_ARGV("gcc", "-O2", "-w", "-D_GNU_SOURCE", "-static", "-o", binary,
				     rt_source_path("tail_jumps.c"), object),
			     rt_hook_flags(rt_penter_toolchain)),
		rt_link_flags(rt_penter_toolchain)));
	expect_library_tree(NULL, binary);
}

Test(tail_jumps, through_a_pointer_have_it_only_when_the_target_is_not_traced)
{
	const char *const kinds[] = {"by_register", "by_variable", "by_member", "by_far_member",
				     "by_index"};
	const char *expected = "pointers\n";
	for (int round = 0; round < 3; round++) {
		for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
			expected = rt_test_format(
				"%s  %s\n  %s\n", expected, kinds[i],
				round == 1 ? rt_test_format(TAIL("%s") " (tail_call)", kinds[i])
					   : "own");
		expected = rt_test_format("%s  own\n", expected);
	}
	const char *const binaries[] = {
		hooked(), patched(),
		program(rt_penter_toolchain, RT_ARGV("-fno-pie", "-no-pie", "-fcf-protection"))};
	for (size_t i = 0; i < sizeof(binaries) / sizeof(*binaries); i++)
		rt_expect_lines(binaries[i],
				rt_tree_text(record(NULL, RT_ARGV(binaries[i], "pointers"))),
				expected);
}

Test(tail_jumps, are_still_seen_after_many_to_a_traced_function)
{
	const char *trace =
		record(RT_ARGV("--ring-size", "64K"), RT_ARGV(hooked(), "many", "100000"));
	RT_EXPECT_TEXT(rt_merged_paths(trace), "many 1\n"
					       "many;by_register 100001\n"
					       "many;by_register [tail call or caller] 0\n"
					       "many;direct 100000\n"
					       "many;own 200000\n");
	cr_expect_geq(self_ns(trace, TAIL("by_register")), NAP_NS);
}

Test(tail_jumps, are_filtered_with_the_function_that_jumped)
{
	const char *trace = record(NULL, RT_ARGV(hooked(), "many", "1"));
	json_object *only = rt_ask("report", trace, RT_ARGV("--only", "by_register"));
	cr_expect_geq(rt_test_json_int(rt_function(only, TAIL("by_register")), "self_ns"), NAP_NS);
	json_object *rest = rt_ask("report", trace, RT_ARGV("--skip", "by_register"));
	cr_expect_eq(rt_test_json_count(rest, "functions"), 3);
	cr_expect_geq(rt_test_json_int(rt_function(rest, "many"), "self_ns"), NAP_NS);
}

Test(tail_jumps, to_a_skipped_function_have_a_frame)
{
	/* clang-format off */
	const char *expected = "many\n"
			       TAIL_LINES("direct")
			       TAIL_LINES("by_register")
			       TAIL_LINES("by_register");
	/* clang-format on */
	const char *const *skip = RT_ARGV("--skip", "own");
	RT_EXPECT_TEXT(rt_tree_text(record(skip, RT_ARGV(hooked(), "many", "1"))), expected);
	RT_EXPECT_TEXT(rt_tree_text(record(skip, RT_ARGV(patched(), "many", "1"))), expected);
}

Test(tail_jumps, that_take_long_stay_timed_under_fast)
{
	json_object *report = rt_ask(
		"report",
		record(RT_ARGV("--fast", "--ring-size", "256K"), RT_ARGV(hooked(), "naps", "1000")),
		NULL);
	cr_expect_gt(rt_test_json_int(rt_function(report, "own"), "untimed_calls"), 0);
	cr_expect_not(json_object_object_get(rt_function(report, "nap"), "untimed_calls"));
	cr_expect_not(json_object_object_get(rt_function(report, TAIL("nap")), "untimed_calls"));
}

Test(tail_jumps, have_their_typical_time_in_slow)
{
	const char *trace = record(NULL, RT_ARGV(hooked(), "requests"));
	const char *text = rt_test_output(RT_ARGV(RT_RINGTRACE, "slow", trace, "request"));
	RT_EXPECT_CONTAINS(text, " " TAIL("nap") "\n");
	cr_expect_null(strstr(text, " - "), "%s", text);
}

Test(tail_jumps, end_at_a_longjmp_and_are_not_inherited)
{
	/* clang-format off */
	RT_EXPECT_TEXT(rt_tree_text(record(NULL, RT_ARGV(hooked(), "odd_ends"))),
		       "odd_ends\n"
		       TAIL_LINES("abandon")
		       "    escape (unwound)\n"
		       TAIL_LINES("split")
		       "  after\n"
		       "-- process\n"
		       "odd_ends (inherited, unfinished)\n"
		       TAIL_LINES("nap")
		       "  after\n");
	/* clang-format on */
}

Test(tail_jumps, to_printf_are_part_of_their_function_unless_it_has_stack_arguments)
{
	/* clang-format off */
	const char *expected = "formats\n"
			       "  five\n"
			       "  eight_doubles\n"
			       "  four\n"
			       TAIL_LINES("six")
			       /* Its pushed argument puts it where a callback could be. */
			       "    wide\n"
			       "    " TAIL("wide") " (tail_call)\n"
			       TAIL_LINES("wide_too")
			       TAIL_LINES("nine_doubles")
			       TAIL_LINES("five_after_a_stream");
	/* clang-format on */
	RT_EXPECT_TEXT(rt_tree_text(record(NULL, RT_ARGV(hooked(), "formats"))), expected);
	RT_EXPECT_TEXT(rt_tree_text(record(NULL, RT_ARGV(patched(), "formats"))), expected);
}

Test(tail_jumps, have_a_frame_in_each_attach)
{
	const char *const binaries[] = {hooked(), patched()};
	for (size_t i = 0; i < sizeof(binaries) / sizeof(*binaries); i++) {
		struct rt_test_process *service = rt_test_start(RT_ARGV(binaries[i], "serve"));
		RT_EXPECT_TEXT(rt_test_read_line(service), "ready");
		for (int times = 0; times < 2; times++) {
			const struct rt_attached attached = rt_attach(rt_test_pid(service), NULL);
			rt_test_send(service, "go\n");
			RT_EXPECT_TEXT(rt_test_read_line(service), "ready");
			cr_expect_geq(self_ns(rt_detach(attached), TAIL("nap")), NAP_NS);
		}
		cr_expect_eq(rt_test_finish(service).status, 0);
	}
}
