/* The loaded contents of an ELF file that can be patched. Its addresses fit in 31 bits. */
#pragma once

#include "base/vector.h"
#include "symbols/dwarf_bytes.h"
#include "symbols/elf_file.h"

struct rt_section {
	uint32_t start, end;
	const uint8_t *bytes;
	const char *name;
	uint32_t type;
	bool is_code;
};

struct rt_binary {
	struct rt_elf_file file;
	/* Those that have contents, in order of address. */
	RT_VECTOR(struct rt_section) sections;
	/* The bounds of all that is loaded, and of the code. */
	uint32_t start, end, code_start, code_end;
	/* It is not position-independent, so no relocation tells an address from a number. */
	bool is_fixed;
	/* It is marked as fit for one, which admits no return address but those of real calls. */
	bool may_have_shadow_stack;
};

/* The error's code is ENOTSUP for a file that is refused. Close `out` whatever the result. */
RT_MUST_CHECK struct rt_error *rt_binary_open(int fd, struct rt_binary *out);
void rt_binary_close(struct rt_binary *binary);

/* NULL if no section holds `address`. */
const struct rt_section *rt_binary_section(const struct rt_binary *binary, uint64_t address);

/* From `address` to the end of its section; broken if it is in none. */
struct rt_dwarf_bytes rt_binary_bytes(const struct rt_binary *binary, uint64_t address);

static inline bool rt_binary_spans_code(const struct rt_binary *binary, uint64_t address)
{
	return address >= binary->code_start && address < binary->code_end;
}
