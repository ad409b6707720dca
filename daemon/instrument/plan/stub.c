#include "instrument/plan/stub.h"

#include "instrument/plan/layout.h"

enum {
	OPCODE_CALL = 0xe8,
	OPCODE_JUMP = 0xe9,
	OPCODE_SHORT_JUMP = 0xeb,
	OPCODE_SHORT_BRANCH = 0x70,
	OPCODE_ESCAPE = 0x0f,
	OPCODE_BRANCH = 0x80,
	OPCODE_BREAKPOINT = 0xcc,
	HOOK_CALL_SIZE = 6,
	/* The most that one step adds to any array of the plan. */
	MAX_GROWTH = 64,
};

struct writer {
	struct rt_plan *plan;
	const struct rt_body *body;
	struct rt_planned_function function;
};

static uint32_t here(const struct writer *writer)
{
	return writer->plan->bytes.count - writer->function.stub_bytes;
}

static void put(struct writer *writer, const void *bytes, size_t size)
{
	memcpy(writer->plan->bytes.items + writer->plan->bytes.count, bytes, size);
	writer->plan->bytes.count += size;
}

static void put_byte(struct writer *writer, uint8_t byte)
{
	put(writer, &byte, 1);
}

static void put_word(struct writer *writer, uint32_t word)
{
	put(writer, &word, sizeof(word));
}

/* `rest` is how many bytes of the instruction follow the displacement. */
static void put_displacement(struct writer *writer, enum rt_fixup_kind kind, uint64_t target,
			     size_t rest)
{
	uint32_t at = here(writer);
	writer->plan->fixups.items[writer->plan->fixups.count++] = (struct rt_plan_fixup){at, kind};
	put_word(writer, target - rest);
}

static void put_origin(struct writer *writer, uint32_t address, unsigned pushes)
{
	writer->plan->origins.items[writer->plan->origins.count++] =
		(struct rt_plan_origin){address, here(writer), pushes};
}

static void put_hook_call(struct writer *writer, enum rt_fixup_kind slot)
{
	put(writer, (const uint8_t[]){0xff, 0x15}, 2);
	put_displacement(writer, slot, 0, 0);
}

static void put_jump_to_module(struct writer *writer, uint64_t target)
{
	put_byte(writer, OPCODE_JUMP);
	put_displacement(writer, RT_FIXUP_MODULE, target, 0);
}

static uint8_t condition_of(const struct rt_step *branch, const uint8_t *bytes)
{
	return bytes[branch->instruction.relative_at - 1] & 0x0f;
}

/* A jump or a branch, in its long form. */
static void put_transfer(struct writer *writer, const struct rt_step *step, const uint8_t *bytes,
			 uint64_t target)
{
	if (step->instruction.operation == RT_OP_BRANCH) {
		put_byte(writer, OPCODE_ESCAPE);
		put_byte(writer, OPCODE_BRANCH | condition_of(step, bytes));
	} else {
		put_byte(writer, OPCODE_JUMP);
	}
	const struct rt_step *steps = writer->body->steps.items;
	if (step->target != RT_NO_STEP && steps[step->target].is_moved)
		put_word(writer, steps[step->target].stub_offset - (here(writer) + 4));
	else
		put_displacement(writer, RT_FIXUP_MODULE, target, 0);
}

static void put_copy(struct writer *writer, const struct rt_instruction *instruction,
		     const uint8_t *bytes, uint64_t target)
{
	if (!instruction->relative_at) {
		put(writer, bytes, instruction->size);
		return;
	}
	size_t rest = instruction->size - instruction->relative_at - 4;
	put(writer, bytes, instruction->relative_at);
	put_displacement(writer, RT_FIXUP_MODULE, target, rest);
	put(writer, bytes + instruction->size - rest, rest);
}

/* The callee sees the registers, flags and stack that the call would have left in its own place. */
static void put_call(struct writer *writer, const struct rt_instruction *call, uint64_t target)
{
	/* A real call over one byte, so that only this return is mispredicted, and no outer one. */
	put(writer, (const uint8_t[]){OPCODE_CALL, 1, 0, 0, 0, OPCODE_BREAKPOINT}, 6);
	/* push %rax; lea RETURN(%rip), %rax; mov %rax, 8(%rsp); pop %rax */
	put_origin(writer, call->address, 1);
	put_byte(writer, 0x50);
	put_origin(writer, call->address, 2);
	put(writer, (const uint8_t[]){0x48, 0x8d, 0x05}, 3);
	put_displacement(writer, RT_FIXUP_MODULE, call->address + call->size, 0);
	put(writer, (const uint8_t[]){0x48, 0x89, 0x44, 0x24, 0x08, 0x58}, 6);
	put_origin(writer, call->address, 1);
	put_jump_to_module(writer, target);
}

static void put_exit(struct writer *writer, const struct rt_step *step, const uint8_t *bytes,
		     uint64_t target)
{
	const struct rt_instruction *instruction = &step->instruction;
	if (instruction->operation == RT_OP_BRANCH) {
		/* The lowest bit negates a condition. */
		put_byte(writer, OPCODE_SHORT_BRANCH | (condition_of(step, bytes) ^ 1));
		put_byte(writer, HOOK_CALL_SIZE + RT_JUMP_SIZE);
	}
	put_hook_call(writer, RT_FIXUP_LEAVE_SLOT);
	if (rt_is_direct_jump(instruction->operation))
		put_jump_to_module(writer, target);
	else
		put_copy(writer, instruction, bytes, target);
	/* A hook finds its site at once only if no other like it is within 8 bytes. */
	if (instruction->size == 1)
		put_byte(writer, OPCODE_BREAKPOINT);
}

