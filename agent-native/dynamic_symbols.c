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

bool rt_imports(const struct link_map *module, const char *const *wanted)
{
	const ElfW(Sym) *symbols = table_of(module, DT_SYMTAB);
	const char *names = table_of(module, DT_STRTAB);
	/* The second word: in a GNU hash table, where the undefined symbols end; else all do. */
	const uint32_t *hash = table_of(module, DT_GNU_HASH) ?: table_of(module, DT_HASH);
	if (!symbols || !names || !hash)
		return false;
	for (uint32_t i = 1; i < hash[1]; i++) {
		for (const char *const *name = wanted; *name && symbols[i].st_shndx == SHN_UNDEF;
		     name++) {
			if (strcmp(names + symbols[i].st_name, *name) == 0)
				return true;
		}
	}
	return false;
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
				visit(context, names + symbol->st_name,
				      (void *_Atomic *)(module->l_addr + relocation->r_offset),
				      type == RT_JUMP_SLOT);
		}
	}
}

bool rt_exports(const struct link_map *module, const char *name)
{
	const ElfW(Sym) *symbols = table_of(module, DT_SYMTAB);
	const char *names = table_of(module, DT_STRTAB);
	const struct {
		uint32_t bucket_count, first_hashed, bloom_words, bloom_shift;
		ElfW(Addr) bloom[];
	} *table = table_of(module, DT_GNU_HASH);
	if (!symbols || !names || !table || !table->bucket_count)
		return false;

	uint32_t hash = 5381;
	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (unsigned char)*letter;
	const uint32_t *buckets = (const uint32_t *)(table->bloom + table->bloom_words);
	const uint32_t *chains = buckets + table->bucket_count;
	for (uint32_t i = buckets[hash % table->bucket_count]; i && i >= table->first_hashed; i++) {
		if (strcmp(names + symbols[i].st_name, name) == 0)
			return true;
		/* The low bit ends a chain. */
		if (chains[i - table->first_hashed] & 1)
			break;
	}
	return false;
}
