#include "instrument/plan/jump_tables.h"

#include "base/cleanup.h"
#include "base/map.h"
#include "instrument/plan/families.h"

struct tables {
	const struct rt_code *code;
	/* From each address where a table may begin to the last part for which it was read. */
	struct rt_map readers;
};

static void free_tables(struct tables *tables)
{
	rt_map_free(&tables->readers);
}

static uint64_t read_entry(const struct rt_reference *table, struct rt_dwarf_bytes *entries)
{
	if (table->kind == RT_REF_WORD_TABLE)
		return rt_dwarf_fixed(entries, 8);
	return (uint64_t)table->target + (int32_t)rt_dwarf_fixed(entries, 4);
}

static bool could_be_entry(const struct rt_code *code, const struct rt_reference *table,
			   uint64_t target)
{
	/* A case that cannot happen may lead to any empty label, even at the very end. */
	if (target < code->binary->code_start || target > code->binary->code_end)
		return false;
	/* Addresses are pinned already. They are read here only to find a function's parts. */
	const struct rt_part *part = rt_code_part_at(code, target), *from = table->from;
	return table->kind != RT_REF_WORD_TABLE || !part || part == from || target == from->end ||
	       rt_could_be_kin(part, from);
}

static void apply_table(struct tables *tables, const struct rt_reference *table)
{
	const struct rt_code *code = tables->code;
	const struct rt_part *holder = rt_code_part_at(code, table->target);
	if (holder && !holder->is_unclaimed)
		return;
	struct rt_dwarf_bytes entries = rt_binary_bytes(code->binary, table->target);
	uint64_t target = read_entry(table, &entries);
	if (entries.is_broken || !table->target || !could_be_entry(code, table, target))
		return;

	uint64_t *reader = rt_map_find(&tables->readers, table->target);
	if (*reader == (uintptr_t)table->from)
		return;
	*reader = (uintptr_t)table->from;
	do {
		rt_reference_apply(code, table->from, target, RT_REF_TABLE_ENTRY);
		if (rt_map_find(&tables->readers, entries.address))
			break;
		target = read_entry(table, &entries);
	} while (!entries.is_broken && could_be_entry(code, table, target));
}

struct rt_error *rt_jump_tables_apply(const struct rt_code *code, const struct rt_sweep *sweeps,
				      size_t count)
{
	RT_CLEANUP(free_tables) struct tables tables = {.code = code};
	for (size_t i = 0; i < count; i++) {
		RT_VECTOR_EACH (table, &sweeps[i].tables) {
			if (table->target && !rt_map_at(&tables.readers, table->target))
				return rt_error_no_memory();
		}
	}
	for (size_t i = 0; i < count; i++) {
		RT_VECTOR_EACH (table, &sweeps[i].tables)
			apply_table(&tables, table);
	}
	return NULL;
}
