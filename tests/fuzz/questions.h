/* Runs a command of `ringtrace` in this process, and checks the form of what it prints. */
#pragma once

#include "cli/command.h"

enum {
	RT_QUESTION_WORDS = 8
};

enum rt_answer_form {
	RT_AS_TEXT,
	RT_AS_JSON,
	RT_AS_BINARY
};

struct rt_question {
	const struct rt_command *command;
	enum rt_answer_form form;
	const char *words[RT_QUESTION_WORDS];
};

/* These two go before its words. Either may be NULL, but no option comes without an operand. */
RT_MUST_CHECK struct rt_error *rt_fuzz_ask(const struct rt_question *question, const char *operand,
					   const char *option);
