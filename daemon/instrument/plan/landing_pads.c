#include "instrument/plan/landing_pads.h"

#include <dwarf.h>

static bool has_call_between(const struct rt_part *part, uint64_t start, uint64_t end)
{
	const struct rt_instruction *last = part->instructions + part->instruction_count;
	for (const struct rt_instruction *at = rt_part_instruction_at(part, start);
	     at < last && at->address < end; at++) {
		if (rt_is_call(at->operation))
			return true;
	}
	return false;
}

struct rt_error *rt_landing_pads_list(const struct rt_binary *binary, struct rt_part *part,
				      rt_references *out)
{
	struct rt_dwarf_bytes table = rt_binary_bytes(binary, part->frame->exception_table);
	uint8_t encoding = rt_dwarf_fixed(&table, 1);
	uint64_t base =
		encoding == DW_EH_PE_omit ? part->start : rt_dwarf_pointer(&table, encoding);
	/* Where the types are. */
	if (rt_dwarf_fixed(&table, 1) != DW_EH_PE_omit)
		rt_dwarf_uleb(&table);
	encoding = rt_dwarf_fixed(&table, 1);
	struct rt_dwarf_bytes ranges = rt_dwarf_take(&table, rt_dwarf_uleb(&table));

	while (ranges.at < ranges.end) {
		uint64_t start = part->start + rt_dwarf_pointer(&ranges, encoding);
		uint64_t size = rt_dwarf_pointer(&ranges, encoding);
		uint64_t pad = rt_dwarf_pointer(&ranges, encoding);
		/* The action. */
		rt_dwarf_uleb(&ranges);
		if (!pad)
			continue;
		if (!rt_part_holds(part, start) || !rt_binary_spans_code(binary, base + pad)) {
			ranges.is_broken = true;
			break;
		}
		part->catches_faults |= size && !has_call_between(part, start, start + size);
		RT_TRY(RT_VECTOR_PUSH(out,
				      (struct rt_reference){part, base + pad, RT_REF_LANDING_PAD}));
	}
	if (ranges.is_broken)
		rt_part_forbid(part, RT_SKIP_NO_UNWINDING);
	return NULL;
}
