/* Reads the numbers of .eh_frame and of exception tables, never past the end of their bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rt_dwarf_bytes {
	const uint8_t *at, *end;
	/* Where `at` is loaded. */
	uint64_t address;
	/* Set by a read that fails, which gives 0 and leaves no more bytes. */
	bool is_broken;
};

/* Moves past `size` bytes, and gives them. */
struct rt_dwarf_bytes rt_dwarf_take(struct rt_dwarf_bytes *bytes, uint64_t size);

/* Of 8 bytes at most. */
uint64_t rt_dwarf_fixed(struct rt_dwarf_bytes *bytes, size_t size);
uint64_t rt_dwarf_uleb(struct rt_dwarf_bytes *bytes);
int64_t rt_dwarf_sleb(struct rt_dwarf_bytes *bytes);

/* `encoding` is a DW_EH_PE value. A null pointer stays 0, and an indirect one is not followed. */
uint64_t rt_dwarf_pointer(struct rt_dwarf_bytes *bytes, uint8_t encoding);
