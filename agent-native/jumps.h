/* Reads the x86-64 jump that a leave hook is about to return to. It needs no section. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* By their numbers in an instruction. */
enum rt_register {
	RT_RAX = 0,
	RT_RCX = 1,
	RT_RDX = 2,
	RT_RSP = 4,
	RT_RSI = 6,
	RT_RDI = 7,
	RT_R8 = 8,
	RT_R9 = 9,
	RT_R10 = 10,
	RT_R11 = 11,
};

/* One of those, as the function left it. `stack` is its own, with the hook's copies below it. */
uintptr_t rt_hooked_register(uintptr_t stack, enum rt_register number);

bool rt_is_jump(const uint8_t *code);

/* The word at a fixed address that the jump takes its target from, itself or by the PLT; or NULL.
 */
const uintptr_t *rt_jump_slot(const uint8_t *code);

/* As RT_NOTE_TAIL_JUMP has it. This reads the memory that the jump will. */
uint64_t rt_jump_destination(const uint8_t *code, uintptr_t stack);
