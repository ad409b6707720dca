/* An open ELF file. It is read and never mapped, as its owner may truncate it at any time. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct rt_build_id {
	const uint8_t *bytes;
	size_t size;
};

/* A zeroed one is closed. */
struct rt_elf_file {
	Elf *elf;
	int fd;
	bool owns_fd;
	GElf_Ehdr header;
	struct rt_build_id build_id;
};

/* Keeps a duplicate of `fd`. On failure `out` is untouched. */
RT_MUST_CHECK struct rt_error *rt_elf_file_open(int fd, struct rt_elf_file *out);
/* The same, but `fd` must outlive it. */
RT_MUST_CHECK struct rt_error *rt_elf_file_borrow(int fd, struct rt_elf_file *out);
void rt_elf_file_close(struct rt_elf_file *file);

/* These give the first such section that has contents, or NULL. A closed file has none. */
Elf_Scn *rt_elf_file_section_of_type(const struct rt_elf_file *file, uint32_t type,
				     GElf_Shdr *header);
Elf_Scn *rt_elf_file_section_named(const struct rt_elf_file *file, const char *name,
				   GElf_Shdr *header);

bool rt_elf_file_has_symtab(const struct rt_elf_file *file);
bool rt_elf_file_has_dwarf(const struct rt_elf_file *file);

/* Copies the bytes that are loaded at `address`. False unless the file has them all. */
bool rt_elf_file_read(const struct rt_elf_file *file, uint64_t address, void *bytes, size_t size);
