/* One function's instructions, from all its parts, with the ways in and out of each. */
#pragma once

#include "instrument/plan/code.h"

#define RT_NO_STEP UINT32_MAX

struct rt_step {
	struct rt_instruction instruction;
	/* The index of the step that it jumps to. */
	uint32_t target;
	/* The steps that jump here are a list. */
	uint32_t first_source, next_source;
	/* The previous step may fall through to this one. */
	bool follows : 1;
	/* Padding that is never run. */
	bool is_dead : 1;
	bool is_last_of_part : 1;
	bool is_movable : 1;
	/* It leaves the function, if it jumps at all. */
	bool is_exit : 1;

	/* The rest is the layout. It runs in the stub: */
	bool is_moved : 1;
	/* It stays, and jumps straight to its target's place in the stub. */
	bool is_redirected : 1;
	/* How many of its sources are neither. */
	uint32_t staying_sources;
	/* Where a short jump from here finds a long one, or 0. */
	uint32_t island;
	uint32_t stub_offset;
};

/* Zeroed to begin with. It can be filled again and again, by one thread. */
struct rt_body {
	const struct rt_code *code;
	const struct rt_part *head;
	/* The head's come first. */
	RT_VECTOR(struct rt_step) steps;
	/* The step before which the hook is called. */
	uint32_t entry;
};

/* Sets *skipped if the function's flow cannot be proven. Fails only for memory. */
RT_MUST_CHECK struct rt_error *rt_body_read(struct rt_body *body, const struct rt_code *code,
					    const struct rt_part *head,
					    enum rt_skip_reason *skipped);

/*
 * The last resort for room: lets a direct call that lies under the entry's jump move. Its stub then
 * pushes the same return address by hand, which costs a mispredicted return. False if there is
 * none.
 */
bool rt_body_free_first_call(struct rt_body *body, uint32_t jump_size);

static inline const struct rt_part *rt_step_part(const struct rt_body *body,
						 const struct rt_step *step)
{
	uint32_t address = step->instruction.address;
	return rt_part_holds(body->head, address) ? body->head
						  : rt_code_part_at(body->code, address);
}
