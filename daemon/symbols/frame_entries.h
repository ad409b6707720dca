/* The entries of .eh_frame. libdw gives the bounds of a row of rules, but not of its function. */
#pragma once

#include "symbols/dwarf_bytes.h"
#include "symbols/elf_file.h"

/* Its bytes belong to the file. */
struct rt_frame_entry {
	uint64_t start, end;
	/* The address of its table of landing pads, or 0. */
	uint64_t exception_table;
	/* The rules that it shares with other entries, and its own. */
	struct rt_dwarf_bytes first_rules, rules;
	uint64_t code_alignment;
	int64_t data_alignment;
	bool is_signal_frame;
};

typedef struct rt_error *rt_frame_entry_visitor(void *context, const struct rt_frame_entry *entry);

/* In the file's order. Passes over those that it cannot read. */
RT_MUST_CHECK struct rt_error *rt_frame_entries_visit(const struct rt_elf_file *file,
						      rt_frame_entry_visitor *visit, void *context);
