#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/recording/recording.h"
#include "collect/launch/local_recording.h"
#include "collect/launch/trigger_check.h"
#include "instrument/guardian.h"
#include "instrument/patch/service.h"
#include "instrument/type_check.h"
#include "serve/wire/daemon_recording.h"
#include "trace/write/new_directory.h"

/* As env and timeout do. */
enum {
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL = 128
};
struct settings {
	struct rt_recording_settings recording;
	bool daemon;
	enum {
		WAIT_WHEN_FULL,
		DROP_WHEN_FULL
	} when_full;
};

static const struct rt_option storing[] = {
	{"daemon", 0, RT_OPTION_FLAG, offsetof(struct settings, daemon), NULL,
	 "record into ringtraced's store, and print the trace's ID", NULL},
	{0},
};

static const struct rt_option waiting[] = {
	{"when-full", 0, RT_OPTION_CHOICE, offsetof(struct settings, when_full), "wait|drop",
	 "keep every call, or wait 10 ms and then drop and count", "wait"},
	RT_BUDGET_OPTION("off"),
	{0},
};

/* Our parent must see what the command's would have: a shell stops a loop only for a real SIGINT.
 */
static int end_like(int wait_status)
{
	if (WIFEXITED(wait_status))
		return WEXITSTATUS(wait_status);
	int number = WTERMSIG(wait_status);
	prctl(PR_SET_DUMPABLE, 0L);
	signal(number, SIG_DFL);
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return EXIT_SIGNAL + number;
}

/* A program may run itself again, as git does. */
static void name_for_patching(const char *program, struct rt_agent_settings *agent)
{
	char path[PATH_MAX];
	struct stat file;
	agent->launcher = getpid();
	if (rt_is_launcher(program) || rt_launch_find(program, path) || stat(path, &file) < 0)
		return;
	agent->named_device = file.st_dev;
	agent->named_inode = file.st_ino;
}

static struct rt_error *record_and_patch(const struct rt_recording_settings *settings,
					 struct rt_run_request request, int directory,
					 struct rt_launch *launch, struct rt_outcome *out)
{
	RT_CLEANUP(rt_patch_service_free) struct rt_patch_service service = {0};
	struct rt_patcher patcher = rt_patch_service_patcher(&service);
	RT_CLEANUP(rt_guardian_close) struct rt_guardian guardian = {.fd = -1, .shared_fd = -1};
	if (rt_patches_by_default(settings))
		name_for_patching(request.command[0], &request.agent);
	launch->admits_guardian = settings->choice.budget != 0;
	if (launch->admits_guardian) {
		RT_TRY(rt_guardian_start(
			&(struct rt_guardian_plan){&(rt_targets){0}, &request.agent, .line = -1},
			&guardian));
		patcher.unpatch_muted = rt_guardian_unpatch_muted;
		patcher.guardian = &guardian;
	}
	return rt_record_locally(request, directory, settings->segment_bytes ?: 1, patcher, launch,
				 out);
}

static struct rt_error *record_here(const struct rt_recording_settings *settings,
				    const struct rt_run_request *request, struct rt_launch *launch,
				    bool *choice_failed)
{
	/* A mistyped command must not cost the trace that it was to replace. */
	if (settings->force)
		RT_TRY(rt_launch_check(launch, request->command[0]));
	RT_CLEANUP(rt_new_trace_close) struct rt_new_trace trace = {.directory = -1};
	RT_TRY(rt_new_trace_create(settings, request->command[0], &trace));
	struct rt_outcome outcome;
	struct rt_error *err =
		record_and_patch(settings, *request, trace.directory, launch, &outcome);
	if (err) {
		rt_error_free(rt_trace_directory_remove(trace.path));
		return launch->exec_error
			       ? err
			       : rt_error_wrap(err, "cannot record into '%s'", trace.path);
	}
	rt_print_totals(&outcome.written, trace.path);
	*choice_failed = outcome.choice_failed;
	return NULL;
}

