#include "symbols/symbol_table.h"

#include <string.h>

#include "symbols/demangle.h"

static struct rt_error *read_section(struct rt_symbol_table *table, const struct rt_elf_file *file,
				     uint32_t type)
{
	GElf_Shdr header;
	Elf_Scn *section = rt_elf_file_section_of_type(file, type, &header);
	if (!section)
		return NULL;
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;
	uint32_t unit = 0;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		/* Hidden functions, which the linker has made local, follow a file with no name. */
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			unit = symbol.st_name ? i : 0;
		/* An undefined function with a value is a PLT entry that serves as its address. */
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_value)
			continue;
		struct rt_symbol_entry entry = {
			.name = elf_strptr(file->elf, header.sh_link, symbol.st_name),
			.is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
		};
		if (!entry.name || !entry.name[0] || entry.name[0] == '@')
			continue;
		entry.unit = entry.is_local && symbol.st_other == STV_DEFAULT ? unit : 0;
		uint64_t size = symbol.st_size && symbol.st_shndx != SHN_UNDEF ? symbol.st_size : 1;
		RT_TRY(RT_VECTOR_PUSH(&table->entries, entry));
		RT_TRY(rt_spans_add(&table->spans, symbol.st_value, symbol.st_value + size,
				    table->entries.count - 1));
	}
	return NULL;
}

struct rt_error *rt_symbol_table_read(struct rt_symbol_table *table, const struct rt_elf_file *file,
				      const struct rt_elf_file *with_symtab)
{
	struct rt_error *err = read_section(table, with_symtab, SHT_SYMTAB);
	/* Even beside a .symtab: not every linker gives PLT entries their values there. */
	if (!err)
		err = read_section(table, file, SHT_DYNSYM);
	if (err)
		rt_symbol_table_free(table);
	rt_spans_sort(&table->spans);
	return err;
}

void rt_symbol_table_free(struct rt_symbol_table *table)
{
	rt_vector_free(&table->spans);
	rt_vector_free(&table->entries);
}

const struct rt_span *rt_symbol_table_find(const struct rt_symbol_table *table, uint64_t address)
{
	return rt_spans_find(&table->spans, address);
}

const struct rt_span *rt_symbol_table_next_alias(const struct rt_symbol_table *table,
						 const struct rt_span *symbol)
{
	return symbol > table->spans.items && symbol[-1].start == symbol->start ? symbol - 1 : NULL;
}

struct rt_linkage rt_symbol_table_linkage(const struct rt_symbol_table *table,
					  const struct rt_span *symbol)
{
	return rt_linkage_parse(table->entries.items[symbol->value].name);
}

/* Lower is better: global before local, then "open" before "__open". */
static size_t obscurity(const struct rt_symbol_entry *entry)
{
	size_t underscores =
		rt_is_mangled(rt_linkage_parse(entry->name)) ? 0 : strspn(entry->name, "_");
	return (entry->is_local ? SIZE_MAX / 2 : 0) + underscores;
}

static bool is_better(const struct rt_symbol_entry *a, const struct rt_symbol_entry *b)
{
	size_t of_a = obscurity(a), of_b = obscurity(b);
	return of_a != of_b ? of_a < of_b : strcmp(a->name, b->name) < 0;
}

struct rt_linkage rt_symbol_table_best_linkage(const struct rt_symbol_table *table,
					       const struct rt_span *function)
{
	const struct rt_symbol_entry *best = &table->entries.items[function->value];
	for (const struct rt_span *alias = function;
	     (alias = rt_symbol_table_next_alias(table, alias));)
		if (is_better(&table->entries.items[alias->value], best))
			best = &table->entries.items[alias->value];
	return rt_linkage_parse(best->name);
}
