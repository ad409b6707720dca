#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "e2e/dotnet/resident.h"
#include "e2e/stacks/standing.h"
#include "support/files.h"

static const char *const threads[] = {"recursive", "replaced", "hot",	"generic", "finally",
				      "framework", "async",    "mixed", NULL};

static const char *program(int version, const char *const *flags)
{
	return rt_dotnet_compile(version, "Standing", RT_ARGV("Standing.cs"), flags);
}

static struct rt_standing start(int version, const char *assembly, const char *argument)
{
	return rt_await_ready(rt_test_start(RT_ARGV(rt_dotnet_host(version), assembly, argument)));
}

static bool is_managed(json_object *frame)
{
	return strcmp(rt_test_json_string(frame, "runtime"), "clr") == 0;
}

/* As Standing.cs prints it. */
static const char *places_above_stand(json_object *thread)
{
	const char *text = NULL;
	RT_JSON_EACH (frame, thread, "frames") {
		if (text && is_managed(frame))
			text = rt_test_format("%s %s", text, rt_place_of(frame));
		if (!strcmp(rt_test_json_string(frame, "name"), "Standing.Stand"))
			text = rt_test_json_string(thread, "name");
	}
	return rt_test_format("%s\n", text ?: json_object_to_json_string(thread));
}

static void expect_agreement(struct rt_standing standing, json_object *stacks)
{
	const char *text = "\n";
	for (const char *const *name = threads; *name; name++) {
		json_object *thread = rt_test_json_find(stacks, "threads", "name", *name);
		cr_assert_null(rt_test_json_field(thread, "problem"), "%s",
			       json_object_to_json_string(thread));
		text = rt_test_format("%s%s", text, places_above_stand(thread));
	}
	cr_assert(!strcmp(text, standing.said), "StackTrace:%s\nstacks:%s", standing.said, text);
	cr_assert_eq(rt_test_finish(standing.process).status, 0);
}

Test(stacks, managed_lines_agree_with_stacktrace_in_debug_and_release)
{
	RT_EACH_DOTNET (version) {
		struct rt_standing debug =
			start(version, program(version, RT_ARGV("-optimize-")), NULL);
		expect_agreement(debug, rt_stacks_of(debug.pid));
		RT_EACH_JIT_MODE (mode) {
			struct rt_standing release = start(version, program(version, NULL), NULL);
			expect_agreement(release, rt_stacks_of(release.pid));
		}
	}
}

static pid_t dotnet_child(pid_t parent)
{
	const char *script = "for child in $(cat /proc/$0/task/*/children); do grep -q dotnet "
			     "/proc/$child/comm && echo $child; done; true";
	return (pid_t)strtol(
		rt_test_output(RT_ARGV("sh", "-c", script, rt_test_format("%d", parent))), NULL,
		10);
}

Test(stacks, methods_with_probes_keep_their_lines)
{
	RT_EACH_DOTNET (version) {
		const char *const *command =
			RT_ARGV(rt_dotnet_host(version), program(version, NULL));
		struct rt_standing launched = rt_await_ready(
			rt_test_start(rt_record_command(rt_new_trace_path(), NULL, command)));
		expect_agreement(launched, rt_stacks_of(dotnet_child(launched.pid)));

		struct rt_test_process *process =
			rt_test_start(rt_test_join(command, RT_ARGV("late")));
		rt_test_read_line(process);
		struct rt_attached attached =
			rt_attach(rt_test_pid(process), RT_ARGV("--budget", "off"));
		rt_test_send(process, "\n");
		struct rt_standing late = rt_await_ready(process);
		json_object *stacks = rt_stacks_of(late.pid);
		rt_detach(attached);
		expect_agreement(late, stacks);
	}
}

/* The managed frames by name, and each run of native ones as "|". */
static const char *outline(json_object *stacks, const char *name)
{
	json_object *thread = rt_test_json_find(stacks, "threads", "name", name);
	const char *text = "";
	RT_JSON_EACH (frame, thread, "frames") {
		const char *own = rt_test_json_string(frame, "name");
		if (is_managed(frame) && strstr(own, "System.") != own)
			text = rt_test_format("%s %s", text, own);
		else if (!is_managed(frame) && (!*text || text[strlen(text) - 1] != '|'))
			text = rt_test_format("%s |", text);
	}
	return text;
}

Test(stacks, native_frames_stand_between_the_managed_ones)
{
	RT_EACH_DOTNET (version) {
		struct rt_standing standing = start(version, program(version, NULL), NULL);
		rt_await_stillness(standing.pid, "mixed");
		json_object *stacks = rt_stacks_of(standing.pid);
		cr_assert_str_eq(outline(stacks, "mixed"),
				 " | Standing.Stand Sorting.Compare | Sorting.Sort |");
		cr_assert(strstr(json_object_to_json_string(stacks), "qsort"));
		cr_assert(strstr(outline(stacks, "generic"), " Standing.Stand Box<T>.Open<U> "));
		rt_test_finish(standing.process);
	}
}

