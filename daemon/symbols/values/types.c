#include "symbols/values/types.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

enum {
	MOST_LAYERS = 16,
	MOST_NAME_BYTES = 512,
	X87_BYTES = 10,
};

static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *out)
{
	Dwarf_Attribute attribute;
	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), out);
}

/* It may come from the origin of `owner`. False if it has none. */
static bool type_of(Dwarf_Die *owner, Dwarf_Die *out)
{
	if (!follow(owner, DW_AT_type, out))
		return false;
	return !dwarf_hasattr(out, DW_AT_signature) || follow(out, DW_AT_signature, out);
}

static const char *qualifier_of(int tag)
{
	switch (tag) {
	case DW_TAG_const_type:
		return "const";
	case DW_TAG_volatile_type:
		return "volatile";
	case DW_TAG_restrict_type:
		return "restrict";
	default:
		return NULL;
	}
}

bool rt_plain_type_of(Dwarf_Die *owner, Dwarf_Die *out)
{
	*out = *owner;
	for (int layer = 0; layer < MOST_LAYERS && type_of(out, out); layer++) {
		if (dwarf_tag(out) != DW_TAG_typedef && !qualifier_of(dwarf_tag(out)))
			return true;
	}
	return false;
}

uint64_t rt_die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? otherwise
										     : number;
}

bool rt_die_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool flag;
	return !dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) && flag;
}

bool rt_type_is_x87(Dwarf_Die *type)
{
	const char *name = dwarf_diename(type) ?: "";
	return dwarf_bytesize(type) == 16 &&
	       (!strcmp(name, "long double") || !strcmp(name, "_Float64x"));
}

bool rt_die_next_child(Dwarf_Die *parent, Dwarf_Die *child)
{
	if (!child->addr)
		return dwarf_child(parent, child) == 0;
	Dwarf_Off reached = dwarf_dieoffset(child);
	return dwarf_siblingof(child, child) == 0 && dwarf_dieoffset(child) > reached;
}

static const char *mark_of(int tag)
{
	switch (tag) {
	case DW_TAG_pointer_type:
		return "*";
	case DW_TAG_reference_type:
		return "&";
	case DW_TAG_rvalue_reference_type:
		return "&&";
	case DW_TAG_array_type:
		return "[]";
	case DW_TAG_subroutine_type:
		return "()";
	default:
		return NULL;
	}
}

/* As it is declared, but for pointers to functions and arrays, which read "int () *". */
static void spell(Dwarf_Die *owner, char out[static MOST_NAME_BYTES])
{
	int tags[MOST_LAYERS];
	size_t count = 0;
	Dwarf_Die type = *owner;
	const char *name = "void";
	while (count < MOST_LAYERS && type_of(&type, &type)) {
		int tag = dwarf_tag(&type);
		if (!mark_of(tag) && !qualifier_of(tag)) {
			name = dwarf_diename(&type) ?: "{...}";
			break;
		}
		tags[count++] = tag;
	}
	const char *words[MOST_LAYERS + 1];
	size_t total = 0;
	for (; count && qualifier_of(tags[count - 1]); count--)
		words[total++] = qualifier_of(tags[count - 1]);
	words[total++] = name;
	while (count--)
		words[total++] = mark_of(tags[count]) ?: qualifier_of(tags[count]);

	size_t length = 0;
	for (size_t i = 0; i < total && length < MOST_NAME_BYTES; i++)
		length += snprintf(out + length, MOST_NAME_BYTES - length, "%s%s",
				   length && out[length - 1] != '*' ? " " : "", words[i]);
}

static bool is_plain_char(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_base_type && !strcmp(dwarf_diename(type) ?: "", "char");
}

static enum rt_value_kind kind_of_encoding(Dwarf_Die *type)
{
	switch (rt_die_number(type, DW_AT_encoding, 0)) {
	case DW_ATE_signed_char:
		return is_plain_char(type) ? RT_VALUE_CHARACTER : RT_VALUE_SIGNED;
	case DW_ATE_signed:
		return RT_VALUE_SIGNED;
	case DW_ATE_unsigned_char:
	case DW_ATE_unsigned:
	case DW_ATE_UTF:
		return RT_VALUE_UNSIGNED;
	case DW_ATE_boolean:
		return RT_VALUE_BOOLEAN;
	case DW_ATE_float:
		return RT_VALUE_FLOAT;
	default:
		return RT_VALUE_OPAQUE;
	}
}

static enum rt_value_kind kind_of(Dwarf_Die *type)
{
	Dwarf_Die inner;
	bool has_inner = rt_plain_type_of(type, &inner);
	switch (dwarf_tag(type)) {
	case DW_TAG_base_type:
		return kind_of_encoding(type);
	case DW_TAG_enumeration_type: {
		enum rt_value_kind kind = kind_of_encoding(has_inner ? &inner : type);
		if (kind == RT_VALUE_CHARACTER || kind == RT_VALUE_OPAQUE)
			return RT_VALUE_SIGNED;
		return kind == RT_VALUE_BOOLEAN ? RT_VALUE_UNSIGNED : kind;
	}
	case DW_TAG_pointer_type:
		return has_inner && is_plain_char(&inner) ? RT_VALUE_STRING : RT_VALUE_POINTER;
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return RT_VALUE_POINTER;
	default:
		return RT_VALUE_OPAQUE;
	}
}

static struct rt_error *add_enumerators(Dwarf_Die *type, rt_parameters *list)
{
	RT_EACH_CHILD (child, type) {
		const char *name = dwarf_diename(&child);
		if (dwarf_tag(&child) == DW_TAG_enumerator && name)
			RT_TRY(rt_parameters_add_enumerator(
				list, name, rt_die_number(&child, DW_AT_const_value, 0)));
	}
	return NULL;
}

struct rt_error *rt_type_describe(Dwarf_Die *owner, const char *name, rt_parameters *list)
{
	char spelled[MOST_NAME_BYTES];
	spell(owner, spelled);
	Dwarf_Die type;
	if (!rt_plain_type_of(owner, &type))
		return rt_parameters_add(list, name, spelled, RT_VALUE_OPAQUE, 0);
	Dwarf_Word size = 0;
	dwarf_aggregate_size(&type, &size);
	RT_TRY(rt_parameters_add(list, name, spelled, kind_of(&type),
				 rt_type_is_x87(&type) ? X87_BYTES : size));
	return dwarf_tag(&type) == DW_TAG_enumeration_type ? add_enumerators(&type, list) : NULL;
}
