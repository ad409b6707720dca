#include "instrument/plan/sweep.h"

#include "instrument/plan/flags.h"
#include "instrument/plan/frame_walk.h"
#include "instrument/plan/landing_pads.h"
#include "symbols/unwinder.h"

struct sweeper {
	struct rt_sweep *sweep;
	const struct rt_code *code;
	const struct rt_binary *binary;
	struct rt_x86_decoder *decoder;
	struct rt_part *part;
};

static struct rt_error *refer(const struct sweeper *sweeper, uint64_t target,
			      enum rt_reference_kind kind)
{
	if (!rt_binary_spans_code(sweeper->binary, target))
		return NULL;
	return RT_VECTOR_PUSH(&sweeper->sweep->references,
			      (struct rt_reference){sweeper->part, target, kind});
}

static struct rt_error *refer_to_table(const struct sweeper *sweeper, uint64_t target,
				       enum rt_reference_kind kind)
{
	if (target < sweeper->binary->end)
		RT_TRY(RT_VECTOR_PUSH(&sweeper->sweep->tables,
				      (struct rt_reference){sweeper->part, target, kind}));
	return refer(sweeper, target, kind);
}

static struct rt_error *note_taken(const struct sweeper *sweeper,
				   const struct rt_instruction *instruction, uint64_t target)
{
	if (!rt_is_landmark(sweeper->code, target))
		return NULL;
	return RT_VECTOR_PUSH(&sweeper->sweep->taken,
			      (struct rt_taken_address){.part = sweeper->part,
							.instruction = instruction,
							.target = target});
}

static uint32_t word_at(const uint8_t *bytes)
{
	uint32_t word;
	memcpy(&word, bytes, sizeof(word));
	return word;
}

static struct rt_error *refer_by_operands(const struct sweeper *sweeper, struct rt_form form,
					  const struct rt_instruction *instruction)
{
	if (form.relative_at && form.operation != RT_OP_CALL &&
	    !rt_is_direct_jump(form.operation)) {
		uint64_t target = rt_instruction_target(sweeper->part, instruction);
		RT_TRY(form.is_lea ? refer_to_table(sweeper, target, RT_REF_ADDRESS)
				   : refer(sweeper, target, RT_REF_ACCESS));
		if (form.is_lea)
			RT_TRY(note_taken(sweeper, instruction, target));
	}
	if (!sweeper->binary->is_fixed)
		return NULL;
	const uint8_t *bytes = rt_instruction_bytes(sweeper->part, instruction);
	if (form.immediate_at) {
		RT_TRY(refer(sweeper, word_at(bytes + form.immediate_at), RT_REF_NUMBER));
		RT_TRY(note_taken(sweeper, instruction, word_at(bytes + form.immediate_at)));
	}
	if (!form.absolute_at)
		return NULL;
	uint32_t target = word_at(bytes + form.absolute_at);
	return form.indexes_words ? refer_to_table(sweeper, target, RT_REF_WORD_TABLE)
				  : refer(sweeper, target, RT_REF_NUMBER);
}

static struct rt_error *decode_part(const struct sweeper *sweeper)
{
	struct rt_part *part = sweeper->part;
	struct rt_instruction *instruction = part->instructions;
	for (uint32_t at = part->start; at < part->limit; instruction++) {
		const uint8_t *bytes = part->bytes + (at - part->start);
		const struct rt_form form = rt_x86_decode(
			sweeper->decoder, bytes, (at < part->end ? part->end : part->limit) - at);
		*instruction = (struct rt_instruction){at, form.size, form.operation,
						       form.relative_at, form.traits};
		if (form.relative_at | form.absolute_at | form.immediate_at)
			RT_TRY(refer_by_operands(sweeper, form, instruction));
		part->uses_red_zone |= form.stack_sign_at && bytes[form.stack_sign_at] > INT8_MAX;
		at += form.size;
	}
	part->instruction_count = instruction - part->instructions;
	return NULL;
}