static struct rt_test_process *start_spinning(int version, const char *optimization)
{
	/* Else the thread would now and then be in the JIT, and be shown there. */
	setenv("DOTNET_TieredCompilation", "0", 1);
	return rt_test_start(RT_ARGV(rt_dotnet_host(version),
				     rt_dotnet_compile(version, "Spinning", RT_ARGV("Spinning.cs"),
						       RT_ARGV(optimization))));
}

static void spin_in(struct rt_test_process *process, const char *loop)
{
	rt_test_send(process, rt_test_format("%s\n", loop));
	cr_assert_str_eq(rt_test_read_line(process), loop);
}

static const char *thread_text(json_object *stacks, const char *name)
{
	return json_object_to_json_string(rt_test_json_find(stacks, "threads", "name", name));
}

static void expect_own_code_first(struct rt_test_process *process, const char *loop)
{
	spin_in(process, loop);
	json_object *stacks = rt_stacks_of(rt_test_pid(process));
	const char *whole = thread_text(stacks, "spinning");
	const char *found = outline(stacks, "spinning");
	const char *callers = rt_test_format(" Spinning.%s Spinning.Run |", loop);
	cr_assert(!strcmp(found, callers) ||
			  !strcmp(found, rt_test_format(" Spinning.Mix%s", callers)),
		  "%s: %s", loop, whole);
	cr_assert(!strstr(whole, "PollGC"), "%s: %s", loop, whole);
}

Test(stacks, a_running_thread_shows_its_own_code_first_and_not_the_wait_that_holds_it)
{
	RT_EACH_DOTNET (version) {
		for (const char *const *flag = RT_ARGV("-optimize-", "-optimize+"); *flag; flag++) {
			struct rt_test_process *process = start_spinning(version, *flag);
			for (const char *const *loop =
				     RT_ARGV("Store", "Call", "Poll", "Copy", "Allocate");
			     *loop; loop++)
				expect_own_code_first(process, *loop);
			cr_assert_eq(rt_test_finish(process).status, 0);
		}
	}
}

static void expect_no_hold(struct rt_test_process *process, const char *loop, const char *name)
{
	spin_in(process, loop);
	for (int i = 0; i < 2; i++) {
		json_object *stacks = rt_stacks_of(rt_test_pid(process));
		RT_EXPECT_CONTAINS(outline(stacks, "spinning"),
				   rt_test_format(" Spinning.%s ", loop));
		const char *whole = thread_text(stacks, name);
		cr_assert(!strstr(whole, "pthread_cond"), "%s", whole);
	}
}

Test(stacks, a_thread_that_wakes_during_the_pause_does_not_show_the_wait_that_holds_it)
{
	rt_build_library(&rt_hookless_toolchain, "foreign.c", rt_test_path("libforeign.so"));
	setenv("LD_LIBRARY_PATH", rt_test_path("."), 1);
	RT_EACH_DOTNET (version) {
		struct rt_test_process *process = start_spinning(version, "-optimize+");
		expect_no_hold(process, "Nap", "spinning");
		expect_no_hold(process, "Delegate", "foreign");
		cr_assert_eq(rt_test_finish(process).status, 0);
	}
}

Test(stacks, a_thread_that_runs_in_native_code_keeps_those_frames)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *process = start_spinning(version, "-optimize+");
		spin_in(process, "StayNative");
		/* It says so just before it gets there. */
		const char *found = "";
		for (int tries = 0; tries < 100 && strstr(found, " |") != found; tries++)
			found = outline(rt_stacks_of(rt_test_pid(process)), "spinning");
		cr_assert_str_eq(found, " | Spinning.StayNative Spinning.Run |");

		struct rt_test_result native =
			rt_run_stacks(rt_test_pid(process), RT_ARGV("--native"));
		cr_assert(!strstr(native.out, "Spinning.") && strstr(native.out, "is in no file"),
			  "%s", native.out);
		cr_assert_eq(rt_test_finish(process).status, 0);
	}
}

Test(stacks, a_frame_has_its_il_offset_without_a_pdb_or_with_that_of_another_build)
{
	const int version = RT_NEWEST_DOTNET;
	const char *folder = rt_copy_program(program(version, NULL));
	const char *pdb = rt_test_format("%s/Standing.pdb", folder);
	cr_assert_eq(unlink(pdb), 0);
	struct rt_standing standing =
		start(version, rt_test_format("%s/Standing.dll", folder), NULL);
	rt_stacks_of(standing.pid);

	const char *other = rt_copy_program(program(version, RT_ARGV("-optimize-")));
	rt_test_output(RT_ARGV("cp", rt_test_format("%s/Standing.pdb", other), pdb));
	struct rt_test_result result = rt_run_stacks(standing.pid, RT_ARGV("--json"));
	cr_assert(strstr(result.err, "Standing.") && strstr(result.err, "another build"), "%s",
		  result.err);
	expect_agreement(standing, rt_test_json_parse(result.out));
}
