#include <signal.h>

#include "e2e/attach/attaching.h"
#include "e2e/service/daemon.h"
#include "e2e/values/shown.h"
#include "support/files.h"

static int count_unknowns(const struct rt_toolchain *toolchain, const char *source,
			  const char *const *flags, const char *const *options)
{
	struct rt_recording run = rt_record(rt_test_join(RT_TAKERS, options),
					    RT_ARGV(rt_compile(toolchain, source, flags)));
	cr_assert_eq(run.result.status, 0, "%s: %s", toolchain->name, run.result.err);
	cr_assert(strchr(run.result.out, '='));
	return rt_expect_true_or_unknown(toolchain->name, rt_shown_calls(run.trace),
					 run.result.out);
}

/* With its classic hooks, gcc -O2 works on two arguments before the hook, and keeps neither. */
Test(values, each_type_is_what_the_program_printed_in_registers_and_on_the_stack)
{
	RT_EACH_VALUE_TOOLCHAIN (toolchain)
		cr_expect_eq(count_unknowns(toolchain, "values/types.c", NULL, NULL),
			     toolchain == rt_usual_toolchain ? 2 : 0, "%s", toolchain->name);
}

Test(values, classes_shift_nothing_and_a_throw_has_no_result)
{
	RT_EACH_VALUE_TOOLCHAIN (toolchain) {
		/* clang's classic hooks do not link with std::string. */
		if (toolchain->hooks != RT_CLASSIC_HOOKS || toolchain == rt_usual_toolchain)
			cr_expect_eq(count_unknowns(toolchain, "values/classes.cpp", NULL, NULL), 0,
				     "%s", toolchain->name);
	}
}

Test(values, a_class_that_may_be_passed_either_way_gives_no_wrong_value)
{
	RT_EACH_VALUE_TOOLCHAIN (toolchain) {
		if (rt_uses_penter(toolchain))
			count_unknowns(toolchain, "values/lookalikes.cpp", RT_ARGV("-O0"), NULL);
	}
}

Test(values, a_field_without_a_name_gives_no_wrong_value)
{
	RT_EACH_VALUE_TOOLCHAIN (toolchain) {
		if (rt_is_gcc(toolchain))
			cr_expect_leq(count_unknowns(toolchain, "values/unnamed.c", NULL, NULL), 6,
				      "%s", toolchain->name);
	}
}

Test(values, split_dwarf_gives_them_too)
{
	for (const char *const *compiler = RT_ARGV("gcc", "clang-19"); *compiler; compiler++) {
		for (const char *const *version = RT_ARGV("-gdwarf-4", "-gdwarf-5"); *version;
		     version++) {
			const char *object = rt_test_path("types.o"),
				   *program = rt_test_path("types");
			rt_test_output(RT_ARGV(*compiler, "-O2", *version, "-gsplit-dwarf", "-c",
					       "-fpatchable-function-entry=5",
					       rt_source_path("values/types.c"), "-o", object));
			rt_test_output(RT_ARGV(*compiler, object, "-o", program));
			struct rt_recording run = rt_record(RT_TAKERS, RT_ARGV(program));
			cr_assert_eq(run.result.status, 0, "%s", run.result.err);
			/* After its padding, clang no longer says where an assigned one was. */
			cr_expect_leq(rt_expect_true_or_unknown(
					      *compiler, rt_shown_calls(run.trace), run.result.out),
				      1);
		}
	}
}

Test(values, every_mode_that_keeps_calls_keeps_their_values)
{
	const char *const *const modes[] = {
		RT_TINY_RING,
		RT_ARGV("--clock", "monotonic"),
		RT_ARGV("--stack", "take_s*"),
		RT_ARGV("--only", "other"),
		RT_ARGV("--segment-size", "1"),
		RT_ARGV("--fast"),
	};
	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++)
		cr_expect_eq(count_unknowns(rt_penter_toolchain, "values/types.c", NULL, modes[i]),
			     0, "%s", modes[i][0]);
	const char *const *statically =
		rt_test_join(RT_ARGV("-static"), rt_link_flags(rt_penter_toolchain));
	cr_expect_eq(count_unknowns(rt_penter_toolchain, "values/types.c", statically, NULL), 0);
}

