#include "instrument/plan/frame_walk.h"

#include <dwarf.h>

#include "base/vector.h"
#include "symbols/unwinder.h"

static void give_up(struct rt_frame_walk *walk)
{
	rt_dwarf_take(&walk->rules, UINT64_MAX);
}

/* For a rule that says nothing of the frame's size. */
static void pass_over(struct rt_frame_walk *walk, uint8_t rule)
{
	const char *operands = rt_frame_rule_operands(rule);
	if (!operands || rule == DW_CFA_set_loc || rule == DW_CFA_MIPS_advance_loc8)
		give_up(walk);
	else
		rt_frame_operands_skip(&walk->rules, operands, walk->entry->address_encoding);
}

static uint64_t read_offset(struct rt_frame_walk *walk, bool is_factored)
{
	if (!is_factored)
		return rt_dwarf_uleb(&walk->rules);
	return (uint64_t)rt_dwarf_sleb(&walk->rules) * (uint64_t)walk->entry->data_alignment;
}

static void follow_extended(struct rt_frame_walk *walk, uint8_t rule)
{
	struct rt_dwarf_bytes *rules = &walk->rules;
	switch (rule) {
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		walk->next += walk->entry->code_alignment *
			      rt_dwarf_fixed(rules, 1u << (rule - DW_CFA_advance_loc1));
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		walk->state.base_register = rt_dwarf_uleb(rules);
		walk->state.offset = read_offset(walk, rule == DW_CFA_def_cfa_sf);
		break;
	case DW_CFA_def_cfa_register:
		walk->state.base_register = rt_dwarf_uleb(rules);
		break;
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		walk->state.offset = read_offset(walk, rule == DW_CFA_def_cfa_offset_sf);
		break;
	case DW_CFA_def_cfa_expression:
		rt_dwarf_take(rules, rt_dwarf_uleb(rules));
		walk->state.base_register = RT_REGISTER_COUNT;
		break;
	case DW_CFA_undefined:
		walk->state.has_no_caller |= rt_dwarf_uleb(rules) == RT_INSTRUCTION_POINTER;
		break;
	case DW_CFA_register:
		walk->moves_return_address |= rt_dwarf_uleb(rules) == RT_INSTRUCTION_POINTER;
		rt_dwarf_uleb(rules);
		break;
	case DW_CFA_remember_state:
		if (walk->depth < RT_COUNT(walk->remembered))
			walk->remembered[walk->depth++] = walk->state;
		else
			give_up(walk);
		break;
	case DW_CFA_restore_state:
		if (walk->depth)
			walk->state = walk->remembered[--walk->depth];
		else
			give_up(walk);
		break;
	default:
		pass_over(walk, rule);
	}
}

static void follow_until(struct rt_frame_walk *walk, uint64_t address)
{
	while (walk->next <= address && walk->rules.at < walk->rules.end) {
		uint8_t rule = rt_dwarf_fixed(&walk->rules, 1);
		/* Three rules have an operand in their low bits. */
		if ((rule & 0xc0) == DW_CFA_advance_loc)
			walk->next += walk->entry->code_alignment * (rule & 0x3f);
		else if ((rule & 0xc0) == DW_CFA_offset)
			rt_dwarf_uleb(&walk->rules);
		else if ((rule & 0xc0) != DW_CFA_restore)
			follow_extended(walk, rule);
	}
	if (walk->rules.at == walk->rules.end && walk->next <= address)
		walk->next = UINT64_MAX;
}

void rt_frame_walk_begin(struct rt_frame_walk *walk, const struct rt_frame_entry *entry)
{
	*walk = (struct rt_frame_walk){.entry = entry, .rules = entry->first_rules};
	follow_until(walk, UINT64_MAX);
	if (!walk->rules.is_broken)
		walk->rules = entry->rules;
	walk->next = entry->start;
}

bool rt_frame_walk_is_empty(struct rt_frame_walk *walk, uint64_t address)
{
	follow_until(walk, address);
	return walk->state.base_register == RT_STACK_POINTER && walk->state.offset == 8 &&
	       !walk->state.has_no_caller;
}
