/* The function symbols of a module, by address. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/linkage.h"
#include "symbols/spans.h"

struct rt_symbol_entry {
	const char *name;
	bool is_local;
	/* Numbers the source file of a static function; 0 for any other. */
	uint32_t unit;
};

/* A zeroed table is empty. Its names belong to the files that it was read from. */
struct rt_symbol_table {
	/* A span's value is an index into `entries`. */
	rt_spans spans;
	RT_VECTOR(struct rt_symbol_entry) entries;
};

/* Reads .dynsym from `file`, and .symtab from `with_symtab`, which may be the same or closed. */
RT_MUST_CHECK struct rt_error *rt_symbol_table_read(struct rt_symbol_table *table,
						    const struct rt_elf_file *file,
						    const struct rt_elf_file *with_symtab);
void rt_symbol_table_free(struct rt_symbol_table *table);

/* The function that holds `address`, or NULL. */
const struct rt_span *rt_symbol_table_find(const struct rt_symbol_table *table, uint64_t address);

/* Another symbol that starts where this one does; from the one found, this visits them all. */
const struct rt_span *rt_symbol_table_next_alias(const struct rt_symbol_table *table,
						 const struct rt_span *symbol);

struct rt_linkage rt_symbol_table_linkage(const struct rt_symbol_table *table,
					  const struct rt_span *symbol);

/* Of the aliases of a function that was found, the one that a programmer would know it by. */
struct rt_linkage rt_symbol_table_best_linkage(const struct rt_symbol_table *table,
					       const struct rt_span *function);
