#include "instrument/stacks.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/order.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/frames.h"
#include "cli/messages.h"

struct settings {
	bool json, native;
};

static const struct rt_option options[] = {
	{"json", 0, RT_OPTION_FLAG, offsetof(struct settings, json), NULL, "print JSON", NULL},
	{"native", 0, RT_OPTION_FLAG, offsetof(struct settings, native), NULL,
	 "load no agent into a .NET process, and show no managed frames", NULL},
	{0},
};

static void print_json(const struct rt_stacks *stacks)
{
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_open(&json, "threads", '[');
	RT_VECTOR_EACH (thread, &stacks->threads) {
		rt_json_open(&json, NULL, '{');
		rt_json_count(&json, "tid", thread->tid);
		rt_json_string(&json, "name", thread->name);
		rt_json_string(&json, "problem", thread->problem);
		rt_json_open(&json, "frames", '[');
		RT_VECTOR_EACH (frame, &thread->frames) {
			rt_json_open(&json, NULL, '{');
			rt_json_frame(&json, frame);
			rt_json_close(&json, '}');
		}
		rt_json_close(&json, ']');
		rt_json_close(&json, '}');
	}
	rt_json_close(&json, ']');
	rt_json_close(&json, '}');
}

/* By what is shown of them. */
static int compare_frames(const struct rt_stack_frame *a, const struct rt_stack_frame *b)
{
	return RT_COMPARE(a->line, b->line) ?: strcmp(a->name, b->name) ?: strcmp(a->file, b->file) ?: strcmp(a->module, b->module) ?: a->line ? 0 : RT_COMPARE(a->il_offset, b->il_offset);
}

static int compare_stacks(const struct rt_thread_stack *a, const struct rt_thread_stack *b)
{
	int order = RT_COMPARE(a->frames.count, b->frames.count)
			    ?: strcmp(a->problem ?: "", b->problem ?: "");
	for (size_t i = 0; !order && i < a->frames.count; i++)
		order = compare_frames(&a->frames.items[i], &b->frames.items[i]);
	return order;
}

static int compare_threads(const void *first, const void *second, void *unused)
{
	(void)unused;
	const struct rt_thread_stack *a = first, *b = second;
	return compare_stacks(a, b) ?: RT_COMPARE(a->tid, b->tid);
}

struct group {
	const struct rt_thread_stack *threads;
	size_t count;
};

static int compare_groups(const void *first, const void *second, void *unused)
{
	(void)unused;
	const struct group *a = first, *b = second;
	return RT_COMPARE(a->threads->tid, b->threads->tid);
}

static void print_group(const struct group *group)
{
	const struct rt_thread_stack *threads = group->threads;
	if (group->count > 1)
		printf("%zu threads:", group->count);
	else
		fputs("thread", stdout);
	for (size_t i = 0; i < group->count; i++) {
		printf(" %d", threads[i].tid);
		if (i + 1 < group->count && !strcmp(threads[i].name, threads[i + 1].name))
			continue;
		fputs(" (", stdout);
		rt_write_text(stdout, threads[i].name);
		putchar(')');
	}
	putchar('\n');
	RT_VECTOR_EACH (frame, &threads->frames) {
		fputs("  ", stdout);
		rt_print_frame(frame);
		putchar('\n');
	}
	if (threads->problem)
		printf("  [%s%s]\n",
		       threads->frames.count ? "" : "cannot be walked: ", threads->problem);
}

static struct rt_error *print_groups(struct rt_stacks *stacks)
{
	RT_VECTOR_SORT(&stacks->threads, compare_threads, NULL);
	RT_CLEANUP(rt_vector_free) RT_VECTOR(struct group) groups = {0};
	RT_VECTOR_EACH (thread, &stacks->threads) {
		if (!groups.count || compare_stacks(thread - 1, thread))
			RT_TRY(RT_VECTOR_PUSH(&groups, (struct group){thread, 0}));
		groups.items[groups.count - 1].count++;
	}
	RT_VECTOR_SORT(&groups, compare_groups, NULL);
	RT_VECTOR_EACH (group, &groups) {
		fputs(group == groups.items ? "" : "\n", stdout);
		print_group(group);
	}
	return NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	struct rt_stacks_request request = {.is_native_only = settings->native,
					    .tell = rt_print_error};
	struct rt_error *err = rt_parse_pid(invocation->operands[0], &request.pid);
	if (err) {
		invocation->status = RT_EXIT_USAGE;
		return err;
	}
	RT_CLEANUP(rt_stacks_free) struct rt_stacks stacks = {0};
	err = rt_stacks_read(&request, &stacks);
	if (err)
		return rt_error_wrap(err, "cannot read the stacks of process %d", request.pid);
	if (!settings->json)
		return print_groups(&stacks);
	print_json(&stacks);
	return NULL;
}

const struct rt_command rt_stacks_command = {
	.name = "stacks",
	.summary = "show where every thread of a process stands",
	.operands = "PID",
	.description =
		"Pauses the process for a moment, and prints each thread's stack with files and\n"
		"lines, innermost frame first. Threads with the same stack are shown together.\n"
		"The program needs no hooks, and may be deadlocked.\n",
	.examples = "ringtrace stacks 4242\nringtrace stacks 4242 --json\n",
	.groups = (const struct rt_option_group[]){{"Options", options, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