/* Stubs would come from the daemon's collector, so a program runs them only if it is asked to. */
static void advise_patching(const struct rt_run_request *request)
{
	char path[PATH_MAX], file[PATH_MAX];
	if (!rt_chooser_may_patch(request->chooser) && !rt_is_launcher(request->command[0]) &&
	    !rt_launch_find(request->command[0], path) && realpath(path, file))
		rt_print_note("with --daemon, a program without hooks is patched only if you add "
			      "--module %s",
			      basename(file));
}

static struct rt_error *record_by_daemon(const struct rt_recording_settings *settings,
					 const struct rt_run_request *request,
					 struct rt_launch *launch, bool *choice_failed)
{
	RT_TRY(rt_recording_check_for_daemon(settings));
	struct rt_daemon_outcome stored;
	RT_TRY(rt_record_by_daemon(*request, &settings->choice, launch, &stored));
	const struct rt_written_totals *written = &stored.outcome.written;
	if (stored.is_known && !written->events && !written->expired_events &&
	    !settings->choice.jit)
		advise_patching(request);
	if (stored.is_known)
		rt_print_totals(written, stored.id);
	else if (launch->interrupted)
		rt_print_note("left the collector to finish %s", stored.id);
	else
		rt_print_note("the collector was lost, so the rest of the command ran untraced; "
			      "what it had stored is in %s",
			      stored.id);
	*choice_failed = stored.outcome.choice_failed;
	return NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	RT_CLEANUP(rt_chooser_free_at) struct rt_chooser *chooser = NULL;
	struct rt_run_request request = {.command = invocation->operands, .tell = rt_tell};
	RT_TRY(rt_recording_prepare(&settings->recording, &chooser, &request.agent));
	RT_TRY(rt_check_types_of_program(chooser, request.command[0], rt_tell));
	if (!rt_is_launcher(request.command[0]))
		RT_TRY(rt_check_triggers_of_program(chooser, request.command[0], rt_tell));
	request.chooser = chooser;
	request.agent.waits = settings->when_full == WAIT_WHEN_FULL;
	struct rt_launch launch;
	RT_TRY(rt_launch_prepare(&launch));

	bool choice_failed = false;
	struct rt_error *err = (settings->daemon ? record_by_daemon : record_here)(
		&settings->recording, &request, &launch, &choice_failed);
	if (launch.exec_error)
		invocation->status =
			launch.exec_error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
	if (err)
		return err;
	invocation->status = end_like(launch.end.wait_status);
	if (!invocation->status && choice_failed)
		invocation->status = EXIT_OWN_FAILURE;
	return NULL;
}

const struct rt_command rt_record_command = {
	.name = "record",
	.summary = "run a command, and record its calls",
	.operands = "-- COMMAND [ARGUMENT...]",
	.description =
		"Records every call of every hooked function, and of every method of a .NET\n"
		"application, in COMMAND and its children. If COMMAND has neither, its own\n"
		"functions are patched in memory, unless it is a shell, make or the like.\n"
		"Its input, output, signals and exit status are left as they are; 125 to 127\n"
		"mean that it could not be started.\n",
	.examples = "gcc -O2 -g $(ringtrace cflags) app.c -o app\n"
		    "ringtrace record -- ./app input.txt\n"
		    "ringtrace record --patch malloc -- git status    # no hooks needed\n"
		    "ringtrace record --daemon -- make -j8\n",
	.groups = (const struct rt_option_group[]){{"Options", rt_output_options, 0},
						   {NULL, storing, 0},
						   RT_CHOOSING_GROUP,
						   {"Tuning", rt_tuning_options, 0},
						   {NULL, waiting, 0},
						   {0}},
	.settings_size = sizeof(struct settings),
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.stop_at_operand = true,
	.failure_status = EXIT_OWN_FAILURE,
	.collects = true,
	.run = run,
};
