#include "instrument/plan/flags.h"

#include "base/cleanup.h"

bool rt_flags_are_read_at(const struct rt_part *part, const struct rt_instruction *instruction)
{
	for (; instruction < part->instructions + part->instruction_count; instruction++) {
		if (instruction->traits & RT_READS_FLAGS)
			return true;
		if ((instruction->traits & RT_WRITES_FLAGS) || rt_is_call(instruction->operation) ||
		    !rt_may_fall_through(instruction->operation))
			break;
	}
	return false;
}

typedef RT_VECTOR(const struct rt_part *) part_list;

static struct rt_error *mark_targets(const struct rt_code *code, const struct rt_part *part,
				     part_list *pending)
{
	for (uint32_t i = 0; i < part->instruction_count; i++) {
		const struct rt_instruction *jump = &part->instructions[i];
		if (!rt_is_direct_jump(jump->operation))
			continue;
		struct rt_part *target = rt_code_part_at(code, rt_instruction_target(part, jump));
		if (!target || target->returns_flags)
			continue;
		target->returns_flags = true;
		RT_TRY(RT_VECTOR_PUSH(pending, target));
	}
	return NULL;
}

struct rt_error *rt_flags_follow_jumps(struct rt_code *code)
{
	RT_CLEANUP(rt_vector_free) part_list pending = {0};
	RT_VECTOR_EACH (part, &code->parts) {
		if (part->returns_flags)
			RT_TRY(RT_VECTOR_PUSH(&pending, part));
	}
	while (pending.count)
		RT_TRY(mark_targets(code, pending.items[--pending.count], &pending));
	return NULL;
}
