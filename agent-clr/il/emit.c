#include <stdlib.h>

#include "agent-clr/il/encoding.h"
#include "agent-clr/il/opcodes.h"

/*
 * A branch that grows can push another out of range. After this many rounds all of them grow, so
 * that a long chain cannot take quadratic time.
 */
#define MAX_ROUNDS 8

/* Where an instruction goes, and in which form. One more than the instructions marks the end. */
struct place {
	uint32_t offset;
	uint16_t opcode;
};

static bool fits(uint64_t value, unsigned size)
{
	return value >> 8 * size == 0;
}

static uint8_t *put(uint8_t *at, uint64_t value, unsigned size)
{
	for (unsigned i = 0; i < size; i++)
		*at++ = value >> 8 * i;
	return at;
}

static void assign_offsets(struct place *places, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct rt_il_form form = rt_il_form_of(places[i].opcode);
		places[i + 1].offset = places[i].offset + form.opcode_size + form.operand_size;
	}
}

static bool grow_branches(const struct rt_il_body *body, struct place *places, bool grows_all)
{
	bool has_grown = false;
	for (uint32_t i = 0; i < body->instruction_count; i++) {
		struct rt_il_form form = rt_il_form_of(places[i].opcode);
		if (!(form.traits & RT_IL_BRANCHES) || form.operand_size != 1)
			continue;
		int64_t distance = (int64_t)places[body->instructions[i].operand].offset -
				   places[i + 1].offset;
		if (grows_all || distance < INT8_MIN || distance > INT8_MAX) {
			places[i].opcode = rt_il_long_branch(places[i].opcode);
			has_grown = true;
		}
	}
	return has_grown;
}

static void lay_out(const struct rt_il_body *body, struct place *places)
{
	for (uint32_t i = 0; i < body->instruction_count; i++)
		places[i].opcode = body->instructions[i].opcode;
	unsigned round = 0;
	do
		assign_offsets(places, body->instruction_count);
	while (grow_branches(body, places, round++ == MAX_ROUNDS));
}

static void write_code(const struct rt_il_body *body, const struct place *places, uint8_t *at)
{
	/* A displacement counts from the next instruction: for a case, the one after the table. */
	uint32_t next = 0;
	for (uint32_t i = 0; i < body->instruction_count; i++) {
		uint16_t opcode = places[i].opcode;
		struct rt_il_form form = rt_il_form_of(opcode);
		uint64_t operand = body->instructions[i].operand;
		if (opcode != RT_IL_CASE)
			next = places[i + 1 + (opcode == RT_IL_SWITCH ? operand : 0)].offset;
		if (form.traits & RT_IL_BRANCHES)
			operand = places[operand].offset - next;
		if (form.opcode_size == 2)
			*at++ = RT_IL_ESCAPE;
		if (form.opcode_size)
			*at++ = (uint8_t)opcode;
		at = put(at, operand, form.operand_size);
	}
}

struct stored_clause {
	uint32_t fields[RT_IL_FIELD_COUNT];
};

static struct stored_clause store_clause(const struct rt_il_clause *clause,
					 const struct place *places)
{
	uint32_t try = places[clause->try_start].offset;
	uint32_t handler = places[clause->handler_start].offset;
	return (struct stored_clause){{
		[RT_IL_FIELD_KIND] = clause->kind,
		[RT_IL_FIELD_TRY_OFFSET] = try,
		[RT_IL_FIELD_TRY_LENGTH] = places[clause->try_end].offset - try,
		[RT_IL_FIELD_HANDLER_OFFSET] = handler,
		[RT_IL_FIELD_HANDLER_LENGTH] = places[clause->handler_end].offset - handler,
		[RT_IL_FIELD_TOKEN_OR_FILTER] = clause->kind == RT_IL_CLAUSE_FILTER
							? places[clause->token_or_filter].offset
							: clause->token_or_filter,
	}};
}

static size_t section_size(const struct rt_il_body *body, bool is_fat)
{
	return RT_IL_SECTION_HEADER_SIZE +
	       (size_t)body->clause_count * rt_il_section_form(is_fat).clause;
}

