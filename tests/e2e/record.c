/* The manners of `ringtrace record`: what it passes on, what it refuses, what it leaves. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

Test(record, streams_and_exit_status_are_the_commands)
{
	struct rt_test_process *record = rt_test_start(rt_record_command(
		rt_new_trace_path(), NULL, RT_ARGV(rt_program("habits.c"), "copies_input", "42")));
	rt_test_send(record, "one\ntwo\n");
	struct rt_test_result result = rt_test_finish(record);
	cr_expect_eq(result.status, 42);
	RT_EXPECT_TEXT(result.out, "out: one\nout: two\n");
	RT_EXPECT_CONTAINS(result.err, "said on stderr\n");
}

Test(record, a_signal_that_the_caller_ignores_stays_ignored)
{
	const char *const *ignoring =
		RT_ARGV("env", "--ignore-signal=HUP,INT,PIPE,CHLD", "--block-signal=USR1");
	const char *const *command = RT_ARGV(rt_program("habits.c"), "looks_at_itself");
	RT_EXPECT_TEXT(rt_test_output(rt_test_join(
			       ignoring, rt_record_command(rt_new_trace_path(), NULL, command))),
		       rt_test_output(rt_test_join(ignoring, command)));
}

static void expect_signal_to_arrive(int number, bool to_group)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *record = rt_test_start(rt_record_command(
		trace, NULL,
		RT_ARGV(rt_program("habits.c"), "awaits_signal", rt_test_format("%d", number))));
	RT_EXPECT_TEXT(rt_test_read_line(record), "waiting");
	kill(to_group ? -rt_test_pid(record) : rt_test_pid(record), number);
	struct rt_test_result result = rt_test_finish(record);
	cr_expect_eq(result.status, 0, "status %d after signal %d", result.status, number);
	RT_EXPECT_TEXT(result.out, rt_test_format("got %d\n", number));
	RT_EXPECT_TEXT(rt_tree_text(trace), "awaits_signal\n"
					    "  after\n");
}

Test(record, a_signal_sent_to_record_reaches_the_command)
{
	const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
		expect_signal_to_arrive(numbers[i], false);
}

Test(record, an_interrupt_of_the_whole_group_is_the_commands_to_handle)
{
	expect_signal_to_arrive(SIGINT, true);
}

static void expect_no_start(const char *command, int status, const char *cause)
{
	struct rt_recording recording = rt_record(NULL, RT_ARGV(command));
	rt_expect_refusal(recording.result, status, RT_ARGV(command, cause));
	cr_expect(access(recording.trace, F_OK),
		  "a trace of nothing is left, and blocks the next try");
}

Test(record, a_command_that_is_not_found_is_127)
{
	expect_no_start("no-such-command-anywhere", 127, "PATH");
}

Test(record, a_command_that_cannot_be_executed_is_126)
{
	rt_test_write_text(rt_test_path("notes"), "only text\n");
	expect_no_start(rt_test_path("notes"), 126, "Permission denied");
}

static struct rt_test_result record_plain(const char *trace, const char *const *options)
{
	return rt_test_run(rt_record_command(trace, options, RT_ARGV(rt_program("plain.c"))));
}

Test(record, only_force_overwrites_a_trace)
{
	const char *trace = rt_record(NULL, RT_ARGV(rt_program("processes.c"), "spawns")).trace;
	const char *before = rt_tree_text(trace);
	rt_expect_refusal(record_plain(trace, NULL), 125, RT_ARGV(trace, "exists", "--force"));
	RT_EXPECT_TEXT(rt_tree_text(trace), before);
	cr_expect_eq(record_plain(trace, RT_ARGV("--force")).status, 0);
	RT_EXPECT_TEXT(rt_tree_text(trace), RT_PLAIN_TREE);
}

Test(record, force_overwrites_nothing_but_a_trace)
{
	const char *folder = rt_test_path("papers"), *paper = rt_test_path("papers/recording");
	cr_assert(mkdir(folder, 0700) == 0);
	rt_test_write_text(paper, "the notes of a recording session\n");
	rt_expect_refusal(record_plain(folder, RT_ARGV("--force")), 125,
			  RT_ARGV(folder, "not a trace"));
	rt_expect_refusal(record_plain(paper, RT_ARGV("--force")), 125, RT_ARGV(paper));
	RT_EXPECT_TEXT(rt_test_read_file(paper, NULL), "the notes of a recording session\n");
}

Test(record, an_output_that_cannot_be_written_is_125)
{
	const char *trace = rt_new_trace_path();
	const char *script = "mount -t tmpfs -o ro sealed \"$0\" && exec \"$@\"";
	const char *const *sealed =
		RT_ARGV("unshare", "-rm", "sh", "-c", script, rt_test_scratch());
	rt_expect_refusal(
		rt_test_run(rt_test_join(
			sealed, rt_record_command(trace, NULL, RT_ARGV(rt_program("plain.c"))))),
		125, RT_ARGV(trace, "Read-only file system", "-o"));
}

Test(record, a_wrong_option_is_refused_before_the_command_runs)
{
	const char *const wrong[][2] = {
		{"--ring-size", "512"}, {"--ring-size", "much"},  {"--when-full", "panic"},
		{"--clock", "sundial"}, {"--segment-size", "-1"},
	};
	for (size_t i = 0; i < sizeof(wrong) / sizeof(*wrong); i++)
		rt_expect_refusal(
			record_plain(rt_new_trace_path(), RT_ARGV(wrong[i][0], wrong[i][1])), 125,
			RT_ARGV(wrong[i][0]));
}

static void expect_told_why_empty(const char *program, const char *advice)
{
	struct rt_recording recording = rt_record_unharmed(NULL, RT_ARGV(program));
	RT_EXPECT_CONTAINS(recording.result.err, advice);
	json_object *info = rt_ask("info", recording.trace, NULL);
	cr_expect_eq(rt_test_json_int(info, "events"), 0);
	RT_EXPECT_CONTAINS(json_object_get_string(rt_test_json_at(info, "notices", 0)), advice);
}

Test(record, a_program_that_is_not_patched_runs_and_the_way_out_is_named)
{
	expect_told_why_empty("sh", "--module");
}

Test(record, a_static_program_runs_and_the_cause_is_named)
{
	expect_told_why_empty(rt_compile(rt_usual_toolchain, "plain.c", RT_ARGV("-static")),
			      "static");
}

Test(record, without_an_output_each_run_gets_a_new_trace_and_readers_take_the_newest)
{
	cr_assert(chdir(rt_test_scratch()) == 0);
	rt_test_output(
		RT_ARGV(RT_RINGTRACE, "record", "--", rt_program("calls.c"), "counted", "1"));
	rt_test_output(
		RT_ARGV(RT_RINGTRACE, "record", "--", rt_program("calls.c"), "counted", "3"));
	RT_EXPECT_TEXT(rt_test_shell("ls -d *calls* | wc -l").out, "2\n");
	json_object *report =
		rt_test_json_parse(rt_test_output(RT_ARGV(RT_RINGTRACE, "report", "--json")));
	cr_expect_eq(rt_test_json_int(rt_function(report, "fibonacci"), "calls"), 5);
}

Test(record, a_trace_is_private_and_holds_nothing_of_the_environment)
{
	umask(0);
	setenv("A_PASSWORD", "correct-horse", 1);
	const char *trace =
		rt_record_unharmed(NULL, RT_ARGV(rt_program("processes.c"), "spawns")).trace;
	RT_EXPECT_TEXT(rt_test_shell("find '%s' -printf '%%y %%m\\n' | sort -u", trace).out,
		       "d 700\nf 600\n");
	cr_expect_eq(rt_test_run(RT_ARGV("grep", "-r", "second_program", trace)).status, 0);
	cr_expect_eq(rt_test_run(RT_ARGV("grep", "-r", "correct-horse", trace)).status, 1);
}
