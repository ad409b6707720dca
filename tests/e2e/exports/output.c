/* Exports that are too large, that cannot be written, or that are asked for wrongly. */
#include <signal.h>

#include "e2e/exports/readers.h"
#include "e2e/harness/recording.h"
#include "unit/trace/script.h"

/* Their lengths are spread evenly from 1 to 1000 ns. */
static const char *many_calls(unsigned count)
{
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	for (unsigned i = 0; i < count; i++)
		rt_script_call(&script, 1, 1 + (i % 1000));
	return rt_script_finish(&script);
}

static const char *recursion(unsigned depth)
{
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	for (unsigned i = 0; i < depth; i++)
		rt_script_enter(&script, 1, 1 + (i * i / 7 % 8));
	return rt_script_finish(&script);
}

/* The reader leaves at the first byte, so whatever was said came before it. */
static const char *advice(const char *trace, const char *options)
{
	return rt_test_shell("'%s' export '%s' %s | head -c1 >/dev/null", RT_RINGTRACE, trace,
			     options)
		.err;
}

Test(output, too_many_calls_come_with_a_length_that_fits)
{
	const char *trace = many_calls(1200000);
	RT_EXPECT_TEXT(advice(trace, "--to speedscope"),
		       "ringtrace: 1,200,000 calls are too many for speedscope, which takes about "
		       "1,000,000; --longer-than 170ns keeps at most 997,200\n");
	RT_EXPECT_TEXT(advice(trace, "--to speedscope --longer-than 170ns"), "");
	RT_EXPECT_CONTAINS(advice(trace, "--to csv --rows calls"), "--longer-than 130ns");
	RT_EXPECT_TEXT(advice(trace, "--to perfetto"), "");
}

Test(output, deep_stacks_come_with_a_depth_that_fits)
{
	const char *trace = recursion(7000);
	RT_EXPECT_TEXT(advice(trace, "--to folded"),
		       "ringtrace: stacks of 24,503,500 frames in all are too many for "
		       "flamegraph.pl, which takes about 20,000,000; --depth 6324 fits\n");
	RT_EXPECT_TEXT(advice(trace, "--to folded --depth 6324"), "");
	RT_EXPECT_TEXT(advice(trace, "--to perfetto"),
		       "ringtrace: 7,000 levels of calls are too many for Perfetto in a browser; "
		       "--depth 255 fits\n");
	RT_EXPECT_TEXT(advice(trace, "--to perfetto --depth 255"), "");
}

static const char *words_of(enum rt_reader reader)
{
	const char *line = "";
	for (const char *const *word = rt_format_options(reader); *word; word++)
		line = rt_test_format("%s %s", line, *word);
	return line;
}

/* Every format but the table of functions writes more of it than the buffers hold. */
static const char *bulky(void)
{
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	for (unsigned i = 0; i < 250; i++)
		rt_script_enter(&script, 1, 1);
	for (unsigned i = 0; i < 30000; i++) {
		for (unsigned digits = (i % 16384) + 16384; digits > 1; digits /= 8)
			rt_script_enter(&script, 1, 1 + (digits % 8));
		while (script.stack.count > 250)
			rt_script_leave(&script, 1);
	}
	return rt_script_finish(&script);
}

Test(output, a_closed_pipe_is_quiet_and_a_failed_write_is_not)
{
	const char *trace = bulky();
	const char *output = rt_test_path("out");
	rt_test_write_text(output, "old");
	for (enum rt_reader reader = 0; reader < RT_READER_COUNT; reader++) {
		const char *export =
			rt_test_format("'%s' export '%s'%s", RT_RINGTRACE, trace, words_of(reader));
		RT_EXPECT_TEXT(rt_test_shell("%s | true", export).err, "");
		RT_EXPECT_TEXT(rt_test_shell("trap '' PIPE; (%s; echo $? >&2) | true", export).err,
			       "0\n");
		rt_expect_refusal(rt_test_shell("%s >/dev/full", export), 1,
				  RT_ARGV("cannot write the output: No space left on device"));
		rt_expect_refusal(rt_test_shell("ulimit -f 0; %s -o '%s'", export, output), 1,
				  RT_ARGV("out: File too large"));
	}
	RT_EXPECT_TEXT(rt_test_read_file(output, NULL), "old");
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV("ls", rt_test_scratch())), "1.0.rtrace\nout\n");
}

/* Its advice comes at once, and its stacks would take minutes. */
Test(output, a_killed_export_leaves_no_file)
{
	struct rt_test_process *export =
		rt_test_start(RT_ARGV("sh", "-c", "exec \"$@\" 2>&1", "sh", RT_RINGTRACE, "export",
				      recursion(200000), "--to=pprof", "-o", rt_test_path("out")));
	RT_EXPECT_CONTAINS(rt_test_read_line(export), "too many for pprof");
	cr_assert_eq(kill(rt_test_pid(export), SIGKILL), 0);
	cr_expect_eq(rt_test_finish(export).signal, SIGKILL);
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV("ls", rt_test_scratch())), "1.0.rtrace\n");
}

Test(output, an_option_that_the_format_has_no_use_for_is_refused)
{
	const char *const *export = RT_ARGV(RT_RINGTRACE, "export", many_calls(1));
	rt_expect_refusal(
		rt_test_run(rt_test_join(export, RT_ARGV("--to=chrome", "--weight=calls"))), 2,
		RT_ARGV("--weight calls", "--to speedscope, pprof or folded"));
	rt_expect_refusal(rt_test_run(rt_test_join(export, RT_ARGV("--rows=calls"))), 2,
			  RT_ARGV("--rows is for --to csv"));
}

Test(output, a_trace_with_no_calls_makes_files_that_open)
{
	const char *trace = many_calls(0);
	for (enum rt_reader reader = RT_READ_CHROME; reader <= RT_READ_SPEEDSCOPE; reader++)
		rt_test_json_parse(rt_test_read_file(rt_export_for(reader, trace, NULL), NULL));
	const char *table = rt_export_for(RT_READ_CSV, trace, NULL);
	cr_expect_eq(rt_test_json_count(rt_read_functions(RT_READ_CSV, RT_ARGV(table))[0], "rows"),
		     0);
}
