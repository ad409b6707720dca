/* What --flight keeps, and the reasons that save it. */
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "e2e/flight/flying.h"
#include "support/files.h"

#define IDLE_PATHS "idler 0\nidler;wait_for_ever 0\n"
/* Long enough that the test can dump what was just done; and a pause that outlasts it. */
#define WINDOW "--flight", "1500ms"
#define OUTLAST "pause 1600000\n"

Test(flight, an_ordinary_end_saves_nothing_and_loses_nothing)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--flight", "1m"));
	rt_give_orders(&flying, "early 1000000\n");
	RT_EXPECT_CONTAINS(rt_land(&flying), "saved no window");
	RT_EXPECT_TEXT(rt_window_reasons(flying.trace), "");
	rt_expect_accounted(flying.trace, flying.events);
	json_object *info = rt_ask("info", flying.trace, NULL);
	cr_expect_eq(rt_test_json_int(info, "events"), 0);
	cr_expect_lt(rt_test_json_int(info, "bytes"), 4096);
	RT_EXPECT_TEXT(RT_RUN("report", flying.trace).err,
		       "ringtrace: this flight recording has saved no window; 'ringtrace dump', a "
		       "crash or --when saves one\n");
}

Test(flight, a_dump_holds_the_last_moments_under_the_true_stacks)
{
	struct rt_flying flying = rt_fly(RT_ARGV(WINDOW));
	rt_give_orders(&flying, "early 100000\n" OUTLAST "late 100000\n");
	const char *copy = rt_new_trace_path();
	json_object *dump = RT_ASK("dump", flying.name, "-o", copy);
	RT_EXPECT_TEXT(rt_test_json_string(dump, "trace"), copy);
	cr_expect_eq(rt_test_json_int(dump, "events"), 200000);
	rt_expect_accounted(copy, flying.events);
	RT_EXPECT_TEXT(rt_merged_paths(copy), IDLE_PATHS "serve 0\nserve;late 100000\n");
	RT_EXPECT_TEXT(rt_window_reasons(copy), "dump\n");
	json_object *window = rt_test_json_at(rt_flight_of(copy), "windows", 0);
	cr_expect_float_eq(rt_test_json_number(window, "duration_ns"), 1.5e9, 2e6);
	cr_expect_float_eq(
		rt_test_json_number(rt_function(rt_ask("report", copy, NULL), "wait_for_ever"),
				    "total_ns"),
		rt_test_json_number(window, "duration_ns"), 100);
	rt_land(&flying);
	RT_EXPECT_TEXT(rt_window_reasons(flying.trace), "");
}

Test(flight, no_time_counts_across_the_hole_between_two_windows)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--flight", "100ms"));
	const char *recorder = rt_test_format("%d", rt_test_pid(flying.process));
	rt_test_send(flying.process, "hang\n");
	rt_test_read_line(flying.process);
	RT_EXPECT_TEXT(rt_test_json_string(RT_ASK("dump", recorder), "trace"), flying.trace);
	rt_give_orders(&flying, "\nearly 1000\npause 300000\n");
	RT_ASK("dump", recorder);
	rt_land(&flying);
	RT_EXPECT_TEXT(rt_window_reasons(flying.trace), "dump\ndump\n");
	rt_expect_accounted(flying.trace, flying.events);

	double saved_ns = 0;
	RT_JSON_EACH (window, rt_flight_of(flying.trace), "windows")
		saved_ns += rt_test_json_number(window, "duration_ns");
	json_object *report = rt_ask("report", flying.trace, NULL);
	RT_JSON_EACH (function, report, "functions") {
		cr_expect_leq(rt_test_json_number(function, "total_ns"), saved_ns + 100);
		cr_expect_null(rt_test_json_field(function, "max_ns"));
	}
	cr_expect_geq(rt_test_json_number(rt_function(report, "wait_for_ever"), "total_ns"),
		      0.999e8);
}

