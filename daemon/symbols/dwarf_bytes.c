#include "symbols/dwarf_bytes.h"

#include <dwarf.h>

static uint64_t fail(struct rt_dwarf_bytes *bytes)
{
	bytes->at = bytes->end;
	bytes->is_broken = true;
	return 0;
}

struct rt_dwarf_bytes rt_dwarf_take(struct rt_dwarf_bytes *bytes, uint64_t size)
{
	if (size > (uint64_t)(bytes->end - bytes->at)) {
		fail(bytes);
		return *bytes;
	}
	struct rt_dwarf_bytes taken = *bytes;
	bytes->at += size;
	bytes->address += size;
	taken.end = bytes->at;
	return taken;
}

uint64_t rt_dwarf_fixed(struct rt_dwarf_bytes *bytes, size_t size)
{
	const struct rt_dwarf_bytes taken = rt_dwarf_take(bytes, size);
	uint64_t value = 0;
	for (const uint8_t *byte = taken.end; byte > taken.at;)
		value = value << 8 | *--byte;
	return value;
}

static uint64_t read_leb(struct rt_dwarf_bytes *bytes, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64;) {
		uint64_t byte = rt_dwarf_fixed(bytes, 1);
		value |= (byte & 0x7f) << shift;
		shift += 7;
		if (byte & 0x80)
			continue;
		return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift
								: value;
	}
	return fail(bytes);
}

uint64_t rt_dwarf_uleb(struct rt_dwarf_bytes *bytes)
{
	return read_leb(bytes, false);
}

int64_t rt_dwarf_sleb(struct rt_dwarf_bytes *bytes)
{
	return (int64_t)read_leb(bytes, true);
}

static uint64_t read_number(struct rt_dwarf_bytes *bytes, uint8_t format)
{
	switch (format) {
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return read_leb(bytes, format == DW_EH_PE_sleb128);
	case DW_EH_PE_udata4:
		return rt_dwarf_fixed(bytes, 4);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)rt_dwarf_fixed(bytes, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return rt_dwarf_fixed(bytes, 8);
	default:
		return fail(bytes);
	}
}

uint64_t rt_dwarf_pointer(struct rt_dwarf_bytes *bytes, uint8_t encoding)
{
	uint64_t address = bytes->address;
	uint64_t value = read_number(bytes, encoding & 0x0f);
	switch (encoding & 0x70) {
	case DW_EH_PE_absptr:
		return value;
	case DW_EH_PE_pcrel:
		return value ? address + value : 0;
	default:
		return fail(bytes);
	}
}
