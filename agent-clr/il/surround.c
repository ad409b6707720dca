#include "agent-clr/il/surround.h"

#include <stdlib.h>
#include <sys/param.h>

#include "agent-clr/il/encoding.h"
#include "agent-clr/il/opcodes.h"

static bool branches(const struct rt_il_instruction *instruction)
{
	return rt_il_form_of(instruction->opcode).traits & RT_IL_BRANCHES;
}

static const char *append(struct rt_il_body *to, const struct rt_il_snippet *snippet)
{
	__attribute__((cleanup(rt_il_body_free))) struct rt_il_body parsed = {0};
	const char *failure =
		snippet->size ? rt_il_parse_code(snippet->code, snippet->size, &parsed) : NULL;
	uint32_t start = to->instruction_count;
	for (uint32_t i = 0; i < parsed.instruction_count; i++) {
		struct rt_il_instruction instruction = parsed.instructions[i];
		instruction.origin = RT_IL_INJECTED;
		instruction.operand += branches(&instruction) ? start : 0;
		to->instructions[to->instruction_count++] = instruction;
	}
	return failure;
}

/* `moved` has, for each old index and the end, where a branch to it now leads. */
static void follow_moves(struct rt_il_body *body, const uint32_t *moved)
{
	for (uint32_t i = 0; i < body->instruction_count; i++) {
		struct rt_il_instruction *instruction = &body->instructions[i];
		if (instruction->origin != RT_IL_INJECTED && branches(instruction))
			instruction->operand = moved[instruction->operand];
	}
	for (uint32_t i = 0; i < body->clause_count; i++) {
		struct rt_il_clause *clause = &body->clauses[i];
		clause->try_start = moved[clause->try_start];
		clause->try_end = moved[clause->try_end];
		clause->handler_start = moved[clause->handler_start];
		clause->handler_end = moved[clause->handler_end];
		if (clause->kind == RT_IL_CLAUSE_FILTER)
			clause->token_or_filter = moved[clause->token_or_filter];
	}
}

const char *rt_il_surround(struct rt_il_body *body, const struct rt_il_surrounding *surroundings,
			   uint32_t count)
{
	/* An instruction takes a byte at least. */
	size_t room = body->instruction_count;
	uint32_t stack = 0;
	const struct rt_il_surrounding *next = surroundings, *end = next + count;
	for (const struct rt_il_surrounding *each = next; each < end; each++) {
		room += each->before.size + each->after.size;
		stack = MAX(stack, MAX(each->before.max_stack, each->after.max_stack));
	}
	if (room > RT_IL_MAX_INSTRUCTIONS || body->max_stack + stack > UINT16_MAX)
		return RT_IL_TOO_LARGE;
	struct rt_il_instruction *old = body->instructions;
	const uint32_t old_count = body->instruction_count;
	uint32_t *moved = calloc(old_count + 1, sizeof(*moved));
	body->instructions = calloc(room + 1, sizeof(*old));
	body->instruction_count = 0;
	body->max_stack += stack;

	const char *failure = moved && body->instructions ? NULL : RT_IL_OUT_OF_MEMORY;
	for (uint32_t i = 0; i < old_count && !failure; i++) {
		const struct rt_il_surrounding *here =
			next < end && next->index == i ? next++ : NULL;
		moved[i] = body->instruction_count;
		failure = here ? append(body, &here->before) : NULL;
		body->instructions[body->instruction_count++] = old[i];
		if (here && !failure)
			failure = append(body, &here->after);
	}
	if (!failure) {
		moved[old_count] = body->instruction_count;
		follow_moves(body, moved);
	}
	free(moved);
	free(old);
	return failure;
}
