/* Ordinary calls on one thread. */
#include <signal.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

Test(calls, a_program_with_hooks_is_traced_without_relinking)
{
	rt_expect_built_tree("plain.c", NULL, NULL, RT_PLAIN_TREE);
}

Test(calls, counts_equal_the_programs_own)
{
	RT_EACH_TOOLCHAIN (toolchain)
		rt_expect_own_counts(
			NULL, RT_ARGV(rt_compile(toolchain, "calls.c", NULL), "counted", "27"));
}

Test(calls, counts_are_exact_when_a_tiny_ring_wraps_thousands_of_times)
{
	const char *trace =
		rt_expect_own_counts(RT_TINY_RING, RT_ARGV(rt_program("calls.c"), "counted", "22"))
			.trace;
	cr_expect_eq(rt_test_json_int(rt_ask("info", trace, NULL), "events"),
		     2 * (1 + 57313 + 28657));
}

Test(calls, counts_are_exact_without_the_cycle_counter)
{
	RT_EACH_TOOLCHAIN (toolchain)
		rt_expect_own_counts(
			RT_ARGV("--clock", "monotonic"),
			RT_ARGV(rt_compile(toolchain, "calls.c", NULL), "counted", "22"));
}

Test(calls, recursion_has_no_depth_limit)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program = rt_compile(toolchain, "calls.c", NULL);
		const char *trace = rt_expect_own_counts(NULL, RT_ARGV(program, "deep")).trace;
		json_object *replay = rt_ask("replay", trace, NULL);
		cr_expect_eq(rt_test_json_int(rt_test_json_find(replay, "calls", "name", "leaf"),
					      "depth"),
			     100001);
	}
}

/* clang's are marked musttail. gcc makes them when it optimizes, unless a classic hook follows. */
static bool makes_tail_calls(const struct rt_toolchain *toolchain)
{
	return !rt_is_gcc(toolchain) || toolchain == rt_penter_toolchain;
}

static const char *const *tail_scenario(const struct rt_toolchain *toolchain, const char *name)
{
	return rt_test_join(
		RT_ARGV(rt_compile(toolchain, "tail_calls.c", RT_WITH_TAIL_CALLS), name), NULL);
}

Test(calls, a_tail_call_ends_its_caller)
{
	const char *jumped = "chain\n"
			     "  direct\n"
			     "  indirect\n"
			     "  last\n"
			     "  to_library\n"
			     "  last\n";
	const char *called = "chain\n"
			     "  direct\n"
			     "    indirect\n"
			     "      last\n"
			     "  to_library\n"
			     "  last\n";
	RT_EACH_TOOLCHAIN (toolchain)
		rt_expect_toolchain_tree(toolchain, tail_scenario(toolchain, "chain"),
					 makes_tail_calls(toolchain) ? jumped : called);
}

/* A build that has no tail calls overflows, traced or not. */
Test(calls, tail_calls_need_no_more_stack_when_traced)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		struct rt_recording recording =
			rt_record_unharmed(NULL, tail_scenario(toolchain, "endless"));
		cr_expect_eq(recording.result.signal, makes_tail_calls(toolchain) ? 0 : SIGSEGV);
		rt_expect_nothing_lost(recording.trace);
		if (makes_tail_calls(toolchain))
			rt_expect_lines(toolchain->name, rt_merged_paths(recording.trace),
					"endless 1\n"
					"rally 1\n"
					"rally;ping 100001\n"
					"rally;pong 100000\n");
	}
}

Test(calls, a_tail_call_to_a_namesake_of_the_c_librarys_keeps_its_stack_arguments)
{
	const char *own = rt_test_path("own.c"), *library = rt_test_path("libown.so"),
		   *user = rt_test_path("user.c"), *program = rt_test_path("user");
	const char *head = "long splice(long a, long b, long c, long d, long e, long f, long g)";
	rt_test_write_text(own, rt_test_format("%s { return g; }\n", head));
	rt_test_write_text(
		user,
		rt_test_format(
			"#include <stdio.h>\n%s;\n__attribute__((noipa)) long\n"
			"pass(long a, long b, long c, long d, long e, long f, long g)\n"
			"{ return splice(a, b, c, d, e, f, g); }\n"
			"int main(void) { printf(\"%%ld\\n\", pass(1, 2, 3, 4, 5, 6, 7)); }\n",
			head));
	rt_test_output(RT_ARGV("gcc", "-shared", "-fPIC", own, "-o", library));
	rt_test_output(RT_ARGV("gcc", "-O2", user, library, "-o", program));
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV(RT_RINGTRACE, "record", "-o", rt_new_trace_path(),
					      "--", program)),
		       "7\n");
}
