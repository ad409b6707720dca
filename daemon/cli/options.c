#include "cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/suggest.h"
#include "base/units.h"

enum {
	/* getopt_long's code for an option with no letter is this, plus its place in the list. */
	FIRST_LONG_CODE = UCHAR_MAX + 1,
	HELP_COLUMN = 28,
};

struct bound_option {
	const struct rt_option *option;
	void *field;
};

/* The options of all groups, in getopt_long's form. `longs` and `bound` run in step. */
struct parser {
	RT_VECTOR(struct bound_option) bound;
	RT_VECTOR(struct option) longs;
	RT_VECTOR(char) letters;
};

static const struct rt_option help_option = {"help", 'h', RT_OPTION_FLAG, .help = "show this help"};

static bool may_repeat(const struct rt_option *option)
{
	return option->kind == RT_OPTION_TEXTS || option->kind == RT_OPTION_COUNTS;
}

static void parser_free(struct parser *parser)
{
	rt_vector_free(&parser->bound);
	rt_vector_free(&parser->longs);
	rt_vector_free(&parser->letters);
}

static struct rt_error *parse_choice(const char *words, const char *text, unsigned *choice)
{
	const char *word = words;
	for (unsigned i = 0; *word; i++) {
		size_t length = strcspn(word, "|");
		if (length == strlen(text) && strncasecmp(word, text, length) == 0) {
			*choice = i;
			return NULL;
		}
		word += length + (word[length] == '|');
	}
	return rt_error_new("'%s' is not one of %s", text, words);
}

static struct rt_error *parse_value(const struct rt_option *option, const char *text, void *field)
{
	switch (option->kind) {
	case RT_OPTION_FLAG:
		*(bool *)field = true;
		break;
	case RT_OPTION_TEXT:
		*(const char **)field = text;
		break;
	case RT_OPTION_TEXTS:
		return RT_VECTOR_PUSH((rt_texts *)field, text);
	case RT_OPTION_COUNT:
		RT_TRY(rt_parse_count(text, field));
		return *(uint64_t *)field ? NULL : rt_error_new("it must be at least 1");
	case RT_OPTION_COUNTS: {
		uint64_t count;
		RT_TRY(rt_parse_count(text, &count));
		return RT_VECTOR_PUSH((rt_numbers *)field, count);
	}
	case RT_OPTION_DURATION:
		return rt_parse_duration(text, field);
	case RT_OPTION_PERIOD:
		RT_TRY(rt_parse_duration(text, field));
		return *(uint64_t *)field ? NULL
					  : rt_error_new("it must be at least 1ns, such as 5s");
	case RT_OPTION_SIZE:
		return rt_parse_size(text, field);
	case RT_OPTION_ROOM:
		RT_TRY(rt_parse_size(text, field));
		return *(uint64_t *)field ? NULL : rt_error_new("it must be above 0, such as 64M");
	case RT_OPTION_SHARE:
		return rt_parse_share(text, field);
	case RT_OPTION_CHOICE:
		return parse_choice(option->value, text, field);
	}
	return NULL;
}

static struct rt_error *add_option(struct parser *parser, const struct rt_option *option,
				   void *field)
{
	bool has_value = option->kind != RT_OPTION_FLAG;
	int code = option->letter ? option->letter : FIRST_LONG_CODE + (int)parser->bound.count;
	RT_TRY(RT_VECTOR_PUSH(&parser->bound, (struct bound_option){option, field}));
	RT_TRY(RT_VECTOR_PUSH(&parser->longs,
			      (struct option){option->name, has_value, NULL, code}));
	if (option->letter)
		RT_TRY(RT_VECTOR_PUSH(&parser->letters, option->letter));
	if (option->letter && has_value)
		RT_TRY(RT_VECTOR_PUSH(&parser->letters, ':'));
	return option->preset ? parse_value(option, option->preset, field) : NULL;
}

static struct rt_error *add_groups(struct parser *parser, const struct rt_option_group *groups,
				   char *settings)
{
	for (const struct rt_option_group *group = groups; group->options; group++) {
		for (const struct rt_option *option = group->options; option->name; option++)
			RT_TRY(add_option(parser, option,
					  settings + group->offset + option->offset));
	}
	return NULL;
}

