/* `ringtrace top`, on a terminal and with none. */
#include <signal.h>

#include "e2e/attach/attaching.h"
#include "e2e/service/recorded.h"
#include "e2e/summary/terminal.h"
#include "support/files.h"

#define BRISK "--interval", "50ms"
/* A row of the table, as a pattern. */
#define ROW(name) "[^\n]*  " name "\n"
#define FIRST_ROW(heading, name) heading "\n" ROW(name)

static const char *const *pulse(void)
{
	return rt_test_join(RT_ARGV(rt_program("summed.c"), "pulse"), NULL);
}

static const char *pid_of(const struct rt_test_process *process)
{
	return rt_test_format("%d", rt_test_pid(process));
}

static const char *const *top(const char *operand, const char *const *options)
{
	return rt_test_join(RT_ARGV(RT_RINGTRACE, "top", operand), options);
}

static int64_t calls_of(json_object *table, const char *key, const char *name)
{
	RT_JSON_EACH (row, table, key) {
		if (strcmp(rt_test_json_string(row, "name"), name) == 0)
			return rt_test_json_int(row, "calls");
	}
	return 0;
}

static json_object *next_table(struct rt_test_process *watcher)
{
	return rt_test_json_parse(rt_test_read_line(watcher));
}

/* Every call is in exactly one table, and the tables go on until the program ends. */
static void expect_each_marker_once(struct rt_test_process *program, const char *operand)
{
	/* Little output, as one pipe goes unread while the other is. */
	const char *const *options = RT_ARGV("--json", "--interval", "100ms", "--filter", "[mn]a*");
	struct rt_test_process *watchers[2];
	for (size_t i = 0; i < 2; i++) {
		watchers[i] = rt_test_start(top(operand, options));
		while (!calls_of(next_table(watchers[i]), "functions", "nap"))
			;
	}
	for (int i = 0; i < 30; i++) {
		rt_test_send(program, "m");
		RT_EXPECT_TEXT(rt_test_read_line(program), "marked");
	}
	for (size_t i = 0; i < 2; i++) {
		int64_t markers = 0;
		for (int tables_after = 0; tables_after < 3; tables_after += markers >= 30)
			markers += calls_of(next_table(watchers[i]), "functions", "marker");
		cr_expect_eq(markers, 30);
	}
	cr_expect_eq(rt_test_finish(program).status, 0);
	for (size_t i = 0; i < 2; i++) {
		struct rt_test_result result = rt_test_finish(watchers[i]);
		cr_expect_eq(result.status, 0);
		RT_EXPECT_CONTAINS(result.err, "has ended\n");
	}
}

Test(top, it_attaches_to_a_process_that_nothing_records)
{
	struct rt_test_process *program = rt_start_waiting(pulse());
	expect_each_marker_once(program, pid_of(program));
}

Test(top, it_joins_a_recording_of_any_mode_and_leaves_that_whole)
{
	const char *const *modes[] = {NULL, RT_ARGV("--summary"), RT_ARGV("--fast")};
	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++) {
		const char *trace = rt_new_trace_path();
		struct rt_test_process *record =
			rt_start_waiting(rt_record_command(trace, modes[i], pulse()));
		expect_each_marker_once(record, pid_of(record));
		rt_expect_counts(trace, "pulse 1\nmarker 30\n");
		rt_expect_nothing_lost(trace);
	}
}

Test(top, it_joins_a_flight_recording)
{
	struct rt_test_process *record = rt_start_waiting(
		rt_record_command(rt_new_trace_path(), RT_ARGV("--flight", "5s"), pulse()));
	expect_each_marker_once(record, pid_of(record));
}

Test(top, it_joins_a_recording_of_ringtraced)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	struct rt_test_process *record = rt_start_waiting(rt_daemon_record_command(NULL, pulse()));
	const char *id = rt_await_trace(0);
	expect_each_marker_once(record, id);
	rt_expect_counts(rt_await_ended_trace(0), "marker 30\n");
	cr_expect_eq(RT_RUN("top", id).status, 1);
	rt_daemon_stop(daemon, SIGTERM);
}

