#include "agent-clr/il/surround.h"

#include <sys/param.h>

#include "agent-clr/il/copy.h"
#include "agent-clr/il/encoding.h"

const char *rt_il_surround(struct rt_il_body *body, const struct rt_il_surrounding *surroundings,
			   uint32_t count)
{
	uint32_t stack = 0;
	const struct rt_il_surrounding *next = surroundings, *end = next + count;
	for (const struct rt_il_surrounding *each = next; each < end; each++)
		stack = MAX(stack, MAX(each->before.max_stack, each->after.max_stack));
	if (body->max_stack + stack > UINT16_MAX)
		return RT_IL_TOO_LARGE;

	struct rt_il_copy copy = rt_il_copy_begin(body, 0);
	copy.new.max_stack += stack;
	for (uint32_t i = 0; i < body->instruction_count && !copy.error; i++) {
		const struct rt_il_instruction *old = &body->instructions[i];
		const struct rt_il_surrounding *around =
			next < end && next->index == i ? next++ : &(struct rt_il_surrounding){0};
		if (around->before.size && i && rt_il_has_trait(old - 1, RT_IL_IS_PREFIX))
			copy.error = "a probe would part an instruction from its prefix";
		copy.moved[i] = copy.new.instruction_count;
		rt_il_copy_add_snippet(&copy, &around->before, RT_IL_INJECTED);
		rt_il_copy_add(&copy, old->opcode, old->origin, old->operand);
		rt_il_copy_add_snippet(&copy, &around->after, RT_IL_INJECTED);
	}
	if (!copy.error)
		rt_il_copy_follow_moves(&copy);
	return rt_il_copy_end(&copy, body);
}
