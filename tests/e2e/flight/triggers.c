/* What --when saves. A limit is long where a tiny call must not reach it on a busy machine. */
#include <stdlib.h>
#include <sys/param.h>

#include "e2e/flight/flying.h"

static int64_t trigger_count(const char *trace, const char *key)
{
	return rt_test_json_int(rt_test_json_at(rt_flight_of(trace), "triggers", 0), key);
}

static void await_saved_calls(const char *trace, int64_t count)
{
	json_object *flight = NULL;
	while (!json_object_object_get_ex(rt_ask("info", trace, NULL), "flight", &flight) ||
	       trigger_count(trace, "saved_calls") < count)
		continue;
}

static void expect_planted_call_found(const char *const *options)
{
	struct rt_flying flying =
		rt_fly(rt_test_join(RT_ARGV("--when", "handle > 400ms"), options));
	rt_give_orders(&flying, "handle 2000000\npause 450000\nhandle 100\nhandle 1 450000\n"
				"pause 50000\nhandle 2000000\n");
	RT_EXPECT_CONTAINS(rt_land(&flying), "saved");
	RT_EXPECT_TEXT(rt_window_reasons(flying.trace), "trigger:handle\n");
	rt_expect_accounted(flying.trace, flying.events);
	RT_EXPECT_TEXT(rt_merged_paths(flying.trace),
		       "idler 0\nidler;wait_for_ever 0\nserve 0\nserve;handle 101\n");
	json_object *reason = rt_only_reason(flying.trace);
	cr_expect(rt_test_json_bool(reason, "returned"));
	cr_expect_eq(rt_test_json_int(reason, "tid"), flying.pid);
	cr_expect_geq(rt_test_json_int(reason, "duration_ns"), 450000000);

	json_object *slow = rt_ask("slow", flying.trace, NULL);
	cr_assert_eq(rt_test_json_count(slow, "slowest"), 1);
	cr_expect_eq(rt_test_json_int(rt_test_json_at(slow, "slowest", 0), "start_ns"),
		     rt_test_json_int(reason, "start_ns"));
}

Test(when, one_slow_call_among_millions_is_all_that_is_saved)
{
	expect_planted_call_found(NULL);
}

Test(when, a_tiny_function_stays_timed_and_unmuted_for_its_trigger)
{
	expect_planted_call_found(RT_ARGV("--fast", "--budget", "1%"));
}

Test(when, a_call_longer_than_the_window_is_saved_whole_with_other_threads)
{
	struct rt_flying flying =
		rt_fly(RT_ARGV("--flight", "20ms", "--when", "handle_in_*>400ms"));
	rt_give_orders(&flying,
		       "early 1000\npause 30000\ncompany 700000\npause 10000\nlate 1000\n");
	rt_land(&flying);
	RT_EXPECT_TEXT(rt_merged_paths(flying.trace),
		       "beside 1000\nidler 0\nidler;wait_for_ever 0\nserve 0\n"
		       "serve;handle_in_company 1\nserve;handle_in_company;early 1000\n"
		       "serve;handle_in_company;late 1000\n");
	rt_expect_accounted(flying.trace, flying.events);
	json_object *row = rt_function(rt_ask("report", flying.trace, NULL), "handle_in_company");
	cr_expect_geq(rt_test_json_number(row, "max_ns"), 0.69e9);
}

Test(when, a_call_that_has_not_returned_is_on_disk_already)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--when", "hang>10ms"));
	rt_test_send(flying.process, "hang\n");
	rt_test_read_line(flying.process);
	await_saved_calls(flying.trace, 1);
	cr_expect_not(rt_test_json_bool(rt_only_reason(flying.trace), "returned"));
	RT_EXPECT_CONTAINS(rt_merged_paths(flying.trace), "serve;hang 1\n");
	cr_expect_eq(rt_test_json_count(rt_ask("slow", flying.trace, NULL), "slowest"), 1);
	rt_give_orders(&flying, "\n");
	rt_land(&flying);
	cr_expect(rt_test_json_bool(rt_only_reason(flying.trace), "returned"));
	cr_expect_eq(trigger_count(flying.trace, "calls"), 1);
}

Test(when, a_crash_fills_in_the_time_around_earlier_windows)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--when", "handle>10ms"));
	rt_give_orders(&flying,
		       "early 1000\npause 20000\nhandle 1 20000\npause 300000\nlate 1000\n");
	rt_shoot_down(&flying);
	RT_EXPECT_TEXT(rt_window_reasons(flying.trace), "crash trigger:handle\n");
	RT_EXPECT_TEXT(rt_merged_paths(flying.trace),
		       "idler 1\nidler;wait_for_ever 1\nserve 1\nserve;early 1000\n"
		       "serve;handle 1\nserve;late 1000\n");
	rt_expect_accounted(flying.trace, flying.events);
	cr_expect_eq(rt_test_json_count(rt_ask("replay", flying.trace, RT_ARGV("--only", "serve")),
					"calls"),
		     1);
}

