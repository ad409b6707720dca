/*
 * Follows the rules of one entry of .eh_frame along its code. libdw would start again for each
 * address, and on one thread only.
 */
#pragma once

#include "symbols/frame_entries.h"

struct rt_frame_state {
	/* The canonical frame address. */
	uint64_t base_register, offset;
	bool has_no_caller;
};

struct rt_frame_walk {
	const struct rt_frame_entry *entry;
	struct rt_dwarf_bytes rules;
	/* Where the rules that are still to be read begin to hold. */
	uint64_t next;
	struct rt_frame_state state, remembered[8];
	size_t depth;
	/* Into a register, as vfork and longjmp do. */
	bool moves_return_address;
};

/* `rules.is_broken` tells, then or later, of rules that cannot be followed. */
void rt_frame_walk_begin(struct rt_frame_walk *walk, const struct rt_frame_entry *entry);

/* Whether the return address is on top of the stack at `address`, which never goes back. */
bool rt_frame_walk_is_empty(struct rt_frame_walk *walk, uint64_t address);
