/* What a program says of itself: help, a manual page and bash completion, all from its tables. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

struct rt_program {
	const char *name, *summary;
	int manual_section;
	/* Whole lines. NULL for a program that is its one command. */
	const char *description, *examples;
	/* Ends with NULL. A program that has no subcommands has one command, with no name. */
	const struct rt_command *const *commands;
	/* The last sections of the manual page, in roff. */
	const char *closing;
};

void rt_print_help(const struct rt_program *program, const struct rt_command *command, FILE *out);

/* Prints `lines`, each after two spaces. */
void rt_print_indented(const char *lines, FILE *out);

/* `config` is the text of a config file to show, or NULL. */
void rt_print_manual(const struct rt_program *program, const char *config, FILE *out);

void rt_print_completion(const struct rt_program *program, FILE *out);
