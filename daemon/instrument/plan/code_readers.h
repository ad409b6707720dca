/* Finds code that the program reads as data, to sum it or to copy it. A patch would change that. */
#pragma once

#include "instrument/plan/address_uses.h"

/* An instruction that has a landmark for an operand. */
struct rt_taken_address {
	const struct rt_part *part;
	const struct rt_instruction *instruction;
	uint32_t target;
	enum rt_address_use use;
};

/* In order of instruction. */
typedef RT_VECTOR(struct rt_taken_address) rt_taken_addresses;

/* Once each has its `use`. */
void rt_forbid_read_code(const struct rt_code *code, const rt_taken_addresses *taken);
