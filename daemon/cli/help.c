#include <string.h>

#include "cli/program.h"

void rt_print_indented(const char *lines, FILE *out)
{
	for (const char *line = lines; *line;) {
		int length = (int)strcspn(line, "\n");
		fprintf(out, "  %.*s\n", length, line);
		line += length + (line[length] == '\n');
	}
}

void rt_print_help(const struct rt_program *program, const struct rt_command *command, FILE *out)
{
	fprintf(out, "Usage: %s%s%s [OPTIONS]%s%s\n\n%s", program->name, command->name ? " " : "",
		command->name ?: "", command->operands ? " " : "", command->operands ?: "",
		command->description);
	rt_options_print_help(command->groups, out);
	fputs("\nExamples:\n", out);
	rt_print_indented(command->examples, out);
}