Test(top, it_stores_nothing_and_leaves_the_process_as_it_was)
{
	struct rt_test_process *service = rt_start_service(NULL, rt_program("service.c"));
	cr_assert(!chdir(rt_test_scratch()));
	const char *before = rt_test_shell("ls -A").out;
	RT_EXPECT_TEXT(
		strchr(rt_test_output(top(pid_of(service), RT_ARGV(BRISK, "-n", "1"))), '\n'),
		"\n    self/s   total/s      calls/s       p50       p99  function\n\n");
	RT_EXPECT_TEXT(rt_test_shell("ls -A").out, before);
	rt_expect_attachable(service, rt_test_pid(service));
	rt_expect_clean_end(service, "");
}

Test(top, a_snapshot_has_rates_percentiles_and_callers)
{
	struct rt_test_process *program = rt_start_waiting(pulse());
	struct rt_test_process *watcher =
		rt_test_start(top(pid_of(program), RT_ARGV("--json", "--interval", "200ms")));
	json_object *table;
	while (calls_of(table = next_table(watcher), "functions", "nap") < 5)
		;
	json_object *nap = rt_function(table, "nap"), *tick = rt_function(table, "tick");
	cr_expect_geq(rt_test_json_int(nap, "p50_ns"), 4900000);
	cr_expect_geq(rt_test_json_int(nap, "p99_ns"), rt_test_json_int(nap, "p50_ns"));
	cr_expect_float_eq(rt_test_json_number(tick, "calls_per_second"),
			   1e9 * rt_test_json_number(tick, "calls") /
				   rt_test_json_number(table, "interval_ns"),
			   0.1);
	cr_expect_eq(rt_test_json_count(tick, "callers"), 2);
	cr_expect_eq(calls_of(tick, "callers", "often") + calls_of(tick, "callers", "seldom"),
		     rt_test_json_int(tick, "calls"));
	kill(rt_test_pid(watcher), SIGINT);
	cr_expect_eq(rt_test_finish(watcher).status, 0);
	cr_expect_eq(rt_test_finish(program).status, 0);
}

Test(top, bad_input_is_refused_with_the_way_out)
{
	rt_expect_refusal(RT_RUN("top", "shop"), 2, RT_ARGV("such as 4242"));
	rt_expect_refusal(RT_RUN("top", "shop", "--interval", "1ms"), 2, RT_ARGV("--interval 2s"));
	struct rt_test_process *hookless = rt_start_waiting(
		RT_ARGV(rt_compile(&rt_hookless_toolchain, "summed.c", NULL), "pulse"));
	rt_expect_refusal(RT_RUN("top", pid_of(hookless), "--only", "no_such_function"), 1,
			  RT_ARGV("ringtrace: "));
	rt_test_finish(hookless);
	struct rt_test_process *record =
		rt_start_waiting(rt_record_command(rt_new_trace_path(), NULL, pulse()));
	rt_expect_refusal(RT_RUN("top", pid_of(record), "--only", "tick"), 1,
			  RT_ARGV("--filter 'cart_*'"));
	rt_test_finish(record);
}

