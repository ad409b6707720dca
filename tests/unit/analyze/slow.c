/* `slow`, on traces whose every figure is known. */
#include "support/command.h"
#include "support/json.h"
#include "unit/trace/script.h"

#define SLOW(...) rt_test_run(RT_ARGV(RT_RINGTRACE, "slow", __VA_ARGS__))

enum {
	MAIN = 1,
	HANDLE,
	LOOKUP,
	REFILL,
	READ,
	IDLE,
};

#define NAMES RT_ARGV("main", "handle", "lookup", "refill", "read", "idle")

struct request {
	int lookups;
	uint64_t lookup_ticks, read_ticks;
};

static void handle(struct rt_script *script, struct request request)
{
	rt_script_enter(script, 0, HANDLE);
	for (int i = 0; i < request.lookups; i++)
		rt_script_call(script, LOOKUP, request.lookup_ticks);
	if (request.read_ticks) {
		rt_script_enter(script, 0, REFILL);
		rt_script_call(script, READ, request.read_ticks);
		rt_script_leave(script, 99);
	}
	rt_script_leave(script, 100);
}

static const char *sample(size_t block_ops)
{
	RT_SCRIPT script = {.names = NAMES, .block_ops = block_ops};
	rt_script_begin(&script);
	rt_script_enter(&script, 0, MAIN);
	for (int i = 0; i < 100; i++)
		handle(&script, (struct request){1, 999, 0});
	handle(&script, (struct request){1, 999, 900000});
	handle(&script, (struct request){50, 999, 0});
	handle(&script, (struct request){1, 8999, 0});
	rt_script_leave(&script, 0);
	for (int i = 0; i < 3; i++) {
		rt_script_next_thread(&script);
		rt_script_call(&script, i ? IDLE : READ, 1015000);
	}
	return rt_script_finish(&script);
}

Test(slow, each_slow_call_stands_beside_a_typical_one_with_its_cause)
{
	RT_EXPECT_TEXT(
		SLOW(sample(0), "handle").out,
		"The slowest call to handle took 901 us, and a typical one 1.10 us.\n"
		"900 us of the difference is in refill, which a typical call does not reach; "
		"mostly in read\n"
		"\n"
		"handle: 103 whole calls; p50 1.10 us, p99 49.9 us, max 901 us\n"
		"  1.00 us to  2.00 us           100  ████████████████████████████████████████\n"
		"  2.00 us to  5.00 us             0\n"
		"  5.00 us to  10.0 us             1  ▏\n"
		"  10.0 us to  20.0 us             0\n"
		"  20.0 us to  50.0 us             1  ▏\n"
		"  50.0 us to   500 us             0\n"
		"   500 us to  1.00 ms             1  ▏\n"
		"\n"
		"1. 901 us at 0.000110000 s, on thread 101 'worker'\n"
		"   +900 us  in refill, which a typical call does not reach; mostly in read\n"
		"\n"
		"     extra     this  typical      calls    typical  function\n"
		"   +900 us   901 us  1.10 us          1          1  handle\n"
		"   +900 us   900 us        -          1          0  ├ refill\n"
		"   +900 us   900 us        -          1          0  │ └ read\n"
		"     +0 ns   999 ns   999 ns          1          1  └ lookup\n"
		"\n"
		"  Meanwhile:\n"
		"   901 us  thread 102 'worker' in read\n"
		"   901 us  thread 103 'worker' and 1 more in idle\n"
		"\n"
		"2. 50.1 us at 0.001011200 s, on thread 101 'worker'\n"
		"  +49.0 us  in lookup, called 50 times against 1\n"
		"\n"
		"     extra     this  typical      calls    typical  function\n"
		"  +49.0 us  50.1 us  1.10 us          1          1  handle\n"
		"  +49.0 us  50.0 us   999 ns         50          1  └ lookup\n"
		"\n"
		"  Meanwhile:\n"
		"  3.80 us  thread 102 'worker' in read\n"
		"  3.80 us  thread 103 'worker' and 1 more in idle\n"
		"\n"
		"3. 9.10 us at 0.001061300 s, on thread 101 'worker'\n"
		"  +8.00 us  in lookup itself\n"
		"\n"
		"     extra     this  typical      calls    typical  function\n"
		"  +8.00 us  9.10 us  1.10 us          1          1  handle\n"
		"  +8.00 us  9.00 us   999 ns          1          1  └ lookup\n");
}

Test(slow, the_answer_does_not_depend_on_where_blocks_end)
{
	const char *whole = SLOW(sample(0), "handle", "--json").out;
	rt_test_json_parse(whole);
	for (size_t ops = 1; ops < 8; ops++)
		RT_EXPECT_TEXT(SLOW(sample(ops), "handle", "--json").out, whole);
}

Test(slow, filters_choose_the_calls_and_shape_their_trees)
{
	RT_EXPECT_CONTAINS(SLOW(sample(0), "handle", "--depth=1").out,
			   "\n900 us of the difference is in handle itself\n");
	RT_EXPECT_CONTAINS(SLOW(sample(0), "handle", "--skip=refill").out,
			   "is in read, which a typical call does not reach\n");
	RT_EXPECT_CONTAINS(SLOW(sample(0), "handle", "--from=1.0112ms").out,
			   "The slowest call to handle took 50.1 us");
	/* The other threads are what the user is looking for. */
	RT_EXPECT_CONTAINS(SLOW(sample(0), "handle", "--tid=101").out,
			   "thread 102 'worker' in read\n");
}

