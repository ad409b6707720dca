#include "instrument/plan/body.h"

#include "instrument/plan/flags.h"
#include "instrument/plan/indirect_jumps.h"

enum {
	PREFIX_LOCK = 0xf0
};

static struct rt_error *add_steps(struct rt_body *body, const struct rt_part *part)
{
	RT_TRY(RT_VECTOR_RESERVE(&body->steps, body->steps.count + part->instruction_count));
	/* An exception that is thrown from a stub would find no way to unwind it. */
	uint8_t fixing = RT_FROZEN | (body->code->throws_from_faults ? RT_MAY_FAULT : 0);
	struct rt_step *step = body->steps.items + body->steps.count;
	for (uint32_t i = 0; i < part->instruction_count; i++, step++) {
		const struct rt_instruction *instruction = &part->instructions[i];
		*step = (struct rt_step){
			.instruction = *instruction,
			.target = RT_NO_STEP,
			.first_source = RT_NO_STEP,
			.is_movable = instruction->operation < RT_OP_CALL &&
				      !(instruction->traits & fixing),
		};
	}
	step[-1].is_last_of_part = true;
	body->steps.count += part->instruction_count;
	return NULL;
}

/* The step of an instruction of `part`, which is one of the function's. */
static uint32_t step_of(const struct rt_body *body, const struct rt_part *part,
			const struct rt_instruction *instruction)
{
	uint32_t index = instruction - part->instructions;
	for (const struct rt_part *before = body->head; before != part; before = before->next)
		index += before->instruction_count;
	return index;
}

static enum rt_skip_reason leave_by_jump(const struct rt_body *body, const struct rt_part *part,
					 struct rt_step *step, uint64_t target)
{
	const struct rt_part *callee = rt_code_part_at(body->code, target);
	if (!callee)
		return RT_SKIP_UNKNOWN_JUMP;
	/* The label of code that cannot be reached. */
	if (!callee->is_unclaimed && target >= callee->end)
		return RT_SKIP_NONE;
	if (!rt_may_have_empty_frame(part, &step->instruction))
		return target == part->end ? RT_SKIP_NONE : RT_SKIP_ODD_STACK;
	step->is_exit = true;
	return rt_flags_are_read_at(callee, rt_part_instruction_at(callee, target)) ? RT_SKIP_FLAGS
										    : RT_SKIP_NONE;
}

static enum rt_skip_reason follow_jump(struct rt_body *body, const struct rt_part *part,
				       struct rt_step *step)
{
	uint64_t target = rt_instruction_target(part, &step->instruction);
	const struct rt_part *holder =
		rt_part_holds(part, target) ? part : rt_code_part_at(body->code, target);
	/* A loop goes back to after endbr64, so a jump to it is a call. */
	if (!holder || holder->head != body->head || (body->entry && target == body->head->start))
		return leave_by_jump(body, part, step, target);
	const struct rt_instruction *instruction = rt_part_instruction_at(holder, target);
	struct rt_step *reached = &body->steps.items[step_of(body, holder, instruction)];
	if (instruction->address != target) {
		/* glibc jumps over the prefix while it has one thread. */
		reached->is_movable = false;
		return target == instruction->address + 1 &&
				       *rt_instruction_bytes(holder, instruction) == PREFIX_LOCK
			       ? RT_SKIP_NONE
			       : RT_SKIP_DATA;
	}
	step->target = reached - body->steps.items;
	step->next_source = reached->first_source;
	reached->first_source = step - body->steps.items;
	reached->staying_sources++;
	return RT_SKIP_NONE;
}

static enum rt_skip_reason follow_return(const struct rt_body *body, const struct rt_part *part,
					 struct rt_step *step)
{
	step->is_exit = true;
	/* Under -fsplit-stack, __morestack goes on one byte after its return address. */
	if (step != body->steps.items && step[-1].instruction.operation == RT_OP_CALL &&
	    !step->is_last_of_part && !rt_is_padding(step[1].instruction.operation))
		step[1].instruction.traits |= RT_PINNED;
	return rt_may_have_empty_frame(part, &step->instruction) ? RT_SKIP_NONE : RT_SKIP_ODD_STACK;
}

static enum rt_skip_reason follow_transfers(struct rt_body *body)
{
	RT_VECTOR_EACH (step, &body->steps) {
		enum rt_skip_reason reason = RT_SKIP_NONE;
		if (rt_is_direct_jump(step->instruction.operation))
			reason = follow_jump(body, rt_step_part(body, step), step);
		else if (step->instruction.operation == RT_OP_RETURN)
			reason = follow_return(body, rt_step_part(body, step), step);
		if (reason)
			return reason;
	}
	return RT_SKIP_NONE;
}

/* Code that nothing is known to reach is data, or is reached by a way that was not found. */
static enum rt_skip_reason find_dead_padding(struct rt_body *body)
{
	bool follows = false;
	RT_VECTOR_EACH (step, &body->steps) {
		const struct rt_instruction *instruction = &step->instruction;
		step->follows = follows;
		if (follows || step->staying_sources || step == body->steps.items ||
		    (instruction->traits & (RT_PINNED | RT_FROZEN)))
			follows = rt_may_fall_through(instruction->operation);
		else if (rt_is_padding(instruction->operation))
			step->is_dead = step->is_movable = true;
		else if (instruction->operation != RT_OP_TRAP)
			return RT_SKIP_UNREACHED_CODE;
		follows &= !step->is_last_of_part;
	}
	return RT_SKIP_NONE;
}

static bool has_exit(const struct rt_body *body)
{
	RT_VECTOR_EACH (step, &body->steps) {
		if (step->is_exit)
			return true;
	}
	return false;
}

static enum rt_skip_reason prove(struct rt_body *body)
{
	const struct rt_part *head = body->head;
	if (!rt_may_have_empty_frame(head, head->instructions))
		return RT_SKIP_NOT_CALLED;
	if (rt_flags_are_read_at(head, head->instructions))
		return RT_SKIP_FLAGS;
	enum rt_skip_reason reason =
		follow_transfers(body) ?: rt_indirect_jumps_follow(body) ?: find_dead_padding(body);
	/* After a call that never returns comes other code, which may well read flags. */
	return reason ?: head->returns_flags && has_exit(body) ? RT_SKIP_FLAGS : RT_SKIP_NONE;
}

struct rt_error *rt_body_read(struct rt_body *body, const struct rt_code *code,
			      const struct rt_part *head, enum rt_skip_reason *skipped)
{
	body->code = code;
	body->head = head;
	body->steps.count = 0;
	body->entry = head->instructions->operation == RT_OP_ENDBR && head->instruction_count > 1;
	for (const struct rt_part *part = head; part; part = part->next)
		RT_TRY(add_steps(body, part));
	*skipped = prove(body);
	return NULL;
}

bool rt_body_free_first_call(struct rt_body *body, uint32_t jump_size)
{
	struct rt_step *step = &body->steps.items[body->entry];
	const uint32_t end = step->instruction.address + jump_size;
	while (step->is_movable && !step->is_last_of_part)
		step++;
	const struct rt_instruction *call = &step->instruction;
	if (call->operation != RT_OP_CALL || call->address >= end || step->is_last_of_part ||
	    (call->traits & RT_FROZEN) || body->code->throws_from_faults ||
	    body->code->binary->may_have_shadow_stack)
		return false;
	step->is_movable = true;
	step[1].instruction.traits |= RT_PINNED;
	return true;
}
