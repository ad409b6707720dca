/* The command line of the daemon. */
#include <signal.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/program.h"
#include "collect/heaps.h"
#include "serve/daemon.h"
#include "serve/enrolment.h"
#include "serve/log.h"
#include "serve/recordings/collector/child.h"
#include "serve/store.h"

struct settings {
	struct rt_config_source source;
	const char *enrol;
	bool check, defaults, manual, completion, version;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct rt_option options[] = {
	{"config", 0, RT_OPTION_TEXT, FIELD(source.file), "FILE",
	 .help = "read this, and not " RT_DEFAULT_CONFIG},
	{"socket", 0, RT_OPTION_TEXT, FIELD(source.socket), "PATH", .help = "the local socket"},
	{"store", 0, RT_OPTION_TEXT, FIELD(source.store), "DIR",
	 .help = "keep traces here, and read no config but --config"},
	{"listen", 0, RT_OPTION_TEXT, FIELD(source.listen), "HOST:PORT",
	 .help = "serve enrolled keys over TLS"},
	{"check", 0, RT_OPTION_FLAG, FIELD(check),
	 .help = "check the config and the keys, and exit"},
	{"defaults", 0, RT_OPTION_FLAG, FIELD(defaults),
	 .help = "print a config file with every key and its default"},
	{"enrol", 0, RT_OPTION_TEXT, FIELD(enrol), "USER",
	 .help = "let the key that 'ringtrace enrol' printed act as USER"},
	{"manual", 0, RT_OPTION_FLAG, FIELD(manual), .help = "print the manual page"},
	{"completion", 0, RT_OPTION_FLAG, FIELD(completion),
	 .help = "print a completion script for bash"},
	{"version", 0, RT_OPTION_FLAG, FIELD(version), .help = "print the version"},
	{0},
};

static const struct rt_option_group groups[] = {{"Options", options, 0}, {0}};

static const struct rt_command command = {
	.operands = "[--enrol USER KEY HOST-KEY]",
	.description =
		"Records the programs of a host's users into a store, and serves their traces.\n"
		"It stays in the foreground and logs to stderr. SIGHUP reloads the config and "
		"keys.\n",
	.examples = "ringtraced --socket ~/ringtrace.socket --store ~/traces\n"
		    "ringtraced --check --config new.conf\n",
	.groups = groups,
};

static const struct rt_program program = {
	.name = "ringtraced",
	.summary = "function trace service for shared hosts",
	.manual_section = 8,
	.commands = (const struct rt_command *const[]){&command, NULL},
	.closing = ".SH FILES\n.TP\n.I " RT_DEFAULT_CONFIG "\nThe config.\n"
		   ".SH SEE ALSO\n.BR ringtrace (1)\n",
};

static struct rt_error *print_manual(void)
{
	RT_CLEANUP(rt_free) char *config = NULL;
	size_t size;
	FILE *text = open_memstream(&config, &size);
	if (!text)
		return rt_error_no_memory();
	rt_config_describe(text);
	if (fclose(text) != 0)
		return rt_error_no_memory();
	rt_print_manual(&program, config, stdout);
	return NULL;
}

static struct rt_error *check(const struct rt_config_source *source)
{
	struct rt_config config;
	RT_TRY(rt_config_load(source, &config));
	RT_CLEANUP(rt_vector_free) rt_enrolled_keys keys = {0};
	RT_TRY(rt_enrolled_read(&config, &keys));
	printf("the config is good; keys enrolled: %zu\n", keys.count);
	return NULL;
}

static struct rt_error *enrol(const struct settings *settings, char **operands)
{
	struct rt_config config;
	RT_TRY(rt_config_load(&settings->source, &config));
	RT_TRY(rt_enrol(&config, settings->enrol, operands[0], operands[1]));
	pid_t daemon = rt_store_holder(config.store);
	bool told = daemon && kill(daemon, SIGHUP) == 0;
	printf("The key is enrolled, and holds %s.\nTo revoke it, remove its line from %s and "
	       "reload ringtraced.\n",
	       told ? "from now" : "once ringtraced is started or reloaded", config.keys);
	return NULL;
}

static struct rt_error *parse(int argc, char **argv, struct settings *settings,
			      struct rt_parsed_options *parsed)
{
	RT_TRY(rt_options_parse(groups, false, argc, argv, settings, parsed));
	if (settings->enrol && parsed->operand_count != 2)
		return rt_error_new("--enrol needs USER KEY HOST-KEY, as 'ringtrace enrol' prints");
	if (!settings->enrol && parsed->operand_count)
		return rt_error_new("unexpected operand '%s'", parsed->operands[0]);
	return NULL;
}

static int fail(struct rt_error *err, int status)
{
	fputs("ringtraced: ", stderr);
	rt_write_text(stderr, rt_error_message(err));
	fputc('\n', stderr);
	rt_error_free(err);
	return status;
}

static int serve(const struct rt_config_source *source)
{
	struct rt_error *err = rt_daemon_run(source);
	rt_log_error(LOG_ERR, err);
	return err ? RT_EXIT_FAILURE : 0;
}

static __attribute__((noreturn)) void collect(const char *id)
{
	rt_bound_spare_heaps();
	struct rt_error *err = rt_collector_child_run(id);
	rt_log_error(LOG_ERR, err ? rt_error_wrap(err, "cannot record %s", id) : NULL);
	/* It is confined, and may not do what exit handlers would. */
	_exit(err ? RT_EXIT_FAILURE : 0);
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "--" RT_COLLECTOR_OPTION) == 0)
		collect(argv[2]);
	struct settings settings = {0};
	struct rt_parsed_options parsed;
	struct rt_error *err = parse(argc, argv, &settings, &parsed);
	if (err)
		return fail(rt_error_advise(err, "see 'ringtraced --help'"), RT_EXIT_USAGE);
	if (parsed.wants_help)
		rt_print_help(&program, &command, stdout);
	else if (settings.manual)
		err = print_manual();
	else if (settings.completion)
		rt_print_completion(&program, stdout);
	else if (settings.version)
		puts("ringtraced " RT_VERSION);
	else if (settings.defaults)
		rt_config_describe(stdout);
	else if (settings.check)
		err = check(&settings.source);
	else if (settings.enrol)
		err = enrol(&settings, parsed.operands);
	else
		return serve(&settings.source);
	return err ? fail(err, RT_EXIT_FAILURE) : 0;
}
