#include "symbols/frame_entries.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum {
	MOST_LETTERS = 16
};

/* What a CIE says of its entries. */
struct family {
	struct rt_frame_entry shared;
	bool has_augmentation;
	uint8_t table_encoding;
};

static struct rt_dwarf_bytes bytes_between(const uint8_t *start, const uint8_t *end)
{
	return (struct rt_dwarf_bytes){.at = start, .end = end};
}

/* False if it has an unusual form. */
static bool read_family(const Dwarf_CIE *cie, struct family *out)
{
	*out = (struct family){
		.shared.first_rules =
			bytes_between(cie->initial_instructions, cie->initial_instructions_end),
		.shared.code_alignment = cie->code_alignment_factor,
		.shared.data_alignment = cie->data_alignment_factor,
		.shared.address_encoding = DW_EH_PE_absptr,
		.has_augmentation = cie->augmentation[0] == 'z',
		.table_encoding = DW_EH_PE_omit,
	};
	if (!out->has_augmentation)
		return !cie->augmentation[0] || !strcmp(cie->augmentation, "S");
	struct rt_dwarf_bytes data = bytes_between(
		cie->augmentation_data, cie->augmentation_data + cie->augmentation_data_size);
	/* Each letter after the "z" has its own data, so none can be read after an unknown one. */
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (*letter == 'R')
			out->shared.address_encoding = rt_dwarf_fixed(&data, 1);
		else if (*letter == 'L')
			out->table_encoding = rt_dwarf_fixed(&data, 1);
		else if (*letter == 'P')
			rt_dwarf_pointer(&data, rt_dwarf_fixed(&data, 1));
		else if (*letter == 'S')
			out->shared.is_signal_frame = true;
		else
			break;
	}
	return !data.is_broken && strlen(cie->augmentation) <= MOST_LETTERS;
}

static bool read_entry(const struct family *family, struct rt_dwarf_bytes bytes,
		       struct rt_frame_entry *out)
{
	*out = family->shared;
	out->start = rt_dwarf_pointer(&bytes, out->address_encoding);
	out->end = out->start + rt_dwarf_pointer(&bytes, out->address_encoding & 0x0f);
	struct rt_dwarf_bytes data =
		rt_dwarf_take(&bytes, family->has_augmentation ? rt_dwarf_uleb(&bytes) : 0);
	if (family->table_encoding != DW_EH_PE_omit)
		out->exception_table = rt_dwarf_pointer(&data, family->table_encoding);
	out->rules = bytes;
	return !data.is_broken;
}

enum rt_frame_item rt_frame_table_read(const struct rt_frame_table *table, uint64_t *offset,
				       struct rt_frame_entry *out)
{
	const unsigned char *ident = table->file->header.e_ident;
	Elf_Data *data = table->data;
	Dwarf_CFI_Entry entry, parent;
	Dwarf_Off next = UINT64_MAX, unused;
	bool is_read = *offset < data->d_size &&
		       !dwarf_next_cfi(ident, data, !table->is_debug, *offset, &next, &entry);
	*offset = next > *offset ? next : UINT64_MAX;
	if (!is_read || dwarf_cfi_cie_p(&entry) || entry.fde.CIE_pointer >= data->d_size ||
	    dwarf_next_cfi(ident, data, !table->is_debug, entry.fde.CIE_pointer, &unused,
			   &parent) ||
	    !dwarf_cfi_cie_p(&parent))
		return RT_FRAME_NO_ENTRY;

	struct family family;
	if (ident[EI_CLASS] != ELFCLASS64 || ident[EI_DATA] != ELFDATA2LSB ||
	    entry.fde.start > entry.fde.end || !read_family(&parent.cie, &family))
		return RT_FRAME_UNREADABLE;
	struct rt_dwarf_bytes bytes = bytes_between(entry.fde.start, entry.fde.end);
	bytes.address = table->address + (bytes.at - (const uint8_t *)data->d_buf);
	return read_entry(&family, bytes, out) ? RT_FRAME_ENTRY : RT_FRAME_UNREADABLE;
}

struct rt_error *rt_frame_entries_visit(const struct rt_elf_file *file,
					rt_frame_entry_visitor *visit, void *context)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(rt_elf_file_section_named(file, ".eh_frame", &header), NULL);
	if (!data || !data->d_buf)
		return NULL;
	const struct rt_frame_table table = {file, data, .address = header.sh_addr};
	struct rt_frame_entry found;
	for (uint64_t offset = 0; offset < data->d_size;)
		if (rt_frame_table_read(&table, &offset, &found) == RT_FRAME_ENTRY)
			RT_TRY(visit(context, &found));
	return NULL;
}

const char *rt_frame_rule_operands(uint8_t rule)
{
	/* The last three have another operand in their low bits. */
	static const char *const operands[UINT8_MAX + 1] = {
		[DW_CFA_nop] = "",
		[DW_CFA_set_loc] = "a",
		[DW_CFA_advance_loc1] = "1",
		[DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4",
		[DW_CFA_offset_extended] = "rn",
		[DW_CFA_restore_extended] = "r",
		[DW_CFA_undefined] = "r",
		[DW_CFA_same_value] = "r",
		[DW_CFA_register] = "rn",
		[DW_CFA_remember_state] = "",
		[DW_CFA_restore_state] = "",
		[DW_CFA_def_cfa] = "nn",
		[DW_CFA_def_cfa_register] = "n",
		[DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "b",
		[DW_CFA_expression] = "rb",
		[DW_CFA_offset_extended_sf] = "rn",
		[DW_CFA_def_cfa_sf] = "nn",
		[DW_CFA_def_cfa_offset_sf] = "n",
		[DW_CFA_val_offset] = "rn",
		[DW_CFA_val_offset_sf] = "rn",
		[DW_CFA_val_expression] = "rb",
		[DW_CFA_MIPS_advance_loc8] = "8",
		[DW_CFA_AARCH64_negate_ra_state] = "",
		[DW_CFA_GNU_args_size] = "n",
		[DW_CFA_GNU_negative_offset_extended] = "rn",
		[DW_CFA_advance_loc... DW_CFA_advance_loc + 0x3f] = "",
		[DW_CFA_offset... DW_CFA_offset + 0x3f] = "n",
		[DW_CFA_restore... DW_CFA_restore + 0x3f] = "",
	};
	return operands[rule];
}

uint64_t rt_frame_operands_skip(struct rt_dwarf_bytes *rules, const char *operands,
				uint8_t address_encoding)
{
	uint64_t subject = 0;
	for (; *operands; operands++) {
		if (*operands == 'r')
			subject = rt_dwarf_uleb(rules);
		else if (*operands == 'n')
			rt_dwarf_uleb(rules);
		else if (*operands == 'a')
			rt_dwarf_pointer(rules, address_encoding);
		else
			rt_dwarf_take(rules, *operands == 'b' ? rt_dwarf_uleb(rules)
							      : (uint64_t)(*operands - '0'));
	}
	return subject;
}
