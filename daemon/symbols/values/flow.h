/*
 * Follows copies of values through the straight code between a function's entry and its enter
 * hook, or between its leave hook and its return. Whatever is computed on the way is unknown.
 */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/values/place.h"

enum {
	RT_FLOW_CELLS = 64
};

/* What each register and each written piece of the stack holds, in terms of the start. */
struct rt_flow {
	struct rt_value_place registers[RT_REGISTERS];
	struct rt_flow_cell {
		struct rt_value_place address, content;
		uint32_t size;
	} cells[RT_FLOW_CELLS];
	size_t cell_count;
	/* The registers that pointed into the stack at the start. */
	rt_register_set anchors;
};

/* The state in which nothing has moved. */
void rt_flow_begin(struct rt_flow *flow, bool has_frame_pointer);

/* These run the code at `start`. False if it branches, calls something else, or cannot be read. */
bool rt_flow_to_call(struct rt_flow *flow, const struct rt_elf_file *file, uint64_t start,
		     uint64_t return_address);
bool rt_flow_to_return(struct rt_flow *flow, const struct rt_elf_file *file, uint64_t start);

/* Whether the function at `start` begins by putting `origin` in its frame, at `slot`, or has it
 * there. */
bool rt_flow_stores(const struct rt_elf_file *file, uint64_t start, struct rt_value_place origin,
		    struct rt_value_place slot);

/*
 * Where the bits `wanted` of what began at `origin` are now: in one of the `readable` registers,
 * or on the stack, from the stack or the frame pointer.
 */
struct rt_value_place rt_flow_find(const struct rt_flow *flow, struct rt_value_place origin,
				   uint64_t wanted, rt_register_set readable);
