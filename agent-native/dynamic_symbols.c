#include "agent-native/dynamic_symbols.h"

#include <stdint.h>
#include <string.h>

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
