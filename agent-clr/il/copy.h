/* Copies a body with code added to it, for this folder alone. */
#pragma once

#include "agent-clr/il/opcodes.h"
#include "agent-clr/il/wrap.h"

/* The first failure stays in `error`, and nothing is added after it. */
struct rt_il_copy {
	const struct rt_il_body *old;
	struct rt_il_body new;
	uint32_t capacity;
	/* For each old index and the end, where a branch to it now leads. */
	uint32_t *moved;
	const char *error;
};

/* The new body has the old one's header, and no code yet. Check `error` before using `moved`. */
struct rt_il_copy rt_il_copy_begin(const struct rt_il_body *old, uint32_t added_clauses);

/* Frees the copy. Unless that has failed, it first takes the place of `body`. */
const char *rt_il_copy_end(struct rt_il_copy *copy, struct rt_il_body *body);

void rt_il_copy_add(struct rt_il_copy *copy, uint16_t opcode, uint32_t origin, uint64_t operand);
void rt_il_copy_add_snippet(struct rt_il_copy *copy, const struct rt_il_snippet *snippet,
			    uint32_t origin);

/*
 * Once the old code is copied, points its branches and clauses at the new places. A branch must be
 * the last of what stands for it.
 */
void rt_il_copy_follow_moves(struct rt_il_copy *copy);

static inline bool rt_il_has_trait(const struct rt_il_instruction *instruction,
				   enum rt_il_trait trait)
{
	return rt_il_form_of(instruction->opcode).traits & trait;
}
