#include "symbols/frame_entries.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* What a CIE says of its entries. */
struct family {
	struct rt_frame_entry shared;
	bool has_augmentation;
	uint8_t address_encoding, table_encoding;
};

static struct rt_dwarf_bytes bytes_between(const uint8_t *start, const uint8_t *end)
{
	return (struct rt_dwarf_bytes){.at = start, .end = end};
}

static struct family read_family(const Dwarf_CIE *cie)
{
	struct family family = {
		.shared.first_rules =
			bytes_between(cie->initial_instructions, cie->initial_instructions_end),
		.shared.code_alignment = cie->code_alignment_factor,
		.shared.data_alignment = cie->data_alignment_factor,
		.has_augmentation = cie->augmentation[0] == 'z',
		.address_encoding = DW_EH_PE_absptr,
		.table_encoding = DW_EH_PE_omit,
	};
	if (!family.has_augmentation)
		return family;
	struct rt_dwarf_bytes data = bytes_between(
		cie->augmentation_data, cie->augmentation_data + cie->augmentation_data_size);
	/* Each letter after the "z" has its own data. */
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (*letter == 'R')
			family.address_encoding = rt_dwarf_fixed(&data, 1);
		else if (*letter == 'L')
			family.table_encoding = rt_dwarf_fixed(&data, 1);
		else if (*letter == 'P')
			rt_dwarf_pointer(&data, rt_dwarf_fixed(&data, 1));
		else if (*letter == 'S')
			family.shared.is_signal_frame = true;
	}
	return family;
}

static bool read_entry(const struct family *family, struct rt_dwarf_bytes bytes,
		       struct rt_frame_entry *out)
{
	*out = family->shared;
	out->start = rt_dwarf_pointer(&bytes, family->address_encoding);
	out->end = out->start + rt_dwarf_pointer(&bytes, family->address_encoding & 0x0f);
	struct rt_dwarf_bytes data =
		rt_dwarf_take(&bytes, family->has_augmentation ? rt_dwarf_uleb(&bytes) : 0);
	if (family->table_encoding != DW_EH_PE_omit)
		out->exception_table = rt_dwarf_pointer(&data, family->table_encoding);
	out->rules = bytes;
	return !data.is_broken;
}

struct rt_error *rt_frame_entries_visit(const struct rt_elf_file *file,
					rt_frame_entry_visitor *visit, void *context)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(rt_elf_file_section_named(file, ".eh_frame", &header), NULL);
	if (!data || !data->d_buf)
		return NULL;
	const unsigned char *ident = file->header.e_ident;
	Dwarf_CFI_Entry entry, parent;
	for (Dwarf_Off at = 0, unused; !dwarf_next_cfi(ident, data, true, at, &at, &entry);) {
		if (dwarf_cfi_cie_p(&entry) || entry.fde.CIE_pointer >= data->d_size ||
		    entry.fde.start > entry.fde.end ||
		    dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &parent) ||
		    !dwarf_cfi_cie_p(&parent))
			continue;
		const struct family family = read_family(&parent.cie);
		struct rt_dwarf_bytes bytes = bytes_between(entry.fde.start, entry.fde.end);
		bytes.address = header.sh_addr + (bytes.at - (const uint8_t *)data->d_buf);
		struct rt_frame_entry found;
		if (read_entry(&family, bytes, &found))
			RT_TRY(visit(context, &found));
	}
	return NULL;
}