Test(flight, windows_that_overlap_hold_each_event_once)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--flight", "1m", "--fast"));
	for (int i = 0; i < 3; i++) {
		rt_give_orders(&flying, "late 300000\n");
		RT_ASK("dump", flying.name);
	}
	rt_shoot_down(&flying);
	RT_EXPECT_TEXT(rt_window_reasons(flying.trace), "dump dump dump crash\n");
	rt_expect_accounted(flying.trace, flying.events);
	RT_EXPECT_TEXT(rt_merged_paths(flying.trace),
		       "idler 1\nidler;wait_for_ever 1\nserve 1\nserve;late 900000\n");
}

Test(flight, a_killed_process_leaves_its_last_seconds)
{
	struct rt_flying flying = rt_fly(RT_ARGV(WINDOW));
	rt_give_orders(&flying, "early 100000\n" OUTLAST "late 100000\n");
	rt_shoot_down(&flying);
	RT_EXPECT_TEXT(rt_window_reasons(flying.trace), "crash\n");
	RT_EXPECT_TEXT(rt_merged_paths(flying.trace), IDLE_PATHS "serve 0\nserve;late 100000\n");
	rt_expect_accounted(flying.trace, flying.events);
}

Test(flight, info_says_where_each_thread_stood_at_a_death)
{
	const char *const *modes[] = {RT_ARGV(WINDOW), NULL};
	for (size_t i = 0; i < 2; i++) {
		struct rt_flying flying = rt_fly(modes[i]);
		rt_give_orders(&flying, OUTLAST "late 10\n");
		rt_shoot_down(&flying);
		const char *stacks = "";
		json_object *death =
			rt_test_json_at(rt_ask("info", flying.trace, NULL), "deaths", 0);
		RT_JSON_EACH (thread, death, "threads") {
			RT_JSON_EACH (frame, thread, "frames")
				stacks = rt_test_format("%s%s;", stacks,
							rt_test_json_string(frame, "name"));
			stacks = rt_test_format("%s\n", stacks);
		}
		RT_EXPECT_TEXT(stacks, "serve;\nwait_for_ever;idler;\n");
		const char *text = rt_test_output(RT_ARGV(RT_RINGTRACE, "info", flying.trace));
		RT_EXPECT_CONTAINS(text, " of signal 9 (Killed)\n");
		RT_EXPECT_CONTAINS(text, " was in\n    wait_for_ever\n    idler\n");
		RT_EXPECT_CONTAINS(text, " to its death at ");
		/* The threads' last blocks are left out then, or some of them. */
		cr_expect_null(json_object_object_get(
			rt_ask("info", flying.trace, RT_ARGV("--until", "100ms")), "deaths"));
	}
}

Test(flight, a_thread_that_ended_between_two_windows_does_not_stand_at_the_death)
{
	struct rt_flying flying = rt_fly(RT_ARGV(WINDOW));
	rt_give_orders(&flying, "guest 1\n");
	RT_ASK("dump", flying.name);
	rt_give_orders(&flying, "guest 0\n" OUTLAST);
	rt_shoot_down(&flying);
	json_object *death = rt_test_json_at(rt_ask("info", flying.trace, NULL), "deaths", 0);
	cr_expect_eq(rt_test_json_count(death, "threads"), 2, "%s", json_object_get_string(death));
}

