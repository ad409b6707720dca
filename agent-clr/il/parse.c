#include <stdlib.h>

#include "agent-clr/il/encoding.h"
#include "agent-clr/il/opcodes.h"

static const char cut_short[] = "its body is cut short";
static const char stray_branch[] = "a branch does not lead to an instruction";

/* Little-endian. Reading past the end gives zeros. */
struct input {
	const uint8_t *bytes;
	size_t size, at;
	bool is_overrun;
};

static uint64_t take(struct input *input, unsigned size)
{
	if (input->at + size > input->size) {
		input->is_overrun = true;
		return 0;
	}
	uint64_t value = 0;
	for (unsigned i = 0; i < size; i++)
		value |= (uint64_t)input->bytes[input->at++] << 8 * i;
	return value;
}

static uint64_t take_displacement(struct input *input, unsigned size)
{
	uint64_t sign = (uint64_t)1 << (8 * size - 1);
	return (take(input, size) ^ sign) - sign;
}

/* The cases of a switch have its origin, and come after it. */
static int compare_origin(const void *key, const void *item)
{
	const uint64_t offset = *(const uint64_t *)key;
	const struct rt_il_instruction *instruction = item;
	if (offset == instruction->origin)
		return instruction->opcode == RT_IL_CASE ? -1 : 0;
	return offset < instruction->origin ? -1 : 1;
}

/* Turns an offset into an index. */
static bool locate(const struct rt_il_body *body, uint32_t code_size, uint64_t offset,
		   uint32_t *index)
{
	const struct rt_il_instruction *found =
		bsearch(&offset, body->instructions, body->instruction_count, sizeof(*found),
			compare_origin);
	*index = found ? found - body->instructions : body->instruction_count;
	return found || offset == code_size;
}

/* Leaves the target of a branch as an offset. */
static const char *read_instruction(struct input *input, struct rt_il_body *body)
{
	uint32_t origin = input->at;
	uint16_t opcode = take(input, 1);
	if (opcode == RT_IL_ESCAPE)
		opcode = opcode << 8 | take(input, 1);
	struct rt_il_form form = rt_il_form_of(opcode);
	if (!form.opcode_size)
		return "it has an unknown opcode";

	uint64_t operand = 0;
	if (form.traits & RT_IL_BRANCHES) {
		operand = take_displacement(input, form.operand_size);
		operand += input->at;
	} else {
		operand = take(input, form.operand_size);
	}
	uint64_t end = input->at + (opcode == RT_IL_SWITCH ? 4 * operand : 0);
	if (input->is_overrun || end > input->size)
		return "its last instruction is cut short";

	body->instructions[body->instruction_count++] =
		(struct rt_il_instruction){opcode, origin, operand};
	while (input->at < end)
		body->instructions[body->instruction_count++] = (struct rt_il_instruction){
			RT_IL_CASE, origin, end + take_displacement(input, 4)};
	return NULL;
}

const char *rt_il_parse_code(const uint8_t *code, uint32_t size, struct rt_il_body *body)
{
	if (!size)
		return NULL;
	if (size > RT_IL_MAX_INSTRUCTIONS)
		return RT_IL_TOO_LARGE;
	body->instructions = calloc(size, sizeof(*body->instructions));
	if (!body->instructions)
		return RT_IL_OUT_OF_MEMORY;

	for (struct input input = {.bytes = code, .size = size}; input.at < size;) {
		const char *reason = read_instruction(&input, body);
		if (reason)
			return reason;
	}
	for (uint32_t i = 0; i < body->instruction_count; i++) {
		struct rt_il_instruction *instruction = &body->instructions[i];
		uint32_t target = 0;
		if (!(rt_il_form_of(instruction->opcode).traits & RT_IL_BRANCHES))
			continue;
		if (!locate(body, size, instruction->operand, &target))
			return stray_branch;
		instruction->operand = target;
	}
	return NULL;
}

static bool locate_range(const struct rt_il_body *body, uint32_t code_size, uint64_t offset,
			 uint64_t length, uint32_t *start, uint32_t *end)
{
	return length && locate(body, code_size, offset, start) &&
	       locate(body, code_size, offset + length, end);
}

