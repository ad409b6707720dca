#include <errno.h>
#include <pwd.h>

#include "base/cleanup.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/store/stored.h"
#include "instrument/target.h"

enum {
	USER_WIDTH = 12,
	OFFERS_WIDTH = 18
};

struct settings {
	bool json;
};

static const struct rt_option options[] = {
	{"json", 0, RT_OPTION_FLAG, offsetof(struct settings, json), NULL, "print JSON", NULL},
	{0},
};

static const struct {
	enum rt_offer offer;
	const char *name;
} offer_names[] = {
	{RT_OFFERS_CYG, "cyg"}, {RT_OFFERS_PENTER, "penter"}, {RT_OFFERS_DOTNET, "dotnet"}};

struct row {
	const struct rt_target *target;
	const char *user;
	const char *const *command;
	/* NULL if it can be attached to. */
	const char *obstacle;
};

static void print_json(struct rt_json *json, const struct row *row)
{
	rt_json_open(json, NULL, '{');
	rt_json_count(json, "pid", row->target->pid);
	rt_json_string(json, "user", row->user);
	rt_json_open(json, "offers", '[');
	for (size_t i = 0; i < RT_COUNT(offer_names); i++) {
		if (row->target->offers & offer_names[i].offer)
			rt_json_string(json, NULL, offer_names[i].name);
	}
	rt_json_close(json, ']');
	rt_json_string(json, "obstacle", row->obstacle);
	rt_json_open(json, "command", '[');
	for (const char *const *word = row->command; *word; word++)
		rt_json_string(json, NULL, *word);
	rt_json_close(json, ']');
	rt_json_close(json, '}');
}

static void print_line(const struct row *row, bool is_first)
{
	if (is_first)
		printf("%7s  %-*s%-*sCOMMAND\n", "PID", USER_WIDTH, "USER", OFFERS_WIDTH, "OFFERS");
	printf("%7d  ", row->target->pid);
	rt_print_padded(row->user, USER_WIDTH);
	int width = 0;
	for (size_t i = 0; i < RT_COUNT(offer_names); i++) {
		if (row->target->offers & offer_names[i].offer)
			width += printf("%s%s", width ? "," : "", offer_names[i].name);
	}
	rt_print_padded(width ? "" : "-", OFFERS_WIDTH - width);
	for (const char *const *word = row->command; *word; word++) {
		rt_write_text(stdout, *word);
		putchar(word[1] ? ' ' : '\n');
	}
	if (!row->obstacle)
		return;
	printf("%9scannot attach: ", "");
	rt_write_text(stdout, row->obstacle);
	putchar('\n');
}

struct listing {
	/* NULL for a table. */
	struct rt_json *json;
	bool shows_all;
	size_t rows;
};

static struct rt_error *list_process(struct listing *listing, pid_t pid, struct rt_map *known_files)
{
	RT_CLEANUP(rt_target_free) struct rt_target target = {0};
	RT_TRY(rt_target_read(pid, known_files, &target));
	if (!target.offers && !listing->shows_all)
		return NULL;
	RT_CLEANUP(rt_free) char *text = NULL;
	RT_CLEANUP(rt_vector_free) rt_texts command = {0};
	RT_TRY(rt_proc_command(pid, &text, &command));
	char uid[16];
	snprintf(uid, sizeof(uid), "%u", target.status.uid);
	const struct passwd *user = getpwuid(target.status.uid);
	struct rt_error *obstacle = rt_target_obstacle(&target);
	const struct row row = {&target, user ? user->pw_name : uid, command.items,
				obstacle ? rt_error_message(obstacle) : NULL};
	if (listing->json)
		print_json(listing->json, &row);
	else
		print_line(&row, !listing->rows);
	listing->rows++;
	rt_error_free(obstacle);
	return NULL;
}

static struct rt_error *find_processes(struct rt_invocation *invocation, rt_numbers *out)
{
	for (char **operand = invocation->operands; *operand; operand++) {
		pid_t pid;
		struct rt_error *err = rt_parse_pid(*operand, &pid);
		invocation->status = err ? RT_EXIT_USAGE : 0;
		RT_TRY(err ?: RT_VECTOR_PUSH(out, pid));
	}
	return out->count ? NULL : rt_proc_list("/proc", out);
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	RT_CLEANUP(rt_vector_free) rt_numbers processes = {0};
	RT_TRY(find_processes(invocation, &processes));
	struct rt_json json = {.out = stdout};
	struct listing listing = {.json = settings->json ? &json : NULL,
				  .shows_all = invocation->operand_count};
	if (settings->json) {
		rt_json_open(&json, NULL, '{');
		rt_json_open(&json, "processes", '[');
	}
	RT_CLEANUP(rt_map_free) struct rt_map known_files = {0};
	RT_VECTOR_EACH (pid, &processes) {
		struct rt_error *err = list_process(&listing, (pid_t)*pid, &known_files);
		if (err && listing.shows_all) {
			rt_print_error(
				rt_error_wrap(err, "cannot look at process %d", (pid_t)*pid));
			invocation->status = RT_EXIT_FAILURE;
		} else {
			rt_error_free(err);
		}
	}
	if (settings->json) {
		rt_json_close(&json, ']');
		rt_json_close(&json, '}');
	} else if (!listing.rows && !listing.shows_all) {
		rt_print_note("no process%s has hooks or .NET; any other can be attached to by its "
			      "PID, and is then patched",
			      geteuid() ? " of yours" : "");
	}
	return NULL;
}

const struct rt_command rt_ps_command = {
	.name = "ps",
	.summary = "list the processes that can be attached to",
	.operands = "[PID...]",
	.description =
		"Lists the processes that have hooks or .NET, or those that are given, and what\n"
		"stands in the way of attaching to each. It disturbs none of them. A process\n"
		"that offers neither is patched when it is attached to.\n",
	.examples = "ringtrace ps\nringtrace ps 4242 --json\n",
	.groups = (const struct rt_option_group[]){{"Options", options, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.max_operands = SIZE_MAX,
	.run = run,
};
