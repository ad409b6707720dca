/* Trace files, through each command that reads them. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "analyze/profile.h"
#include "fuzz/questions.h"
#include "fuzz/trace_files.h"
#include "trace/format.h"

/* In the current directory. */
#define TRACE "input.trace"

enum {
	MOST_FILES = 8,
};

/* Kept inputs name these by their place, so a new one goes last. */
static const struct rt_question questions[] = {
	{&rt_report_command, RT_AS_TEXT, {0}},
	{&rt_report_command, RT_AS_JSON, {"--json"}},
	{&rt_report_command, RT_AS_TEXT, {"--by=module", "--sort=p99"}},
	{&rt_report_command, RT_AS_TEXT, {"--by=thread"}},
	{&rt_report_command, RT_AS_TEXT, {"--by=process"}},
	{&rt_report_command, RT_AS_JSON, {"--by=process", "--json"}},
	{&rt_tree_command, RT_AS_TEXT, {0}},
	{&rt_tree_command, RT_AS_JSON, {"--all", "--json"}},
	{&rt_tree_command, RT_AS_TEXT, {"--callers", "*[cR]*"}},
	{&rt_replay_command, RT_AS_TEXT, {0}},
	{&rt_replay_command, RT_AS_JSON, {"--all", "--json"}},
	{&rt_slow_command, RT_AS_TEXT, {"*r*"}},
	{&rt_slow_command, RT_AS_JSON, {"--json"}},
	{&rt_info_command, RT_AS_TEXT, {0}},
	{&rt_info_command, RT_AS_JSON, {"--json"}},
	{&rt_diff_command, RT_AS_TEXT, {TRACE, "--fail-on=1%"}},
	{&rt_diff_command, RT_AS_JSON, {TRACE, "--json"}},
	{&rt_jit_command, RT_AS_TEXT, {"--framework"}},
	{&rt_jit_command, RT_AS_JSON, {"--json", "--asm=*"}},
	{&rt_jit_command, RT_AS_TEXT, {"--asm=*"}},
	{&rt_export_command, RT_AS_BINARY, {"--to=perfetto"}},
	{&rt_export_command, RT_AS_JSON, {"--to=chrome"}},
	{&rt_export_command, RT_AS_JSON, {"--to=speedscope"}},
	{&rt_export_command, RT_AS_BINARY, {"--to=pprof"}},
	{&rt_export_command, RT_AS_TEXT, {"--to=folded"}},
	{&rt_export_command, RT_AS_TEXT, {"--to=csv"}},
	{&rt_export_command, RT_AS_TEXT, {"--to=csv", "--rows=calls"}},
	{&rt_view_command, RT_AS_BINARY, {"--output=-", "--calls=20", "--paths=10"}},
	{&rt_slow_command, RT_AS_TEXT, {0}},
	{&rt_jit_command, RT_AS_TEXT, {"*"}},
	{&rt_diff_command, RT_AS_TEXT, {TRACE "/2.0.rtrace", "--fail-on=1%"}},
};

static const char *const filters[] = {
	NULL,		"--only=*r*", "--skip=*a*",   "--from=2ms",
	"--until=60ms", "--depth=2",  "--no-inlined", "--longer-than=1us",
};

static struct rt_error *count_calls(enum rt_grouping grouping, uint64_t *calls)
{
	RT_CLEANUP(rt_trace_close_at) struct rt_trace *trace = NULL;
	RT_CLEANUP(rt_selection_free) struct rt_selection selection = {0};
	RT_CLEANUP(rt_profile_free) rt_profile profile = {0};
	RT_TRY(rt_trace_open(TRACE, &trace));
	if (trace->is_summary)
		return NULL;
	RT_TRY(rt_select(trace, &(struct rt_filter){0}, &selection));
	RT_TRY(rt_profile_build(&selection, grouping, &profile));
	RT_VECTOR_EACH (row, &profile) {
		RT_REQUIRE(row->inlined_calls <= row->calls);
		*calls += row->calls;
	}
	return NULL;
}

/* However the calls are grouped, they are as many. */
static void check_sums(void)
{
	uint64_t by_module = 0, by_process = 0;
	bool refused = rt_fuzz_refused(count_calls(RT_BY_MODULE, &by_module));
	RT_REQUIRE(refused == rt_fuzz_refused(count_calls(RT_BY_PROCESS, &by_process)));
	RT_REQUIRE(by_module == by_process);
}

static void write_trace(struct rt_bytes input)
{
	mkdir(TRACE, 0700);
	for (int i = 0; i < MOST_FILES; i++) {
		char path[64] = TRACE "/" RT_RECORDING_FILE;
		if (i)
			snprintf(path, sizeof(path), TRACE "/%d.0" RT_SEGMENT_SUFFIX, i);
		RT_CLEANUP(rt_vector_free) rt_fuzz_buffer file = {0};
		rt_fuzz_take_trace_file(&input, &file);
		unlink(path);
		if (!file.count)
			continue;
		RT_CLEANUP(rt_close_fd) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
		RT_REQUIRE(write(fd, file.items, file.count) == (ssize_t)file.count);
	}
}

/* To ask costs more than to mutate, so each input has one question. */
static void fuzz_trace(struct rt_bytes input)
{
	write_trace(input);
	uint64_t question = rt_field_value(input, RT_TRACE_FIELD_COMMAND);
	uint64_t filter = rt_field_value(input, RT_TRACE_FIELD_FILTER);
	if (question < RT_COUNT(questions))
		rt_fuzz_refused(rt_fuzz_ask(&questions[question], TRACE,
					    filters[filter % RT_COUNT(filters)]));
	else
		check_sums();
}

const struct rt_fuzz_parser rt_fuzz_parsers[] = {{'t', fuzz_trace}, {0}};
