#include "instrument/plan/references.h"

#include "instrument/plan/families.h"

static void note_jumper(struct rt_part *part, struct rt_part *from)
{
	part->has_several_jumpers |= part->jumper && part->jumper != from;
	part->jumper = from;
}

/* Whether a jump to `part` does what a call would, and hands over nothing that a hook spoils. */
static bool is_like_call(const struct rt_reference *reference, const struct rt_part *part)
{
	return reference->kind != RT_REF_JUMP_IN_FRAME && reference->target == part->start &&
	       rt_part_begins_as_function(part) &&
	       !(reference->from->uses_red_zone && part->uses_red_zone);
}

/* A label of code that cannot be reached stands at the end of its part, where another may begin. */
static bool is_empty_label(const struct rt_reference *reference, const struct rt_part *part)
{
	const struct rt_part *from = reference->from;
	if (reference->target >= part->end)
		return true;
	if (reference->target != from->end)
		return false;
	bool may_be_own = !from->frame || part->frame == from->frame + 1;
	return !may_be_own || (rt_part_begins_as_function(part) && !part->uses_red_zone);
}

static void apply_jump(const struct rt_reference *reference, struct rt_part *part,
		       struct rt_instruction *instruction)
{
	if (is_like_call(reference, part))
		note_jumper(part, reference->from);
	else if (is_empty_label(reference, part))
		instruction->traits |= RT_PINNED;
	else if (!part->is_unclaimed)
		rt_family_join(reference->from, part);
}

static void apply_table_entry(const struct rt_reference *reference, struct rt_part *part,
			      struct rt_instruction *instruction)
{
	instruction->traits |= RT_PINNED;
	if (part == reference->from) {
		instruction->traits |= RT_IN_TABLE;
	} else if (!is_empty_label(reference, part)) {
		if (!is_like_call(reference, part) || rt_could_be_split_from(part, reference->from))
			instruction->traits |= RT_IN_TABLE;
		apply_jump(reference, part, instruction);
	}
}

static void apply_at_start(const struct rt_reference *reference, struct rt_part *part)
{
	part->instructions->traits |= RT_PINNED;
	part->returns_flags |= reference->kind == RT_REF_CALL_FOR_FLAGS;
	bool is_call = reference->kind == RT_REF_CALL || reference->kind == RT_REF_CALL_FOR_FLAGS;
	if (is_call || reference->kind == RT_REF_SYMBOL ||
	    (reference->kind == RT_REF_ADDRESS && rt_part_begins_as_function(part)))
		part->is_entered = true;
	else if (reference->kind == RT_REF_ADDRESS)
		rt_part_forbid(part, RT_SKIP_ADDRESS_TAKEN);
	else
		part->instructions->traits |= RT_POINTED_AT;
}

static void apply_inside(const struct rt_reference *reference, struct rt_part *part,
			 struct rt_instruction *instruction)
{
	instruction->traits |= RT_PINNED;
	if (reference->target >= part->end)
		return;
	switch (reference->kind) {
	case RT_REF_NUMBER:
	case RT_REF_RELOCATION:
		instruction->traits |= RT_POINTED_AT;
		part->has_stored_label |= reference->kind == RT_REF_RELOCATION;
		/* As an immediate in its own code, it is no chance. */
		if (reference->from == part)
			rt_part_forbid(part, RT_SKIP_ADDRESS_TAKEN);
		break;
	case RT_REF_ADDRESS:
		rt_part_forbid(part, RT_SKIP_ADDRESS_TAKEN);
		break;
	default:
		rt_part_forbid(part, RT_SKIP_SEVERAL_ENTRIES);
	}
}

static void apply_to_instruction(const struct rt_reference *reference, struct rt_part *part,
				 struct rt_instruction *instruction)
{
	switch (reference->kind) {
	case RT_REF_JUMP:
	case RT_REF_JUMP_IN_FRAME:
		apply_jump(reference, part, instruction);
		break;
	case RT_REF_LANDING_PAD:
		instruction->traits |= RT_PINNED;
		rt_family_join(reference->from, part);
		break;
	case RT_REF_TABLE_ENTRY:
		apply_table_entry(reference, part, instruction);
		break;
	case RT_REF_ACCESS:
	case RT_REF_WORD_TABLE:
		rt_part_forbid(part, RT_SKIP_DATA);
		break;
	case RT_REF_PROBE:
		instruction->traits |= RT_FROZEN;
		break;
	default:
		if (reference->target == part->start)
			apply_at_start(reference, part);
		else
			apply_inside(reference, part, instruction);
	}
}

void rt_reference_apply(const struct rt_code *code, struct rt_part *from, uint64_t target,
			enum rt_reference_kind kind)
{
	struct rt_part *part = rt_code_part_at(code, target);
	if (!part)
		return;
	struct rt_instruction *instruction =
		target == part->start ? part->instructions : rt_part_instruction_at(part, target);
	if (instruction->address == target)
		apply_to_instruction(&(struct rt_reference){from, target, kind}, part, instruction);
	else if (kind == RT_REF_NUMBER || kind == RT_REF_TABLE_ENTRY || target >= part->end)
		instruction->traits |= RT_FROZEN;
	else
		rt_part_forbid(part, RT_SKIP_DATA);
}
