#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"

RT_DEFINE_CLEANUP(Elf, elf_end)

struct rt_error *rt_elf_file_borrow(int fd, struct rt_elf_file *out)
{
	elf_version(EV_CURRENT);
	RT_CLEANUP(elf_end_at) Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!elf)
		return rt_error_new("%s", elf_errmsg(-1));
	GElf_Ehdr header;
	if (!gelf_getehdr(elf, &header))
		return rt_error_new("it is not an ELF file");

	const void *id = NULL;
	ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
	*out = (struct rt_elf_file){
		.elf = RT_TAKE(elf),
		.fd = fd,
		.header = header,
		.build_id = {id, id_size > 0 ? id_size : 0},
	};
	return NULL;
}

struct rt_error *rt_elf_file_open(int fd, struct rt_elf_file *out)
{
	RT_CLEANUP(rt_close_fd) int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (own < 0)
		return rt_error_system(errno, "cannot keep it open");
	RT_TRY(rt_elf_file_borrow(own, out));
	out->owns_fd = true;
	rt_take_fd(&own);
	return NULL;
}

void rt_elf_file_close(struct rt_elf_file *file)
{
	if (!file->elf)
		return;
	elf_end(file->elf);
	if (file->owns_fd)
		close(file->fd);
	*file = (struct rt_elf_file){0};
}

Elf_Scn *rt_elf_file_section_of_type(const struct rt_elf_file *file, uint32_t type,
				     GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	return NULL;
}

Elf_Scn *rt_elf_file_section_named(const struct rt_elf_file *file, const char *name,
				   GElf_Shdr *header)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
			continue;
		const char *found = elf_strptr(file->elf, names, header->sh_name);
		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

bool rt_elf_file_has_symtab(const struct rt_elf_file *file)
{
	GElf_Shdr header;
	return rt_elf_file_section_of_type(file, SHT_SYMTAB, &header);
}

bool rt_elf_file_has_dwarf(const struct rt_elf_file *file)
{
	GElf_Shdr header;
	return rt_elf_file_section_named(file, ".debug_info", &header) ||
	       rt_elf_file_section_named(file, ".zdebug_info", &header);
}

bool rt_elf_file_read(const struct rt_elf_file *file, uint64_t address, void *bytes, size_t size)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr;
		if (segment.p_type == PT_LOAD && offset < segment.p_filesz &&
		    size <= segment.p_filesz - offset)
			return pread(file->fd, bytes, size, (off_t)(segment.p_offset + offset)) ==
			       (ssize_t)size;
	}
	return false;
}
