#include "symbols/machine.h"

#include <elf.h>
#include <string.h>

#include "base/vector.h"

static uint32_t word_at(const uint8_t *code)
{
	uint32_t word;
	memcpy(&word, code, sizeof(word));
	return word;
}

static uint64_t x86_call_target(const uint8_t *code, size_t size, uint64_t return_address)
{
	const uint8_t *end = code + size;
	bool is_direct = size >= 5 && end[-5] == 0xe8;
	bool is_through_slot = size >= 6 && end[-6] == 0xff && end[-5] == 0x15;
	return is_direct || is_through_slot ? return_address + (int32_t)word_at(end - 4) : 0;
}

static uint64_t x86_stub_slot(const uint8_t code[static RT_MACHINE_STUB], uint64_t address)
{
	/* A PLT entry: plain, after endbr64, and after bnd too. And a module's own _penter. */
	static const uint8_t jumps[] = {0, 4, 5, 21};
	for (const uint8_t *at = jumps; at < jumps + RT_COUNT(jumps); at++)
		if (code[*at] == 0xff && code[*at + 1] == 0x25)
			return address + *at + 6 + (int32_t)word_at(code + *at + 2);
	return 0;
}

/* To align to 256 or 65536 bytes, gcc clears the low part of the register. */
static bool x86_clears_low_stack_bits(const uint8_t *code)
{
	static const uint8_t forms[][3] = {
		{0x40, 0xb4, 0x00}, /* mov $0, %spl */
		{0x40, 0x30, 0xe4}, /* xor %spl, %spl */
		{0x66, 0xbc, 0x00}, /* mov $0, %sp */
		{0x66, 0x31, 0xe4}, /* xor %sp, %sp */
	};
	for (size_t i = 0; i < RT_COUNT(forms); i++)
		if (!memcmp(code, forms[i], sizeof(forms[i])))
			return true;
	return false;
}

static bool x86_may_vary_stack(const uint8_t *code, size_t size)
{
	enum {
		RSP = 4,
		AND = 4
	};
	if (size < 3)
		return false;
	if ((code[0] & 0xf8) != 0x48)
		return x86_clears_low_stack_bits(code);
	/* A REX.W prefix, an opcode and a ModRM byte. */
	unsigned field = code[2] >> 3 & 7;
	bool reg_is_rsp = field == RSP && !(code[0] & 4);
	bool rm_is_rsp = (code[2] & 0xc7) == (0xc0 | RSP) && !(code[0] & 1);
	switch (code[1]) {
	case 0x81: /* arithmetic with an immediate */
	case 0x83:
		return rm_is_rsp && field == AND;
	case 0x01: /* add, and, sub, mov: from a register */
	case 0x21:
	case 0x29:
	case 0x89:
		return rm_is_rsp;
	case 0x03: /* add, and, sub, mov, lea: to a register */
	case 0x23:
	case 0x2b:
	case 0x8b:
	case 0x8d:
		return reg_is_rsp;
	case 0x87: /* xchg */
		return rm_is_rsp || reg_is_rsp;
	default:
		return false;
	}
}

static uint64_t aarch64_call_target(const uint8_t *code, size_t size, uint64_t return_address)
{
	uint32_t word = size >= 4 ? word_at(code + size - 4) : 0;
	bool is_bl = word >> 26 == 0x25;
	return is_bl ? return_address - 4 + ((int32_t)(word << 6) >> 4) : 0;
}

static bool aarch64_may_vary_stack(const uint8_t *code, size_t size)
{
	enum {
		SP = 31
	};
	uint32_t word = size >= 4 ? word_at(code) : 0;
	if ((word & 31) != SP)
		return false;
	bool is_and = (word & 0xff800000) == 0x92000000;
	bool adds_register = (word & 0xbfe00000) == 0x8b200000;
	bool copies_register = (word & 0xbf800000) == 0x91000000 && (word >> 5 & 31) != SP;
	bool adds_vector_length = (word & 0xffa0f000) == 0x04205000;
	return is_and || adds_register || copies_register || adds_vector_length;
}

static const struct rt_machine machines[] = {
	{
		.elf_machine = EM_X86_64,
		.stack_pointer = 7,
		.frame_pointer = 6,
		.entry_frame_size = 8,
		.instruction_alignment = 1,
		.call_target = x86_call_target,
		.may_vary_stack = x86_may_vary_stack,
		.stub_slot = x86_stub_slot,
	},
	{
		.elf_machine = EM_AARCH64,
		.stack_pointer = 31,
		.frame_pointer = 29,
		.entry_frame_size = 0,
		.instruction_alignment = 4,
		.call_target = aarch64_call_target,
		.may_vary_stack = aarch64_may_vary_stack,
	},
};

const struct rt_machine *rt_machine_find(uint16_t elf_machine)
{
	for (size_t i = 0; i < RT_COUNT(machines); i++)
		if (machines[i].elf_machine == elf_machine)
			return &machines[i];
	return NULL;
}