static const char *read_clause(struct input *input, const struct rt_il_body *body,
			       uint32_t code_size, struct rt_il_clause *clause)
{
	struct rt_il_section_form form = rt_il_section_form(body->has_fat_clauses);
	uint32_t fields[RT_IL_FIELD_COUNT];
	for (unsigned i = 0; i < RT_IL_FIELD_COUNT; i++)
		fields[i] = take(input, form.fields[i]);

	clause->kind = fields[RT_IL_FIELD_KIND];
	clause->token_or_filter = fields[RT_IL_FIELD_TOKEN_OR_FILTER];
	if (clause->kind > RT_IL_CLAUSE_FINALLY && clause->kind != RT_IL_CLAUSE_FAULT)
		return "it has an unknown kind of exception clause";
	if (!locate_range(body, code_size, fields[RT_IL_FIELD_TRY_OFFSET],
			  fields[RT_IL_FIELD_TRY_LENGTH], &clause->try_start, &clause->try_end) ||
	    !locate_range(body, code_size, fields[RT_IL_FIELD_HANDLER_OFFSET],
			  fields[RT_IL_FIELD_HANDLER_LENGTH], &clause->handler_start,
			  &clause->handler_end))
		return "an exception clause does not cover whole instructions";
	if (clause->kind == RT_IL_CLAUSE_FILTER &&
	    (!locate(body, code_size, clause->token_or_filter, &clause->token_or_filter) ||
	     clause->token_or_filter >= clause->handler_start))
		return "an exception filter does not start at an instruction before its handler";
	return NULL;
}

static const char *read_section(struct input *input, uint32_t code_size, struct rt_il_body *body)
{
	size_t start = input->at = rt_il_section_start(code_size);
	unsigned kind = take(input, 1);
	body->has_fat_clauses = kind & RT_IL_SECTION_FAT;
	struct rt_il_section_form form = rt_il_section_form(body->has_fat_clauses);
	/* Divided as the runtime does: some compilers leave the section's header out of its length.
	 */
	uint32_t count = take(input, form.length) / form.clause;
	input->at = start + RT_IL_SECTION_HEADER_SIZE;
	if (input->at + (size_t)count * form.clause > input->size)
		return cut_short;
	if ((kind & ~RT_IL_SECTION_FAT) != RT_IL_SECTION_CLAUSES)
		return "it has a section other than one table of exception clauses";
	if (!count)
		return NULL;

	body->clauses = calloc(count, sizeof(*body->clauses));
	if (!body->clauses)
		return RT_IL_OUT_OF_MEMORY;
	const char *reason = NULL;
	while (!reason && body->clause_count < count)
		reason = read_clause(input, body, code_size, &body->clauses[body->clause_count++]);
	return reason;
}

static const char *check_method_code(const struct rt_il_body *body)
{
	if (!body->instruction_count)
		return "it has no code";
	for (uint32_t i = 0; i < body->instruction_count; i++)
		if (rt_il_form_of(body->instructions[i].opcode).traits & RT_IL_BRANCHES &&
		    body->instructions[i].operand == body->instruction_count)
			return stray_branch;
	return NULL;
}

static const char *read_body(struct input *input, struct rt_il_body *body)
{
	unsigned flags = take(input, 1);
	uint32_t code_size = flags >> 2;
	bool has_section = false;
	body->max_stack = RT_IL_TINY_MAX_STACK;
	body->has_fat_header = (flags & RT_IL_HEADER_FORM) != RT_IL_HEADER_TINY;
	if (body->has_fat_header) {
		flags |= take(input, 1) << 8;
		body->max_stack = take(input, 2);
		code_size = take(input, 4);
		body->locals_token = take(input, 4);
		body->zeroes_locals = flags & RT_IL_HEADER_ZEROES_LOCALS;
		has_section = flags & RT_IL_HEADER_HAS_SECTION;
		if (input->is_overrun)
			return cut_short;
		if ((flags & ~(RT_IL_HEADER_ZEROES_LOCALS | RT_IL_HEADER_HAS_SECTION)) !=
		    (RT_IL_HEADER_THREE_WORDS | RT_IL_HEADER_FAT))
			return "its header has an unknown form";
	}
	if (code_size > input->size - input->at)
		return cut_short;

	const char *reason = rt_il_parse_code(input->bytes + input->at, code_size, body);
	if (!reason)
		reason = check_method_code(body);
	if (!reason && has_section)
		reason = read_section(input, code_size, body);
	return reason;
}

const char *rt_il_parse(const uint8_t *bytes, size_t size, struct rt_il_body *out)
{
	*out = (struct rt_il_body){0};
	const char *reason = read_body(&(struct input){.bytes = bytes, .size = size}, out);
	if (reason)
		rt_il_body_free(out);
	return reason;
}

void rt_il_body_free(struct rt_il_body *body)
{
	free(body->instructions);
	free(body->clauses);
	*body = (struct rt_il_body){0};
}
