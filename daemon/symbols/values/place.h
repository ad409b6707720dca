/* Where eight bytes of a value are, at some point in x86-64 code. */
#pragma once

#include <stdint.h>

/* By their DWARF numbers. */
enum rt_register {
	RT_RAX = 0,
	RT_RDX = 1,
	RT_RCX = 2,
	RT_RSI = 4,
	RT_RDI = 5,
	RT_RBP = 6,
	RT_RSP = 7,
	RT_R8 = 8,
	RT_R9 = 9,
	RT_XMM0 = 17,
	RT_ST0 = 33,
	RT_REGISTERS = 34
};

/* A bit for each register. */
typedef uint64_t rt_register_set;

#define RT_REGISTER_BIT(number) ((rt_register_set)1 << (number))

struct rt_value_place {
	enum {
		RT_NOWHERE,
		RT_CONSTANT,
		/* In the register, plus `offset`. */
		RT_IN_REGISTER,
		/* At the address that the register and `offset` give. */
		RT_IN_MEMORY,
	} form;
	uint8_t base;
	/* Only this many of the low bytes are true, and the bits outside `mask` are zeros. */
	uint8_t bytes;
	uint64_t mask;
	/* Or the constant. */
	int64_t offset;
};

/* A value of more than eight bytes has the rest in its second place. */
struct rt_value_places {
	struct rt_value_place halves[2];
};

static inline struct rt_value_place rt_in_register(unsigned number)
{
	return (struct rt_value_place){RT_IN_REGISTER, number, sizeof(uint64_t), UINT64_MAX, 0};
}

static inline struct rt_value_place rt_in_memory(unsigned base, int64_t offset)
{
	return (struct rt_value_place){RT_IN_MEMORY, base, sizeof(uint64_t), UINT64_MAX, offset};
}

static inline uint64_t rt_byte_mask(unsigned bytes)
{
	return bytes >= sizeof(uint64_t) ? UINT64_MAX : ((uint64_t)1 << (8 * bytes)) - 1;
}
