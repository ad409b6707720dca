#include "instrument/plan/indirect_jumps.h"

enum {
	/* How far before a jump its target is sought. */
	MAX_DISTANCE = 32
};

enum origin {
	/* In another block, or further back. */
	ORIGIN_UNKNOWN,
	/* Whole, from memory or from a callee. */
	ORIGIN_LOADED,
	/* From a table of addresses that begins with one of this function's. */
	ORIGIN_OWN_TABLE,
	/* As with a table of offsets. */
	ORIGIN_SUM,
	ORIGIN_OTHER_ARITHMETIC,
};

/* The traits of the function's labels: of all, and of those where it has no frame. */
struct labels {
	uint8_t anywhere, frameless;
};

static void decode_step(const struct rt_body *body, const struct rt_step *step,
			struct rt_x86_decoded *out)
{
	rt_x86_decode_fully(rt_instruction_bytes(rt_step_part(body, step), &step->instruction),
			    step->instruction.size, out);
}

static enum origin origin_in_memory(const struct rt_body *body,
				    const ZydisDecodedOperandMem *memory)
{
	/* Any value may have been spilled there. */
	if (memory->base == ZYDIS_REGISTER_RSP)
		return ORIGIN_UNKNOWN;
	if (memory->base || memory->scale != 8)
		return ORIGIN_LOADED;
	struct rt_dwarf_bytes table = rt_binary_bytes(body->code->binary, memory->disp.value);
	uint64_t first = rt_dwarf_fixed(&table, 8);
	const struct rt_part *part = rt_code_part_at(body->code, first);
	return part && part->head == body->head && first != body->head->start ? ORIGIN_OWN_TABLE
									      : ORIGIN_LOADED;
}

static bool writes(const struct rt_x86_decoded *decoded, ZydisRegister wanted)
{
	for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
		    ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
						     operand->reg.value) == wanted)
			return true;
	}
	return false;
}

static enum origin origin_of_result(const struct rt_body *body,
				    const struct rt_x86_decoded *decoded)
{
	const ZydisDecodedOperand *source = &decoded->operands[1];
	switch (decoded->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		if (source->type != ZYDIS_OPERAND_TYPE_MEMORY)
			return ORIGIN_UNKNOWN;
		return source->size == 64 ? origin_in_memory(body, &source->mem)
					  : ORIGIN_OTHER_ARITHMETIC;
	case ZYDIS_MNEMONIC_POP:
		return ORIGIN_UNKNOWN;
	case ZYDIS_MNEMONIC_LEA:
		return source->mem.base == ZYDIS_REGISTER_RIP ? ORIGIN_LOADED : ORIGIN_SUM;
	case ZYDIS_MNEMONIC_ADD:
		return ORIGIN_SUM;
	default:
		return decoded->instruction.meta.category == ZYDIS_CATEGORY_CMOV ||
				       decoded->instruction.meta.category == ZYDIS_CATEGORY_DATAXFER
			       ? ORIGIN_UNKNOWN
			       : ORIGIN_OTHER_ARITHMETIC;
	}
}

static bool copies_register(const struct rt_x86_decoded *decoded)
{
	return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
	       decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       decoded->operands[1].size == 64;
}

static bool is_only_fallen_into(const struct rt_step *step)
{
	return !step->staying_sources && !(step->instruction.traits & RT_PINNED);
}

static enum origin find_origin(const struct rt_body *body, const struct rt_step *jump)
{
	struct rt_x86_decoded decoded;
	decode_step(body, jump, &decoded);
	if (decoded.operands->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return origin_in_memory(body, &decoded.operands->mem);
	ZydisRegister holder = decoded.operands->reg.value;
	for (const struct rt_step *step = jump;
	     step > body->steps.items && jump - step < MAX_DISTANCE && is_only_fallen_into(step);) {
		step--;
		if (rt_is_call(step->instruction.operation))
			return holder == ZYDIS_REGISTER_RAX ? ORIGIN_LOADED : ORIGIN_UNKNOWN;
		decode_step(body, step, &decoded);
		if (!writes(&decoded, holder))
			continue;
		if (!copies_register(&decoded))
			return origin_of_result(body, &decoded);
		holder = decoded.operands[1].reg.value;
	}
	return ORIGIN_UNKNOWN;
}

static struct labels find_labels(const struct rt_body *body)
{
	struct labels labels = {0};
	RT_VECTOR_EACH (step, &body->steps) {
		uint8_t traits = step->instruction.traits & (RT_IN_TABLE | RT_POINTED_AT);
		if (!traits || step == body->steps.items)
			continue;
		labels.anywhere |= traits;
		if (rt_may_have_empty_frame(rt_step_part(body, step), &step->instruction))
			labels.frameless |= traits;
	}
	return labels;
}

static enum rt_skip_reason follow(const struct rt_body *body, struct labels labels,
				  struct rt_step *jump)
{
	enum origin origin = find_origin(body, jump);
	if (origin == ORIGIN_OWN_TABLE || (origin == ORIGIN_SUM && (labels.anywhere & RT_IN_TABLE)))
		return RT_SKIP_NONE;
	if (origin == ORIGIN_SUM || origin == ORIGIN_OTHER_ARITHMETIC)
		return RT_SKIP_UNKNOWN_JUMP;
	if (!rt_may_have_empty_frame(rt_step_part(body, jump), &jump->instruction))
		return labels.anywhere ? RT_SKIP_NONE : RT_SKIP_ODD_STACK;
	/* With no frame, it could stay only by going to a label that has none either. */
	if (labels.frameless & (origin == ORIGIN_LOADED ? RT_POINTED_AT : UINT8_MAX))
		return RT_SKIP_UNKNOWN_JUMP;
	jump->is_exit = true;
	return RT_SKIP_NONE;
}

enum rt_skip_reason rt_indirect_jumps_follow(struct rt_body *body)
{
	bool has_jump = false, has_stored_label = false;
	for (const struct rt_part *part = body->head; part; part = part->next) {
		has_jump |= part->has_indirect_jump;
		has_stored_label |= part->has_stored_label;
	}
	/* Then the label is for other code to jump to, or to compare with where a thread stands. */
	if (!has_jump)
		return has_stored_label ? RT_SKIP_ADDRESS_TAKEN : RT_SKIP_NONE;
	/* Each round of such a loop would look like a call. */
	if (body->steps.items[body->entry].instruction.traits & RT_IN_TABLE)
		return RT_SKIP_UNKNOWN_JUMP;

	const struct labels labels = find_labels(body);
	RT_VECTOR_EACH (step, &body->steps) {
		if (step->instruction.operation != RT_OP_INDIRECT_JUMP)
			continue;
		enum rt_skip_reason reason = follow(body, labels, step);
		if (reason)
			return reason;
	}
	return RT_SKIP_NONE;
}
