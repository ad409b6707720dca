#include "instrument/patch/undoing.h"

#include <string.h>

#include "base/cleanup.h"
#include "instrument/patch/halt.h"
#include "instrument/patch/remote_areas.h"

enum {
	SHORT_JUMP = 0xeb,
	NEAR_JUMP = 0xe9,
	/* To a jump in the padding nearby, and from there to the stub. */
	MOST_JUMPS = 4
};

struct undoing {
	const struct rt_address_space *space;
	enum rt_patch_step step;
	/* Those with a table have something to undo. */
	rt_remote_areas areas;
	bool has_failed;
};

static void free_undoing(struct undoing *undoing)
{
	rt_remote_areas_free(&undoing->areas);
}

static uint64_t follow_jump(const struct undoing *undoing, const struct rt_remote_area *area,
			    uint64_t address)
{
	const struct rt_stub_patch *patch =
		rt_remote_area_patch_at(undoing->space, area, address, undoing->step);
	if (!patch)
		return address;
	size_t at = address - area->place.module_start - patch->offset;
	const uint8_t *code = (uint8_t *)area->table + patch->bytes + patch->size + at;
	int32_t distance;
	if (*code == SHORT_JUMP && at + 2 <= patch->size)
		return address + 2 + (int8_t)code[1];
	if (*code != NEAR_JUMP || at + 1 + sizeof(distance) > patch->size)
		return address;
	memcpy(&distance, code + 1, sizeof(distance));
	return address + 1 + sizeof(distance) + distance;
}

/* The stubs stay, and go on working. So whoever stands on a jump to one takes it. */
static uint64_t move(void *context, uint64_t address)
{
	const struct undoing *undoing = context;
	RT_VECTOR_EACH (area, &undoing->areas) {
		for (int i = 0; area->table && i < MOST_JUMPS; i++)
			address = follow_jump(undoing, area, address);
	}
	return address;
}

static bool note_as_undone(const struct undoing *undoing, const struct rt_remote_area *area)
{
	if (undoing->step == RT_PATCH_UNDO)
		return rt_address_space_write(undoing->space,
					      area->place_address +
						      offsetof(struct rt_stub_place, is_in_use),
					      &(uint64_t){0}, sizeof(uint64_t));
	/* For the children that it forks from now on. */
	struct rt_stub_table *table = area->table;
	for (size_t i = 0; i < table->function_count; i++) {
		if (table->functions[i].state == RT_STUB_MUTED)
			table->functions[i].state = RT_STUB_UNPATCHED;
	}
	return rt_address_space_write(undoing->space, area->table_address, table,
				      rt_stub_listing_size(table->function_count));
}

static void act(void *context)
{
	struct undoing *undoing = context;
	RT_VECTOR_EACH (area, &undoing->areas) {
		if (!area->table)
			continue;
		undoing->has_failed |=
			(rt_remote_area_has_module(undoing->space, area, undoing->step) &&
			 !rt_remote_area_take_step(undoing->space, area, undoing->step)) ||
			!note_as_undone(undoing, area);
	}
}

/* From the table in the ring. */
static struct rt_error *read_muted(const struct rt_address_space *space,
				   struct rt_remote_area *area)
{
	const uint64_t flag = area->place.listing + offsetof(struct rt_stub_table, has_muted);
	uint32_t has_muted;
	if (!rt_address_space_read(space, flag, &has_muted, sizeof(has_muted)) || !has_muted)
		return NULL;
	rt_address_space_write(space, flag, &(uint32_t){0}, sizeof(has_muted));
	RT_TRY(rt_remote_area_read_table(space, area));
	const size_t size = rt_stub_listing_size(area->table->function_count);
	RT_CLEANUP(rt_free) struct rt_stub_table *listing = malloc(size);
	if (!listing || !rt_address_space_read(space, area->place.listing, listing, size))
		return listing ? rt_address_space_gone() : rt_error_no_memory();
	for (size_t i = 0; i < area->table->function_count; i++) {
		uint32_t *state = &area->table->functions[i].state;
		if (*state == RT_STUB_PATCHED && listing->functions[i].state == RT_STUB_MUTED)
			*state = RT_STUB_MUTED;
	}
	return NULL;
}

static struct rt_error *undo(struct rt_address_space *space, enum rt_patch_step step)
{
	RT_CLEANUP(free_undoing) struct undoing undoing = {.space = space, .step = step};
	RT_TRY(rt_remote_areas_list(space, &undoing.areas));
	bool has_work = false;
	RT_VECTOR_EACH (area, &undoing.areas) {
		if (area->place.is_in_use)
			RT_TRY((step == RT_PATCH_UNDO ? rt_remote_area_read_table
						      : read_muted)(space, area));
		has_work |= area->table != NULL;
	}
	if (!has_work)
		return NULL;
	RT_TRY(rt_mappings_read(space->pid, &space->mappings));
	RT_TRY(rt_halt(space, &(struct rt_halt_job){move, act, &undoing}));
	return undoing.has_failed ? rt_error_new("its code cannot be written") : NULL;
}

struct rt_error *rt_unpatch_all(struct rt_address_space *space)
{
	return undo(space, RT_PATCH_UNDO);
}

struct rt_error *rt_unpatch_muted(struct rt_address_space *space)
{
	return undo(space, RT_PATCH_UNDO_MUTED);
}
