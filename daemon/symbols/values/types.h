/* What DWARF says of a type, as far as showing a value of it goes. */
#pragma once

#include <elfutils/libdw.h>

#include "trace/signature.h"

/* The same, without typedefs and qualifiers, and its definition if that is in another unit. */
bool rt_plain_type_of(Dwarf_Die *owner, Dwarf_Die *out);

/* An attribute's number, or `otherwise`. */
uint64_t rt_die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise);
bool rt_die_flag(Dwarf_Die *die, unsigned name);

/* Whether a base type is the x87's long double, and not another of its size. */
bool rt_type_is_x87(Dwarf_Die *type);

/* Steps from `*child`, which starts zeroed, to the next. It ends even in a damaged tree. */
bool rt_die_next_child(Dwarf_Die *parent, Dwarf_Die *child);

#define RT_EACH_CHILD(child, parent) \
	for (Dwarf_Die(child) = {0}; rt_die_next_child(parent, &(child));)

/* Appends a parameter with the type of `owner`. */
RT_MUST_CHECK struct rt_error *rt_type_describe(Dwarf_Die *owner, const char *name,
						rt_parameters *list);
