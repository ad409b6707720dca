#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/suggest.h"
#include "cli/messages.h"
#include "cli/program.h"
#include "collect/heaps.h"
#include "serve/wire/client.h"

#define COMMAND_ADDRESS(name) &rt_##name##_command,
static const struct rt_command *const commands[] = {RT_COMMANDS(COMMAND_ADDRESS) NULL};

static const struct rt_program program = {
	.name = "ringtrace",
	.summary = "function tracer for native and .NET programs",
	.manual_section = 1,
	.description = "Records every function call of a program, and says where the time went.\n",
	.examples = "ringtrace record -- ./app    # or: ringtrace attach PID --for 10s\n"
		    "ringtrace report\n",
	.commands = commands,
	.closing = ".SH EXIT STATUS\n"
		   "0 for success, 1 for a failure, 2 for a wrong command line.\n"
		   "\\fBrecord\\fR passes on the status of its command.\n"
		   ".SH ENVIRONMENT\n.TP\n.B RINGTRACE_SOCKET\n"
		   "The socket of ringtraced, in place of " RT_DEFAULT_SOCKET ".\n"
		   ".TP\n.B PAGER\n"
		   "Shows an answer on a terminal, in place of less. If it is empty, none does.\n"
		   ".TP\n.B NO_COLOR\n"
		   "If it is not empty, no answer has colour.\n"
		   ".SH SEE ALSO\n.BR ringtraced (8)\n",
};

static void print_overview(FILE *out)
{
	fprintf(out, "Usage: ringtrace COMMAND [OPTIONS] ...\n\n%s\nCommands:\n",
		program.description);
	for (size_t i = 0; commands[i]; i++)
		fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nExample:\n", out);
	rt_print_indented(program.examples, out);
	fputs("\n'ringtrace COMMAND --help' describes a command; 'ringtrace --version' gives the "
	      "version.\n--manual prints the manual page, and --completion a script for bash.\n",
	      out);
}

/* Fails if anything that was printed did not arrive, unless its reader had merely left. */
static int flush_output(int status)
{
	if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE || status)
		return status;
	rt_print_error(rt_error_system(errno, "cannot write the output"));
	return RT_EXIT_FAILURE;
}

static struct rt_error *parse_arguments(const struct rt_command *command, int argc, char **argv,
					void *settings, struct rt_parsed_options *parsed)
{
	RT_TRY(rt_options_parse(command->groups, command->stop_at_operand, argc, argv, settings,
				parsed));
	if (parsed->wants_help)
		return NULL;
	if (parsed->operand_count < command->min_operands)
		return rt_error_new("%s needs %s", command->name, command->operands);
	if (parsed->operand_count > command->max_operands)
		return rt_error_new("unexpected operand '%s'",
				    parsed->operands[command->max_operands]);
	return NULL;
}

static int run_with(const struct rt_command *command, int argc, char **argv, void *settings)
{
	struct rt_parsed_options parsed;
	struct rt_error *err = parse_arguments(command, argc, argv, settings, &parsed);
	if (err) {
		rt_print_error(err);
		rt_print_note("see 'ringtrace %s --help'", command->name);
		return command->failure_status ? command->failure_status : RT_EXIT_USAGE;
	}
	if (parsed.wants_help) {
		rt_print_help(&program, command, stdout);
		return 0;
	}

	struct rt_invocation invocation = {settings, parsed.operands, parsed.operand_count,
					   .screen = rt_screen_of_stdout()};
	int paged_status = -1;
	if (command->is_paged && invocation.screen.is_terminal)
		err = rt_page(&paged_status);
	if (!err && paged_status >= 0)
		return paged_status;
	if (command->collects)
		rt_bound_spare_heaps();
	err = err ?: command->run(&invocation);
	if (!err)
		return invocation.status;
	rt_print_error(err);
	if (invocation.status)
		return invocation.status;
	return command->failure_status ? command->failure_status : RT_EXIT_FAILURE;
}

static int run(const struct rt_command *command, int argc, char **argv)
{
	RT_CLEANUP(rt_free) void *settings = calloc(1, command->settings_size);
	if (!settings) {
		rt_print_error(rt_error_no_memory());
		return RT_EXIT_FAILURE;
	}
	int status = run_with(command, argc, argv, settings);
	rt_options_release(command->groups, settings);
	return status;
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_overview(stderr);
		return RT_EXIT_USAGE;
	}
	const char *name = argv[1];
	if (strcmp(name, "--version") == 0) {
		puts("ringtrace " RT_VERSION);
		return 0;
	}
	if (strcmp(name, "--manual") == 0) {
		rt_print_manual(&program, NULL, stdout);
		return 0;
	}
	if (strcmp(name, "--completion") == 0) {
		rt_print_completion(&program, stdout);
		return 0;
	}
	if (strcmp(name, "help") == 0 && argc > 2)
		name = argv[2];
	if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
		print_overview(stdout);
		return 0;
	}

	struct rt_suggestions near = {.typed = name};
	for (size_t i = 0; commands[i]; i++) {
		if (strcmp(name, commands[i]->name) != 0) {
			rt_suggestions_consider(&near, commands[i]->name);
		} else if (name == argv[1]) {
			return run(commands[i], argc - 1, argv + 1);
		} else {
			rt_print_help(&program, commands[i], stdout);
			return 0;
		}
	}
	rt_print_error(rt_suggestions_advise(&near, rt_error_new("unknown command '%s'", name),
					     "'ringtrace --help' lists the commands"));
	return RT_EXIT_USAGE;
}

int main(int argc, char **argv)
{
	return flush_output(dispatch(argc, argv));
}
