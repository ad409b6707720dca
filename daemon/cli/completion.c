#include <string.h>

#include "cli/program.h"

/*
 * The script's tables are keyed by command, or by command and option, and hold what to offer: a
 * list of words, or @ and an action of compgen. Bash makes a word of the = in --option=value.
 */
static const char walk[] =
	"\tlocal word=${COMP_WORDS[COMP_CWORD]} command=- offer='' i=1\n"
	"\tif [[ ! ${options[-]+set} ]]; then\n"
	"\t\tcommand=${COMP_WORDS[i++]}\n"
	"\t\tif ((COMP_CWORD == 1)) || [[ $command == help ]]; then\n"
	"\t\t\tmapfile -t COMPREPLY < <(compgen -W \"${!options[*]} --help --version\" -- "
	"\"$word\")\n"
	"\t\t\treturn\n"
	"\t\tfi\n"
	"\t\t[[ $command && ${options[$command]+set} ]] || return\n"
	"\tfi\n"
	"\toffer=${operands[$command]}\n"
	"\t[[ $word == -* ]] && offer=${options[$command]}\n"
	"\tfor (( ; i < COMP_CWORD; i++)); do\n"
	"\t\tlocal key=\"$command ${COMP_WORDS[i]}\"\n"
	"\t\tif [[ ${values[$key]+set} ]]; then\n"
	"\t\t\t[[ ${COMP_WORDS[++i]} == = ]] && ((++i))\n"
	"\t\t\twhile [[ ${COMP_WORDS[i + 1]-} == : ]]; do ((i += 2)); done\n"
	"\t\t\t((i >= COMP_CWORD)) && offer=${values[$key]} word=${word#=}\n"
	"\t\telif [[ ${operands[$command]} == @command && ${COMP_WORDS[i]} != -* ]]; then\n"
	"\t\t\toffer=@file\n"
	"\t\t\tbreak\n"
	"\t\tfi\n"
	"\tdone\n"
	"\tif [[ $offer == @* ]]; then\n"
	"\t\tcompopt -o filenames 2>/dev/null\n"
	"\t\tmapfile -t COMPREPLY < <(compgen -A \"${offer#@}\" -- \"$word\")\n"
	"\telse\n"
	"\t\tmapfile -t COMPREPLY < <(compgen -W \"${offer//|/ }\" -- \"$word\")\n"
	"\tfi\n";

/* By what help calls a value or the operands. */
static const char *action_for(const char *name)
{
	static const struct {
		const char *name, *action;
	} actions[] = {
		{"COMMAND", "@command"}, {"TRACE", "@directory"}, {"DIR", "@directory"},
		{"FILE", "@file"},	 {"PATH", "@file"},	  {"USER", "@user"},
	};
	for (size_t i = 0; name && i < RT_COUNT(actions); i++) {
		if (strstr(name, actions[i].name))
			return actions[i].action;
	}
	return "";
}

static void print_command(const struct rt_command *command, FILE *out)
{
	const char *name = command->name ?: "-";
	fprintf(out, "\toperands[%s]='%s'\n\toptions[%s]='--help", name,
		action_for(command->operands), name);
	RT_OPTIONS_EACH (option, command->groups)
		fprintf(out, " --%s", option->name);
	fputs("'\n", out);
	RT_OPTIONS_EACH (option, command->groups) {
		if (option->kind == RT_OPTION_FLAG)
			continue;
		const char *offer = option->kind == RT_OPTION_CHOICE ? option->value
								     : action_for(option->value);
		fprintf(out, "\tvalues['%s --%s']='%s'\n", name, option->name, offer);
		if (option->letter)
			fprintf(out, "\tvalues['%s -%c']='%s'\n", name, option->letter, offer);
	}
}

void rt_print_completion(const struct rt_program *program, FILE *out)
{
	fprintf(out, "# Bash completion, as `%s --completion` prints it.\n_%s() {\n", program->name,
		program->name);
	fputs("\tlocal -A operands options values\n", out);
	for (const struct rt_command *const *command = program->commands; *command; command++)
		print_command(*command, out);
	fprintf(out, "%s}\ncomplete -F _%s %s\n", walk, program->name, program->name);
}
