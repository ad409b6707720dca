/*
 * The few facts of each instruction set that hook sites need. Code is matched at every possible
 * instruction boundary rather than decoded, so a match may be the middle of another instruction.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most bytes that the functions below look at. */
enum {
	RT_MACHINE_WINDOW = 6,
	RT_MACHINE_STUB = 27,
};

struct rt_machine {
	uint16_t elf_machine;
	/* DWARF register numbers. */
	uint8_t stack_pointer, frame_pointer;
	/* The frame's size at a function's first instruction. */
	uint8_t entry_frame_size;
	uint8_t instruction_alignment;
	/*
	 * Where the call that ends at the last of `size` bytes goes, or the slot that it goes
	 * through; 0 if there is no call of a known form.
	 */
	uint64_t (*call_target)(const uint8_t *code, size_t size, uint64_t return_address);
	/* Whether the instruction at `code` may move the stack pointer by a varying amount. */
	bool (*may_vary_stack)(const uint8_t *code, size_t size);
	/*
	 * The slot that a stub at `address`, such as a PLT entry, jumps through; or 0. NULL where
	 * stubs cannot be read.
	 */
	uint64_t (*stub_slot)(const uint8_t code[static RT_MACHINE_STUB], uint64_t address);
};

/* NULL for an instruction set that is not known. */
const struct rt_machine *rt_machine_find(uint16_t elf_machine);
