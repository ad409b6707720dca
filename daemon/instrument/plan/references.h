/* Every way by which control can arrive at an instruction from outside its own part. */
#pragma once

#include "instrument/plan/code.h"

enum rt_reference_kind {
	RT_REF_CALL,
	/* A call after which the flags are read. */
	RT_REF_CALL_FOR_FLAGS,
	/* A jump with the return address on top of the stack, and one without. */
	RT_REF_JUMP,
	RT_REF_JUMP_IN_FRAME,
	RT_REF_LANDING_PAD,
	RT_REF_TABLE_ENTRY,
	/* By lea. If it is of data, that may be a table of offsets. */
	RT_REF_ADDRESS,
	/* It may be a table of addresses. */
	RT_REF_WORD_TABLE,
	/* A load or a store. */
	RT_REF_ACCESS,
	RT_REF_RELOCATION,
	/* A number that may be an address. */
	RT_REF_NUMBER,
	RT_REF_SYMBOL,
	/* A debugger or the kernel puts a breakpoint there. */
	RT_REF_PROBE,
};

struct rt_reference {
	/* NULL if it is not from code. */
	struct rt_part *from;
	uint32_t target;
	enum rt_reference_kind kind;
};

typedef RT_VECTOR(struct rt_reference) rt_references;

/*
 * Marks the target's instruction and part, and joins parts that prove to be of one function. All
 * parts must have been swept. It passes over a target that is not in code.
 */
void rt_reference_apply(const struct rt_code *code, struct rt_part *from, uint64_t target,
			enum rt_reference_kind kind);

/* Applies those from relocations, symbols, probes and words of data. */
void rt_references_apply_stored(const struct rt_code *code, const struct rt_symbol_table *symbols);
