/*
 * Gives unwinders the rules for stubs. __register_frame would do so too, but then each throw takes
 * a lock, and a backtrace in a signal handler could wait for ever.
 */
#include <dlfcn.h>
#include <string.h>

#include "agent-native/state.h"
#include "agent-native/watch/displaced.h"
#include "proto/stubs.h"

/* An entry that is in use can be read without the lock. */
extern struct rt_stub_list rt_agent_stubs;

/* It may lie in spare bytes, where the module's own rules are for another state of the stack. */
static bool is_jump_to_stub(const struct rt_stub_place *place, const uint8_t *code)
{
	const struct rt_stub_area *area = (const struct rt_stub_area *)place->area;
	struct rt_stub_table *table = (struct rt_stub_table *)(place->area + area->table);
	const struct rt_stub_patch *patch = rt_stub_patches(table);
	const uintptr_t offset = (uintptr_t)code - place->module_start;
	for (uint32_t count = table->patch_count; count > 1; count -= count / 2)
		patch += patch[count / 2].offset <= offset ? count / 2 : 0;
	int32_t distance;
	if (!table->patch_count || patch->offset != offset || *code != 0xe9)
		return false;
	memcpy(&distance, code + 1, sizeof(distance));
	return (uintptr_t)code + 1 + sizeof(distance) + distance - place->area < area->table;
}

/* NULL unless the address needs the rules of an area. */
static const struct rt_stub_place *place_for(const void *address, bool is_in_module)
{
	/* Then the unwinder now asks for the displaced instruction, where a patch may lie. */
	static __attribute__((tls_model("initial-exec"))) _Thread_local bool was_in_stub;
	const bool may_be_jump = is_in_module && !was_in_stub;
	const uintptr_t at = (uintptr_t)address;
	was_in_stub = false;
	for (size_t i = 0; i < rt_agent_stubs.count; i++) {
		const struct rt_stub_place *place = &rt_agent_stubs.places[i];
		if (!place->is_in_use)
			continue;
		was_in_stub = at - place->area < place->size;
		if (was_in_stub || (may_be_jump && at >= place->module_start &&
				    at < place->module_end && is_jump_to_stub(place, address)))
			return place;
	}
	return NULL;
}

RT_EXPORT int _dl_find_object(void *address, struct dl_find_object *result)
{
	const int failure = RT_NEXT(_dl_find_object)(address, result);
	const struct rt_stub_place *place = place_for(address, !failure);
	const uint64_t frames = place ? ((const struct rt_stub_area *)place->area)->frames : 0;
	if (!place || frames >= place->size ||
	    (failure && RT_NEXT(_dl_find_object)((void *)place->module_start, result)))
		return failure;
	result->dlfo_eh_frame = (void *)(place->area + frames);
	return 0;
}
