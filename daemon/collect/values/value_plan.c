#include "collect/values/value_plan.h"

#include <sys/param.h>

#include "base/cleanup.h"

enum {
	WORD = sizeof(uint64_t)
};

/* The general registers that a hook has a copy of. */
struct copied_registers {
	const uint8_t *numbers;
	size_t count;
	bool has_floats;
};

static struct copied_registers registers_of(enum rt_site_kind kind)
{
	static const uint8_t classic[] = RT_CLASSIC_REGISTERS, penter[] = RT_PENTER_REGISTERS;
	if (kind == RT_SITE_CYG_ENTER || kind == RT_SITE_CYG_RESULT)
		return (struct copied_registers){classic, sizeof(classic), false};
	return (struct copied_registers){penter, sizeof(penter), true};
}

static rt_register_set set_of(const struct copied_registers *copied)
{
	rt_register_set set = 0;
	for (size_t i = 0; i < copied->count; i++)
		set |= RT_REGISTER_BIT(copied->numbers[i]);
	const rt_register_set vectors =
		RT_REGISTER_BIT(RT_COUNT((struct rt_float_registers){0}.vectors)) - 1;
	return copied->has_floats ? set | vectors << RT_XMM0 | RT_REGISTER_BIT(RT_ST0) : set;
}

/* The lane that has the bytes of a value from `first`. */
static struct rt_lane lane_of(const struct rt_value_places *places, uint32_t first,
			      const struct copied_registers *copied, struct rt_value_plan *plan)
{
	const struct rt_value_place *place = &places->halves[first / WORD];
	const uint32_t within = first % WORD;
	struct rt_lane lane = {RT_BASE_FLOATS, (int32_t)within,
			       (uint32_t)(place->mask >> 8 * within), 0};
	if (place->form == RT_CONSTANT)
		return (struct rt_lane){
			.constant = (uint32_t)((uint64_t)place->offset >> 8 * within) & lane.mask};
	if (place->form == RT_IN_MEMORY) {
		lane.base = place->base == RT_RSP ? RT_BASE_STACK : RT_BASE_FRAME;
		lane.offset += (int32_t)place->offset;
	} else if (place->base == RT_ST0) {
		plan->reads_x87 = true;
		lane.offset = (int32_t)(offsetof(struct rt_float_registers, x87_top) + first);
	} else if (place->base >= RT_XMM0) {
		plan->reads_vectors = true;
		lane.offset += (place->base - RT_XMM0) * WORD;
	} else {
		const uint8_t *found = memchr(copied->numbers, place->base, copied->count);
		lane.base = RT_BASE_REGISTERS;
		lane.offset += (int32_t)(found - copied->numbers) * WORD;
	}
	return lane;
}

struct rt_error *rt_value_plan_draft(const struct rt_planned_site *site,
				     const rt_parameters *parameters, struct rt_drafted_plan *out)
{
	memset(out, 0, sizeof(*out));
	const struct copied_registers copied = registers_of(site->defined->kind);
	struct rt_value_places places[RT_MAX_VALUES] = {0};
	struct rt_module_file *file = site->function.file;
	bool is_in_stub = copied.has_floats && site->defined->function;
	if (site->hook.file == file &&
	    (!is_in_stub || site->part == RT_ARGUMENTS || site->defined->returns)) {
		const struct rt_valued_hook hook = {site->part, site->function.address,
						    site->hook.address, set_of(&copied),
						    is_in_stub};
		RT_LOCK(&file->source_lock);
		RT_TRY(rt_values_locate(file->source_image, &hook, parameters, places));
	}
	for (size_t i = 0; i < MIN(parameters->count, RT_MAX_VALUES); i++) {
		if (!places[i].halves[0].form)
			continue;
		out->known |= 1U << i;
		if (rt_value_has_text(parameters->items[i].kind))
			out->head.text_lanes[out->head.texts++] = out->lane_count;
		for (uint32_t first = 0; first < parameters->items[i].size; first += RT_LANE_BYTES)
			out->lanes[out->lane_count++] =
				lane_of(&places[i], first, &copied, &out->head);
	}
	out->head.notes = rt_notes_for(out->lane_count);
	return NULL;
}
