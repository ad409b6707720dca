/* The bytes of a method body (ECMA-335 II.25.4), for this folder alone. */
#pragma once

#include "agent-clr/il/body.h"

#define RT_IL_OUT_OF_MEMORY "there was no memory to rewrite it"
#define RT_IL_TOO_LARGE "it is too large to rewrite"

/* Keeps every offset and displacement far within 32 bits. */
#define RT_IL_MAX_INSTRUCTIONS (1u << 24)

enum {
	RT_IL_HEADER_FORM = 0x03,
	RT_IL_HEADER_TINY = 0x02,
	RT_IL_HEADER_FAT = 0x03,
	RT_IL_HEADER_HAS_SECTION = 0x08,
	RT_IL_HEADER_ZEROES_LOCALS = 0x10,
	/* The top four bits count the header's words. */
	RT_IL_HEADER_THREE_WORDS = 0x3000,
	RT_IL_FAT_HEADER_SIZE = 12,
	RT_IL_TINY_MAX_CODE = 63,
	RT_IL_TINY_MAX_STACK = 8,

	RT_IL_SECTION_CLAUSES = 0x01,
	RT_IL_SECTION_FAT = 0x40,
	RT_IL_SECTION_HEADER_SIZE = 4,
};

/* In the order in which they are stored. */
enum rt_il_clause_field {
	RT_IL_FIELD_KIND,
	RT_IL_FIELD_TRY_OFFSET,
	RT_IL_FIELD_TRY_LENGTH,
	RT_IL_FIELD_HANDLER_OFFSET,
	RT_IL_FIELD_HANDLER_LENGTH,
	RT_IL_FIELD_TOKEN_OR_FILTER,
	RT_IL_FIELD_COUNT,
};

/* Sizes in bytes. */
struct rt_il_section_form {
	uint8_t length, clause, fields[RT_IL_FIELD_COUNT];
};

static inline struct rt_il_section_form rt_il_section_form(bool is_fat)
{
	return is_fat ? (struct rt_il_section_form){3, 24, {4, 4, 4, 4, 4, 4}}
		      : (struct rt_il_section_form){1, 12, {2, 2, 1, 2, 1, 4}};
}

static inline size_t rt_il_section_start(size_t code_size)
{
	return (RT_IL_FAT_HEADER_SIZE + code_size + 3) & ~(size_t)3;
}

/*
 * Fills in the instructions of a zeroed body from bare code, in which a branch may also go to the
 * end. The caller frees the body, after a failure too.
 */
const char *rt_il_parse_code(const uint8_t *code, uint32_t size, struct rt_il_body *body);
