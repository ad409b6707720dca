#include "instrument/plan/binary.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/order.h"

static const char *const go_sections[] = {".go.buildinfo", ".gopclntab", ".note.go.buildid"};

static struct rt_error *refuse(const char *reason)
{
	return rt_error_coded(ENOTSUP, "%s", reason);
}

static struct rt_error *damaged(const char *what)
{
	return rt_error_new("it is damaged: %s", what);
}

static bool has_text_relocations(const struct rt_elf_file *file)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(rt_elf_file_section_of_type(file, SHT_DYNAMIC, &header), NULL);
	GElf_Dyn entry;
	for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_TEXTREL ||
		    (entry.d_tag == DT_FLAGS && (entry.d_un.d_val & DF_TEXTREL)))
			return true;
	}
	return false;
}

static bool may_have_shadow_stack(const struct rt_elf_file *file)
{
	GElf_Shdr header;
	const Elf_Data *notes =
		elf_getdata(rt_elf_file_section_named(file, ".note.gnu.property", &header), NULL);
	/* A property's type, its size, and its bits. Each is aligned to 8 bytes. */
	uint32_t property[3];
	for (size_t at = 0; notes && notes->d_buf && at + sizeof(property) <= notes->d_size;
	     at += 8) {
		memcpy(property, (const uint8_t *)notes->d_buf + at, sizeof(property));
		if (property[0] == GNU_PROPERTY_X86_FEATURE_1_AND &&
		    (property[2] & GNU_PROPERTY_X86_FEATURE_1_SHSTK))
			return true;
	}
	return false;
}

static struct rt_error *check_kind(const struct rt_elf_file *file)
{
	const GElf_Ehdr *header = &file->header;
	if (header->e_machine != EM_X86_64 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    header->e_ident[EI_DATA] != ELFDATA2LSB)
		return refuse("it is not for x86-64");
	if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
		return refuse("it is neither a program nor a shared library");
	if (!header->e_shoff)
		return refuse("it is packed, or has lost its section headers");
	if (!elf_nextscn(file->elf, NULL))
		return damaged("its section headers cannot be read");
	GElf_Shdr section;
	for (size_t i = 0; i < RT_COUNT(go_sections); i++) {
		if (rt_elf_file_section_named(file, go_sections[i], &section))
			return refuse("it is written in Go, whose runtime must know every "
				      "instruction and has small stacks");
	}
	if (has_text_relocations(file))
		return refuse("the loader rewrites its code (text relocations)");
	return NULL;
}

static struct rt_error *read_segments(struct rt_binary *binary)
{
	binary->start = INT32_MAX;
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(binary->file.elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (segment.p_vaddr > INT32_MAX || segment.p_memsz > INT32_MAX - segment.p_vaddr)
			return refuse("it reaches past 2 GiB, which is too far for a jump");
		if ((segment.p_flags & PF_X) && (segment.p_flags & PF_W))
			return refuse("its code is writable: it is packed, or changes itself");
		binary->start = MIN(binary->start, segment.p_vaddr);
		binary->end = MAX(binary->end, segment.p_vaddr + segment.p_memsz);
	}
	return binary->start < binary->end ? NULL : damaged("it loads nothing");
}

static struct rt_error *read_section(struct rt_binary *binary, Elf_Scn *section,
				     const GElf_Shdr *header, size_t names)
{
	if (header->sh_addr < binary->start || header->sh_addr > binary->end ||
	    header->sh_size > binary->end - header->sh_addr)
		return damaged("a section lies outside its segments");
	const Elf_Data *data = elf_rawdata(section, NULL);
	if (!data || !data->d_buf || data->d_size != header->sh_size)
		return damaged("a section cannot be read");
	const struct rt_section found = {
		.start = header->sh_addr,
		.end = header->sh_addr + header->sh_size,
		.bytes = data->d_buf,
		.name = elf_strptr(binary->file.elf, names, header->sh_name) ?: "",
		.type = header->sh_type,
		.is_code = header->sh_flags & SHF_EXECINSTR,
	};
	return RT_VECTOR_PUSH(&binary->sections, found);
}

static int compare_sections(const void *a, const void *b, void *context)
{
	(void)context;
	return RT_COMPARE(((const struct rt_section *)a)->start,
			  ((const struct rt_section *)b)->start);
}

static struct rt_error *read_sections(struct rt_binary *binary)
{
	size_t names;
	struct stat status;
	if (elf_getshdrstrndx(binary->file.elf, &names) || fstat(binary->file.fd, &status))
		return damaged("its sections have no names");
	uint64_t unread = status.st_size;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->file.elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header))
			return damaged("its section headers cannot be read");
		if (!(header.sh_flags & SHF_ALLOC) || header.sh_type == SHT_NOBITS ||
		    !header.sh_size)
			continue;
		if (__builtin_sub_overflow(unread, header.sh_size, &unread))
			return damaged("its sections are larger than the file");
		RT_TRY(read_section(binary, section, &header, names));
	}
	RT_VECTOR_SORT(&binary->sections, compare_sections, NULL);
	return NULL;
}

static struct rt_error *find_code(struct rt_binary *binary)
{
	RT_VECTOR_EACH (section, &binary->sections) {
		if (section != binary->sections.items && section->start < section[-1].end)
			return damaged("its sections overlap");
		if (!section->is_code)
			continue;
		if (!binary->code_end)
			binary->code_start = section->start;
		binary->code_end = section->end;
	}
	return binary->code_end ? NULL : refuse("it has no code");
}

struct rt_error *rt_binary_open(int fd, struct rt_binary *out)
{
	*out = (struct rt_binary){0};
	RT_TRY(rt_elf_file_open(fd, &out->file));
	RT_TRY(check_kind(&out->file));
	out->is_fixed = out->file.header.e_type == ET_EXEC;
	out->may_have_shadow_stack = may_have_shadow_stack(&out->file);
	RT_TRY(read_segments(out));
	RT_TRY(read_sections(out));
	return find_code(out);
}

void rt_binary_close(struct rt_binary *binary)
{
	rt_vector_free(&binary->sections);
	rt_elf_file_close(&binary->file);
}

const struct rt_section *rt_binary_section(const struct rt_binary *binary, uint64_t address)
{
	const struct rt_section *sections = binary->sections.items;
	size_t at = RT_BISECT(i, binary->sections.count, sections[i].end <= address);
	return at < binary->sections.count && sections[at].start <= address ? &sections[at] : NULL;
}

struct rt_dwarf_bytes rt_binary_bytes(const struct rt_binary *binary, uint64_t address)
{
	const struct rt_section *section = rt_binary_section(binary, address);
	static const uint8_t nothing[1];
	if (!section)
		return (struct rt_dwarf_bytes){.at = nothing, .end = nothing, .is_broken = true};
	return (struct rt_dwarf_bytes){
		.at = section->bytes + (address - section->start),
		.end = section->bytes + (section->end - section->start),
		.address = address,
	};
}
