#include <stdio_ext.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/messages.h"
#include "cli/store/stored.h"
#include "serve/wire/names.h"

enum {
	MAX_PAGES = 1000,
	NS_PER_S = 1000000000,
};

struct listing {
	RT_VECTOR(Rt__Response *) pages;
	/* These are in the pages. */
	RT_VECTOR(const Rt__StoredTrace *) traces;
};

static void listing_free(struct listing *all)
{
	RT_VECTOR_EACH (page, &all->pages)
		rt_wire_free((void *)page);
	rt_vector_free(&all->pages);
	rt_vector_free(&all->traces);
}

/* All before any is printed, so that a pager does not keep the daemon waiting. */
static struct rt_error *ask(const char *host, struct listing *all)
{
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_TRY(rt_client_open(host, &client));
	Rt__ListRequest request = RT__LIST_REQUEST__INIT;
	while (all->pages.count < MAX_PAGES) {
		RT_TRY(RT_VECTOR_PUSH(&all->pages, NULL));
		Rt__Response **page = &all->pages.items[all->pages.count - 1];
		RT_TRY(rt_client_call(client, RT_REQUEST(LIST, list, &request), page));
		const Rt__ListResponse *list = (*page)->list;
		for (size_t i = 0; i < list->n_traces; i++)
			RT_TRY(RT_VECTOR_PUSH(&all->traces, list->traces[i]));
		if (!list->more || !list->n_traces)
			return NULL;
		request.after = list->traces[list->n_traces - 1]->id;
	}
	return rt_error_new("the daemon's list is longer than the limit of %d pages", MAX_PAGES);
}

static void print_json(const struct listing *all)
{
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_open(&json, "traces", '[');
	RT_VECTOR_EACH (trace, &all->traces) {
		rt_json_open(&json, NULL, '{');
		rt_json_stored_trace(&json, *trace);
		rt_json_close(&json, '}');
	}
	rt_json_close(&json, ']');
	rt_json_close(&json, '}');
}

static void print_row(const Rt__StoredTrace *trace, int owner_width)
{
	time_t started = (time_t)(trace->started_ns / NS_PER_S);
	struct tm local;
	char when[32] = "";
	if (localtime_r(&started, &local))
		strftime(when, sizeof(when), "%F %R", &local);
	rt_print_padded(trace->id, RT_ID_BYTES + 1);
	printf("%-16s  %9s  %-7s  ", when, rt_format_size(trace->bytes).text,
	       trace->running ? "running" : "ended");
	rt_print_padded(trace->owner, owner_width);
	rt_write_text(stdout, trace->command);
	if (trace->expired_bytes)
		printf("  (%s expired)", rt_format_size(trace->expired_bytes).text);
	putchar('\n');
}

static void print_table(const struct listing *all)
{
	if (!all->traces.count) {
		rt_print_note("you have no stored traces; 'ringtrace record --daemon' makes one");
		return;
	}
	int owner_width = sizeof("OWNER ");
	RT_VECTOR_EACH (trace, &all->traces)
		owner_width = MAX(owner_width, (int)strnlen((*trace)->owner, 40) + 2);
	printf("%-*s %-16s  %9s  %-7s  %-*sCOMMAND\n", RT_ID_BYTES, "ID", "STARTED", "SIZE",
	       "STATE", owner_width, "OWNER");
	RT_VECTOR_EACH (trace, &all->traces)
		print_row(*trace, owner_width);
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct rt_stored_settings *settings = invocation->settings;
	RT_CLEANUP(listing_free) struct listing all = {0};
	RT_TRY(ask(settings->host, &all));
	__fsetlocking(stdout, FSETLOCKING_BYCALLER);
	if (settings->json)
		print_json(&all);
	else
		print_table(&all);
	return NULL;
}

const struct rt_command rt_ls_command = {
	.name = "ls",
	.summary = "list your traces in the store of ringtraced",
	.description =
		"Lists stored traces, oldest first. The reading commands take an ID in place "
		"of a path.\n",
	.examples = "ringtrace ls\nringtrace ls --host build1:7447\n",
	.groups = RT_STORED_GROUPS({0}),
	.settings_size = sizeof(struct rt_stored_settings),
	.run = run,
};
