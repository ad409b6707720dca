/* Rows of a module's metadata, with names as they are stored. A bad token reads as empty. */
#pragma once

#include "agent-clr/com.h"
#include "agent-clr/il/signature.h"
#include "agent-clr/names/text.h"

/* Types that nest deeper than this lose their outer names. It ends a cycle in bad metadata. */
enum {
	RT_MAX_NESTING = 32
};

struct rt_method_row {
	uint32_t type;
	struct rt_sig_blob signature;
	bool has_il;
	/* MethodImplAttributes */
	uint32_t implementation;
};

uint32_t rt_metadata_count_methods(struct rt_import *import);

/* Adds the method's name to `name`, unless that is NULL. */
struct rt_method_row rt_metadata_method(struct rt_import *import, uint32_t method,
					struct rt_text *name);

/* The first method of `type` whose name starts with `prefix`, or 0. */
uint32_t rt_metadata_find_method(struct rt_import *import, uint32_t type, const char *prefix);

/* Adds the name of the method or field that an instruction refers to, and gives its type or 0. */
uint32_t rt_metadata_member(struct rt_import *import, uint32_t token, struct rt_text *name);

/* These take a TypeDef or a TypeRef. Only a type that is not nested has a namespace in its name. */
void rt_metadata_add_type_name(struct rt_import *import, uint32_t type, struct rt_text *name);
uint32_t rt_metadata_enclosing_type(struct rt_import *import, uint32_t type);

/* Whether a TypeDef is neither an interface nor a struct. */
bool rt_metadata_is_class(struct rt_import *import, uint32_t type);

/* `owner` is a type, whose parameters include those of the types around it, or a method. */
uint32_t rt_metadata_count_type_parameters(struct rt_import *import, uint32_t owner);
void rt_metadata_add_type_parameter(struct rt_import *import, uint32_t owner, uint32_t index,
				    struct rt_text *name);

/* The first is at 1. */
void rt_metadata_add_parameter_name(struct rt_import *import, uint32_t method, uint32_t position,
				    struct rt_text *name);

/* "ref", "out" or "in", for a parameter that is passed by reference. The first is at 1. */
const char *rt_metadata_reference_keyword(struct rt_import *import, uint32_t method,
					  uint32_t position);

bool rt_metadata_has_attribute(struct rt_import *import, uint32_t owner, const char16_t *name);
