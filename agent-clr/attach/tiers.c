#include "agent-clr/attach/tiers.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#include "proto/clock.h"

enum {
	/* With several CPUs, the runtime optimizes from 200 ms after any method's first call. */
	SETTLING_NS = 300 * 1000 * 1000
};

struct newest {
	rt_function_id function;
	uintptr_t version;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* A tsearch() tree of the functions whose later versions were compiled since the last revert. */
static void *functions;
/* The runtime numbers the versions of all methods from one counter. */
static uintptr_t highest, highest_reverted;
static _Atomic uint64_t compiled_ns;

static int compare_functions(const void *left, const void *right)
{
	const struct newest *a = left, *b = right;
	return (a->function > b->function) - (a->function < b->function);
}

static void add(struct newest first)
{
	struct newest *added = malloc(sizeof(*added));
	if (!added)
		return;
	*added = first;
	if (!tsearch(added, &functions, compare_functions))
		free(added);
}

static bool is_outdated(struct newest compiled)
{
	if (compiled.version && compiled.version <= highest_reverted)
		return true;
	highest = MAX(highest, compiled.version);
	struct newest **known = tfind(&compiled, &functions, compare_functions);
	if (known && compiled.version < (*known)->version)
		return true;
	if (known)
		**known = compiled;
	else if (compiled.version)
		add(compiled);
	return false;
}

bool rt_tiers_is_outdated(rt_function_id function, uintptr_t version)
{
	compiled_ns = rt_clock_ns(CLOCK_MONOTONIC);
	pthread_mutex_lock(&lock);
	bool is_replaced = is_outdated((struct newest){function, version});
	pthread_mutex_unlock(&lock);
	return is_replaced;
}

void rt_tiers_note_revert(void)
{
	pthread_mutex_lock(&lock);
	highest_reverted = highest;
	tdestroy(functions, free);
	functions = NULL;
	pthread_mutex_unlock(&lock);
}

bool rt_tiers_are_settled(void)
{
	return compiled_ns + SETTLING_NS < rt_clock_ns(CLOCK_MONOTONIC);
}
