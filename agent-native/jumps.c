#include "agent-native/jumps.h"

#include "proto/ring.h"

enum {
	JUMP = 0xe9,
	SHORT_JUMP = 0xeb,
	/* With JUMP_FIELD in the middle of the next byte. */
	INDIRECT = 0xff,
	JUMP_FIELD = 4,
	BY_RIP = 0x25,
	BOUND = 0xf2,
	NO_TRACK = 0x3e,
	REX = 0x40,
	REX_BASE = 1,
	REX_INDEX = 2,
	/* In the place of a register. */
	HAS_SIB = 4,
	NO_BASE = 5,
	/* The program is to fault here by itself, as on a null object's method. */
	LEAST_ADDRESS = 1 << 16,
};

/* How many words below the function's stack pointer arch/x86_64_penter.S has put each. */
static const uint8_t depths[16] = {
	[RT_RAX] = 2, [RT_RDX] = 3, [RT_RCX] = 4, [RT_R8] = 5,	 [RT_RDI] = 6,
	[RT_RSI] = 7, [RT_R9] = 8,  [RT_R10] = 9, [RT_R11] = 10,
};

uintptr_t rt_hooked_register(uintptr_t stack, enum rt_register number)
{
	return number == RT_RSP ? stack : ((const uintptr_t *)stack)[-depths[number]];
}

/* False for one that is its caller's again by now, which no compiler jumps by. */
static bool add_register(uintptr_t *sum, uintptr_t stack, unsigned number, unsigned shift)
{
	if (number != RT_RSP && !depths[number])
		return false;
	*sum += rt_hooked_register(stack, number) << shift;
	return true;
}

static int32_t displacement_at(const uint8_t *code)
{
	int32_t displacement;
	__builtin_memcpy(&displacement, code, sizeof(displacement));
	return displacement;
}

static const uint8_t *follow(const uint8_t *displacement)
{
	return displacement + sizeof(int32_t) + displacement_at(displacement);
}

static const uint8_t *opcode_of(const uint8_t *code, uint8_t *rex)
{
	code += *code == BOUND || *code == NO_TRACK;
	*rex = (*code & 0xf0) == REX ? *code : 0;
	return code + (*rex != 0);
}

bool rt_is_jump(const uint8_t *code)
{
	code = opcode_of(code, &(uint8_t){0});
	return *code == JUMP || *code == SHORT_JUMP ||
	       (*code == INDIRECT && (code[1] >> 3 & 7) == JUMP_FIELD);
}

/* NULL unless the opcode is that of a direct jump. */
static const uint8_t *direct_target(const uint8_t *opcode)
{
	if (*opcode == SHORT_JUMP)
		return opcode + 2 + (int8_t)opcode[1];
	return *opcode == JUMP ? follow(opcode + 1) : NULL;
}

static const uintptr_t *slot_at(const uint8_t *code)
{
	if (code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa)
		code += 4; /* endbr64 */
	code += *code == BOUND;
	if (code[0] != INDIRECT || code[1] != BY_RIP)
		return NULL;
	const uint8_t *slot = follow(code + 2);
	/* The thread may have been stopped just now, and a patch written there. */
	atomic_signal_fence(memory_order_seq_cst);
	return code[0] == INDIRECT ? (const uintptr_t *)slot : NULL;
}

const uintptr_t *rt_jump_slot(const uint8_t *code)
{
	code = opcode_of(code, &(uint8_t){0});
	return slot_at(direct_target(code) ?: code);
}

/* The operand that begins at `code`; or 0. */
static uintptr_t operand_of(const uint8_t *code, uint8_t rex, uintptr_t stack)
{
	const unsigned form = *code >> 6, high_base = rex & REX_BASE ? 8 : 0;
	unsigned base = *code++ & 7;
	uintptr_t sum = 0;
	if (form == 3)
		return add_register(&sum, stack, high_base + base, 0) ? sum : 0;
	if (base == HAS_SIB) {
		const unsigned index = (rex & REX_INDEX ? 8 : 0) + (*code >> 3 & 7);
		if (index != RT_RSP && !add_register(&sum, stack, index, *code >> 6))
			return 0;
		base = *code++ & 7;
	} else if (!form && base == NO_BASE) {
		return 0;
	}
	const bool has_base = form || base != NO_BASE;
	if (has_base && !add_register(&sum, stack, high_base + base, 0))
		return 0;
	if (form == 1)
		sum += (int8_t)*code;
	else if (form == 2 || !has_base)
		sum += displacement_at(code);
	return sum < LEAST_ADDRESS ? 0 : *(const uintptr_t *)sum;
}

uint64_t rt_jump_destination(const uint8_t *code, uintptr_t stack)
{
	uint8_t rex;
	code = opcode_of(code, &rex);
	const uint8_t *target = direct_target(code);
	const uintptr_t *slot = slot_at(target ?: code);
	if (slot)
		return *slot & ~RT_TARGET_IS_FIXED;
	if (target)
		return (uintptr_t)target | RT_TARGET_IS_FIXED;
	return *code == INDIRECT ? operand_of(code + 1, rex, stack) & ~RT_TARGET_IS_FIXED : 0;
}
