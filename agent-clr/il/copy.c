#include "agent-clr/il/copy.h"

#include <stdlib.h>
#include <sys/param.h>

#include "agent-clr/il/encoding.h"

struct rt_il_copy rt_il_copy_begin(const struct rt_il_body *old, uint32_t added_clauses)
{
	struct rt_il_copy copy = {.old = old, .new = *old};
	copy.new.instructions = NULL;
	copy.new.instruction_count = copy.new.clause_count = 0;
	copy.new.clauses = calloc(MAX(old->clause_count + added_clauses, 1), sizeof(*old->clauses));
	copy.moved = calloc(old->instruction_count + 1, sizeof(*copy.moved));
	if (!copy.new.clauses || !copy.moved)
		copy.error = RT_IL_OUT_OF_MEMORY;
	return copy;
}

const char *rt_il_copy_end(struct rt_il_copy *copy, struct rt_il_body *body)
{
	free(copy->moved);
	rt_il_body_free(copy->error ? &copy->new : body);
	if (!copy->error)
		*body = copy->new;
	return copy->error;
}

static const char *make_room(struct rt_il_copy *copy)
{
	if (copy->new.instruction_count < copy->capacity)
		return NULL;
	if (copy->capacity == RT_IL_MAX_INSTRUCTIONS)
		return RT_IL_TOO_LARGE;
	copy->capacity = MAX(2 * copy->capacity, 64);
	struct rt_il_instruction *grown =
		reallocarray(copy->new.instructions, copy->capacity, sizeof(*grown));
	if (!grown)
		return RT_IL_OUT_OF_MEMORY;
	copy->new.instructions = grown;
	return NULL;
}

void rt_il_copy_add(struct rt_il_copy *copy, uint16_t opcode, uint32_t origin, uint64_t operand)
{
	if (!copy->error)
		copy->error = make_room(copy);
	if (!copy->error)
		copy->new.instructions[copy->new.instruction_count++] =
			(struct rt_il_instruction){opcode, origin, operand};
}

void rt_il_copy_add_snippet(struct rt_il_copy *copy, const struct rt_il_snippet *snippet,
			    uint32_t origin)
{
	__attribute__((cleanup(rt_il_body_free))) struct rt_il_body parsed = {0};
	if (!copy->error)
		copy->error = rt_il_parse_code(snippet->code, snippet->size, &parsed);
	uint32_t start = copy->new.instruction_count;
	for (uint32_t i = 0; i < parsed.instruction_count; i++) {
		const struct rt_il_instruction *instruction = &parsed.instructions[i];
		rt_il_copy_add(copy, instruction->opcode, origin,
			       instruction->operand +
				       (rt_il_has_trait(instruction, RT_IL_BRANCHES) ? start : 0));
	}
}

void rt_il_copy_follow_moves(struct rt_il_copy *copy)
{
	const struct rt_il_body *old = copy->old;
	uint32_t *moved = copy->moved;
	moved[old->instruction_count] = copy->new.instruction_count;
	for (uint32_t i = 0; i < old->instruction_count && !copy->error; i++)
		if (rt_il_has_trait(&old->instructions[i], RT_IL_BRANCHES))
			copy->new.instructions[moved[i + 1] - 1].operand =
				moved[old->instructions[i].operand];
	for (uint32_t i = 0; i < old->clause_count; i++) {
		struct rt_il_clause clause = old->clauses[i];
		clause.try_start = moved[clause.try_start];
		clause.try_end = moved[clause.try_end];
		clause.handler_start = moved[clause.handler_start];
		clause.handler_end = moved[clause.handler_end];
		if (clause.kind == RT_IL_CLAUSE_FILTER)
			clause.token_or_filter = moved[clause.token_or_filter];
		copy->new.clauses[copy->new.clause_count++] = clause;
	}
}