static struct rt_error *make_room(struct rt_plan *plan)
{
	RT_TRY(RT_VECTOR_RESERVE(&plan->bytes, plan->bytes.count + MAX_GROWTH));
	RT_TRY(RT_VECTOR_RESERVE(&plan->origins, plan->origins.count + MAX_GROWTH));
	RT_TRY(RT_VECTOR_RESERVE(&plan->places, plan->places.count + MAX_GROWTH));
	RT_TRY(RT_VECTOR_RESERVE(&plan->fixups, plan->fixups.count + MAX_GROWTH));
	return RT_VECTOR_RESERVE(&plan->patches, plan->patches.count + MAX_GROWTH);
}

static void put_step(struct writer *writer, struct rt_step *step)
{
	const struct rt_instruction *instruction = &step->instruction;
	const struct rt_part *part = rt_step_part(writer->body, step);
	const uint8_t *bytes = rt_instruction_bytes(part, instruction);
	uint64_t target = instruction->relative_at ? rt_instruction_target(part, instruction) : 0;

	writer->plan->places.items[writer->plan->places.count++] =
		(struct rt_plan_place){instruction->address, here(writer)};
	put_origin(writer, instruction->address, 0);
	if (step == &writer->body->steps.items[writer->body->entry])
		put_hook_call(writer, RT_FIXUP_ENTER_SLOT);
	step->stub_offset = here(writer);
	if (instruction->operation == RT_OP_CALL) {
		put_call(writer, instruction, target);
		return;
	}
	if (step->is_exit)
		put_exit(writer, step, bytes, target);
	else if (rt_is_direct_jump(instruction->operation))
		put_transfer(writer, step, bytes, target);
	else if (instruction->operation != RT_OP_NOP)
		put_copy(writer, instruction, bytes, target);
	if (rt_may_fall_through(instruction->operation) &&
	    (step->is_last_of_part || !step[1].is_moved)) {
		put_origin(writer, instruction->address + instruction->size, 0);
		put_jump_to_module(writer, instruction->address + instruction->size);
	}
}

static struct rt_error *put_stub(struct writer *writer)
{
	struct rt_plan *plan = writer->plan;
	struct rt_planned_function *function = &writer->function;
	plan->bytes.count = function->stub_bytes;
	plan->origins.count = function->origins.first;
	plan->places.count = function->places.first;
	plan->fixups.count = function->fixups.first;
	RT_VECTOR_EACH (step, &writer->body->steps) {
		if (!step->is_moved)
			continue;
		RT_TRY(make_room(plan));
		put_step(writer, step);
	}
	function->stub_size = here(writer);
	return NULL;
}

/* Keeps the original bytes. The caller puts the new ones after them. */
static void begin_patch(struct writer *writer, const struct rt_part *part, uint32_t address,
			uint32_t size)
{
	struct rt_plan *plan = writer->plan;
	plan->patches.items[plan->patches.count++] =
		(struct rt_patch){address, size, plan->bytes.count};
	put(writer, part->bytes + (address - part->start), size);
}

static void put_door(struct writer *writer, const struct rt_step *step)
{
	const struct rt_body *body = writer->body;
	const struct rt_part *part = rt_step_part(body, step);
	uint32_t address = step->instruction.address;
	if (step->island) {
		int32_t distance = (int32_t)(step->island - address);
		begin_patch(writer, part, address, RT_SHORT_JUMP_SIZE);
		put_byte(writer, OPCODE_SHORT_JUMP);
		put_byte(writer, distance - RT_SHORT_JUMP_SIZE);
	}
	begin_patch(writer, part, step->island ?: address, RT_JUMP_SIZE);
	put_byte(writer, OPCODE_JUMP);
	bool is_entry = step == &body->steps.items[body->entry];
	put_word(writer, step->stub_offset - (is_entry ? HOOK_CALL_SIZE : 0));
}

static void put_redirection(struct writer *writer, const struct rt_step *step)
{
	const struct rt_instruction *instruction = &step->instruction;
	const struct rt_part *part = rt_step_part(writer->body, step);
	begin_patch(writer, part, instruction->address, instruction->size);
	put(writer, rt_instruction_bytes(part, instruction), instruction->relative_at);
	put_word(writer, writer->body->steps.items[step->target].stub_offset);
}

static struct rt_error *put_patches(struct writer *writer)
{
	RT_VECTOR_EACH (step, &writer->body->steps) {
		if (step->is_redirected) {
			RT_TRY(make_room(writer->plan));
			put_redirection(writer, step);
		} else if (step->is_moved && rt_layout_has_door(writer->body, step)) {
			RT_TRY(make_room(writer->plan));
			put_door(writer, step);
		}
	}
	return NULL;
}

struct rt_error *rt_stub_add(struct rt_plan *plan, struct rt_body *body)
{
	struct writer writer = {
		.plan = plan,
		.body = body,
		.function.address = body->head->start,
		.function.patches.first = plan->patches.count,
		.function.origins.first = plan->origins.count,
		.function.places.first = plan->places.count,
		.function.fixups.first = plan->fixups.count,
		.function.stub_bytes = plan->bytes.count,
	};
	/* The first time gives each step its offset, which a jump forward needs. */
	RT_TRY(put_stub(&writer));
	RT_TRY(put_stub(&writer));
	RT_TRY(put_patches(&writer));
	struct rt_planned_function *function = &writer.function;
	function->patches.count = plan->patches.count - function->patches.first;
	function->origins.count = plan->origins.count - function->origins.first;
	function->places.count = plan->places.count - function->places.first;
	function->fixups.count = plan->fixups.count - function->fixups.first;
	return RT_VECTOR_PUSH(&plan->functions, *function);
}
