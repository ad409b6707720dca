#include "cli/recording/attach.h"

#include <errno.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "instrument/attachment.h"
#include "instrument/patch/choice.h"
#include "instrument/pattern_check.h"
#include "instrument/unit.h"
#include "serve/wire/daemon_recording.h"
#include "trace/write/new_directory.h"

/* The default of --ring-size. */
enum {
	USUAL_RING_BYTES = 32 << 20
};

struct settings {
	struct rt_recording_settings recording;
	const char *unit;
	uint64_t duration_ns;
	bool daemon;
};

static const struct rt_option options[] = {
	{"unit", 0, RT_OPTION_TEXT, offsetof(struct settings, unit), "NAME",
	 "attach to all the processes of this systemd unit", NULL},
	{"for", 0, RT_OPTION_PERIOD, offsetof(struct settings, duration_ns), "TIME",
	 "detach after this long, and not only at Ctrl-C", NULL},
	RT_BUDGET_OPTION("10%"),
	{"daemon", 0, RT_OPTION_FLAG, offsetof(struct settings, daemon), NULL,
	 "leave the recording to ringtraced, and print its ID", NULL},
	{0},
};

static struct rt_error *add_target(rt_targets *targets, pid_t pid, struct rt_map *known_files)
{
	RT_CLEANUP(rt_target_free) struct rt_target target = {0};
	struct rt_error *err = rt_target_read(pid, known_files, &target) ?: rt_target_obstacle(&target) ?: RT_VECTOR_PUSH(targets, target);
	if (err)
		return rt_error_wrap(err, "cannot attach to process %d", pid);
	target = (struct rt_target){0};
	return NULL;
}

static bool is_helper(const struct rt_target *target, bool unit_has_offers)
{
	for (const struct rt_mapping *code = NULL;
	     (code = rt_mappings_next_module(&target->mappings, code));) {
		if (rt_target_is_executable(target, code))
			return !target->offers && (unit_has_offers || rt_is_launcher(code->path));
	}
	return false;
}

/* Its shells are not patched, nor is anything beside a process that has hooks or .NET. */
static void leave_out_helpers(rt_targets *targets)
{
	bool has_offers = false;
	RT_VECTOR_EACH (target, targets)
		has_offers |= target->offers != 0;
	size_t kept = 0;
	RT_VECTOR_EACH (target, targets) {
		if (!is_helper(target, has_offers)) {
			targets->items[kept++] = *target;
			continue;
		}
		rt_print_note("cannot attach to process %d: it has no hooks and no .NET, and is "
			      "taken for a helper; give its PID to have it patched",
			      target->pid);
		rt_target_free(target);
	}
	targets->count = kept;
}

static struct rt_error *add_unit(rt_targets *targets, const char *unit, struct rt_map *known_files)
{
	RT_CLEANUP(rt_vector_free) rt_numbers processes = {0};
	RT_TRY(rt_unit_processes(unit, &processes));
	RT_VECTOR_EACH (pid, &processes) {
		struct rt_error *err = add_target(targets, (pid_t)*pid, known_files);
		if (err && rt_error_code(err) != ESRCH)
			rt_print_error(err);
		else
			rt_error_free(err);
	}
	leave_out_helpers(targets);
	return targets->count ? NULL : rt_error_new("no process of '%s' can be attached to", unit);
}

static bool is_target(const rt_targets *targets, pid_t pid)
{
	RT_VECTOR_EACH (target, targets) {
		if (target->pid == pid)
			return true;
	}
	return false;
}

static struct rt_error *find_targets(struct rt_invocation *invocation, rt_targets *out)
{
	const struct settings *settings = invocation->settings;
	RT_CLEANUP(rt_map_free) struct rt_map known_files = {0};
	if (settings->unit && !invocation->operand_count)
		return add_unit(out, settings->unit, &known_files);
	if (settings->unit || !invocation->operand_count) {
		invocation->status = RT_EXIT_USAGE;
		return rt_error_new(
			"give either a PID or --unit NAME; `ringtrace ps` lists the processes");
	}
	for (char **operand = invocation->operands; *operand; operand++) {
		pid_t pid;
		struct rt_error *err = rt_parse_pid(*operand, &pid);
		if (err)
			invocation->status = RT_EXIT_USAGE;
		RT_TRY(err ?: is_target(out, pid) ? NULL : add_target(out, pid, &known_files));
	}
	return NULL;
}

/* A server's first process often only waits, while children that it had already do the work. */
static void point_to_children(const rt_targets *targets)
{
	RT_CLEANUP(rt_vector_free) rt_numbers processes = {0};
	rt_error_free(rt_proc_list("/proc", &processes));
	RT_VECTOR_EACH (pid, &processes) {
		struct rt_proc_status status = {0};
		rt_error_free(rt_proc_status((pid_t)*pid, &status));
		if (!is_target(targets, status.parent) || is_target(targets, (pid_t)*pid) ||
		    (pid_t)*pid == getpid())
			continue;
		rt_print_note("process %d has children, such as %d, which may do the work; give "
			      "their PIDs too, as with $(pgrep -P %d)",
			      status.parent, (pid_t)*pid, status.parent);
		return;
	}
}

