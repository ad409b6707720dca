/* `replay` folds repeats, and `tree` what is small; neither loses a call by it. */
#include "analyze/repeats.h"
#include "support/command.h"
#include "unit/analyze/model.h"

#define RINGTRACE(...) rt_test_output(RT_ARGV(RT_RINGTRACE, __VA_ARGS__))

static size_t count_lines(const char *text)
{
	size_t count = 0;
	for (; *text; text++)
		count += *text == '\n';
	return count;
}

Test(folding, replay_folds_repeats_across_blocks_and_threads)
{
	RT_SCRIPT script = {.names = RT_ARGV("main", "parse", "token", "read", "write"),
			    .block_ops = 1000};
	rt_script_begin(&script);
	rt_script_enter(&script, 0, 1);
	for (int i = 0; i < 4096; i++) {
		rt_script_enter(&script, 0, 2);
		for (int token = 0; token <= i % 2; token++)
			rt_script_call(&script, 3, i == 77 ? 5000 : 9);
		rt_script_leave(&script, 0);
	}
	rt_script_call(&script, 2, 10);
	for (int i = 0; i < 10000; i++) {
		rt_script_call(&script, 4, 10);
		rt_script_call(&script, 5, 20);
	}
	rt_script_leave(&script, 0);
	rt_script_next_thread(&script);
	for (int i = 0; i < 500; i++)
		rt_script_call(&script, 5, 100);
	const char *path = rt_script_finish(&script);
	RT_EXPECT_TEXT(RINGTRACE("replay", path),
		       "    start (s)     took  thread  function\n"
		       "                           101  --- thread 'worker' of app, pid 100\n"
		       "  0.000000000   391 us     101  main\n"
		       "  0.000000000  71.4 us     101    parse x 4,096, longest 10.0 us\n"
		       "  0.000000001  65.3 us     101      token x 6,144, longest 5.00 us\n"
		       "                           102  --- thread 'worker' of app, pid 100\n"
		       "  0.000000001  50.0 us     102  write x 500, longest 100 ns\n"
		       "  0.000071423    10 ns     101    parse\n"
		       "  0.000071434   100 us     101    read x 10,000 in turn, longest 10 ns\n"
		       "  0.000071445   200 us     101    write x 10,000 in turn, longest 20 ns\n");
	cr_expect_eq(count_lines(RINGTRACE("replay", path, "--all")), 3 + 1 + 10241 + 20000 + 500);
}

Test(folding, replay_folds_a_function_that_calls_itself)
{
	RT_SCRIPT script = {.names = RT_ARGV("main", "walk", "visit"), .block_ops = 1000};
	rt_script_begin(&script);
	rt_script_enter(&script, 0, 1);
	for (int i = 0; i < 10000; i++) {
		rt_script_enter(&script, 0, 2);
		rt_script_call(&script, 3, 9);
	}
	for (int i = 0; i < 10000; i++)
		rt_script_leave(&script, 0);
	rt_script_call(&script, 3, 10);
	rt_script_leave(&script, 0);
	RT_EXPECT_TEXT(
		RINGTRACE("replay", rt_script_finish(&script)),
		"    start (s)     took  thread  function\n"
		"                           101  --- thread 'worker' of app, pid 100\n"
		"  0.000000000   100 us     101  main\n"
		"  0.000000000   100 us     101    walk x 10,000, 10,000 deep, longest 100 us\n"
		"  0.000000001  90.0 us     101      visit x 10,000, longest 9 ns\n"
		"  0.000100001    10 ns     101    visit\n");
}

struct sums {
	uint64_t calls[2 * (RT_MODEL_FUNCTIONS + 1)], ns[2 * (RT_MODEL_FUNCTIONS + 1)], depths;
};

static void add(struct sums *sums, const struct rt_call *call, uint64_t count)
{
	sums->calls[call->callee] += count;
	sums->ns[call->callee] += call->duration_ns;
	sums->depths += count * (call->depth + 1) * (call->thread + 1) * (call->end + 1);
}

typedef RT_VECTOR(struct rt_call) call_list;

/* A call that is like its caller adds neither a level nor time. `earlier` holds those before. */
static void add_flattened(struct sums *sums, call_list *earlier, const struct rt_call *call)
{
	struct rt_call flat = *call;
	const struct rt_call *inner = call;
	for (size_t i = earlier->count; i-- && inner->depth;) {
		const struct rt_call *outer = &earlier->items[i];
		if (outer->thread != call->thread || outer->depth >= inner->depth)
			continue;
		if (rt_call_likeness(outer) == rt_call_likeness(inner)) {
			flat.depth--;
			flat.duration_ns *= inner != call;
		}
		inner = outer;
	}
	add(sums, &flat, 1);
	RT_MUST(RT_VECTOR_PUSH(earlier, *call));
}