Test(flight, only_a_death_by_a_signal_is_a_crash)
{
	const char *binaries[] = {
		rt_program("flight.c"),
		rt_compile(rt_usual_toolchain, "flight.c",
			   rt_test_join(RT_ARGV("-static"), rt_link_flags(rt_usual_toolchain))),
	};
	const struct {
		size_t binary;
		const char *last_order, *reasons;
	} ends[] = {
		{0, "raise 11\n", "crash\n"},
		{0, "_exit\n", ""},
		{0, "exec\n", ""},
		{1, "raise 6\n", "crash\n"},
		{1, "", ""},
		{0, "quick_exit\n", ""},
		{1, "quick_exit\n", ""},
		{0, "daemon\n", ""},
		{1, "_exit\n", ""},
		{0, "exit_group\n", ""},
		{1, "exit_group\n", ""},
		{1, "exec_untraced\n", ""},
	};
	for (size_t i = 0; i < sizeof(ends) / sizeof(*ends); i++) {
		const char *trace = rt_new_trace_path();
		/* Under a shell, so that it is not the recorder's child. */
		struct rt_flying flying = rt_fly_by(
			trace,
			rt_record_command(trace, RT_ARGV("--flight", "1m"),
					  RT_ARGV("sh", "-c", "ulimit -c 0; \"$0\" serve; true",
						  binaries[ends[i].binary])));
		rt_test_send(flying.process, ends[i].last_order);
		const char *said = rt_land(&flying);
		cr_expect_eq(!strstr(said, " crashed; "), !*ends[i].reasons, "%s", said);
		RT_EXPECT_TEXT(rt_window_reasons(trace), ends[i].reasons);
	}
}

Test(flight, a_crash_is_shown_without_flight_too_whoever_the_parent_is)
{
	const char *const last_orders[] = {"raise 11\n", "_exit\n", "exec\n", ""};
	for (size_t i = 0; i < sizeof(last_orders) / sizeof(*last_orders); i++) {
		const char *trace = rt_new_trace_path();
		const char *const *command = RT_ARGV("sh", "-c", "ulimit -c 0; \"$0\" serve; true",
						     rt_program("flight.c"));
		struct rt_flying flying = rt_fly_by(trace, rt_record_command(trace, NULL, command));
		rt_test_send(flying.process, last_orders[i]);
		rt_land(&flying);
		const char *text = rt_test_output(RT_ARGV(RT_RINGTRACE, "info", trace));
		cr_expect_eq(!strstr(text, " was in\n    serve\n"), i > 0, "%s", text);
		cr_expect_eq(!strstr(text, " to its death at "), i > 0, "%s", text);
	}
}

Test(flight, processes_that_saved_nothing_leave_only_their_rows)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--flight", "1m"));
	rt_give_orders(&flying, "fork 30\n");
	rt_land(&flying);
	RT_EXPECT_TEXT(rt_window_reasons(flying.trace), "crash\n");
	RT_EXPECT_TEXT(rt_merged_paths(flying.trace), "serve 0\nserve;late 1\n");
	rt_expect_accounted(flying.trace, flying.events);
	json_object *info = rt_ask("info", flying.trace, NULL);
	cr_expect_eq(rt_test_json_count(info, "processes"), 31);
	/* The recording's, the rows, and those of the first process to end and of the killed one.
	 */
	glob_t files;
	cr_assert_eq(glob(rt_test_format("%s/*", flying.trace), 0, NULL, &files), 0);
	cr_expect_leq(files.gl_pathc, 4);
	globfree(&files);
}

Test(flight, replay_does_not_count_a_call_in_two_windows_as_two)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--flight", "10ms"));
	for (int i = 0; i < 2; i++) {
		rt_give_orders(&flying, "pause 30000\n");
		RT_ASK("dump", flying.name);
	}
	rt_land(&flying);
	const char *text = RT_RUN("replay", flying.trace, "--only", "idler").out;
	RT_EXPECT_CONTAINS(text, "idler  [begun earlier]");
	cr_expect_null(strstr(text, "idler x 2"), "%s", text);
}