Test(when, waits_are_known_in_time_that_is_saved_after_a_later_window)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--when", "handle>10ms"));
	rt_give_orders(&flying, "company 600000\npause 300000\nhandle 1 20000\n");
	await_saved_calls(flying.trace, 1);
	rt_shoot_down(&flying);
	json_object *row = rt_function(rt_ask("report", flying.trace, NULL), "handle_in_company");
	cr_expect_eq(rt_test_json_int(rt_test_json_field(row, "split"), "unknown_ns"), 0);
}

Test(when, a_storm_is_counted_in_full_and_saved_in_part)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--when", "handle>50us"));
	rt_give_orders(&flying, "handle 2000 60\n");
	rt_land(&flying);
	cr_expect_eq(trigger_count(flying.trace, "calls"), 2000);
	/* Past the hour's hundred, only a call that is twice as long as all before it. */
	cr_expect_geq(trigger_count(flying.trace, "saved_calls"), 100);
	cr_expect_leq(trigger_count(flying.trace, "saved_calls"), 130);
	rt_expect_accounted(flying.trace, flying.events);
}

Test(when, a_call_that_hangs_after_the_limits_are_spent_is_saved_once_it_stands_out)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--when", "han*>300ms", "--when-limit", "1"));
	rt_give_orders(&flying, "handle 1 400000\n");
	await_saved_calls(flying.trace, 1);
	rt_test_send(flying.process, "hang\n");
	rt_test_read_line(flying.process);
	await_saved_calls(flying.trace, 2);
	rt_give_orders(&flying, "\n");
	rt_land(&flying);
	cr_expect_eq(trigger_count(flying.trace, "calls"), 2);
	cr_expect_eq(trigger_count(flying.trace, "saved_calls"), 2);
	rt_expect_accounted(flying.trace, flying.events);
}

Test(when, a_call_that_stands_out_is_listed_in_a_window_that_is_full)
{
	/* The first call's window goes on for a minute. */
	struct rt_flying flying = rt_fly(RT_ARGV("--flight", "10m", "--when", "handle>50us"));
	rt_give_orders(&flying, "handle 1 60\n");
	await_saved_calls(flying.trace, 1);
	rt_give_orders(&flying, "handle 150 60\nhandle 1 100000\n");
	rt_land(&flying);
	int64_t longest_ns = 0;
	RT_JSON_EACH (reason, rt_test_json_at(rt_flight_of(flying.trace), "windows", 0), "reasons")
		longest_ns = MAX(longest_ns, rt_test_json_int(reason, "duration_ns"));
	/* A busy machine may have held up one of the others for half as long. */
	cr_expect_geq(longest_ns, 49000000);
}

Test(when, the_limit_on_bytes_ends_the_window_of_a_call_that_goes_on)
{
	struct rt_flying flying = rt_fly(
		RT_ARGV("--flight", "1m", "--when", "wait_for_ever>1ms", "--when-limit", "1"));
	await_saved_calls(flying.trace, 1);
	rt_give_orders(&flying, "late 1000\n");
	rt_land(&flying);
	cr_expect(rt_test_json_bool(rt_only_reason(flying.trace), "cut_by_limit"));
	RT_EXPECT_TEXT(rt_merged_paths(flying.trace), "idler 1\nidler;wait_for_ever 1\nserve 1\n");
	rt_expect_accounted(flying.trace, flying.events);
}

Test(when, a_trigger_that_matches_no_function_fails_the_recording)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--when", "hnadle>5ms"));
	rt_give_orders(&flying, "handle 1\n");
	rt_expect_refusal(rt_test_finish(flying.process), 125,
			  RT_ARGV("--when 'hnadle' matches no function", "'handle'"));
}

Test(when, a_trigger_that_cannot_fire_is_told_of_before_the_program_runs)
{
	const char *const *command = RT_ARGV(rt_program("flight.c"), "serve");
	const char *const *triggers =
		RT_ARGV("--when=handle>5ms", "--when=hnadle>5ms", "--when=qsort>5ms");
	struct rt_test_process *process = rt_test_start(
		rt_test_join(RT_ARGV("sh", "-c", "exec \"$@\" 2>&1", "-"),
			     rt_record_command(rt_new_trace_path(), triggers, command)));
	RT_EXPECT_CONTAINS(
		rt_test_read_line(process),
		"ringtrace: --when 'hnadle' matches no function of flight or its libraries, so "
		"only a plugin or a child can set it off; did you mean 'handle'");
	RT_EXPECT_CONTAINS(rt_test_read_line(process), "--when 'qsort' matches only in libc.so.6,");
	cr_expect_eq(rt_test_finish(process).status, 125);
}

Test(when, a_trigger_on_a_function_that_is_left_out_says_so)
{
	struct rt_flying flying = rt_fly(RT_ARGV("--when", "handle>5ms", "--skip", "handle"));
	rt_give_orders(&flying, "handle 1\n");
	rt_expect_refusal(rt_test_finish(flying.process), 125, RT_ARGV("--only and --skip"));
}