Test(folding, folded_lines_hold_every_call_once_in_order_of_first_entry)
{
	uint64_t folded_away = 0;
	for (uint64_t seed = 0; seed < 200; seed++) {
		RT_CLEANUP(rt_vector_free) rt_model_calls calls = {0};
		RT_TRACE *trace = rt_must_open(rt_model_generate(seed, false, &calls));
		RT_CLEANUP(rt_selection_free) struct rt_selection selection = {0};
		RT_MUST(rt_select(trace, &(struct rt_filter){0}, &selection));
		struct sums plain = {0}, folded = {0};
		RT_CLEANUP(rt_timeline_close_at) struct rt_timeline *first = NULL, *second = NULL;
		RT_MUST(rt_timeline_open(&selection, &first));
		RT_CLEANUP(rt_vector_free) call_list earlier = {0};
		for (const struct rt_call *call;;) {
			RT_MUST(rt_timeline_next(first, &call));
			if (!call)
				break;
			add_flattened(&plain, &earlier, call);
		}

		RT_CLEANUP(rt_repeats_close_at) struct rt_repeats *repeats = NULL;
		RT_MUST(rt_timeline_open(&selection, &second));
		RT_MUST(rt_repeats_open(second, trace->threads.count, &repeats));
		uint64_t last_ns = 0;
		for (const struct rt_repeat *repeat;; last_ns = repeat->call.start_ns) {
			RT_MUST(rt_repeats_next(repeats, &repeat));
			if (!repeat)
				break;
			cr_assert_geq(repeat->call.start_ns, last_ns, "seed %lu", seed);
			add(&folded, &repeat->call, repeat->count);
			folded_away += repeat->count - 1;
		}
		cr_assert_arr_eq(&folded, &plain, sizeof(plain), "seed %lu", seed);
	}
	cr_expect_gt(folded_away, 0);
}

Test(folding, a_large_tree_fits_a_screen_and_says_what_it_left_out)
{
	RT_SCRIPT script = {.function_count = 200};
	rt_script_begin(&script);
	rt_script_enter(&script, 0, 1);
	rt_script_enter(&script, 0, 2);
	for (uint32_t function = 100; function < 200; function++)
		rt_script_call(&script, function, 9);
	rt_script_leave(&script, 1000000);
	rt_script_call(&script, 3, 500000);
	for (uint32_t function = 4; function < 100; function++)
		rt_script_call(&script, function, 10);
	rt_script_leave(&script, 0);
	const char *path = rt_script_finish(&script);
	RT_EXPECT_TEXT(
		RINGTRACE("tree", path),
		"    total     self         calls  function\n"
		"  1.50 ms    97 ns             1  f1\n"
		"  1.00 ms  1.00 ms             1  ├ f2 ...\n"
		"   500 us   500 us             1  ├ f3\n"
		"   960 ns   960 ns            96  └ ... 96 more\n"
		"\n"
		"... folds 196 smaller paths: give a function, --depth or --all to see them.\n");
	cr_expect_eq(count_lines(RINGTRACE("tree", path, "--all")), 1 + 199);
	cr_expect_eq(count_lines(RINGTRACE("tree", path, "--depth=2")), 1 + 99);
}

Test(folding, no_tree_takes_more_than_a_screen)
{
	size_t most = 0;
	for (uint64_t seed = 0; seed < 30; seed++) {
		RT_CLEANUP(rt_vector_free) rt_model_calls calls = {0};
		size_t lines =
			count_lines(RINGTRACE("tree", rt_model_generate(seed, true, &calls)));
		most = lines > most ? lines : most;
	}
	cr_expect(most > 40 && most < 50, "%zu", most);
}

Test(folding, a_name_that_would_fill_a_line_loses_its_long_template_arguments)
{
	const char *map = "std::map<std::string, std::vector<int, std::allocator<int> > >";
	const char *name = rt_test_format("lexer<%s, %s>::scan<char>::operator<", map, map);
	RT_SCRIPT script = {.names = RT_ARGV(name, map)};
	rt_script_begin(&script);
	rt_script_call(&script, 1, 20);
	rt_script_call(&script, 2, 10);
	const char *path = rt_script_finish(&script);
	const char *const *commands = RT_ARGV("tree", "replay");
	for (const char *const *command = commands; *command; command++) {
		RT_EXPECT_CONTAINS(RINGTRACE(*command, path),
				   "  lexer<...>::scan<char>::operator<\n");
		RT_EXPECT_CONTAINS(RINGTRACE(*command, path), rt_test_format("  %s\n", map));
		RT_EXPECT_CONTAINS(RINGTRACE(*command, path, "--all"), name);
	}
}
