#include "fuzz/questions.h"

#include <json-c/json.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "fuzz/harness.h"

enum {
	MOST_JSON_DEPTH = 1000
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

static void end_capture(struct capture *capture, enum rt_answer_form answer)
{
	RT_REQUIRE(fclose(*capture->stream) == 0);
	*capture->stream = capture->real;
	if (answer != RT_AS_BINARY)
		require_text(capture);
	if (answer == RT_AS_JSON)
		require_json(capture);
	free(capture->text);
}

static struct rt_error *run_command(const struct rt_question *question, const char *operand,
				    const char *option)
{
	const struct rt_command *command = question->command;
	const char *argv[RT_QUESTION_WORDS + 4] = {command->name, operand, option};
	int argc = 1 + !!operand + !!option;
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

struct rt_error *rt_fuzz_ask(const struct rt_question *question, const char *operand,
			     const char *option)
{
	struct capture out, notes;
	begin_capture(&out, &stdout);
	begin_capture(&notes, &stderr);
	struct rt_error *err = run_command(question, operand, option);
	end_capture(&notes, RT_AS_TEXT);
	end_capture(&out, err ? RT_AS_BINARY : question->form);
	return err;
}
