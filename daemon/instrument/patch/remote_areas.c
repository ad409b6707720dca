#include "instrument/patch/remote_areas.h"

#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"

enum {
	NEAR_JUMP_BYTES = 5,
	MOST_SAMPLES = 32
};

struct rt_error *rt_remote_areas_list(const struct rt_address_space *space, rt_remote_areas *out)
{
	const uint64_t list =
		rt_address_space_symbol(space, rt_mappings_find(&space->mappings, RT_AGENT_GLOB),
					RT_STUB_LIST)
			.address;
	uint64_t count = 0;
	if (list && !rt_address_space_read(space, list, &count, sizeof(count)))
		return rt_address_space_gone();
	for (size_t i = 0; i < MIN(count, RT_MOST_STUB_AREAS); i++) {
		struct rt_remote_area area = {.place_address =
						      list + offsetof(struct rt_stub_list, places) +
						      (i * sizeof(area.place))};
		if (!rt_address_space_read(space, area.place_address, &area.place,
					   sizeof(area.place)))
			return rt_address_space_gone();
		if (area.place.area)
			RT_TRY(RT_VECTOR_PUSH(out, area));
	}
	return NULL;
}

void rt_remote_areas_free(rt_remote_areas *areas)
{
	RT_VECTOR_EACH (area, areas)
		free(area->table);
	rt_vector_free(areas);
}

static bool is_sound(struct rt_stub_table *table, size_t size)
{
	if (size < sizeof(*table) ||
	    rt_stub_listing_size(table->function_count) +
			    (table->patch_count * sizeof(struct rt_stub_patch)) >
		    size)
		return false;
	uint64_t end = 0;
	for (size_t i = 0; i < table->patch_count; i++) {
		const struct rt_stub_patch *patch = &rt_stub_patches(table)[i];
		if (patch->offset < end || patch->offset > INT32_MAX ||
		    patch->size > RT_PATCH_WINDOW_GAP || patch->function >= table->function_count ||
		    patch->bytes + (2UL * patch->size) > size)
			return false;
		end = patch->offset + patch->size;
	}
	return true;
}

struct rt_error *rt_remote_area_read_table(const struct rt_address_space *space,
					   struct rt_remote_area *area)
{
	struct rt_stub_area head;
	if (!rt_address_space_read(space, area->place.area, &head, sizeof(head)))
		return rt_address_space_gone();
	area->table_address = area->place.area + head.table;
	size_t size = area->place.size - head.table;
	RT_CLEANUP(rt_free) struct rt_stub_table *table = size <= INT32_MAX ? malloc(size) : NULL;
	if (!table || !rt_address_space_read(space, area->table_address, table, size) ||
	    !is_sound(table, size))
		return rt_error_new("its list of patches cannot be read");
	area->table = RT_TAKE(table);
	return NULL;
}

static bool transfer(int memory, bool writes, uint8_t *bytes, size_t size, uint64_t address)
{
	const struct rt_address_space space = {.memory = memory};
	return writes ? rt_address_space_write(&space, address, bytes, size)
		      : rt_address_space_read(&space, address, bytes, size);
}

bool rt_remote_area_take_step(const struct rt_address_space *space,
			      const struct rt_remote_area *area, enum rt_patch_step step)
{
	uint8_t window[RT_PATCH_WINDOW_BYTES];
	return rt_patch_take_step(&(struct rt_patch_target){area->table, area->place.module_start,
							    space->memory, transfer, window},
				  step);
}

const struct rt_stub_patch *rt_remote_area_patch_at(const struct rt_address_space *space,
						    const struct rt_remote_area *area,
						    uint64_t address, enum rt_patch_step step)
{
	const uint64_t offset = address - area->place.module_start;
	const struct rt_stub_patch *patches = rt_stub_patches(area->table);
	size_t after = RT_BISECT(i, area->table->patch_count, patches[i].offset <= offset);
	const struct rt_stub_patch *patch = after ? &patches[after - 1] : NULL;
	if (!patch || offset - patch->offset >= patch->size ||
	    !rt_patch_is_due(area->table, patch, step))
		return NULL;
	/* Another module may have taken the place. */
	uint8_t code[RT_PATCH_WINDOW_GAP];
	const uint8_t *original = (uint8_t *)area->table + patch->bytes;
	if (!rt_address_space_read(space, area->place.module_start + patch->offset, code,
				   patch->size))
		return NULL;
	bool is_there = step == RT_PATCH_APPLY ? rt_patch_is_there(code, original, patch->size)
					       : rt_patch_is_written(code, original, patch->size);
	return is_there ? patch : NULL;
}

bool rt_remote_area_is_listed(const struct rt_address_space *space,
			      const struct rt_remote_area *area)
{
	struct rt_stub_place now;
	return rt_address_space_read(space, area->place_address, &now, sizeof(now)) &&
	       memcmp(&now, &area->place, offsetof(struct rt_stub_place, listing)) == 0;
}

/* Original bytes are common, so many must agree. But one jump into the area can only be ours. */
bool rt_remote_area_has_module(const struct rt_address_space *space,
			       const struct rt_remote_area *area, enum rt_patch_step step)
{
	const bool applies = step == RT_PATCH_APPLY;
	const size_t count = area->table->patch_count;
	for (size_t i = 0; i < count; i += applies ? 1 + (count / MOST_SAMPLES) : 1) {
		const struct rt_stub_patch *patch = &rt_stub_patches(area->table)[i];
		if (!rt_patch_is_due(area->table, patch, step))
			continue;
		const bool agrees = rt_remote_area_patch_at(
			space, area, area->place.module_start + patch->offset, step);
		if (applies ? !agrees : agrees && patch->size >= NEAR_JUMP_BYTES)
			return agrees;
	}
	return applies;
}