Test(slow, a_call_that_never_returned_is_the_slowest)
{
	RT_SCRIPT script = {.names = NAMES};
	rt_script_begin(&script);
	handle(&script, (struct request){1, 999, 0});
	rt_script_enter(&script, 0, HANDLE);
	rt_script_enter(&script, 0, LOOKUP);
	RT_SCRIPT_OP(&script, RT_OP_CLOSE, 5000000, RT_CLOSE_UNFINISHED);
	RT_SCRIPT_OP(&script, RT_OP_CLOSE, 0, RT_CLOSE_UNFINISHED);
	RT_EXPECT_CONTAINS(SLOW(rt_script_finish(&script), "handle").out,
			   "The slowest call to handle took at least 5.00 ms, and a typical one "
			   "1.10 us.\n5.00 ms of the difference is in lookup itself\n");
}

Test(slow, a_recursive_call_is_listed_once_and_a_twin_on_the_same_tick_is_not_in_it)
{
	RT_SCRIPT script = {.names = NAMES};
	rt_script_begin(&script);
	rt_script_enter(&script, 0, HANDLE);
	rt_script_enter(&script, 0, REFILL);
	rt_script_leave(&script, 0);
	rt_script_leave(&script, 0);
	for (int i = 0; i < 5; i++)
		rt_script_enter(&script, 0, HANDLE);
	for (int i = 0; i < 5; i++)
		rt_script_leave(&script, 1000);
	json_object *answer =
		rt_test_json_parse(SLOW(rt_script_finish(&script), "handle", "--json").out);
	cr_assert_eq(rt_test_json_count(answer, "slowest"), 1);
	json_object *tree = rt_test_json_field(rt_test_json_at(answer, "slowest", 0), "tree");
	cr_expect_eq(rt_test_json_int(tree, "calls"), 1);
	cr_expect_eq(rt_test_json_int(tree, "total_ns"), 5000);
	RT_JSON_EACH (child, tree, "children")
		cr_expect_eq(rt_test_json_int(child, "calls"),
			     !strcmp(rt_test_json_string(child, "name"), "handle"));
}

static void recurse(struct rt_script *script, int depth)
{
	for (int i = 0; i < depth; i++)
		rt_script_enter(script, 0, HANDLE);
	for (int i = 0; i < depth; i++)
		rt_script_leave(script, 1000);
}

Test(slow, the_typical_call_of_a_recursion_is_an_outermost_one)
{
	RT_SCRIPT script = {.names = NAMES, .block_ops = 50};
	rt_script_begin(&script);
	for (int i = 0; i < 100; i++)
		recurse(&script, i % 10 ? 8 : 1);
	recurse(&script, 2000);
	RT_EXPECT_CONTAINS(SLOW(rt_script_finish(&script), "handle").out,
			   "The slowest call to handle took 2.00 ms, and a typical one 8.00 us.\n");
}

Test(slow, time_that_is_spread_over_a_recursion_follows_no_one_call)
{
	RT_SCRIPT script = {.names = NAMES};
	rt_script_begin(&script);
	for (int i = 0; i < 10; i++)
		rt_script_enter(&script, 0, HANDLE);
	for (int i = 0; i < 10; i++)
		rt_script_leave(&script, i == 5 ? 2000 : 1000);
	RT_EXPECT_CONTAINS(
		SLOW(rt_script_finish(&script), "handle").out,
		"The slowest call to handle took 11.0 us, and there is no other to compare "
		"it with.\n11.0 us of that is in handle itself\n");
}

Test(slow, hostile_names_stay_text)
{
	RT_SCRIPT script = {.names = RT_ARGV("a\n\033[2J\xff")};
	rt_script_begin(&script);
	for (int thread = 0; thread < 2; thread++) {
		rt_script_call(&script, 1, 10);
		rt_script_call(&script, 1, 1000);
		rt_script_next_thread(&script);
	}
	const char *path = rt_script_finish(&script);
	const char *text = SLOW(path, "a*").out;
	RT_EXPECT_CONTAINS(text, "'worker' in a\\x0a\\x1b[2J\\xff\n");
	cr_expect_null(strpbrk(text, "\033\xff"));
	rt_test_json_parse(SLOW(path, "a*", "--json").out);
}

Test(slow, a_mistake_is_named_with_its_way_out)
{
	RT_EXPECT_TEXT(
		SLOW(sample(0), "handel").err,
		"ringtrace: no function in the trace matches 'handel'; did you mean 'handle'?\n");
	struct rt_test_result bare = SLOW(sample(0), "--only=main");
	cr_expect_eq(bare.status, 2);
	RT_EXPECT_CONTAINS(bare.err, "slow needs a function");
	struct rt_test_result absent = SLOW(sample(0), "refill", "--until=1us");
	cr_expect_eq(absent.status, 1);
	RT_EXPECT_CONTAINS(absent.err,
			   "no call to 'refill' is in the part of the trace that was read");
}

Test(slow, with_no_function_it_takes_the_one_whose_call_stands_out)
{
	struct rt_test_result bare = SLOW(sample(0));
	cr_expect_eq(bare.status, 0);
	RT_EXPECT_TEXT(bare.out, SLOW(sample(0), "handle").out);
	RT_EXPECT_CONTAINS(bare.err, "'handle' has the longest call");
}

Test(slow, a_cause_that_lies_below_the_tree_is_given_with_its_path)
{
	RT_SCRIPT script = {.function_count = 24};
	rt_script_begin(&script);
	for (int request = 0; request < 5; request++) {
		const uint32_t depth = request == 3 ? 23 : 20;
		for (uint32_t function = 1; function <= depth; function++)
			rt_script_enter(&script, 1, function);
		for (uint32_t left = 0; left < depth; left++)
			rt_script_leave(&script, request == 3 && !left ? 1000000 : 1);
	}
	RT_EXPECT_CONTAINS(SLOW(rt_script_finish(&script), "f1").out,
			   "\n  Further down: ... > f17 > f18 > f19 > f20 > f21 > f22 > f23\n");
}
