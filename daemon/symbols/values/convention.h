/* Where the System V ABI for x86-64 puts arguments and results, worked out from their types. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "symbols/values/place.h"

/* What the arguments so far have taken. Zero it and set `is_gcc`. */
struct rt_convention {
	bool is_gcc;
	unsigned integers, vectors;
	int64_t stack_bytes;
	/* A type could not be classified, so nothing after it has a known place. */
	bool is_lost;
	/* One may have a field without a name, which DWARF leaves out, and gcc passes as an
	 * integer. */
	bool is_in_doubt;
};

/* Gives where the function's result is at its return, and readies `convention` for its arguments.
 */
struct rt_value_places rt_convention_begin(struct rt_convention *convention, Dwarf_Die *function);

/* Where the next argument is at the function's entry. */
struct rt_value_places rt_convention_next(struct rt_convention *convention, Dwarf_Die *parameter);

/* Its place among the registers for arguments of its kind, from 1; or 0 if it is not one. */
unsigned rt_convention_rank(unsigned register_number);