static const struct bound_option *find_option(const struct parser *parser, int code)
{
	for (size_t i = 0; i < parser->bound.count; i++) {
		if (parser->longs.items[i].val == code)
			return &parser->bound.items[i];
	}
	return NULL;
}

/* Explains getopt_long's `code` of ':' or '?'. `word` is the argument that it stopped after. */
static struct rt_error *refuse(const struct parser *parser, int code, const char *word)
{
	const struct bound_option *known = find_option(parser, optopt);
	if (known && code == ':')
		return rt_error_new("--%s needs a value (%s)", known->option->name,
				    known->option->value);
	if (known)
		return rt_error_new("--%s takes no value", known->option->name);
	if (optopt)
		return rt_error_new("unknown option '-%c'", optopt);

	RT_CLEANUP(rt_free) char *name = strndup(word + 2, strcspn(word + 2, "="));
	if (!name)
		return rt_error_no_memory();
	struct rt_suggestions near = {.typed = name};
	RT_VECTOR_EACH (bound, &parser->bound)
		rt_suggestions_consider(&near, bound->option->name);
	return rt_suggestions_advise(&near, rt_error_new("unknown option '--%s'", name),
				     "an operand that starts with '-' goes after '--'");
}

struct rt_error *rt_options_parse(const struct rt_option_group *groups, bool stop_at_operand,
				  int argc, char **argv, void *settings,
				  struct rt_parsed_options *out)
{
	RT_CLEANUP(parser_free) struct parser parser = {0};
	*out = (struct rt_parsed_options){0};
	if (stop_at_operand)
		RT_TRY(RT_VECTOR_PUSH(&parser.letters, '+'));
	RT_TRY(RT_VECTOR_PUSH(&parser.letters, ':'));
	RT_TRY(add_groups(&parser, groups, settings));
	RT_TRY(add_option(&parser, &help_option, &out->wants_help));
	RT_TRY(RT_VECTOR_PUSH(&parser.letters, '\0'));
	RT_TRY(RT_VECTOR_PUSH(&parser.longs, (struct option){0}));

	optind = 0;
	for (int code; (code = getopt_long(argc, argv, parser.letters.items, parser.longs.items,
					   NULL)) >= 0;) {
		const struct bound_option *bound = find_option(&parser, code);
		if (!bound)
			return refuse(&parser, code, argv[optind - 1]);
		struct rt_error *err = parse_value(bound->option, optarg, bound->field);
		if (err)
			return rt_error_wrap(err, "--%s", bound->option->name);
	}
	out->operands = argv + optind;
	out->operand_count = (size_t)(argc - optind);
	return NULL;
}

void rt_options_release(const struct rt_option_group *groups, void *settings)
{
	for (const struct rt_option_group *group = groups; group->options; group++) {
		for (const struct rt_option *option = group->options; option->name; option++) {
			if (may_repeat(option))
				rt_vector_free((char *)settings + group->offset + option->offset);
		}
	}
}

void rt_option_print_remarks(const struct rt_option *option, FILE *out)
{
	if (may_repeat(option))
		fputs(" (may repeat)", out);
	if (option->preset)
		fprintf(out, " (default: %s)", option->preset);
}

static void print_option(const struct rt_option *option, FILE *out)
{
	int width =
		option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
	width += fprintf(out, "--%s", option->name);
	if (option->value)
		width += fprintf(out, " %s", option->value);
	if (width + 2 > HELP_COLUMN) {
		fputc('\n', out);
		width = 0;
	}
	fprintf(out, "%*s%s", HELP_COLUMN - width, "", option->help);
	rt_option_print_remarks(option, out);
	fputc('\n', out);
}

void rt_options_print_help(const struct rt_option_group *groups, FILE *out)
{
	for (const struct rt_option_group *group = groups; group->options; group++) {
		if (group->title)
			fprintf(out, "\n%s:\n", group->title);
		for (const struct rt_option *option = group->options; option->name; option++)
			print_option(option, out);
	}
}
