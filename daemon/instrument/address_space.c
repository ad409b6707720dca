#include "instrument/address_space.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"

/* Against a process whose tables are not what they seem. */
enum {
	MOST_SEGMENTS = 64,
	MOST_DYNAMIC_ENTRIES = 512,
	MOST_CHAINED = 4096,
	MOST_NAME_BYTES = 64
};

struct rt_error *rt_address_space_open(pid_t pid, struct rt_address_space *out)
{
	out->pid = pid;
	out->memory = rt_proc_open(pid, "mem", O_RDWR);
	if (out->memory < 0)
		return rt_error_system(errno == ENOENT ? ESRCH : errno, "cannot open /proc/%d/mem",
				       pid);
	return rt_mappings_read(pid, &out->mappings);
}

void rt_address_space_close(struct rt_address_space *space)
{
	rt_close_fd(&space->memory);
	rt_mappings_free(&space->mappings);
}

bool rt_address_space_read(const struct rt_address_space *space, uintptr_t address, void *bytes,
			   size_t size)
{
	return pread(space->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool rt_address_space_write(const struct rt_address_space *space, uintptr_t address,
			    const void *bytes, size_t size)
{
	return pwrite(space->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

/* While it is there, an address that is not mapped gives EIO. */
bool rt_address_space_is_gone(const struct rt_address_space *space)
{
	char byte;
	return pread(space->memory, &byte, 1, 0) == 0;
}

struct rt_error *rt_address_space_gone(void)
{
	return rt_error_coded(ESRCH, "it has ended, or has started another program");
}

#define READ(space, address, variable) \
	rt_address_space_read(space, address, &(variable), sizeof(variable))

struct tables {
	uintptr_t bias, symbols, names, hash;
};

static uintptr_t find_dynamic_section(const struct rt_address_space *space, uintptr_t base,
				      uintptr_t *bias)
{
	Elf64_Ehdr header;
	Elf64_Phdr segments[MOST_SEGMENTS];
	if (!READ(space, base, header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phnum > MOST_SEGMENTS ||
	    !rt_address_space_read(space, base + header.e_phoff, segments,
				   header.e_phnum * sizeof(*segments)))
		return 0;
	*bias = header.e_type == ET_DYN ? base : 0;
	for (int i = 0; i < header.e_phnum; i++) {
		if (segments[i].p_type == PT_DYNAMIC)
			return *bias + segments[i].p_vaddr;
	}
	return 0;
}

static struct tables find_tables(const struct rt_address_space *space, uintptr_t base)
{
	struct tables tables = {0};
	uintptr_t dynamic = find_dynamic_section(space, base, &tables.bias);
	Elf64_Dyn entries[MOST_DYNAMIC_ENTRIES];
	ssize_t size = dynamic ? pread(space->memory, entries, sizeof(entries), (off_t)dynamic) : 0;
	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*entries) && entries[i].d_tag != DT_NULL;
	     i++) {
		uintptr_t address = entries[i].d_un.d_ptr;
		address += address < tables.bias ? tables.bias : 0;
		if (entries[i].d_tag == DT_SYMTAB)
			tables.symbols = address;
		else if (entries[i].d_tag == DT_STRTAB)
			tables.names = address;
		else if (entries[i].d_tag == DT_GNU_HASH)
			tables.hash = address;
	}
	return tables;
}

struct rt_remote_symbol rt_address_space_symbol(const struct rt_address_space *space,
						const struct rt_mapping *mapping, const char *name)
{
	const struct rt_remote_symbol none = {0};
	struct tables tables = mapping ? find_tables(space, mapping->base) : (struct tables){0};
	struct {
		uint32_t bucket_count, first_hashed, bloom_words, bloom_shift;
	} shape;
	size_t name_size = strlen(name) + 1;
	if (!tables.hash || !READ(space, tables.hash, shape) || !shape.bucket_count ||
	    name_size > MOST_NAME_BYTES)
		return none;

	uint32_t hash = 5381, index, link = 0;
	for (size_t i = 0; name[i]; i++)
		hash = hash * 33 + (unsigned char)name[i];
	uintptr_t buckets = tables.hash + sizeof(shape) + shape.bloom_words * sizeof(uint64_t);
	uintptr_t chains = buckets + shape.bucket_count * sizeof(index);
	if (!READ(space, buckets + hash % shape.bucket_count * sizeof(index), index) || !index)
		return none;
	/* A link is a symbol's hash, with the low bit set at the end of a chain. */
	for (int seen = 0; seen < MOST_CHAINED && !(link & 1); seen++, index++) {
		Elf64_Sym symbol;
		char found[MOST_NAME_BYTES];
		if (!READ(space, chains + (index - shape.first_hashed) * sizeof(link), link))
			break;
		if ((link | 1) == (hash | 1) &&
		    READ(space, tables.symbols + index * sizeof(symbol), symbol) &&
		    symbol.st_shndx != SHN_UNDEF &&
		    rt_address_space_read(space, tables.names + symbol.st_name, found, name_size) &&
		    memcmp(found, name, name_size) == 0)
			return (struct rt_remote_symbol){tables.bias + symbol.st_value,
							 symbol.st_size};
	}
	return none;
}
