/*
 * Gives unwinders the rules for stubs. __register_frame would do so too, but then each throw takes
 * a lock, and a backtrace in a signal handler could wait for ever.
 */
#include <dlfcn.h>
#include <string.h>

#include "agent-native/patch/stubs.h"
#include "agent-native/state.h"
#include "agent-native/watch/displaced.h"

/* Without the lock, an entry is only a hint until it is held. */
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

static bool concerns(const struct rt_stub_place *place, uintptr_t at, bool may_be_jump)
{
	return at - place->area < place->size ||
	       (may_be_jump && at >= place->module_start && at < place->module_end);
}

/* For a place that is held. False unless the address needs the rules of its area, and has got them.
 */
static bool give_rules(const struct rt_stub_place *place, void *address, bool is_in_module,
		       struct dl_find_object *result)
{
	const uint64_t frames = ((const struct rt_stub_area *)place->area)->frames;
	const bool is_in_stub = (uintptr_t)address - place->area < place->size;
	if (frames >= place->size || !(is_in_stub || is_jump_to_stub(place, address)) ||
	    (!is_in_module && RT_NEXT(_dl_find_object)((void *)place->module_start, result)))
		return false;
	result->dlfo_eh_frame = (void *)(place->area + frames);
	return true;
}

RT_EXPORT int _dl_find_object(void *address, struct dl_find_object *result)
{
	/* Then the unwinder now asks for the displaced instruction, where a patch may lie. */
	static __attribute__((tls_model("initial-exec"))) _Thread_local bool was_in_stub;
	const int failure = RT_NEXT(_dl_find_object)(address, result);
	const bool may_be_jump = !failure && !was_in_stub;
	const uintptr_t at = (uintptr_t)address;
	was_in_stub = false;
	for (size_t i = 0; i < rt_agent_stubs.count; i++) {
		struct rt_stub_place place;
		if (!concerns(&rt_agent_stubs.places[i], at, may_be_jump) ||
		    !rt_stubs_hold(i, &place))
			continue;
		was_in_stub |= at - place.area < place.size;
		const bool has_rules = concerns(&place, at, may_be_jump) &&
				       give_rules(&place, address, !failure, result);
		rt_stubs_release(i);
		if (has_rules)
			return 0;
	}
	return failure;
}