static bool section_fits(const struct rt_il_body *body, const struct place *places, bool is_fat)
{
	struct rt_il_section_form form = rt_il_section_form(is_fat);
	for (uint32_t i = 0; i < body->clause_count; i++) {
		struct stored_clause stored = store_clause(&body->clauses[i], places);
		for (unsigned field = 0; field < RT_IL_FIELD_COUNT; field++)
			if (!fits(stored.fields[field], form.fields[field]))
				return false;
	}
	return fits(section_size(body, is_fat), form.length);
}

static void write_section(const struct rt_il_body *body, const struct place *places, bool is_fat,
			  uint8_t *at)
{
	struct rt_il_section_form form = rt_il_section_form(is_fat);
	*at++ = RT_IL_SECTION_CLAUSES | (is_fat ? RT_IL_SECTION_FAT : 0);
	at = put(at, section_size(body, is_fat), RT_IL_SECTION_HEADER_SIZE - 1);
	for (uint32_t i = 0; i < body->clause_count; i++) {
		struct stored_clause stored = store_clause(&body->clauses[i], places);
		for (unsigned field = 0; field < RT_IL_FIELD_COUNT; field++)
			at = put(at, stored.fields[field], form.fields[field]);
	}
}

static bool is_tiny(const struct rt_il_body *body, uint32_t code_size)
{
	return !body->has_fat_header && code_size <= RT_IL_TINY_MAX_CODE &&
	       body->max_stack <= RT_IL_TINY_MAX_STACK && !body->locals_token &&
	       !body->zeroes_locals && !body->clause_count;
}

static uint8_t *write_header(const struct rt_il_body *body, uint32_t code_size, uint8_t *at)
{
	if (is_tiny(body, code_size))
		return put(at, code_size << 2 | RT_IL_HEADER_TINY, 1);
	unsigned flags = RT_IL_HEADER_THREE_WORDS | RT_IL_HEADER_FAT |
			 (body->clause_count ? RT_IL_HEADER_HAS_SECTION : 0) |
			 (body->zeroes_locals ? RT_IL_HEADER_ZEROES_LOCALS : 0);
	at = put(at, flags, 2);
	at = put(at, body->max_stack, 2);
	at = put(at, code_size, 4);
	return put(at, body->locals_token, 4);
}

static void write_map(const struct rt_il_body *body, const struct place *places,
		      struct rt_il_image *image)
{
	uint32_t previous = RT_IL_INJECTED;
	for (uint32_t i = 0; i < body->instruction_count; i++) {
		uint32_t origin = body->instructions[i].origin;
		if (origin == RT_IL_INJECTED || origin == previous)
			continue;
		image->map[image->map_count++] =
			(struct rt_il_map_entry){origin, places[i].offset, true};
		previous = origin;
	}
}

static const char *write_image(const struct rt_il_body *body, struct place *places,
			       struct rt_il_image *image)
{
	lay_out(body, places);
	uint32_t code_size = places[body->instruction_count].offset;
	bool has_fat_clauses = body->has_fat_clauses || !section_fits(body, places, false);
	if (!section_fits(body, places, has_fat_clauses))
		return RT_IL_TOO_LARGE;

	if (body->clause_count)
		image->size = rt_il_section_start(code_size) + section_size(body, has_fat_clauses);
	else
		image->size = (is_tiny(body, code_size) ? 1 : RT_IL_FAT_HEADER_SIZE) + code_size;
	image->bytes = calloc(image->size, 1);
	image->map = calloc(body->instruction_count + (size_t)1, sizeof(*image->map));
	if (!image->bytes || !image->map)
		return RT_IL_OUT_OF_MEMORY;

	write_code(body, places, write_header(body, code_size, image->bytes));
	if (body->clause_count)
		write_section(body, places, has_fat_clauses,
			      image->bytes + rt_il_section_start(code_size));
	write_map(body, places, image);
	return NULL;
}

const char *rt_il_emit(const struct rt_il_body *body, struct rt_il_image *out)
{
	*out = (struct rt_il_image){0};
	struct place *places = calloc(body->instruction_count + (size_t)1, sizeof(*places));
	const char *reason = places ? write_image(body, places, out) : RT_IL_OUT_OF_MEMORY;
	free(places);
	if (reason)
		rt_il_image_free(out);
	return reason;
}

void rt_il_image_free(struct rt_il_image *image)
{
	free(image->bytes);
	free(image->map);
	*image = (struct rt_il_image){0};
}
