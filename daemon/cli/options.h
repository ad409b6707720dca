/* Option tables. The parser and `--help` both come from them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/error.h"
#include "base/vector.h"

/* Each kind names the type of the field that it fills. Fields start zeroed. */
enum rt_option_kind {
	RT_OPTION_FLAG,	    /* bool */
	RT_OPTION_TEXT,	    /* const char * */
	RT_OPTION_TEXTS,    /* rt_texts: the option may repeat */
	RT_OPTION_COUNT,    /* uint64_t, at least 1 */
	RT_OPTION_COUNTS,   /* rt_numbers: the option may repeat */
	RT_OPTION_DURATION, /* uint64_t, in nanoseconds */
	RT_OPTION_PERIOD,   /* a duration that is not 0 */
	RT_OPTION_SIZE,	    /* uint64_t, in bytes */
	RT_OPTION_ROOM,	    /* a size that is not 0 */
	RT_OPTION_SHARE,    /* uint64_t, in millionths; 0 for "off" */
	RT_OPTION_CHOICE,   /* unsigned, or an enum: the place of the word in `value` */
};

struct rt_option {
	const char *name;
	/* The short form, or 0. */
	char letter;
	enum rt_option_kind kind;
	/* Of the field, within the group's struct. */
	size_t offset;
	/* What help calls the value: "DIR". For a choice, its words: "time|calls". */
	const char *value;
	const char *help;
	/* The field keeps this if the option is not given. Written as a user would. */
	const char *preset;
};

/* Commands share a group by each holding its struct in their settings. */
struct rt_option_group {
	/* NULL continues the group before. */
	const char *title;
	/* Ends with a zeroed entry. */
	const struct rt_option *options;
	/* Of the group's struct, within the command's settings. */
	size_t offset;
};

struct rt_parsed_options {
	/* Points into argv, and ends with NULL. */
	char **operands;
	size_t operand_count;
	bool wants_help;
};

/* In all of these, `groups` ends with a zeroed entry. */

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument. */
#define RT_OPTIONS_EACH(option, groups)                                                        \
	for (const struct rt_option_group *rt_group = (groups); rt_group->options; rt_group++) \
		for (const struct rt_option *(option) = rt_group->options; (option)->name;     \
		     (option)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Fills the zeroed `settings`, which borrows from argv. argv[0] is skipped. */
RT_MUST_CHECK struct rt_error *rt_options_parse(const struct rt_option_group *groups,
						bool stop_at_operand, int argc, char **argv,
						void *settings, struct rt_parsed_options *out);

/* Frees what rt_options_parse() put in `settings`, whether or not it failed. */
void rt_options_release(const struct rt_option_group *groups, void *settings);

void rt_options_print_help(const struct rt_option_group *groups, FILE *out);

/* What follows an option's help: whether it may repeat, and its default. */
void rt_option_print_remarks(const struct rt_option *option, FILE *out);
