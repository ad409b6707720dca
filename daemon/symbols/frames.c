#include "symbols/frames.h"

#include <dwarf.h>
#include <string.h>

#include "base/cleanup.h"
#include "symbols/machine.h"

void rt_frames_free(struct rt_frames *frames)
{
	dwarf_cfi_end(frames->rules);
	rt_vector_free(&frames->functions);
}

/* The caller frees `*frame`, whatever the result. */
static bool find_rule(struct rt_frames *frames, uint64_t address, Dwarf_Frame **frame,
		      struct rt_frame_rule *out)
{
	if (!frames->has_read_rules) {
		/* Without the section libdw would load the whole file, and libelf then leaks. */
		GElf_Shdr header;
		if (rt_elf_file_section_named(frames->file, ".eh_frame", &header))
			frames->rules = dwarf_getcfi_elf(frames->file->elf);
		frames->has_read_rules = true;
	}
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_cfi_addrframe(frames->rules, address, frame) ||
	    dwarf_frame_cfa(*frame, &ops, &count) || count != 1 || ops->atom != DW_OP_bregx)
		return false;
	*out = (struct rt_frame_rule){ops->number, (int64_t)ops->number2};
	return true;
}

bool rt_frames_rule(struct rt_frames *frames, uint64_t address, struct rt_frame_rule *out)
{
	RT_CLEANUP(rt_free) Dwarf_Frame *frame = NULL;
	return find_rule(frames, address, &frame, out);
}

/* False if the rule has another form than these: not saved, or saved at an offset. */
static bool find_saved(Dwarf_Frame *frame, int number, int64_t *offset)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return false;
	bool is_saved = count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
			ops[1].atom == DW_OP_plus_uconst;
	*offset = is_saved ? (int64_t)ops[1].number : 0;
	return is_saved || !count;
}

bool rt_frames_unwind(struct rt_frames *frames, uint64_t address, struct rt_unwind_step *out)
{
	const struct rt_machine *machine = rt_machine_find(frames->file->header.e_machine);
	RT_CLEANUP(rt_free) Dwarf_Frame *frame = NULL;
	struct rt_frame_rule rule;
	/* Without stubs, every function would seem to have no hooks. */
	if (!machine || !machine->stub_slot || !find_rule(frames, address, &frame, &rule))
		return false;
	out->is_from_frame_pointer = rule.base_register == machine->frame_pointer;
	out->frame_offset = rule.offset;
	return (out->is_from_frame_pointer || rule.base_register == machine->stack_pointer) &&
	       find_saved(frame, dwarf_frame_info(frame, NULL, NULL, NULL), &out->return_address) &&
	       find_saved(frame, machine->frame_pointer, &out->frame_pointer);
}

/* The bytes in a pointer of this encoding; 0 for the forms that no compiler uses for code. */
static size_t encoded_size(uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return 4;
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return 8;
	default:
		return 0;
	}
}

static uint64_t decode(const uint8_t *bytes, uint8_t encoding)
{
	uint64_t value = 0;
	memcpy(&value, bytes, encoded_size(encoding));
	return (encoding & 0x0f) == DW_EH_PE_sdata4 ? (uint64_t)(int32_t)value : value;
}

/* How the FDEs of `cie` encode their addresses. Each letter after the "z" has its own data. */
static uint8_t address_encoding(const Dwarf_CIE *cie)
{
	if (cie->augmentation[0] != 'z')
		return DW_EH_PE_absptr;
	size_t at = 0;
	for (const char *letter = cie->augmentation + 1;
	     *letter && at < cie->augmentation_data_size; letter++) {
		if (*letter == 'R')
			return cie->augmentation_data[at];
		if (*letter == 'P')
			at += 1 + encoded_size(cie->augmentation_data[at]);
		else if (*letter == 'L')
			at++;
	}
	return DW_EH_PE_absptr;
}

/* libdw gives the bounds of a row of rules but not of its function, so the FDEs are read here. */
static struct rt_error *read_functions(struct rt_frames *frames)
{
	GElf_Shdr header;
	Elf_Data *data =
		elf_rawdata(rt_elf_file_section_named(frames->file, ".eh_frame", &header), NULL);
	if (!data || !data->d_buf)
		return NULL;
	const unsigned char *ident = frames->file->header.e_ident;
	Dwarf_CFI_Entry entry, parent;
	frames->functions.count = 0;
	for (Dwarf_Off at = 0, unused; !dwarf_next_cfi(ident, data, true, at, &at, &entry);) {
		if (dwarf_cfi_cie_p(&entry) || entry.fde.CIE_pointer >= data->d_size ||
		    dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &parent) ||
		    !dwarf_cfi_cie_p(&parent))
			continue;
		uint8_t encoding = address_encoding(&parent.cie);
		size_t size = encoded_size(encoding);
		const uint8_t *fields = entry.fde.start;
		if (entry.fde.end - fields < (ptrdiff_t)(2 * size))
			continue;
		uint64_t start = decode(fields, encoding);
		if ((encoding & 0x70) == DW_EH_PE_pcrel)
			start += header.sh_addr + (fields - (const uint8_t *)data->d_buf);
		RT_TRY(rt_spans_add(&frames->functions, start,
				    start + decode(fields + size, encoding), 0));
	}
	rt_spans_sort(&frames->functions);
	return NULL;
}

struct rt_error *rt_frames_function(struct rt_frames *frames, uint64_t address,
				    const struct rt_span **out)
{
	if (!frames->has_read_functions)
		RT_TRY(read_functions(frames));
	frames->has_read_functions = true;
	*out = rt_spans_find(&frames->functions, address);
	return NULL;
}
