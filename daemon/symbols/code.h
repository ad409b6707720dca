/* One body of a function's code, for the parts of this folder that look into it. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"
#include "symbols/image.h"

/* All of it belongs to the image. */
struct rt_code {
	const struct rt_elf_file *file;
	/* With any suffix of a clone or a piece; NULL if no symbol holds the address. */
	const char *symbol;
	uint64_t start, end;
	bool is_local;
	bool has_function;
	Dwarf_Die function;
};

/* Fails only for memory. The first call may take long: it reads the debug information. */
RT_MUST_CHECK struct rt_error *rt_image_code_at(struct rt_image *image, uint64_t address,
						struct rt_code *out);
