#include "agent-clr/attach/versions.h"

#include <errno.h>
#include <stdlib.h>

#include "agent-clr/runtime.h"

enum {
	FIRST_ROOM = 256,
	BLOCK_INLINING = 1,
	REPORT_INLINERS = 2,
};

/* Two arrays, as the runtime takes them. */
struct methods {
	rt_module_id *modules;
	uint32_t *tokens;
	uint32_t count, room;
};

static struct methods queued, changed;
static bool lacked_memory;
static _Atomic pthread_t requester;

static bool add(struct methods *list, struct rt_method_ref method)
{
	if (list->count == list->room) {
		uint32_t room = list->room ? 2 * list->room : FIRST_ROOM;
		void *modules = reallocarray(list->modules, room, sizeof(*list->modules));
		list->modules = modules ?: list->modules;
		void *tokens = reallocarray(list->tokens, room, sizeof(*list->tokens));
		list->tokens = tokens ?: list->tokens;
		if (!modules || !tokens)
			return false;
		list->room = room;
	}
	list->modules[list->count] = method.module;
	list->tokens[list->count++] = method.token;
	return true;
}

static void clear(struct methods *list)
{
	free(list->modules);
	free(list->tokens);
	*list = (struct methods){0};
}

void rt_versions_queue(struct rt_method_ref method)
{
	lacked_memory |= !add(&changed, method) || !add(&queued, method);
}

int rt_versions_request(void)
{
	int error = lacked_memory ? ENOMEM : 0;
	requester = pthread_self();
	if (queued.count &&
	    RT_CALL(rt_runtime, RequestReJITWithInliners, BLOCK_INLINING | REPORT_INLINERS,
		    queued.count, queued.modules, queued.tokens) < 0)
		error = ENOTSUP;
	requester = 0;
	clear(&queued);
	lacked_memory = false;
	return error;
}

bool rt_versions_is_requesting(void)
{
	return pthread_equal(requester, pthread_self());
}

void rt_versions_note(struct rt_method_ref method)
{
	add(&changed, method);
}

void rt_versions_revert(void)
{
	if (changed.count)
		RT_CALL(rt_runtime, RequestRevert, changed.count, changed.modules, changed.tokens,
			NULL);
	clear(&changed);
}
