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
	uint8_t address_encoding;
	bool is_signal_frame;
};

/* The bytes of .eh_frame and their address, or those of .debug_frame. */
struct rt_frame_table {
	const struct rt_elf_file *file;
	Elf_Data *data;
	uint64_t address;
	bool is_debug;
};

enum rt_frame_item {
	RT_FRAME_ENTRY,
	/* What entries share, the table's end, or bytes that libdw refuses too. */
	RT_FRAME_NO_ENTRY,
	/* An entry in a form that no compiler writes. */
	RT_FRAME_UNREADABLE,
};

/* Moves `*offset` to the next item, or after the last to the table's size or beyond. */
enum rt_frame_item rt_frame_table_read(const struct rt_frame_table *table, uint64_t *offset,
				       struct rt_frame_entry *out);

/*
 * A letter for each operand that follows a rule's first byte: the register that it is about, a
 * number, a block, an address, or a digit for so many bytes. NULL if there is no such rule.
 */
const char *rt_frame_rule_operands(uint8_t rule);

/* Gives the register among them, or 0. */
uint64_t rt_frame_operands_skip(struct rt_dwarf_bytes *rules, const char *operands,
				uint8_t address_encoding);

typedef struct rt_error *rt_frame_entry_visitor(void *context, const struct rt_frame_entry *entry);

/* In the file's order. Passes over those that it cannot read. */
RT_MUST_CHECK struct rt_error *rt_frame_entries_visit(const struct rt_elf_file *file,
						      rt_frame_entry_visitor *visit, void *context);
