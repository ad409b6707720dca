/* Tells the functions that have hooks from those that have none, without their running. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/spans.h"

/* A word that the loader fills with the address of an enter hook. */
struct rt_hook_slot {
	uint64_t address;
	bool is_penter;
};

typedef RT_VECTOR(struct rt_hook_slot) rt_hook_slots;

RT_MUST_CHECK struct rt_error *rt_hook_slots_read(const struct rt_elf_file *file,
						  rt_hook_slots *out);

/* The slot that the function's first instructions call through, or NULL. */
const struct rt_hook_slot *rt_hook_called_by(const struct rt_elf_file *file,
					     const rt_hook_slots *slots,
					     const struct rt_span *function);