static void mark_empty_frames(struct rt_part *part)
{
	struct rt_frame_walk walk;
	rt_frame_walk_begin(&walk, part->frame);
	uint8_t mark = 0;
	for (uint32_t i = 0; i < part->instruction_count; i++) {
		struct rt_instruction *instruction = &part->instructions[i];
		if (!i || instruction->address >= walk.next)
			mark = rt_frame_walk_is_empty(&walk, instruction->address)
				       ? RT_FRAME_IS_EMPTY
				       : 0;
		instruction->traits |= mark;
		/* With no frame pointer to come back by, it changes stacks. */
		if (instruction->operation == RT_OP_SETS_STACK &&
		    walk.state.base_register == RT_STACK_POINTER)
			rt_part_forbid(part, RT_SKIP_ODD_STACK);
	}
	if (walk.moves_return_address)
		rt_part_forbid(part, RT_SKIP_ODD_STACK);
	if (walk.rules.is_broken)
		rt_part_forbid(part, RT_SKIP_NO_UNWINDING);
	/* Unwinders know the return from a signal handler by its bytes. */
	if (part->frame->is_signal_frame || walk.state.has_no_caller)
		rt_part_forbid(part, RT_SKIP_NOT_CALLED);
}

static struct rt_error *refer_by_transfer(const struct sweeper *sweeper,
					  const struct rt_instruction *instruction)
{
	struct rt_part *part = sweeper->part;
	uint64_t target = rt_instruction_target(part, instruction);
	if (instruction->operation == RT_OP_CALL)
		return refer(sweeper, target,
			     rt_flags_are_read_at(part, instruction + 1) ? RT_REF_CALL_FOR_FLAGS
									 : RT_REF_CALL);
	if (rt_part_holds(part, target))
		return NULL;
	return refer(sweeper, target,
		     rt_may_have_empty_frame(part, instruction) ? RT_REF_JUMP
								: RT_REF_JUMP_IN_FRAME);
}

static struct rt_error *follow_transfers(const struct sweeper *sweeper)
{
	struct rt_part *part = sweeper->part;
	enum rt_operation last = RT_OP_NOP;
	for (uint32_t i = 0; i < part->instruction_count; i++) {
		const struct rt_instruction *instruction = &part->instructions[i];
		enum rt_operation operation = instruction->operation;
		if (operation != RT_OP_NOP && instruction->address < part->end)
			last = operation;
		if (operation == RT_OP_CALL || rt_is_direct_jump(operation))
			RT_TRY(refer_by_transfer(sweeper, instruction));
		else if (operation == RT_OP_INDIRECT_JUMP)
			part->has_indirect_jump = true;
		else if (operation == RT_OP_INVALID)
			rt_part_forbid(part, RT_SKIP_DATA);
		else if (operation == RT_OP_ODD_EXIT)
			rt_part_forbid(part, RT_SKIP_ODD_STACK);
	}
	if (!rt_may_fall_through(last) || rt_is_call(last) || last == RT_OP_TRAP ||
	    last == RT_OP_BREAKPOINT)
		return NULL;
	rt_part_forbid(part, RT_SKIP_RUNS_ON);
	return refer(sweeper, part->limit, RT_REF_NUMBER);
}

struct rt_error *rt_sweep_run(struct rt_sweep *sweep, const struct rt_code *code,
			      struct rt_x86_decoder *decoder)
{
	struct rt_part *end = sweep->parts + sweep->part_count;
	/* Room for the most that there can be, so that they never move. The rest is not touched. */
	size_t size = 0;
	for (const struct rt_part *part = sweep->parts; part < end; part++)
		size += part->limit - part->start;
	RT_TRY(RT_VECTOR_RESERVE(&sweep->instructions, size));

	for (struct rt_part *part = sweep->parts; part < end; part++) {
		const struct sweeper sweeper = {sweep, code, code->binary, decoder, part};
		part->instructions = sweep->instructions.items + sweep->instructions.count;
		RT_TRY(decode_part(&sweeper));
		sweep->instructions.count += part->instruction_count;
		if (part->frame)
			mark_empty_frames(part);
		RT_TRY(follow_transfers(&sweeper));
		if (part->frame && part->frame->exception_table)
			RT_TRY(rt_landing_pads_list(code->binary, part, &sweep->references));
	}
	return NULL;
}

void rt_sweep_free(struct rt_sweep *sweep)
{
	rt_vector_free(&sweep->instructions);
	rt_vector_free(&sweep->references);
	rt_vector_free(&sweep->tables);
	rt_vector_free(&sweep->taken);
}