Test(flight, a_window_that_does_not_fit_is_shortened_and_says_so)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--flight", "1m", "--flight-memory", "1M"));
	const char *copy = rt_new_trace_path();
	/* How well events compress depends on the clock. */
	struct rt_test_result dump;
	do {
		rt_give_orders(&flying, "early 5000000\n");
		dump = RT_RUN("dump", flying.name, "-o", copy, "--force");
		cr_assert_eq(dump.status, 0, "%s", dump.err);
	} while (!*dump.err);
	RT_EXPECT_CONTAINS(dump.err, "the window was shortened to ");
	rt_expect_accounted(copy, flying.events);
	cr_expect_lt(rt_test_json_int(rt_ask("info", copy, NULL), "bytes"), 3 << 19);
	json_object *window = rt_test_json_at(rt_flight_of(copy), "windows", 0);
	cr_expect(rt_test_json_bool(window, "shortened"));
	cr_expect_lt(rt_test_json_int(window, "duration_ns"),
		     rt_test_json_int(window, "wanted_ns"));
	RT_EXPECT_CONTAINS(RT_RUN("report", copy).err, "a window was shortened from ");
	rt_land(&flying);
}

Test(flight, events_that_a_full_ring_dropped_are_accounted_for)
{
	struct rt_flying flying =
		rt_fly(RT_ARGV("--flight", "1m", "--when-full", "drop", "--ring-size", "64K"));
	rt_give_orders(&flying, "early 10\n");
	rt_test_suspend(flying.process);
	rt_give_orders(&flying, "early 100000\n");
	kill(rt_test_pid(flying.process), SIGCONT);
	rt_shoot_down(&flying);
	json_object *info = rt_ask("info", flying.trace, NULL);
	cr_expect_gt(rt_test_json_int(info, "lost_events"), 0);
	cr_expect_eq(rt_test_json_int(info, "events") + rt_test_json_int(info, "lost_events"),
		     flying.events);
	cr_expect_eq(rt_test_json_int(info, "expired_events"), 0);
}

Test(flight, a_dump_of_what_is_no_flight_recording_is_refused)
{
	struct rt_flying flying = rt_fly(NULL);
	const char *copy = rt_new_trace_path();
	rt_expect_refusal(RT_RUN("dump", flying.name, "-o", copy), 1,
			  RT_ARGV("not a flight recording", "--flight 5s"));
	cr_expect_neq(stat(copy, &(struct stat){0}), 0);
	rt_land(&flying);
	flying = rt_fly_by(NULL, RT_ARGV(rt_program("flight.c"), "serve"));
	rt_expect_refusal(RT_RUN("dump", flying.name), 1, RT_ARGV("is not being recorded"));
	rt_expect_refusal(RT_RUN("dump", "server"), 2, RT_ARGV("neither a PID", "4242"));
	rt_land(&flying);
}

Test(flight, malformed_options_are_refused_with_an_example)
{
	const struct {
		const char *const *options;
		const char *words;
	} cases[] = {
		{RT_ARGV("--flight", "5"), "such as 250us"},
		{RT_ARGV("--flight", "0"), "such as 5s"},
		{RT_ARGV("--flight", "2d"), "as in --flight 5s"},
		{RT_ARGV("--when", "handle"), "as in --when 'handle_request>50ms'"},
		{RT_ARGV("--when", ">5ms"), "names no function"},
		{RT_ARGV("--when", "handle>"), "as in --when 'handle_request>50ms'"},
		{RT_ARGV("--when", "handle>=5ms"), "as in --when 'handle_request>50ms'"},
		{RT_ARGV("--when", "handle>0"), "above 0"},
		{RT_ARGV("--flight-memory", "8M"), "as in --flight 5s --flight-memory 64M"},
		{RT_ARGV("--flight", "1s", "--flight-memory", "1K"), "at least 1M"},
		{RT_ARGV("--flight", "1s", "--when-limit", "1G"), "needs a trigger"},
		{RT_ARGV("--flight", "1s", "--summary"), "--summary"},
		{RT_ARGV("--when", "handle>5ms", "--summary"), "--summary"},
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		rt_expect_refusal(rt_record(cases[i].options, RT_ARGV("echo", "ran")).result, 125,
				  RT_ARGV(cases[i].words));
}
