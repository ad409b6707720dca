/* A method keeps its meaning, and is entered and left once a call, whatever the shape of its IL. */
#include "e2e/dotnet/programs.h"
#include "support/files.h"

static const char *const *odd_words(const char *const *call)
{
	const char *assembly = rt_test_path("Odd.dll");
	const char *writer =
		rt_dotnet_compile(RT_OLDEST_DOTNET, "OddIl", RT_ARGV("OddIl.cs"), NULL);
	rt_test_output(RT_ARGV(rt_dotnet_host(RT_OLDEST_DOTNET), writer, assembly));
	return rt_test_join(RT_ARGV("Il.Odd", assembly), call);
}

/* `call` is a method of Odd, and the numbers to call it with. */
static void expect_odd(const char *const *call, const char *output, const char *calls)
{
	const char *const *words = odd_words(call);
	RT_EACH_DOTNET (version) {
		RT_EXPECT_TEXT(rt_test_output(rt_scenario(version, words)), output);
		rt_expect_scenario_tree(version, words, rt_test_format("Il.Odd\n%s", calls));
	}
}

Test(il, a_tiny_header_grows)
{
	expect_odd(RT_ARGV("Leaf", "1"), "2\n", "  Odd.Leaf\n");
}

Test(il, every_case_of_a_switch_leaves)
{
	expect_odd(RT_ARGV("Cases", "0", "1", "2", "3"), "0\n2\n4\n-1\n",
		   "  Odd.Cases\n"
		   "  Odd.Cases\n"
		   "    Odd.Leaf\n"
		   "  Odd.Cases\n"
		   "    Odd.Leaf\n"
		   "    Odd.Leaf\n"
		   "  Odd.Cases\n");
}

Test(il, a_short_branch_grows)
{
	expect_odd(RT_ARGV("FarBranch", "0", "10", "27"), "1\n10\n27\n",
		   "  Odd.FarBranch\n"
		   "    Odd.Leaf\n"
		   "  Odd.FarBranch\n"
		   "  Odd.FarBranch\n");
}

Test(il, a_branch_to_the_start_is_no_new_call)
{
	expect_odd(RT_ARGV("BranchToStart", "2"), "7\n",
		   "  Odd.BranchToStart\n"
		   "    Odd.Leaf\n"
		   "    Odd.Leaf\n");
}

Test(il, a_branch_to_a_ret_leaves)
{
	expect_odd(RT_ARGV("BranchToRet", "5", "0"), "5\n1\n",
		   "  Odd.BranchToRet\n"
		   "  Odd.BranchToRet\n"
		   "    Odd.Leaf\n");
}

Test(il, a_small_exception_section_grows)
{
	expect_odd(RT_ARGV("FullSection", "0"), "20\n",
		   "  Odd.FullSection\n"
		   "    Odd.Leaf\n");
}

Test(il, a_clause_may_end_at_the_last_instruction)
{
	expect_odd(RT_ARGV("ClauseAtEnd", "0"), "1\n",
		   "  Odd.ClauseAtEnd\n"
		   "    Odd.Leaf\n");
}

Test(il, a_jmp_ends_the_call_and_begins_the_next)
{
	expect_odd(RT_ARGV("Jump", "1"), "2\n",
		   "  Odd.Jump\n"
		   "  Odd.Leaf\n");
}

Test(il, a_million_tail_calls_use_no_stack)
{
	const char *const *words = odd_words(RT_ARGV("CountDown", "1000000"));
	RT_EACH_DOTNET (version)
		rt_expect_command_paths(NULL, rt_scenario(version, words),
					"Program.Main 1\n"
					"Program.Main;Il.Odd 1\n"
					"Program.Main;Il.Odd;Odd.CountDown 1000001\n"
					"Program.Main;Il.Odd;Odd.CountDown;Odd.Leaf 1\n");
}

Test(il, an_exception_ends_a_method_that_has_a_tail_call)
{
	expect_odd(RT_ARGV("TailOrThrow", "1", "-1"), "System.NullReferenceException\n0\n",
		   "  Odd.TailOrThrow (thrown)\n"
		   "    Odd.TailOrThrow (thrown)\n"
		   "  Odd.TailOrThrow\n"
		   "  Odd.Leaf\n");
}

Test(il, more_exceptions_in_flight_than_the_limit_leave_the_calls_whole)
{
	const char *calls = "  Odd.TailOrNest (thrown)\n";
	for (int level = 1; level <= 20; level++)
		calls = rt_test_format("%s%*sOdd.ThrowNested (thrown)\n", calls, 2 + 2 * level, "");
	expect_odd(RT_ARGV("TailOrNest", "20", "0"), "System.NullReferenceException\n1\n",
		   rt_test_format("%s  Odd.TailOrNest\n  Odd.Leaf\n", calls));
}

Test(il, a_method_that_cannot_be_rewritten_runs_as_it_was_and_is_listed)
{
	const char *const *words = odd_words(RT_ARGV("Invalid", "1"));
	RT_EACH_DOTNET (version) {
		json_object *info =
			rt_ask("info", rt_expect_scenario_tree(version, words, "Il.Odd\n"), NULL);
		cr_expect_eq(rt_test_json_count(info, "skipped"), 1);
		json_object *skipped = rt_test_json_find(info, "skipped", "name", "Odd.Invalid");
		RT_EXPECT_CONTAINS(rt_test_json_string(skipped, "reason"), "opcode");
	}
}

Test(il, a_constrained_call_reaches_a_struct_and_a_class)
{
	rt_expect_managed_tree("Il.Constrained\n"
			       "  Il.SizeOf<Il.Small>\n"
			       "    Il.Small.Size\n"
			       "  Il.Large.Large\n"
			       "  Il.SizeOf<Il.Large>\n"
			       "    Il.Large.Size\n");
}

Test(il, localloc_keeps_its_memory)
{
	rt_expect_managed_tree("Il.Localloc\n"
			       "  Il.OnStack\n"
			       "    Il.OnStack\n"
			       "      Il.OnStack\n");
}

Test(il, a_method_may_only_throw)
{
	rt_expect_managed_tree("Il.OnlyThrows\n"
			       "  Il.Refuse (thrown)\n");
}

Test(il, types_that_only_il_can_declare_have_their_names_and_values)
{
	const char *const *words = odd_words(RT_ARGV("CallsTyped", "-7"));
	const char *trace =
		rt_record(RT_ARGV("--args", "Odd.Typed"), rt_scenario(RT_NEWEST_DOTNET, words))
			.trace;
	RT_EXPECT_TEXT(rt_test_json_string(rt_function(rt_ask("report", trace, NULL), "Odd.Typed"),
					   "signature"),
		       "Odd.Typed(Handle, delegate*<void>)");
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "replay", trace)),
			   "(#1=-7, #2=null) = 0");
}
