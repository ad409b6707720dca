/* The limits on what a command line may ask for. */

#include "e2e/limits/capped.h"
#include "proto/choice.h"

enum {
	FUNCTIONS = 20000
};

static const char *const *program(void)
{
	return rt_test_join(RT_ARGV(rt_program_of_many_functions(FUNCTIONS, "shop_cart")), NULL);
}

Test(limits, the_most_patterns_choose_quickly_among_many_functions)
{
	const char *const *exact = rt_numbered_words("--skip", "shop_cart", RT_MAX_PATTERNS - 1);
	struct rt_recording recording =
		rt_record_capped(rt_test_join(exact, RT_ARGV("--skip", "*t19???")), program());
	cr_assert(recording.result.status == 0, "%s", recording.result.err);
	json_object *report = rt_ask("report", recording.trace, NULL);
	cr_expect_eq(rt_test_json_count(report, "functions"),
		     FUNCTIONS - (RT_MAX_PATTERNS - 1) - 1000);
	cr_expect_eq(rt_test_json_int(rt_function(report, "shop_cart4095"), "calls"), 2);
}

Test(limits, many_patterns_that_match_nothing_get_a_short_answer)
{
	struct rt_test_result result =
		rt_record_capped(rt_numbered_words("--only", "shop_kart", 3000), program()).result;
	rt_expect_refusal(result, 125,
			  RT_ARGV("'shop_kart9' matches no function that ran; did you mean "
				  "'shop_cart9', ",
				  "2,990 more patterns match nothing, from 'shop_kart10' on"));
}

static const char *const *triggers(const char *stem, int count)
{
	const char **words = (const char **)rt_numbered_words(NULL, stem, count);
	for (int i = 0; i < count; i++)
		words[i] = rt_test_format("--when=%s>1s", words[i]);
	return words;
}

Test(limits, the_most_triggers_are_checked_quickly_and_get_a_short_answer)
{
	const char *const *all = rt_test_join(triggers("shop_cart", RT_MAX_PATTERNS - 1000),
					      triggers("shop_kart", 1000));
	rt_expect_refusal(rt_record_capped(all, program()).result, 125,
			  RT_ARGV("can set it off; did you mean 'shop_cart9', ",
				  "990 more triggers match no function that is recorded, from "
				  "'shop_kart10' on"));
}

Test(limits, many_triggers_that_stay_idle_get_a_short_notice)
{
	const char *const *command = RT_ARGV(rt_program("flight.c"), "serve");
	struct rt_test_process *process = rt_test_start(rt_test_join(
		RT_ARGV("sh", "-c", "exec \"$@\" 2>&1", "-"),
		rt_record_command(rt_new_trace_path(), triggers("idle", 1000), command)));
	rt_test_send(process, "handle 1\n");
	while (!strstr(rt_test_read_line(process), "--when 'idle9' matched no function that ran"))
		continue;
	RT_EXPECT_CONTAINS(rt_test_read_line(process),
			   "990 more triggers matched none either, from 'idle10' on");
	cr_expect_eq(rt_test_finish(process).status, 125);
}

Test(limits, more_patterns_or_longer_ones_are_refused_by_every_way_in)
{
	const char *const *commands[] = {RT_ARGV("record", "--", "true"),
					 RT_ARGV("record", "--daemon", "--", "true"),
					 RT_ARGV("env")};
	const char *const *choices[] = {
		rt_numbered_words("--patch", "f", RT_MAX_PATTERNS + 1),
		rt_numbered_words("--patch", rt_test_format("%032765d", 0), 2)};
	const char *const refusals[] = {"more than 4096 patterns; join some",
					"the limit of 64 KiB in all; join some"};
	for (size_t i = 0; i < 6; i++) {
		const char *const *command = commands[i / 2];
		const char *const *start =
			rt_test_join(RT_ARGV(RT_RINGTRACE, command[0]), choices[i % 2]);
		rt_expect_refusal(rt_run_capped(rt_test_join(start, command + 1)), i < 4 ? 125 : 1,
				  RT_ARGV(refusals[i % 2]));
	}
}

Test(limits, a_services_patterns_have_less_room)
{
	const char *const *env = RT_ARGV(RT_RINGTRACE, "env", "--patch");
	cr_expect_eq(rt_run_capped(rt_test_join(env, RT_ARGV(rt_test_format("%02046d", 0)))).status,
		     0);
	rt_expect_refusal(rt_run_capped(rt_test_join(env, RT_ARGV(rt_test_format("%02047d", 0)))),
			  1, RT_ARGV("the limit of 2048 bytes"));
}

Test(limits, a_number_past_its_limit_is_refused_with_the_limit)
{
	rt_expect_refusal(
		rt_run_capped(RT_ARGV(RT_RINGTRACE, "record", "--ring-size", "1025M", "true")), 125,
		RT_ARGV("from 1K to 1G"));
	rt_expect_refusal(rt_run_capped(RT_ARGV(RT_RINGTRACE, "slow", "--top", "1001", "main")), 2,
			  RT_ARGV("at most 1000"));
}
