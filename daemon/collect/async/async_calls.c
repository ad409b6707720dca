#include "collect/async/async_calls.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/order.h"

enum {
	MOST_PATHS = 1 << 19
};

static struct rt_suspended_call *call_in(uint64_t value)
{
	return (struct rt_suspended_call *)value;
}

void rt_async_calls_destroy(struct rt_async_calls *calls)
{
	for (size_t i = 0; i < calls->suspended.capacity; i++)
		free(call_in(calls->suspended.entries[i].value));
	rt_map_free(&calls->suspended);
	rt_map_free(&calls->path_ids);
	rt_map_free(&calls->awaits);
	rt_vector_free(&calls->paths);
	rt_vector_free(&calls->given_up);
}

bool rt_async_calls_have(const struct rt_async_calls *calls, uint64_t key)
{
	return rt_map_find(&calls->suspended, key);
}

static struct rt_error *give_up(struct rt_async_calls *calls,
				const struct rt_suspended_call *suspended)
{
	return suspended->call.has_triggered ? RT_VECTOR_PUSH(&calls->given_up, suspended->call)
					     : NULL;
}

static int oldest_first(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_map_entry *a = left, *b = right;
	return RT_COMPARE(call_in(a->value)->ticks, call_in(b->value)->ticks);
}

static struct rt_error *forget_older_half(struct rt_async_calls *calls)
{
	RT_CLEANUP(rt_vector_free) RT_VECTOR(struct rt_map_entry) all = {0};
	for (size_t i = 0; i < calls->suspended.capacity; i++) {
		if (calls->suspended.entries[i].key)
			RT_TRY(RT_VECTOR_PUSH(&all, calls->suspended.entries[i]));
	}
	RT_VECTOR_SORT(&all, oldest_first, NULL);
	all.count /= 2;
	RT_VECTOR_EACH (entry, &all) {
		RT_TRY(give_up(calls, call_in(entry->value)));
		free(call_in(rt_map_take(&calls->suspended, entry->key)));
	}
	return NULL;
}

static bool spans_loss(struct rt_async_calls *calls, const struct rt_suspended_call *suspended,
		       uint64_t ticks)
{
	if (calls->lossy_until && ticks >= calls->lossy_from) {
		calls->lost_until = calls->lossy_until;
		calls->lossy_until = 0;
	}
	return suspended->ticks < calls->lost_until;
}

struct rt_error *rt_async_calls_suspend(struct rt_async_calls *calls, uint64_t key,
					const struct rt_async_call *call, uint64_t ticks)
{
	if (calls->suspended.count >= RT_MOST_SUSPENDED_CALLS)
		RT_TRY(forget_older_half(calls));
	RT_CLEANUP(rt_free) struct rt_suspended_call *added = malloc(sizeof(*added));
	uint64_t *value = added ? rt_map_at(&calls->suspended, key) : NULL;
	if (!value)
		return rt_error_no_memory();
	RT_CLEANUP(rt_free) struct rt_suspended_call *other = call_in(*value);
	*added =
		(struct rt_suspended_call){*call, ticks, other && !spans_loss(calls, other, ticks)};
	*value = (uintptr_t)RT_TAKE(added);
	return other ? give_up(calls, other) : NULL;
}

struct rt_error *rt_async_calls_resume(struct rt_async_calls *calls, uint64_t key, uint64_t ticks,
				       struct rt_async_call *out)
{
	RT_CLEANUP(rt_free)
	struct rt_suspended_call *suspended = call_in(rt_map_take(&calls->suspended, key));
	if (!suspended)
		return NULL;
	if (suspended->is_ambiguous || spans_loss(calls, suspended, ticks))
		return give_up(calls, suspended);
	*out = suspended->call;
	return NULL;
}

/* Leaves `*path` as it is if there is no room for a new one. */
static struct rt_error *extend(struct rt_async_calls *calls, uint32_t *path, uint32_t callee,
			       size_t most)
{
	const uint64_t key = (uint64_t)(*path + 1) << 32 | callee;
	uint64_t *id = rt_map_find(&calls->path_ids, key);
	if (!id && calls->paths.count >= most)
		return NULL;
	if (!id) {
		RT_TRY(RT_VECTOR_PUSH(&calls->paths, (struct rt_caller_path){*path, callee}));
		id = rt_map_add(&calls->path_ids, key);
		if (!id)
			return rt_error_no_memory();
		*id = calls->paths.count;
	}
	*path = (uint32_t)*id;
	return NULL;
}

struct rt_error *rt_async_calls_add_path(struct rt_async_calls *calls,
					 const struct rt_frame *frames, size_t count,
					 uint32_t *path)
{
	*path = 0;
	bool fits = count <= RT_MOST_LOGICAL_CALLERS;
	for (size_t i = 0; fits && i < count; i++) {
		uint32_t outer = *path;
		RT_TRY(extend(calls, path, rt_stored_callee(frames[i].callee) & ~RT_CALLEE_UNTIMED,
			      MOST_PATHS));
		fits = *path != outer;
	}
	if (fits)
		return NULL;
	*path = 0;
	return extend(calls, path, RT_UNKNOWN_CALLERS << RT_CALLEE_SHIFT, SIZE_MAX);
}

static struct rt_error *define_await(struct rt_site_table *sites, uint32_t number, uint32_t *id)
{
	struct rt_known_function known = {.async_kind = RT__ASYNC_KIND__ASYNC_AWAIT};
	struct rt_symbol symbol = {
		.name = "[continuations of other calls]", .signature = "", .file = ""};
	if (!number)
		return rt_functions_define(&sites->functions, &known, &symbol, id);

	const struct rt_ring_site site =
		*(volatile struct rt_ring_site *)&sites->ring->sites[number];
	struct rt_stack_frame place = {.name = "", .file = ""};
	char *texts[2] = {0};
	struct rt_error *err = rt_assemblies_describe_place(&sites->assemblies, &sites->functions,
							    sites->ring, &site, &place, texts);
	char name[512];
	int length =
		snprintf(name, sizeof(name), "await%s%.200s", *place.name ? " " : "", place.name);
	if (place.line)
		snprintf(name + length, sizeof(name) - (size_t)length, " (%.200s:%u)",
			 basename(place.file), place.line);
	symbol = (struct rt_symbol){
		.name = name, .signature = "", .file = place.file, .line = place.line};
	known.address = site.function;
	if (!err)
		err = rt_functions_define(&sites->functions, &known, &symbol, id);
	free(texts[0]);
	free(texts[1]);
	return err;
}

struct rt_error *rt_async_calls_name_await(struct rt_async_calls *calls,
					   struct rt_site_table *sites, uint32_t site,
					   uint32_t *function)
{
	RT_LOCK(&sites->lock);
	uint64_t *known = rt_map_at(&calls->awaits, site + 1);
	if (!known)
		return rt_error_no_memory();
	*function = (uint32_t)*known;
	if (!*function)
		RT_TRY(define_await(sites, site, function));
	*known = *function;
	return NULL;
}