static struct rt_error *attach_for_daemon(void *context, const struct rt_agent_settings *agent,
					  const struct rt_recorder *recorder)
{
	struct rt_attach_request *request = context;
	request->agent = *agent;
	return rt_attach_elsewhere(*request, recorder);
}

static struct rt_error *hand_to_daemon(const struct rt_recording_settings *settings,
				       struct rt_attach_request *request)
{
	RT_TRY(rt_recording_check_for_daemon(settings));
	const struct rt_run_request recording = {request->command, request->chooser, request->agent,
						 request->tell};
	struct rt_daemon_outcome stored;
	RT_TRY(rt_attach_by_daemon(recording, &settings->choice,
				   &(struct rt_attacher){attach_for_daemon, request}, &stored));
	rt_write_text(stdout, stored.id);
	putchar('\n');
	return NULL;
}

static struct rt_error *require_dotnet(const rt_targets *targets)
{
	RT_VECTOR_EACH (target, targets) {
		if (target->offers & RT_OFFERS_DOTNET)
			return NULL;
	}
	return rt_error_new("--jit found no .NET runtime; leave it out for a native program");
}

/* A request, and what it borrows. */
struct plan {
	struct rt_attach_request request;
	rt_targets targets;
	char *command_text;
	rt_texts command;
};

static void plan_free(struct plan *plan)
{
	rt_chooser_free_at(&plan->request.chooser);
	rt_targets_free(&plan->targets);
	free(plan->command_text);
	rt_vector_free(&plan->command);
}

/* Once it has its targets. */
static struct rt_error *complete_plan(struct plan *plan,
				      const struct rt_recording_settings *settings)
{
	struct rt_attach_request *request = &plan->request;
	request->patches_by_default = rt_patches_by_default(settings);
	RT_TRY(rt_check_patterns(request->chooser, request->patches_by_default, request->tell,
				 &plan->targets));
	RT_TRY(rt_proc_command(plan->targets.items[0].pid, &plan->command_text, &plan->command));
	plan->request.targets = &plan->targets;
	plan->request.command = (char *const *)plan->command.items;
	return NULL;
}

struct rt_error *rt_attach_unstored(pid_t pid, const struct rt_recording_settings *settings,
				    void (*tell)(const char *text), void (*begun)(void))
{
	struct rt_recording_settings summing = {.choice = settings->choice,
						.ring_bytes = USUAL_RING_BYTES};
	summing.choice.summary = true;
	RT_CLEANUP(plan_free) struct plan plan = {.request = {.tell = tell, .begun = begun}};
	RT_TRY(rt_recording_prepare(&summing, &plan.request.chooser, &plan.request.agent));
	RT_CLEANUP(rt_map_free) struct rt_map known_files = {0};
	RT_TRY(add_target(&plan.targets, pid, &known_files));
	RT_TRY(complete_plan(&plan, settings));
	return rt_attach_locally(plan.request, -1, RT_USUAL_SEGMENT_BYTES,
				 &(struct rt_written_totals){0});
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	RT_CLEANUP(plan_free)
	struct plan plan = {.request = {.duration_ns = settings->duration_ns, .tell = rt_tell}};
	struct rt_error *err = rt_recording_prepare(&settings->recording, &plan.request.chooser,
						    &plan.request.agent);
	if (err && rt_error_code(err) == EINVAL)
		invocation->status = RT_EXIT_USAGE;
	RT_TRY(err);
	RT_TRY(find_targets(invocation, &plan.targets));
	if (settings->recording.choice.jit)
		RT_TRY(require_dotnet(&plan.targets));
	RT_TRY(complete_plan(&plan, &settings->recording));
	if (settings->daemon)
		return hand_to_daemon(&settings->recording, &plan.request);

	RT_CLEANUP(rt_new_trace_close) struct rt_new_trace trace = {.directory = -1};
	RT_TRY(rt_new_trace_create(&settings->recording, settings->unit ?: plan.command.items[0],
				   &trace));
	struct rt_written_totals written;
	err = rt_attach_locally(plan.request, trace.directory,
				settings->recording.segment_bytes ?: 1, &written);
	if (err)
		rt_error_free(rt_trace_directory_remove(trace.path));
	else
		rt_print_totals(&written, trace.path);
	if (!err && !written.events && !written.expired_events && !written.compilations)
		point_to_children(&plan.targets);
	return err;
}

const struct rt_command rt_attach_command = {
	.name = "attach",
	.summary = "record the calls of a running process, and leave it as it was",
	.operands = "(PID... | --unit NAME)",
	.description =
		"Records the process, and the children that it forks, until --for has passed,\n"
		"Ctrl-C is pressed or it ends. It needs the rights that a debugger would.\n"
		"A program with no hooks and no .NET is patched in memory meanwhile.\n",
	.examples = "ringtrace attach 4242 --for 10s\n"
		    "ringtrace attach $(pidof nginx) --for 10s\n"
		    "ringtrace attach --unit shop --only 'cart_*'\n",
	.groups = (const struct rt_option_group[]){{"Options", options, 0},
						   {NULL, rt_output_options, 0},
						   RT_CHOOSING_GROUP,
						   {"Tuning", rt_tuning_options, 0},
						   {0}},
	.settings_size = sizeof(struct settings),
	.max_operands = SIZE_MAX,
	.collects = true,
	.run = run,
};
