#include "symbols/values/uses.h"

#include "symbols/values/instruction.h"

enum {
	MOST_INSTRUCTIONS = 4096
};

/* As far as the code runs straight. To clear a register, or to make room, is not to use it. */
static bool reads_register(const struct rt_code *code, unsigned number)
{
	struct rt_decoded at = {.next = code->start};
	for (int count = 0; count < MOST_INSTRUCTIONS && rt_decode_at(code->file, at.next, &at) &&
			    !at.decoded.meta.branch_type;
	     count++) {
		ZydisOperandActions actions = 0;
		for (size_t i = 0; i < at.decoded.operand_count; i++) {
			const ZydisDecodedOperand *operand = &at.operands[i];
			if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			    rt_register_number(operand->reg.value) == number)
				actions |= operand->actions;
		}
		if (actions)
			return actions == ZYDIS_OPERAND_ACTION_READ &&
			       at.decoded.mnemonic != ZYDIS_MNEMONIC_PUSH;
	}
	return false;
}

static bool is_slot(struct rt_image *image, uint64_t address, const ZydisDecodedOperand *operand,
		    int64_t offset_at_entry)
{
	struct rt_unwind_step step;
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !operand->mem.index &&
	       rt_image_unwind(image, address, &step) &&
	       operand->mem.base ==
		       (step.is_from_frame_pointer ? ZYDIS_REGISTER_RBP : ZYDIS_REGISTER_RSP) &&
	       operand->mem.disp.value - step.frame_offset ==
		       offset_at_entry - (int64_t)sizeof(uint64_t);
}

static bool reads_stack(struct rt_image *image, const struct rt_code *code, int64_t offset)
{
	struct rt_decoded at = {.next = code->start};
	for (int count = 0; count < MOST_INSTRUCTIONS && at.next < code->end; count++) {
		uint64_t address = at.next;
		if (!rt_decode_at(code->file, address, &at))
			break;
		for (size_t i = 0; i < at.decoded.operand_count_visible; i++) {
			if (is_slot(image, address, &at.operands[i], offset))
				return at.operands[i].actions & ZYDIS_OPERAND_ACTION_READ;
		}
	}
	return false;
}

bool rt_code_reads(struct rt_image *image, const struct rt_code *code, struct rt_value_place place)
{
	if (place.form == RT_IN_MEMORY)
		return reads_stack(image, code, place.offset);
	return place.form == RT_IN_REGISTER && reads_register(code, place.base);
}