Test(values, a_changed_calling_convention_never_gives_a_wrong_value)
{
	RT_EACH_VALUE_TOOLCHAIN (toolchain) {
		const char *program = rt_compile(toolchain, "values/changed.c", RT_WITH_TAIL_CALLS);
		struct rt_recording run = rt_record(RT_TAKERS, RT_ARGV(program));
		const char *copy =
			toolchain->hooks == RT_CLASSIC_HOOKS ? "take_inlined(number=?) = ?\n" : "";
		const char *shown = rt_shown_calls(run.trace);
		rt_expect_true_or_unknown(toolchain->name, shown,
					  rt_test_format("%s%s", run.result.out, copy));
		RT_EXPECT_CONTAINS(shown, ", varies=20, ");
		RT_EXPECT_CONTAINS(shown, "take_tail(number=20) = ");
		if (toolchain == rt_penter_toolchain)
			RT_EXPECT_CONTAINS(shown, "take_tail(number=20) = ?\n");
	}
}

Test(values, a_function_without_types_is_refused_before_the_program_starts)
{
	const struct rt_toolchain *const toolchains[] = {rt_penter_toolchain,
							 &rt_hookless_toolchain};
	for (size_t i = 0; i < 4; i++) {
		const char *program = rt_compile(toolchains[i % 2], "values/types.c",
						 RT_ARGV(i < 2 ? "-g0" : "-g1"));
		struct rt_recording run =
			rt_record(RT_ARGV("--args", "take_float"), RT_ARGV(program));
		rt_expect_refusal(run.result, 125,
				  RT_ARGV("no type information for 'take_float'", program, "-g"));
		cr_expect_neq(access(run.trace, F_OK), 0);
	}
}

Test(values, so_is_one_in_a_library_that_the_program_is_linked_with)
{
	const char *library = rt_compile(rt_penter_toolchain, "values/types.c",
					 RT_ARGV("-g0", "-shared", "-fPIC", "-Dmain=in_library"));
	const char *program = rt_compile(rt_penter_toolchain, "values/changed.c",
					 RT_ARGV("-Wl,--no-as-needed", library));
	rt_expect_refusal(rt_record(RT_ARGV("--args", "take_float"), RT_ARGV(program)).result, 125,
			  RT_ARGV("no type information for 'take_float'", library));
	struct rt_recording run = rt_record(RT_TAKERS, RT_ARGV(program));
	cr_expect_eq(run.result.status, 0);
	RT_EXPECT_CONTAINS(run.result.err, "no type information");
	RT_EXPECT_CONTAINS(rt_shown_calls(run.trace), "take_tail(number=20) = 42\n");
}

Test(values, a_wrong_choice_is_explained)
{
	const char *const *command = rt_hazard(rt_penter_toolchain, RT_ARGV("passes_text"));
	rt_expect_refusal(rt_record(RT_ARGV("--args", "take_text", "--summary"), command).result,
			  125, RT_ARGV("--summary", "ringtrace record --args parse -- ./app"));
	rt_expect_refusal(rt_record(RT_ARGV("--args", "take_txet"), command).result, 125,
			  RT_ARGV("--args 'take_txet' matches no function", "take_text"));
}

Test(values, attach_has_them_from_the_first_call)
{
	const struct rt_toolchain *const toolchains[] = {rt_usual_toolchain, rt_penter_toolchain,
							 &rt_hookless_toolchain};
	for (size_t i = 0; i < sizeof(toolchains) / sizeof(*toolchains); i++) {
		struct rt_test_process *program =
			rt_start_waiting(rt_hazard(toolchains[i], RT_ARGV("waits")));
		struct rt_attached attached = rt_attach(rt_test_pid(program), RT_TAKERS);
		const char *printed = rt_have_it_call(program);
		RT_EXPECT_TEXT(rt_shown_calls(rt_detach(attached)), printed);
		attached = rt_attach(rt_test_pid(program), NULL);
		rt_have_it_call(program);
		RT_EXPECT_TEXT(rt_shown_calls(rt_detach(attached)), "");
		cr_expect_eq(rt_test_finish(program).status, 0);
	}
}

Test(values, ringtraced_records_them)
{
	struct rt_test_daemon *daemon = rt_daemon_start("");
	struct rt_test_result result =
		RT_RUN("record", "--daemon", "--args", "take_*", "--",
		       rt_compile(rt_penter_toolchain, "values/types.c", NULL));
	cr_assert_eq(result.status, 0, "%s", result.err);
	const char *id = rt_test_json_string(rt_test_json_at(RT_ASK("ls"), "traces", 0), "id");
	RT_EXPECT_TEXT(rt_shown_calls(id), result.out);
	rt_daemon_stop(daemon, SIGTERM);
}
