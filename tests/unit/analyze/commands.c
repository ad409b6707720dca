/* The reading commands, as a user runs them, on traces whose every figure is known. */
#include "support/command.h"
#include "support/json.h"
#include "unit/trace/script.h"

#define RINGTRACE(...) rt_test_run(RT_ARGV(RT_RINGTRACE, __VA_ARGS__))

static const char *const commands[] = {"report", "tree", "replay", "info", "export"};

static const char *write_sample(struct rt_script *script)
{
	script->names = RT_ARGV("main", "parse", "operator*", "operator+");
	rt_script_begin(script);
	rt_script_enter(script, 0, 1);
	rt_script_enter(script, 1000, 2);
	rt_script_op(script, RT_OP_ENTER + rt_script_callee(3, true), 10, NULL, 0);
	rt_script_leave(script, 20);
	RT_SCRIPT_OP(script, RT_OP_CLOSE, 4970, RT_CLOSE_UNWOUND);
	rt_script_end_block(script);
	rt_script_call(script, 3, 300);
	rt_script_end_block(script);
	rt_script_call(script, 4, 2000000);
	rt_script_leave(script, 698);
	return rt_script_finish(script);
}

static const char *sample(void)
{
	RT_SCRIPT script = {0};
	return write_sample(&script);
}

Test(commands, report_prints_a_row_for_each_function)
{
	RT_EXPECT_TEXT(
		RINGTRACE("report", sample()).out,
		" self%     self    total         calls      min      p50      p99      max  "
		"function\n"
		" 99.7%  2.00 ms  2.00 ms             1  2.00 ms  2.00 ms  2.00 ms  2.00 ms  "
		"operator+\n"
		"  0.2%  4.98 us  5.00 us             1  5.00 us  5.00 us  5.00 us  5.00 us  "
		"parse\n"
		"  0.1%  1.70 us  2.01 ms             1  2.01 ms  2.01 ms  2.01 ms  2.01 ms  main\n"
		"  0.0%   320 ns   320 ns             2    20 ns    20 ns   300 ns   300 ns  "
		"operator*"
		"  [1 inlined]\n");
	RT_EXPECT_TEXT(RINGTRACE("report", sample(), "--by", "thread").out,
		       " self%     self    total         calls  thread\n"
		       "100.0%  2.01 ms  2.01 ms             5  worker  (tid 101, pid 100)\n");
}

Test(commands, tree_puts_the_costliest_first_and_can_be_inverted)
{
	RT_EXPECT_TEXT(RINGTRACE("tree", sample()).out,
		       "    total     self         calls  function\n"
		       "  2.01 ms  1.70 us             1  main\n"
		       "  2.00 ms  2.00 ms             1  ├ operator+\n"
		       "  5.00 us  4.98 us             1  ├ parse\n"
		       "    20 ns    20 ns             1  │ └ operator*  [inlined]\n"
		       "   300 ns   300 ns             1  └ operator*\n");
	RT_EXPECT_TEXT(RINGTRACE("tree", sample(), "operator*", "--callers").out,
		       "    total     self         calls  function, and under it its callers\n"
		       "   300 ns   300 ns             1  operator*\n"
		       "   300 ns   300 ns             1  └ main\n"
		       "    20 ns    20 ns             1  operator*  [inlined]\n"
		       "    20 ns    20 ns             1  └ parse\n"
		       "    20 ns    20 ns             1    └ main\n");
}

Test(commands, a_damaged_block_is_a_gap_that_no_call_spans)
{
	RT_SCRIPT script = {0};
	const char *path = write_sample(&script);
	script.frames.bytes.items[script.blocks.items[1].end - 1] ^= 1;
	rt_test_write_file(path, script.frames.bytes.items, script.frames.bytes.count);
	RT_EXPECT_TEXT(RINGTRACE("replay", path).out,
		       "    start (s)     took  thread  function\n"
		       "                           101  --- thread 'worker' of app, pid 100\n"
		       "  0.000000000  6.00 us     101  main  [unfinished]\n"
		       "  0.000001000  5.00 us     101    parse  [unwound]\n"
		       "  0.000001010    20 ns     101      operator*  [inlined]\n"
		       "  0.000006000   301 ns     101  --- gap: 2 events were lost because their "
		       "block of the trace is damaged\n"
		       "  0.000006301  2.00 ms     101  main  [begun earlier]\n"
		       "  0.000006302  2.00 ms     101    operator+\n");
	for (size_t i = 0; i < RT_COUNT(commands); i++)
		RT_EXPECT_TEXT(RINGTRACE(commands[i], path).err,
			       "ringtrace: 2 events were lost because their block of the trace is "
			       "damaged\n");
	json_object *report = rt_test_json_parse(RINGTRACE("report", path, "--json").out);
	cr_expect_null(rt_test_json_field(rt_test_json_find(report, "functions", "name", "main"),
					  "max_ns"));
}

