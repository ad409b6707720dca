/* A module's code, cut into parts, and what the planner has learnt of each. */
#pragma once

#include <string.h>

#include "instrument/plan/binary.h"
#include "instrument/plan/decoder.h"
#include "instrument/plan/plan.h"
#include "symbols/frame_entries.h"
#include "symbols/symbol_table.h"

struct rt_instruction {
	uint32_t address;
	/* As in its form. */
	uint8_t size, operation, relative_at, traits;
};

/* A function, a piece that was split from one, or what lies between them. */
struct rt_part {
	/* From `end` to `limit` there is only padding. */
	uint32_t start, end, limit;
	uint32_t instruction_count;
	const uint8_t *bytes;
	/* Up to `limit`. */
	struct rt_instruction *instructions;
	/* Or NULL. */
	const struct rt_frame_entry *frame;
	/* The first reason found not to patch it. */
	enum rt_skip_reason hazard;
	/* Nothing says that it is a function. It may be data. */
	bool is_unclaimed;
	bool is_named_cold;
	/* Its start is called or named, or has its address taken. */
	bool is_entered;
	/* A relocation gives an address inside it. */
	bool has_stored_label;
	bool has_indirect_jump;
	bool uses_red_zone;
	/* It catches exceptions from instructions other than calls. */
	bool catches_faults;
	/* A caller reads the flags that it leaves. */
	bool returns_flags;
	/* A part that jumps to its start as a tail call would, and whether any other does. */
	bool has_several_jumpers;
	struct rt_part *jumper;
	/* The parts of one function are a list, which begins at the one with its entry. */
	struct rt_part *head, *next;
};

struct rt_code {
	const struct rt_binary *binary;
	/* In the file's order. */
	RT_VECTOR(struct rt_frame_entry) frames;
	/* In order of address. They cover every section of code. */
	RT_VECTOR(struct rt_part) parts;
	/* For each step of code, the first part that ends after its start; then the last part. */
	RT_VECTOR(uint32_t) index;
	unsigned index_shift;
	/* Some part catches faults, so any may throw from one. */
	bool throws_from_faults;
};

/* Finds the parts, and decodes nothing but padding. Free `out` whatever the result. */
RT_MUST_CHECK struct rt_error *rt_code_divide(const struct rt_binary *binary,
					      const struct rt_symbol_table *symbols,
					      struct rt_code *out);
void rt_code_free(struct rt_code *code);

/* The part that holds `address`, in its padding too; or NULL. */
struct rt_part *rt_code_part_at(const struct rt_code *code, uint64_t address);

static inline bool rt_part_holds(const struct rt_part *part, uint64_t address)
{
	return address >= part->start && address < part->limit;
}

/* The instruction that begins at `address` or covers it. The part must hold it. */
static inline struct rt_instruction *rt_part_instruction_at(const struct rt_part *part,
							    uint32_t address)
{
	struct rt_instruction *found = part->instructions;
	for (uint32_t count = part->instruction_count; count > 1; count -= count / 2)
		found += found[count / 2].address <= address ? count / 2 : 0;
	return found;
}

static inline void rt_part_forbid(struct rt_part *part, enum rt_skip_reason reason)
{
	part->hazard = part->hazard ?: reason;
}

/* Whether the stack may be as a call leaves it. Without .eh_frame it always may. */
static inline bool rt_may_have_empty_frame(const struct rt_part *part,
					   const struct rt_instruction *instruction)
{
	return !part->frame || (instruction->traits & RT_FRAME_IS_EMPTY);
}

static inline bool rt_part_begins_as_function(const struct rt_part *part)
{
	return !part->is_named_cold && rt_may_have_empty_frame(part, part->instructions);
}

static inline const uint8_t *rt_instruction_bytes(const struct rt_part *part,
						  const struct rt_instruction *instruction)
{
	return part->bytes + (instruction->address - part->start);
}

static inline bool rt_has_long_displacement(const struct rt_instruction *instruction)
{
	return instruction->size - instruction->relative_at >= 4;
}

/* What its displacement points at. One that leads below address 0 gives a very large number. */
static inline uint64_t rt_instruction_target(const struct rt_part *part,
					     const struct rt_instruction *instruction)
{
	const uint8_t *field = rt_instruction_bytes(part, instruction) + instruction->relative_at;
	int32_t displacement = (*field ^ 0x80) - 0x80;
	if (rt_has_long_displacement(instruction))
		memcpy(&displacement, field, sizeof(displacement));
	return (uint64_t)instruction->address + instruction->size + displacement;
}

static inline bool rt_is_direct_jump(enum rt_operation operation)
{
	return operation == RT_OP_JUMP || operation == RT_OP_BRANCH ||
	       operation == RT_OP_FIXED_BRANCH;
}

static inline bool rt_is_call(enum rt_operation operation)
{
	return operation == RT_OP_CALL || operation == RT_OP_INDIRECT_CALL;
}

static inline bool rt_is_padding(enum rt_operation operation)
{
	return operation == RT_OP_NOP || operation == RT_OP_BREAKPOINT;
}

/* A call or a trap always may, as nothing proves otherwise. */
static inline bool rt_may_fall_through(enum rt_operation operation)
{
	return operation != RT_OP_JUMP && operation != RT_OP_INDIRECT_JUMP &&
	       operation != RT_OP_RETURN;
}
