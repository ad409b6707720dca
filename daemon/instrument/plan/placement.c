/* What a plan comes to at run-time addresses. */
#include <string.h>

#include "instrument/plan/layout.h"
#include "instrument/plan/plan.h"

const uint8_t *rt_patch_original(const struct rt_plan *plan, const struct rt_patch *patch)
{
	return plan->bytes.items + patch->bytes;
}

/* The field, which will be at `address`, holds its target's distance from `base`. */
static bool aim(uint8_t *field, uint64_t address, uint64_t base)
{
	int32_t value;
	memcpy(&value, field, sizeof(value));
	int64_t distance = (int64_t)(base + value - (address + sizeof(value)));
	value = (int32_t)distance;
	memcpy(field, &value, sizeof(value));
	return value == distance;
}

bool rt_plan_write_stub(const struct rt_plan *plan, const struct rt_planned_function *function,
			const struct rt_placement *placement, uint8_t *out)
{
	const uint64_t bases[] = {
		[RT_FIXUP_MODULE] = placement->load_bias,
		[RT_FIXUP_ENTER_SLOT] = placement->enter_slot,
		[RT_FIXUP_LEAVE_SLOT] = placement->leave_slot,
	};
	memcpy(out, plan->bytes.items + function->stub_bytes, function->stub_size);
	for (uint32_t i = 0; i < function->fixups.count; i++) {
		const struct rt_plan_fixup *fixup = &plan->fixups.items[function->fixups.first + i];
		if (!aim(out + fixup->stub_offset, placement->stub + fixup->stub_offset,
			 bases[fixup->kind]))
			return false;
	}
	return true;
}

bool rt_plan_write_patch(const struct rt_plan *plan, const struct rt_planned_function *function,
			 const struct rt_patch *patch, const struct rt_placement *placement,
			 uint8_t *out)
{
	(void)function;
	memcpy(out, rt_patch_original(plan, patch) + patch->size, patch->size);
	if (patch->size == RT_SHORT_JUMP_SIZE)
		return true;
	/* Any other ends in a displacement to the stub. */
	uint32_t at = patch->size - 4;
	return aim(out + at, placement->load_bias + patch->address + at, placement->stub);
}

static const struct rt_plan_place *
find_place(const struct rt_plan *plan, const struct rt_planned_function *function, uint64_t address)
{
	for (uint32_t i = 0; i < function->places.count; i++) {
		const struct rt_plan_place *place = &plan->places.items[function->places.first + i];
		if (place->address == address)
			return place;
	}
	return NULL;
}

const struct rt_planned_function *rt_plan_find_displacer(const struct rt_plan *plan,
							 uint64_t address)
{
	if (address < plan->start || address >= plan->end)
		return NULL;
	RT_VECTOR_EACH (function, &plan->functions) {
		if (find_place(plan, function, address))
			return function;
	}
	return NULL;
}

uint64_t rt_plan_move_in(const struct rt_plan *plan, const struct rt_planned_function *function,
			 const struct rt_placement *placement, uint64_t pc)
{
	const struct rt_plan_place *place = find_place(plan, function, pc - placement->load_bias);
	return place ? placement->stub + place->stub_offset : pc;
}
