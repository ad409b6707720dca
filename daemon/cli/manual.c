#include <string.h>

#include "cli/program.h"

/* Escapes what roff would obey, or would set as a character that a shell does not know. */
static void print_text(const char *text, FILE *out)
{
	static const char special[] = "\\-'`\"~^";
	static const char *const escapes[] = {"\\e",   "\\-",	"\\(aq", "\\(ga",
					      "\\(dq", "\\(ti", "\\(ha"};
	for (const char *at = text; *at; at++) {
		if (*at == '.' && (at == text || at[-1] == '\n'))
			fputs("\\&", out);
		const char *found = strchr(special, *at);
		if (found)
			fputs(escapes[found - special], out);
		else
			fputc(*at, out);
	}
}

static void print_verbatim(const char *lines, FILE *out)
{
	fputs(".PP\n.RS 4\n.nf\n", out);
	print_text(lines, out);
	fputs(".fi\n.RE\n", out);
}

static void print_option(const struct rt_option *option, FILE *out)
{
	fputs(".TP\n", out);
	if (option->letter)
		fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
	fputs("\\fB\\-\\-", out);
	print_text(option->name, out);
	if (option->value) {
		fputs(" \\fI", out);
		print_text(option->value, out);
	}
	fputs("\\fR\n", out);
	print_text(option->help, out);
	rt_option_print_remarks(option, out);
	fputc('\n', out);
}

static void print_usage(const struct rt_program *program, const struct rt_command *command,
			FILE *out)
{
	fprintf(out, "\\fB%s%s%s\\fR [OPTIONS]", program->name, command->name ? " " : "",
		command->name ?: "");
	if (command->operands && *command->operands) {
		fputc(' ', out);
		print_text(command->operands, out);
	}
	fputc('\n', out);
}

static void print_command(const struct rt_program *program, const struct rt_command *command,
			  FILE *out)
{
	if (command->name) {
		fprintf(out, ".SS %s \\- ", command->name);
		print_text(command->summary, out);
		fputc('\n', out);
		print_usage(program, command, out);
		fputs(".PP\n", out);
	}
	print_text(command->description, out);
	RT_OPTIONS_EACH (option, command->groups)
		print_option(option, out);
	fputs(".PP\nExamples:\n", out);
	print_verbatim(command->examples, out);
}

void rt_print_manual(const struct rt_program *program, const char *config, FILE *out)
{
	fprintf(out, ".TH %s %d \"\" \"ringtrace " RT_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- ",
		program->name, program->manual_section, program->name);
	print_text(program->summary, out);
	fputs("\n.SH SYNOPSIS\n.nf\n", out);
	for (const struct rt_command *const *command = program->commands; *command; command++)
		print_usage(program, *command, out);
	fputs(".fi\n.SH DESCRIPTION\n", out);
	if (program->description) {
		print_text(program->description, out);
		print_verbatim(program->examples, out);
		fputs(".SH COMMANDS\n", out);
	}
	for (const struct rt_command *const *command = program->commands; *command; command++)
		print_command(program, *command, out);
	if (config) {
		fputs(".SH CONFIGURATION\nThese are the keys, each with its default.\n", out);
		print_verbatim(config, out);
	}
	fputs(program->closing, out);
}
