#include "symbols/frame_limits.h"

#include <dwarf.h>
#include <sys/stat.h>

#include "symbols/frame_entries.h"

enum {
	/* The ABIs number up to 145, and compilers remember one state at a time. */
	MOST_REGISTERS = 256,
	MOST_REMEMBERED = 256,
	/* Entries share a CIE, but a sound file's rules are still read about once. */
	MOST_READINGS = 8,

	INDEX_VERSION = 1,
	/* The one that linkers write, and that libgcc can search. */
	INDEX_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4,
};

/* .eh_frame_hdr, by which libdw finds an entry. */
struct index {
	uint64_t address, frames_address, count;
	struct rt_dwarf_bytes rows;
};

static bool rules_are_modest(struct rt_dwarf_bytes rules, uint8_t address_encoding)
{
	for (size_t remembered = 0; rules.at < rules.end;) {
		uint8_t rule = *rules.at++;
		const char *operands = rt_frame_rule_operands(rule);
		/* libdw goes no further either. */
		if (!operands)
			break;
		remembered += rule == DW_CFA_remember_state;
		remembered -= remembered && rule == DW_CFA_restore_state;
		if (remembered > MOST_REMEMBERED ||
		    rt_frame_operands_skip(&rules, operands, address_encoding) >= MOST_REGISTERS)
			return false;
	}
	return !rules.is_broken;
}

/* Takes the bytes that it reads from `*budget`. */
static bool entry_is_modest(const struct rt_frame_entry *entry, int64_t *budget)
{
	*budget -= entry->first_rules.end - entry->first_rules.at;
	*budget -= entry->rules.end - entry->rules.at;
	return *budget >= 0 && rules_are_modest(entry->first_rules, entry->address_encoding) &&
	       rules_are_modest(entry->rules, entry->address_encoding);
}

static bool item_is_modest(const struct rt_frame_table *table, uint64_t *offset, int64_t *budget)
{
	struct rt_frame_entry entry;
	enum rt_frame_item item = rt_frame_table_read(table, offset, &entry);
	return item == RT_FRAME_ENTRY ? entry_is_modest(&entry, budget)
				      : item != RT_FRAME_UNREADABLE;
}

static bool all_are_modest(const struct rt_frame_table *table)
{
	int64_t budget = MOST_READINGS * (int64_t)table->data->d_size;
	for (uint64_t offset = 0; offset < table->data->d_size;)
		if (!item_is_modest(table, &offset, &budget))
			return false;
	return true;
}

/* A corrupt index can lead into the middle of an entry. */
static bool indexed_are_modest(const struct rt_frame_table *table, struct index index)
{
	int64_t budget = MOST_READINGS * (int64_t)table->data->d_size;
	for (; index.count && !index.rows.is_broken; index.count--) {
		int32_t distance = (int32_t)(rt_dwarf_fixed(&index.rows, 8) >> 32);
		uint64_t offset = index.address + (uint64_t)distance - table->address;
		if (!item_is_modest(table, &offset, &budget))
			return false;
	}
	return !index.rows.is_broken;
}

/* False if it has an unusual form. */
static bool read_index(const Elf_Data *data, uint64_t address, struct index *out)
{
	if (!data || !data->d_buf)
		return false;
	const uint8_t *start = data->d_buf;
	struct rt_dwarf_bytes bytes = {start, start + data->d_size, address, false};
	uint8_t version = rt_dwarf_fixed(&bytes, 1), of_frames = rt_dwarf_fixed(&bytes, 1);
	uint8_t of_count = rt_dwarf_fixed(&bytes, 1), of_rows = rt_dwarf_fixed(&bytes, 1);
	*out = (struct index){address, .frames_address = rt_dwarf_pointer(&bytes, of_frames)};
	if (of_count != DW_EH_PE_omit && of_rows != DW_EH_PE_omit)
		out->count = rt_dwarf_pointer(&bytes, of_count);
	out->rows = bytes;
	return version == INDEX_VERSION && !bytes.is_broken &&
	       (!out->count || of_rows == INDEX_ENCODING);
}

/* With no section to give their size, libdw takes the entries to reach to the end of the file. */
static bool segment_is_modest(const struct rt_elf_file *file, const GElf_Phdr *segment)
{
	struct index index;
	struct stat status;
	if (fstat(file->fd, &status) ||
	    !read_index(elf_getdata_rawchunk(file->elf, (int64_t)segment->p_offset,
					     segment->p_filesz, ELF_T_BYTE),
			segment->p_vaddr, &index))
		return false;
	uint64_t offset = index.frames_address - segment->p_vaddr + segment->p_offset;
	const struct rt_frame_table table = {
		file,
		elf_getdata_rawchunk(file->elf, (int64_t)offset, (uint64_t)status.st_size - offset,
				     ELF_T_BYTE),
		.address = index.frames_address,
	};
	return table.data &&
	       (index.count ? indexed_are_modest(&table, index) : all_are_modest(&table));
}

static bool segments_are_modest(const struct rt_elf_file *file)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME)
			return segment_is_modest(file, &segment);
	return true;
}

bool rt_eh_frame_is_modest(const struct rt_elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *frames = rt_elf_file_section_named(file, ".eh_frame", &header);
	if (!frames)
		return segments_are_modest(file);
	const struct rt_frame_table table = {file, elf_rawdata(frames, NULL),
					     .address = header.sh_addr};
	if (!table.data || !table.data->d_buf)
		return true;
	struct index index = {0};
	Elf_Scn *found = rt_elf_file_section_named(file, ".eh_frame_hdr", &header);
	if (found && !read_index(elf_rawdata(found, NULL), header.sh_addr, &index))
		return false;
	bool reads_only_indexed = index.count && index.frames_address == table.address &&
				  elf_ndxscn(found) < elf_ndxscn(frames);
	return indexed_are_modest(&table, index) && (reads_only_indexed || all_are_modest(&table));
}

bool rt_debug_frame_is_modest(const struct rt_elf_file *file)
{
	/* These fail for a section that is absent or not packed. */
	GElf_Shdr header;
	Elf_Scn *section = rt_elf_file_section_named(file, ".debug_frame", &header);
	if (section) {
		elf_compress(section, 0, 0);
	} else {
		section = rt_elf_file_section_named(file, ".zdebug_frame", &header);
		elf_compress_gnu(section, 0, 0);
	}
	const struct rt_frame_table table = {file, elf_getdata(section, NULL), .is_debug = true};
	return !table.data || !table.data->d_buf || all_are_modest(&table);
}
