#include "agent-native/dynamic_symbols.h"

#include <stdint.h>
#include <string.h>

#ifdef __x86_64__
enum {
	RT_JUMP_SLOT = R_X86_64_JUMP_SLOT,
	RT_GLOB_DAT = R_X86_64_GLOB_DAT
};
#else
enum {
	RT_JUMP_SLOT = R_AARCH64_JUMP_SLOT,
	RT_GLOB_DAT = R_AARCH64_GLOB_DAT
};
#endif

/* The loader adds the bias to these addresses only where the dynamic section is writable. */
static const void *table_of(const struct link_map *module, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
		ElfW(Addr) address = entry->d_un.d_ptr;
		if (entry->d_tag == tag)
			return (const void *)(address < module->l_addr ? address + module->l_addr
								       : address);
	}
	return NULL;
}

static size_t number_of(const struct link_map *module, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	}
	return 0;
}

void rt_visit_imports(const struct link_map *module, rt_import_visitor *visit, void *context)
{
	const ElfW(Sym) *symbols = table_of(module, DT_SYMTAB);
	const char *names = table_of(module, DT_STRTAB);
	const struct {
		const ElfW(Rela) * relocations;
		size_t first, bytes;
	} tables[] = {
		{table_of(module, DT_RELA), number_of(module, DT_RELACOUNT),
		 number_of(module, DT_RELASZ)},
		{table_of(module, DT_JMPREL), 0, number_of(module, DT_PLTRELSZ)},
	};
	for (size_t t = 0; symbols && names && t < sizeof(tables) / sizeof(tables[0]); t++) {
		for (size_t i = tables[t].first; i < tables[t].bytes / sizeof(ElfW(Rela)); i++) {
			const ElfW(Rela) *relocation = &tables[t].relocations[i];
			const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
			uint32_t type = ELF64_R_TYPE(relocation->r_info);
			if ((type == RT_JUMP_SLOT || type == RT_GLOB_DAT) &&
			    symbol->st_shndx == SHN_UNDEF)
				visit(context,
				      &(struct rt_imported){
					      .name = names + symbol->st_name,
					      .symbol = symbol - symbols,
					      .entry = (void *_Atomic *)(module->l_addr +
									 relocation->r_offset),
					      .may_be_lazy = type == RT_JUMP_SLOT,
				      });
		}
	}
}

const char *rt_version_needed(const struct link_map *module, size_t symbol)
{
	const ElfW(Versym) *versions = table_of(module, DT_VERSYM);
	const char *names = table_of(module, DT_STRTAB), *file = table_of(module, DT_VERNEED);
	for (size_t files = versions && file ? number_of(module, DT_VERNEEDNUM) : 0; files;
	     files--) {
		const ElfW(Verneed) *need = (const void *)file;
		const char *entry = file + need->vn_aux;
		for (size_t left = need->vn_cnt; left; left--) {
			const ElfW(Vernaux) *version = (const void *)entry;
			if (version->vna_other == versions[symbol])
				return names + version->vna_name;
			entry += version->vna_next;
		}
		file += need->vn_next;
	}
	return "";
}

struct import_search {
	const char *const *wanted;
	bool found;
};

static void compare_import(void *context, const struct rt_imported *import)
{
	struct import_search *search = context;
	for (const char *const *wanted = search->wanted; *wanted; wanted++)
		search->found |= strcmp(import->name, *wanted) == 0;
}

bool rt_imports(const struct link_map *module, const char *const *wanted)
{
	struct import_search search = {wanted, false};
	rt_visit_imports(module, compare_import, &search);
	return search.found;
}

bool rt_needs(const struct link_map *module, const struct link_map *library)
{
	const char *names = table_of(module, DT_STRTAB);
	const char *library_names = table_of(library, DT_STRTAB);
	size_t soname = number_of(library, DT_SONAME);
	for (const ElfW(Dyn) *entry = module->l_ld;
	     names && library_names && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == DT_NEEDED &&
		    strcmp(names + entry->d_un.d_val, library_names + soname) == 0)
			return true;
	}
	return false;
}

void *rt_exported(const struct link_map *module, const char *name)
{
	const ElfW(Sym) *symbols = table_of(module, DT_SYMTAB);
	const char *names = table_of(module, DT_STRTAB);
	const struct {
		uint32_t bucket_count, first_hashed, bloom_words, bloom_shift;
		ElfW(Addr) bloom[];
	} *table = table_of(module, DT_GNU_HASH);
	if (!symbols || !names || !table || !table->bucket_count)
		return NULL;

	uint32_t hash = 5381;
	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (unsigned char)*letter;
	const uint32_t *buckets = (const uint32_t *)(table->bloom + table->bloom_words);
	const uint32_t *chains = buckets + table->bucket_count;
	for (uint32_t i = buckets[hash % table->bucket_count]; i && i >= table->first_hashed; i++) {
		if (symbols[i].st_shndx != SHN_UNDEF &&
		    strcmp(names + symbols[i].st_name, name) == 0)
			return (void *)(module->l_addr + symbols[i].st_value);
		/* The low bit ends a chain. */
		if (chains[i - table->first_hashed] & 1)
			break;
	}
	return NULL;
}