Test(commands, a_block_whose_count_is_not_that_of_its_ops_is_damaged)
{
	for (int excess = -1; excess <= 1; excess += 2) {
		RT_SCRIPT script = {0};
		rt_script_begin(&script);
		rt_script_call(&script, 1, 10);
		rt_script_end_block(&script);
		rt_script_call(&script, 2, 10);
		RT_SCRIPT_OP(&script, RT_OP_STALL, 5, 5);
		script.builder.columns.events += excess;
		const char *path = rt_script_finish(&script);
		json_object *report = rt_test_json_parse(RINGTRACE("report", path, "--json").out);
		cr_expect_eq(rt_test_json_int(report, "events"), 2);
		cr_expect_eq(rt_test_json_int(report, "lost_events"), 2 + excess);
		cr_expect_eq(rt_test_json_count(report, "functions"), 1);
		for (const char *const *each = RT_ARGV("tree", "replay", "export"); *each; each++)
			RT_EXPECT_CONTAINS(RINGTRACE(*each, path).err,
					   "block of the trace is damaged");
	}
}

Test(commands, each_says_that_a_trace_was_cut)
{
	const char *path = sample();
	for (off_t size = 600; size >= 0; size -= 200) {
		cr_assert_eq(truncate(path, size), 0);
		for (size_t i = 0; i < RT_COUNT(commands); i++) {
			struct rt_test_result result = RINGTRACE(commands[i], path);
			cr_expect_eq(result.status, 0);
			RT_EXPECT_CONTAINS(result.err, "was cut short");
		}
	}
}

Test(commands, a_time_range_counts_its_own_events_and_reads_no_others)
{
	RT_SCRIPT script = {0};
	const char *path = write_sample(&script);
	script.frames.bytes.items[script.blocks.items[2].end - 1] ^= 1;
	rt_test_write_file(path, script.frames.bytes.items, script.frames.bytes.count);
	for (size_t i = 0; strcmp(commands[i], "export"); i++) {
		json_object *answer = rt_test_json_parse(
			RINGTRACE(commands[i], path, "--from=1010ns", "--until=6.3us", "--json")
				.out);
		cr_expect_eq(rt_test_json_int(answer, "events"), 3);
		cr_expect_eq(rt_test_json_int(answer, "lost_events"), 0);
	}
}

Test(commands, hostile_names_stay_text)
{
	RT_SCRIPT script = {.names = RT_ARGV("a;b\n\033[2J\"\xff")};
	rt_script_begin(&script);
	rt_script_call(&script, 1, 10);
	const char *path = rt_script_finish(&script);
	for (size_t i = 0; strcmp(commands[i], "info"); i++) {
		RT_EXPECT_CONTAINS(RINGTRACE(commands[i], path).out, " a;b\\x0a\\x1b[2J\"\\xff\n");
		const char *json = RINGTRACE(commands[i], path, "--json").out;
		rt_test_json_parse(json);
		RT_EXPECT_CONTAINS(json, "\"a;b\\u000a\\u001b[2J\\\"\\ufffd\"");
	}
	RT_EXPECT_TEXT(RINGTRACE("export", path).out, "a\\x3bb\\x0a\\x1b[2J\"\\xff 10\n");
}

Test(commands, folded_has_one_line_for_each_stack_of_names)
{
	RT_SCRIPT script = {.names = RT_ARGV("main", "twin", "twin")};
	rt_script_begin(&script);
	rt_script_enter(&script, 0, 1);
	rt_script_call(&script, 2, 10);
	rt_script_call(&script, 3, 20);
	rt_script_op(&script, RT_OP_ENTER + rt_script_callee(2, true), 1, NULL, 0);
	const char *path = rt_script_finish(&script);
	RT_EXPECT_TEXT(RINGTRACE("export", path, "--to=folded").out, "main 3\nmain;twin 30\n");
	RT_EXPECT_TEXT(RINGTRACE("export", path, "--weight=calls").out, "main 1\nmain;twin 3\n");
	RT_EXPECT_CONTAINS(RINGTRACE("report", path).out, "twin  (app, app.c:3)\n");
}

