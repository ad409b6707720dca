/*
 * The file by which a test tells applier.c what to write into a process, and gets its counts back.
 * Addresses are from the module's load bias. The arrays follow the header, in the order of their
 * counts, and then come the bytes of the area.
 */
#pragma once

#include <stdint.h>

struct rt_script {
	/* How the module's path ends; empty for the executable. */
	char module[64];
	/* It begins with the slots of the two hooks. */
	int64_t area;
	uint64_t function_count, patch_count, move_count, area_size;
	/* How often a thread was moved into a stub, and off a patch. */
	uint64_t moves_in, moves_off;
};

struct rt_script_function {
	int64_t stub;
	uint64_t enters, leaves;
	/* Calls that ended with no leave, and leaves that had no enter. */
	uint64_t unwound, strays;
};

struct rt_script_patch {
	int64_t address;
	uint64_t size;
	uint8_t original[16], patched[16];
};

struct rt_script_move {
	int64_t from, to;
};

struct rt_script_arrays {
	struct rt_script_function *functions;
	struct rt_script_patch *patches;
	struct rt_script_move *moves;
	uint8_t *area;
};

static inline struct rt_script_arrays rt_script_arrays(struct rt_script *script)
{
	struct rt_script_arrays arrays = {.functions = (void *)(script + 1)};
	arrays.patches = (void *)(arrays.functions + script->function_count);
	arrays.moves = (void *)(arrays.patches + script->patch_count);
	arrays.area = (void *)(arrays.moves + script->move_count);
	return arrays;
}