Test(top, keys_sort_filter_and_show_callers)
{
	struct rt_test_process *program = rt_start_waiting(pulse());
	struct rt_terminal *terminal =
		rt_terminal_start(top(pid_of(program), RT_ARGV(BRISK)), 24, 80);
	const struct {
		const char *keys, *screen;
	} steps[] = {
		{"", FIRST_ROW(">self/s[^\n]*", "nap")},
		{"c", FIRST_ROW(">calls/s[^\n]*", "tick")},
		{"\n", "callers of tick\n" FIRST_ROW("[^\n]*  caller", "often") ROW("seldom") "\n"},
		{"\033OB\n", "callers of seldom\n" FIRST_ROW("[^\n]*  caller", "pulse") "\n"},
		{"\033OD\033ODn", FIRST_ROW(">function", "disguised") ROW("nap") ROW("often")},
		{"/SELq\177", FIRST_ROW("function", "seldom") "\n+filter: SEL_"},
		{"\n9", FIRST_ROW(">p99  function", "seldom") "\n+filter: SEL +Esc clear"},
		{"\033", ROW("nap") ".*\nq quit"},
		{"/*t*n\np", "^PAUSED.*" FIRST_ROW("function", "often") "\n"},
	};
	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
		rt_terminal_type(terminal, steps[i].keys);
		rt_terminal_await(terminal, steps[i].screen);
	}
	rt_terminal_type(terminal, "q");
	struct rt_terminal_end end = rt_terminal_finish(terminal);
	cr_expect(end.status == 0 && end.is_restored);
	cr_expect_eq(rt_test_finish(program).status, 0);
}

Test(top, it_follows_a_resize_and_ends_with_the_process)
{
	struct rt_test_process *program = rt_start_waiting(pulse());
	struct rt_terminal *terminal =
		rt_terminal_start(top(pid_of(program), RT_ARGV(BRISK, "--sort", "name")), 24, 80);
	rt_terminal_await(terminal, ROW("tick") "\n{14}q quit[^\n]*\n$");
	rt_terminal_resize(terminal, 6, 58);
	rt_terminal_await(terminal, "^process[^\n]*\n\n" FIRST_ROW("[^\n]*>fun", "dis")
					    ROW("nap") "q quit[^\n]*\n$");
	rt_terminal_resize(terminal, 1, 2);
	rt_terminal_await(terminal, "^pr\n$");
	rt_terminal_resize(terminal, 40, 120);
	rt_terminal_await(terminal, ROW("tick") "\n{30}q quit[^\n]*pause\n$");

	const char *pid = pid_of(program);
	kill(rt_test_pid(program), SIGKILL);
	rt_test_finish(program);
	struct rt_terminal_end end = rt_terminal_finish(terminal);
	cr_expect(end.status == 0 && end.is_restored);
	RT_EXPECT_CONTAINS(end.screen, rt_test_format("ringtrace: process %s has ended\n", pid));
}

Test(top, a_hostile_name_stays_text)
{
	const char *name = "\033]0;x\a\033[2J%s\"\n\xff\xe2\x80\xa8\xe6\x97\xa5";
	const char *binary = rt_copy_binary(rt_program("summed.c"), "hostile");
	rt_test_output(RT_ARGV("objcopy", "--strip-debug", "--redefine-sym",
			       rt_test_format("disguised=%s", name), binary));
	struct rt_test_process *program = rt_start_waiting(RT_ARGV(binary, "pulse"));
	const char *shown = "  \\x1b]0;x\\x07\\x1b[2J%s\"\\x0a\\xff\\xe2\\x80\\xa8\xe6\x97\xa5\n";
	struct rt_terminal *terminal =
		rt_terminal_start(top(pid_of(program), RT_ARGV(BRISK)), 24, 120);
	RT_EXPECT_CONTAINS(rt_terminal_await(terminal, "\xe6\x97\xa5\n"), shown);

	struct rt_test_process *text = rt_test_start(top(pid_of(program), RT_ARGV(BRISK)));
	const char *line;
	while (!strstr(line = rt_test_read_line(text), "[2J"))
		;
	RT_EXPECT_CONTAINS(rt_test_format("%s\n", line), shown);
	struct rt_test_process *json =
		rt_test_start(top(pid_of(program), RT_ARGV(BRISK, "--json")));
	while (!calls_of(next_table(json), "functions",
			 "\033]0;x\a\033[2J%s\"\n\xef\xbf\xbd\xe2\x80\xa8\xe6\x97\xa5"))
		;
	rt_terminal_type(terminal, "\003");
	struct rt_terminal_end end = rt_terminal_finish(terminal);
	cr_expect(end.status == 0 && end.is_restored);
	rt_test_finish(program);
	rt_test_finish(text);
	rt_test_finish(json);
}