Test(commands, a_failed_export_leaves_the_old_file_and_no_other)
{
	const char *output = rt_test_path("out");
	rt_test_write_text(output, "old");
	struct rt_test_result result = rt_test_shell("ulimit -f 0; exec '%s' export '%s' -o '%s'",
						     RT_RINGTRACE, sample(), output);
	cr_expect_eq(result.status, 1);
	RT_EXPECT_TEXT(result.err,
		       rt_test_format("ringtrace: cannot write %s: File too large\n", output));
	RT_EXPECT_TEXT(rt_test_read_file(output, NULL), "old");
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV("ls", rt_test_scratch())), "1.0.rtrace\nout\n");

	cr_expect_eq(RINGTRACE("export", sample(), "-o", output, "--depth=1").status, 0);
	RT_EXPECT_TEXT(rt_test_read_file(output, NULL), "main 2007000\n");
}

Test(commands, a_closed_pipe_is_quiet_and_a_full_disk_is_not)
{
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	for (int i = 0; i < 100000; i++)
		rt_script_call(&script, 1, 10);
	const char *path = rt_script_finish(&script);
	RT_EXPECT_TEXT(rt_test_shell("'%s' replay '%s' | head -c1", RT_RINGTRACE, path).err, "");
	RT_EXPECT_TEXT(
		rt_test_shell("trap '' PIPE; '%s' replay '%s' | head -c1", RT_RINGTRACE, path).err,
		"");
	struct rt_test_result full =
		rt_test_shell("'%s' replay '%s' >/dev/full", RT_RINGTRACE, path);
	cr_expect_eq(full.status, 1);
	RT_EXPECT_TEXT(full.err, "ringtrace: cannot write the output: No space left on device\n");
}

Test(commands, a_mistake_is_named_with_its_way_out)
{
	static const struct {
		const char *command, *argument;
		int status;
		const char *message;
	} mistakes[] = {
		{"reprot", "--json", 2, "unknown command 'reprot'; did you mean 'report'?"},
		{"report", "--srot=self", 2, "unknown option '--srot'; did you mean 'sort'?"},
		{"report", "--by=file", 2,
		 "--by: 'file' is not one of function|module|thread|process"},
		{"report", "--depth", 2, "--depth needs a value (N)"},
		{"report", "--json=yes", 2, "--json takes no value"},
		{"report", "extra", 2, "unexpected operand 'extra'"},
		{"replay", "--until=0", 2, "--until: it must be at least 1ns, such as 5s"},
		{"replay", "--from=1s", 1,
		 "--from 1.00 s is past the end of the trace, which lasts 2.01 ms"},
		{"tree", "prase", 1,
		 "no function in the trace matches 'prase'; did you mean 'parse'?"},
		{"tree", "--skip=Pars*", 1,
		 "no function in the trace matches 'Pars*'; did you mean 'parse'?"},
		{"info", "--tid=7", 1,
		 "there is no thread 7 in the trace; the nearest is 101; 'ringtrace info' lists "
		 "them all"},
	};
	for (size_t i = 0; i < RT_COUNT(mistakes); i++) {
		struct rt_test_result result =
			RINGTRACE(mistakes[i].command, sample(), mistakes[i].argument);
		cr_expect_eq(result.status, mistakes[i].status, "%s", mistakes[i].argument);
		RT_EXPECT_TEXT(rt_test_format("%.*s", (int)strcspn(result.err, "\n"), result.err),
			       rt_test_format("ringtrace: %s", mistakes[i].message));
		RT_EXPECT_TEXT(result.out, "");
	}
}

Test(commands, an_exact_name_is_no_glob_for_the_rows_of_tail_calls)
{
	RT_SCRIPT script = {
		.names = RT_ARGV("main", "operator*", "operator* [tail call or caller]",
				 "operator+", "operator+ [tail call or caller]"),
	};
	rt_script_begin(&script);
	rt_script_enter(&script, 0, 1);
	for (uint32_t function = 2; function <= 5; function++)
		rt_script_call(&script, function, 1000ULL * function);
	rt_script_leave(&script, 0);
	json_object *report = rt_test_json_parse(
		rt_test_output(RT_ARGV(RT_RINGTRACE, "report", "--json", rt_script_finish(&script),
				       "--only", "operator*")));
	const char *names = "";
	RT_JSON_EACH (function, report, "functions")
		names = rt_test_format("%s%s\n", names, rt_test_json_string(function, "name"));
	RT_EXPECT_TEXT(names, "operator* [tail call or caller]\noperator*\n");
}
