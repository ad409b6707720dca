#include "e2e/dotnet/resident.h"
#include "e2e/stacks/standing.h"

/* Each caller in the program's own file, indented by its depth. */
static const char *outline(json_object *node, const char *file, int depth)
{
	const char *text = "";
	RT_JSON_EACH (caller, node, "callers") {
		const char *place = rt_place_of(caller);
		if (strstr(place, file) == place)
			text = rt_test_format("%s%*s%s %s %d\n%s", text, 2 * depth, "",
					      rt_test_json_string(caller, "name"),
					      strchr(place, ':') + 1,
					      (int)rt_test_json_int(caller, "calls"),
					      outline(caller, file, depth + 1));
	}
	return text;
}

/* The one function with stacks, which must have a whole one for each call. */
static json_object *call_sites(const char *trace, const char *function)
{
	json_object *tree = rt_ask("tree", trace, RT_ARGV("--callers"));
	cr_assert_eq(rt_test_json_count(tree, "call_sites"), 1);
	json_object *root = rt_test_json_find(tree, "call_sites", "name", function);
	json_object *row = rt_function(rt_ask("report", trace, NULL), function);
	cr_assert_eq(rt_test_json_int(root, "calls"), rt_test_json_int(row, "calls"));
	const char *text = json_object_to_json_string(root);
	cr_assert(!strstr(text, "[unknown"), "%s", text);
	return root;
}

static void expect_native_sites(const char *trace, const char *what)
{
	rt_expect_lines(what, outline(call_sites(trace, "leaf"), "call_sites.c:", 0),
			"work 29 3000\n"
			"  main 38 3000\n"
			"copied 15 2\n"
			"  untraced 22 2\n"
			"    work 30 2\n"
			"      main 38 2\n");
}

Test(stack, each_entry_has_its_call_sites_with_untraced_and_inlined_callers)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *const *command = RT_ARGV(rt_compile(toolchain, "call_sites.c", NULL));
		expect_native_sites(rt_record_unharmed(RT_ARGV("--stack", "leaf"), command).trace,
				    toolchain->name);
	}
}

Test(stack, stacks_outlast_a_tiny_ring_small_segments_and_only)
{
	const char *const *options =
		rt_test_join(RT_TINY_RING,
			     RT_ARGV("--stack", "leaf", "--only", "work", "--segment-size", "64K"));
	expect_native_sites(rt_record(options, RT_ARGV(rt_program("call_sites.c"))).trace,
			    "tiny ring");
}

Test(stack, an_attached_recording_has_them_too)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		struct rt_test_process *process =
			rt_test_start(RT_ARGV(rt_compile(toolchain, "call_sites.c", NULL), "wait"));
		pid_t pid = rt_await_ready(process).pid;
		struct rt_attached attached =
			rt_attach(pid, RT_ARGV("--stack", "leaf", "--budget", "off"));
		rt_test_send(process, "\n");
		rt_await_ready(process);
		expect_native_sites(rt_detach(attached), toolchain->name);
		cr_assert_eq(rt_test_finish(process).status, 0);
	}
}

Test(stack, an_inlined_function_is_not_its_own_caller)
{
	const char *trace =
		rt_record(RT_ARGV("--stack", "copied"), RT_ARGV(rt_program("call_sites.c"))).trace;
	cr_assert_str_eq(outline(call_sites(trace, "copied"), "call_sites.c:", 0),
			 "untraced 22 2\n  work 30 2\n    main 38 2\n");
	const char *text =
		rt_test_output(RT_ARGV(RT_RINGTRACE, "tree", trace, "--callers", "--depth", "2"));
	cr_assert(strstr(text, "2  └ untraced  at ") && !strstr(text, "call_sites.c:30"), "%s",
		  text);
}

Test(stack, a_pattern_that_matches_nothing_fails)
{
	struct rt_test_result result =
		rt_record(RT_ARGV("--stack", "leef"), RT_ARGV(rt_program("call_sites.c"))).result;
	cr_assert(result.status && strstr(result.err, "--stack 'leef'") &&
			  strstr(result.err, "leaf"),
		  "%s", result.err);
}

/* Expects the managed places of each stack among those that the program printed. Counts them. */
static int64_t expect_among(const char *said, json_object *node, const char *places)
{
	if (!rt_test_json_count(node, "callers")) {
		cr_assert(strstr(said, rt_test_format("%s\n", places)), "%s is not among:%s",
			  places, said);
		return rt_test_json_int(node, "calls");
	}
	int64_t count = 0;
	RT_JSON_EACH (caller, node, "callers") {
		bool is_managed = !strcmp(rt_test_json_string(caller, "runtime"), "clr");
		count += expect_among(
			said, caller,
			is_managed ? rt_test_format("%s %s", places, rt_place_of(caller)) : places);
	}
	return count;
}

static void expect_managed_sites(const char *trace, const char *said)
{
	json_object *root = call_sites(trace, "Standing.Stand");
	cr_assert_eq(expect_among(said, root, ""), 8);
	cr_assert(strstr(json_object_to_json_string(root), "qsort"));
}

Test(stack, managed_call_sites_agree_with_stacktrace)
{
	const char *const *options = RT_ARGV("--stack", "Standing.Stand", "--only",
					     "Standing.Recurse", "--budget", "off");
	RT_EACH_DOTNET (version) {
		const char *const *command = RT_ARGV(
			rt_dotnet_host(version),
			rt_dotnet_compile(version, "Standing", RT_ARGV("Standing.cs"), NULL));
		struct rt_recording launched = rt_record(options, command);
		expect_managed_sites(launched.trace, launched.result.out);

		struct rt_test_process *process =
			rt_test_start(rt_test_join(command, RT_ARGV("late")));
		rt_test_read_line(process);
		struct rt_attached attached = rt_attach(rt_test_pid(process), options);
		rt_test_send(process, "\n");
		const char *said = rt_await_ready(process).said;
		expect_managed_sites(rt_detach(attached), said);
		cr_assert_eq(rt_test_finish(process).status, 0);
	}
}
