/*
 * A method body (ECMA-335 II.25.4) as instructions and exception clauses.
 *
 * Throughout this folder, a function that returns `const char *` gives NULL on success, or else a
 * static reason that completes "the method runs as it was: ...". Nothing here aborts or keeps
 * state.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The `origin` of an instruction that the original body did not have. */
#define RT_IL_INJECTED UINT32_MAX

struct rt_il_instruction {
	/* As in opcodes.h. A prefix is an instruction of its own. */
	uint16_t opcode;
	/* The offset in the original code that this stands for. */
	uint32_t origin;
	/* For a branch, the index of its target. For a switch, the number of cases that follow it.
	 */
	uint64_t operand;
};

enum rt_il_clause_kind {
	RT_IL_CLAUSE_CATCH = 0,
	RT_IL_CLAUSE_FILTER = 1,
	RT_IL_CLAUSE_FINALLY = 2,
	RT_IL_CLAUSE_FAULT = 4,
};

/* Positions are indexes of instructions; an end is the index after the last. */
struct rt_il_clause {
	uint32_t kind;
	uint32_t try_start, try_end;
	uint32_t handler_start, handler_end;
	/* The type that is caught, or where the filter starts. */
	uint32_t token_or_filter;
};

struct rt_il_body {
	struct rt_il_instruction *instructions;
	struct rt_il_clause *clauses;
	uint32_t instruction_count, clause_count;
	/* A StandAloneSig token, or 0 if there are no locals. */
	uint32_t locals_token;
	uint16_t max_stack;
	bool zeroes_locals;
	/* The large forms stay, even where the small ones would do. */
	bool has_fat_header, has_fat_clauses;
};

/* `bytes` starts at the header and is not kept. On success, free *out with rt_il_body_free(). */
const char *rt_il_parse(const uint8_t *bytes, size_t size, struct rt_il_body *out);

/* Safe on a zeroed body, which is what a failure leaves. */
void rt_il_body_free(struct rt_il_body *body);

/* Laid out as COR_IL_MAP. */
struct rt_il_map_entry {
	uint32_t old_offset, new_offset;
	int32_t is_accurate;
};

struct rt_il_image {
	/* Header, code and clauses, for SetILFunctionBody. */
	uint8_t *bytes;
	/*
	 * For SetILInstrumentedCodeMap. The runtime rounds down and never interpolates, so each
	 * original instruction has an entry, and both offsets rise. It takes code before the first
	 * entry for the prolog, and other injected code for part of the entry before it.
	 */
	struct rt_il_map_entry *map;
	uint32_t size, map_count;
};

/* Branches, header and clauses grow where they must. On success, free with rt_il_image_free(). */
const char *rt_il_emit(const struct rt_il_body *body, struct rt_il_image *out);

/* Safe on a zeroed image, which is what a failure leaves. */
void rt_il_image_free(struct rt_il_image *image);
