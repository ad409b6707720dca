#include "instrument/patch/area.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/order.h"
#include "instrument/patch/stub_frames.h"

enum {
	FIRST_STUB = 64,
	STUB_ALIGNMENT = 16,
	PAGE_BYTES = 4096,
	BREAKPOINT = 0xcc,
};

_Static_assert(RT_STUB_UNSAFE + RT_SKIP_REASON_COUNT <= RT_STUB_STATES, "each reason has a state");

static uint64_t start_of(const struct rt_plan *plan)
{
	return plan->start & -(uint64_t)PAGE_BYTES;
}

static size_t table_offset(const struct rt_plan *plan)
{
	size_t offset = FIRST_STUB;
	RT_VECTOR_EACH (function, &plan->functions)
		offset += roundup(function->stub_size, STUB_ALIGNMENT);
	return offset;
}

static size_t bytes_offset(const struct rt_plan *plan)
{
	return rt_stub_listing_size(plan->functions.count) +
	       (plan->patches.count * sizeof(struct rt_stub_patch));
}

static size_t frames_offset(const struct rt_plan *plan)
{
	size_t size = table_offset(plan) + bytes_offset(plan);
	RT_VECTOR_EACH (patch, &plan->patches)
		size += 2UL * patch->size;
	return roundup(size, sizeof(uint64_t));
}

static size_t size_of(const struct rt_plan *plan)
{
	return frames_offset(plan) + rt_stub_frames_size(plan);
}

struct rt_patch_offer rt_area_offer(const struct rt_patch_choice *choice, uint64_t bias)
{
	const struct rt_plan *plan = &choice->plan;
	return (struct rt_patch_offer){.module_start = bias + start_of(plan),
				       .module_end = bias + plan->end,
				       .size = choice->states.count ? size_of(plan) : 0};
}

struct rt_placement rt_area_placement(const struct rt_stub_function *function, uint64_t bias,
				      uint64_t address)
{
	return (struct rt_placement){
		.load_bias = bias,
		.stub = address + function->stub,
		.enter_slot = address + offsetof(struct rt_stub_area, enter_hook),
		.leave_slot = address + offsetof(struct rt_stub_area, leave_hook),
	};
}

static void write_reasons(struct rt_stub_table *table)
{
	const char *texts[RT_STUB_STATES] = {
		[RT_STUB_DIFFERS] = "is not in memory as it is in the file, as under a debugger",
		[RT_STUB_AGENT_NEEDS_IT] = "is called by the hooks themselves",
	};
	for (int reason = RT_SKIP_NONE + 1; reason < RT_SKIP_REASON_COUNT; reason++)
		texts[RT_STUB_UNSAFE + reason] = rt_skip_reason_text(reason);
	for (size_t i = 0; i < RT_STUB_STATES; i++)
		snprintf(table->reasons[i], sizeof(table->reasons[i]), "%s", texts[i] ?: "");
}

/* `*used` is where the next bytes go, from the table. */
static bool add_patches(struct rt_stub_table *table, const struct rt_plan *plan, uint32_t index,
			const struct rt_placement *placement, size_t *used)
{
	const struct rt_planned_function *function = &plan->functions.items[index];
	for (uint32_t i = 0; i < function->patches.count; i++) {
		const struct rt_patch *patch = &plan->patches.items[function->patches.first + i];
		rt_stub_patches(table)[table->patch_count++] = (struct rt_stub_patch){
			(uint32_t)(patch->address - table->file_start), patch->size, index, *used};
		uint8_t *new =
			mempcpy((char *)table + *used, rt_patch_original(plan, patch), patch->size);
		*used += 2UL * patch->size;
		if (!rt_plan_write_patch(plan, function, patch, placement, new))
			return false;
	}
	return true;
}

static int by_offset(const void *left, const void *right)
{
	const struct rt_stub_patch *a = left, *b = right;
	return RT_COMPARE(a->offset, b->offset);
}

struct rt_error *rt_area_fill(const struct rt_patch_choice *choice,
			      const struct rt_patch_request *request, uint64_t address,
			      struct rt_stub_area **out)
{
	const struct rt_plan *plan = &choice->plan;
	RT_CLEANUP(rt_free)
	struct rt_stub_area *area = calloc(1, size_of(plan));
	if (!area)
		return rt_error_no_memory();
	memset(area, BREAKPOINT, table_offset(plan));
	*area = (struct rt_stub_area){request->enter_hook, request->leave_hook, table_offset(plan),
				      frames_offset(plan)};
	struct rt_stub_table *table = rt_area_table(area);
	table->file_start = start_of(plan);
	table->function_count = (uint32_t)plan->functions.count;
	write_reasons(table);

	size_t stub = FIRST_STUB, used = bytes_offset(plan);
	for (uint32_t i = 0; i < table->function_count; i++) {
		const struct rt_planned_function *function = &plan->functions.items[i];
		table->functions[i] =
			(struct rt_stub_function){(uint32_t)(function->address - table->file_start),
						  stub, choice->states.items[i]};
		const struct rt_placement placement =
			rt_area_placement(&table->functions[i], request->bias, address);
		if ((!function->skipped &&
		     !rt_plan_write_stub(plan, function, &placement, (uint8_t *)area + stub)) ||
		    (choice->states.items[i] == RT_STUB_PATCHED &&
		     !add_patches(table, plan, i, &placement, &used)))
			return rt_error_new(
				"cannot patch a module whose stubs are out of its reach");
		stub += roundup(function->stub_size, STUB_ALIGNMENT);
	}
	qsort(rt_stub_patches(table), table->patch_count, sizeof(struct rt_stub_patch), by_offset);
	rt_stub_frames_write(area, plan, request->bias, address);
	*out = RT_TAKE(area);
	return NULL;
}
