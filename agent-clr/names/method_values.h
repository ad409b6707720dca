/* What --args can record of a method's parameters and result, from its metadata. */
#pragma once

#include "agent-clr/assemblies.h"
#include "agent-clr/names/type_names.h"
#include "proto/values.h"

struct rt_method_value {
	enum rt_value_kind kind;
	uint8_t size;
	/* IL cannot make an integer of it, but can read its bytes. */
	bool needs_address;
	/* Its type is the method's type parameter of this index, and tells its kind. */
	bool is_generic;
	uint32_t type_parameter;
	/* As rt_told_entry has them. */
	char *enumerators;
	size_t enumerator_bytes;
};

struct rt_method_values {
	bool has_this;
	/* By rt_value_part. Parameters beyond RT_MAX_VALUES have none. */
	struct rt_method_value parts[RT_VALUE_PARTS][RT_MAX_VALUES];
	uint32_t counts[RT_VALUE_PARTS];
};

static inline uint32_t rt_method_value_lanes(const struct rt_method_value *value)
{
	return rt_lanes_for(value->is_generic ? sizeof(uint64_t) : value->size);
}

/* NULL unless --args may choose some instantiation, and the method has anything to record. */
struct rt_method_values *rt_method_values_new(struct rt_assembly *assembly, uint32_t method);
/* Accepts NULL. */
void rt_method_values_free(struct rt_method_values *values);

bool rt_method_values_have_text(const struct rt_method_values *values);

/* Has the values of the instantiation `number`, with these type arguments, recorded. */
void rt_method_values_tell(const struct rt_method_values *values, struct rt_import *import,
			   uint32_t method, struct rt_type_list arguments, uint32_t number);
