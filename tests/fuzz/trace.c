/* Trace files, through each command that reads them. */
#include <fcntl.h>
#include <json-c/json.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "analyze/profile.h"
#include "cli/command.h"
#include "fuzz/trace_files.h"
#include "trace/format.h"

/* In the current directory. */
#define TRACE "input.trace"

enum {
	MOST_FILES = 8,
	MOST_WORDS = 8,
	MOST_JSON_DEPTH = 1000,
};

enum answer {
	TEXT,
	JSON,
	BINARY
};

/* Kept inputs name these by their place, so a new one goes last. */
static const struct question {
	const struct rt_command *command;
	enum answer answer;
	const char *words[MOST_WORDS];
} questions[] = {
	{&rt_report_command, TEXT, {0}},
	{&rt_report_command, JSON, {"--json"}},
	{&rt_report_command, TEXT, {"--by=module", "--sort=p99"}},
	{&rt_report_command, TEXT, {"--by=thread"}},
	{&rt_report_command, TEXT, {"--by=process"}},
	{&rt_report_command, JSON, {"--by=process", "--json"}},
	{&rt_tree_command, TEXT, {0}},
	{&rt_tree_command, JSON, {"--all", "--json"}},
	{&rt_tree_command, TEXT, {"--callers", "*[cR]*"}},
	{&rt_replay_command, TEXT, {0}},
	{&rt_replay_command, JSON, {"--all", "--json"}},
	{&rt_slow_command, TEXT, {"*r*"}},
	{&rt_slow_command, JSON, {"--json"}},
	{&rt_info_command, TEXT, {0}},
	{&rt_info_command, JSON, {"--json"}},
	{&rt_diff_command, TEXT, {TRACE, "--fail-on=1%"}},
	{&rt_diff_command, JSON, {TRACE, "--json"}},
	{&rt_jit_command, TEXT, {"--framework"}},
	{&rt_jit_command, JSON, {"--json", "--asm=*"}},
	{&rt_jit_command, TEXT, {"--asm=*"}},
	{&rt_export_command, BINARY, {"--to=perfetto"}},
	{&rt_export_command, JSON, {"--to=chrome"}},
	{&rt_export_command, JSON, {"--to=speedscope"}},
	{&rt_export_command, BINARY, {"--to=pprof"}},
	{&rt_export_command, TEXT, {"--to=folded"}},
	{&rt_export_command, TEXT, {"--to=csv"}},
	{&rt_export_command, TEXT, {"--to=csv", "--rows=calls"}},
	{&rt_view_command, BINARY, {"--output=-", "--calls=20", "--paths=10"}},
	{&rt_slow_command, TEXT, {0}},
	{&rt_jit_command, TEXT, {"*"}},
};

static const char *const filters[] = {
	NULL,		"--only=*r*", "--skip=*a*",   "--from=2ms",
	"--until=60ms", "--depth=2",  "--no-inlined", "--longer-than=1us",
};

/* What a command prints. */
struct capture {
	FILE **stream, *real;
	char *text;
	size_t size;
};

static void begin_capture(struct capture *capture, FILE **stream)
{
	*capture = (struct capture){.stream = stream, .real = *stream};
	*stream = open_memstream(&capture->text, &capture->size);
	RT_REQUIRE(*stream);
}

static void require_json(const struct capture *capture)
{
	struct json_tokener *tokener = json_tokener_new_ex(MOST_JSON_DEPTH);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	json_object *value = json_tokener_parse_ex(tokener, capture->text, (int)capture->size);
	RT_REQUIRE(value && json_tokener_get_parse_end(tokener) == capture->size);
	json_object_put(value);
	json_tokener_free(tokener);
}

/* No text of a trace may reach a terminal as a control character. */
static void require_text(const struct capture *capture)
{
	static const char controls[] = "\1\2\3\4\5\6\a\b\t\v\f\16\17\20\21\22\23\24\25\26\27"
				       "\30\31\32\33\34\35\36\37";
	RT_REQUIRE(strcspn(capture->text, controls) == capture->size);
}

static void end_capture(struct capture *capture, enum answer answer)
{
	RT_REQUIRE(fclose(*capture->stream) == 0);
	*capture->stream = capture->real;
	if (answer != BINARY)
		require_text(capture);
	if (answer == JSON)
		require_json(capture);
	free(capture->text);
}

static struct rt_error *run_command(const struct question *question, const char *filter)
{
	const struct rt_command *command = question->command;
	const char *argv[MOST_WORDS + 4] = {command->name, TRACE, filter};
	int argc = filter ? 3 : 2;
	for (const char *const *word = question->words; *word; word++)
		argv[argc++] = *word;
	RT_CLEANUP(rt_free) void *settings = calloc(1, command->settings_size);
	struct rt_parsed_options parsed;
	struct rt_error *err =
		rt_options_parse(command->groups, false, argc, (char **)argv, settings, &parsed);
	if (!err)
		err = command->run(&(struct rt_invocation){
			settings, parsed.operands, parsed.operand_count, .screen.lines = 40});
	rt_options_release(command->groups, settings);
	return err;
}

static void ask(const struct question *question, const char *filter)
{
	struct capture out, notes;
	begin_capture(&out, &stdout);
	begin_capture(&notes, &stderr);
	bool failed = rt_fuzz_refused(run_command(question, filter));
	end_capture(&notes, TEXT);
	end_capture(&out, failed ? BINARY : question->answer);
}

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
	RT_REQUIRE(*calls <= rt_selection_count(&selection).stored);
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
		ask(&questions[question], filters[filter % RT_COUNT(filters)]);
	else
		check_sums();
}

const struct rt_fuzz_parser rt_fuzz_parsers[] = {{'t', fuzz_trace}, {0}};
