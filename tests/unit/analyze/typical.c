/* The typical call of `slow`, which comes from a sample of the blocks. */
#include "support/command.h"
#include "support/json.h"
#include "unit/trace/script.h"

Test(typical, the_median_call_is_found_in_whichever_of_many_blocks_it_is)
{
	enum {
		CALLS = 601
	};
	for (int place = 300; place < 304; place++) {
		RT_SCRIPT script = {.names = RT_ARGV("handle"), .block_ops = 2};
		rt_script_begin(&script);
		for (int i = 0; i < CALLS - 1; i++) {
			if (i == place)
				rt_script_call(&script, 1, 5000);
			rt_script_call(&script, 1, i % 2 ? 1000 : 9000);
		}
		json_object *answer = rt_test_json_parse(
			rt_test_run(RT_ARGV(RT_RINGTRACE, "slow", rt_script_finish(&script),
					    "handle", "--json"))
				.out);
		json_object *slowest = rt_test_json_at(answer, "slowest", 0);
		cr_expect_eq(rt_test_json_int(rt_test_json_field(slowest, "typical"), "total_ns"),
			     5000);
	}
}
