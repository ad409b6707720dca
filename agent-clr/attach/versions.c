#include "agent-clr/attach/versions.h"

#include <errno.h>
#include <stdlib.h>

#include "agent-clr/runtime.h"

enum {
	FIRST_ROOM = 256,
	BLOCK_INLINING = 1,
	REPORT_INLINERS = 2,
};

static struct rt_batch changed;
static _Atomic pthread_t requester;

static bool add(struct rt_batch *list, struct rt_method_ref method)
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

void rt_versions_drop(struct rt_batch *batch)
{
	free(batch->modules);
	free(batch->tokens);
	*batch = (struct rt_batch){0};
}

void rt_versions_queue(struct rt_batch *batch, struct rt_method_ref method)
{
	batch->lacked_memory |= !add(&changed, method) || !add(batch, method);
}

int rt_versions_request(struct rt_batch *batch)
{
	int error = batch->lacked_memory ? ENOMEM : 0;
	requester = pthread_self();
	if (batch->count &&
	    RT_CALL(rt_runtime, RequestReJITWithInliners, BLOCK_INLINING | REPORT_INLINERS,
		    batch->count, batch->modules, batch->tokens) < 0)
		error = ENOTSUP;
	requester = 0;
	rt_versions_drop(batch);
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
	rt_versions_drop(&changed);
}
