#include "agent-clr/metadata.h"

enum {
	/* The runtime's own limit on a name. */
	NAME_ROOM = 1024,
	CODE_KIND_MASK = 0x3,
	CODE_KIND_IL = 0x0,
	TYPE_IS_INTERFACE = 0x20,
	PARAMETER_IN = 0x1,
	PARAMETER_OUT = 0x2,
};

uint32_t rt_metadata_count_methods(struct rt_import *import)
{
	uint32_t count = 0;
	for (uint32_t bit = (RT_TOKEN_ROW + 1) / 2; bit; bit /= 2) {
		if (RT_CALL(import, IsValidToken, RT_TOKEN_METHOD | count | bit))
			count |= bit;
	}
	return count;
}

struct rt_method_row rt_metadata_method(struct rt_import *import, uint32_t method,
					struct rt_text *name)
{
	struct rt_method_row row = {0};
	char16_t wide[NAME_ROOM];
	uint32_t size, address, flags;
	if (RT_CALL(import, GetMethodProps, method, &row.type, name ? wide : NULL,
		    name ? NAME_ROOM : 0, NULL, NULL, &row.signature.bytes, &size, &address,
		    &flags) < 0)
		return (struct rt_method_row){0};
	/* The runtime gives a global method no type, though the first of the table holds it. */
	if (!(row.type & RT_TOKEN_ROW))
		row.type = RT_TOKEN_TYPE_DEF | 1;
	row.signature.size = size;
	row.implementation = flags;
	row.has_il = address && (flags & CODE_KIND_MASK) == CODE_KIND_IL;
	if (name)
		rt_text_add_utf16(name, wide);
	return row;
}

uint32_t rt_metadata_find_method(struct rt_import *import, uint32_t type, const char *prefix)
{
	void *cursor = NULL;
	uint32_t method, count, found = 0;
	while (!found &&
	       RT_CALL(import, EnumMethods, &cursor, type, &method, 1, &count) == RT_S_OK) {
		struct rt_text name;
		rt_text_cut(&name, 0);
		rt_metadata_method(import, method, &name);
		if (rt_starts_with(name.bytes, prefix))
			found = method;
	}
	RT_CALL(import, CloseEnum, cursor);
	return found;
}

static bool is_in_table(uint32_t token, uint32_t table)
{
	return (token & ~RT_TOKEN_ROW) == table && token != table;
}

static uint32_t generic_type_of(struct rt_import *import, uint32_t instantiation)
{
	const uint8_t *bytes;
	uint32_t size;
	if (RT_CALL(import, GetTypeSpecFromToken, instantiation, &bytes, &size) < 0)
		return 0;
	struct rt_sig_reader reader = rt_sig_open((struct rt_sig_blob){bytes, size});
	if (rt_sig_read_byte(&reader) != RT_SIG_GENERICINST)
		return 0;
	rt_sig_read_byte(&reader);
	return rt_sig_read_token(&reader);
}

uint32_t rt_metadata_member(struct rt_import *import, uint32_t token, struct rt_text *name)
{
	if (is_in_table(token, RT_TOKEN_METHOD_SPEC))
		RT_CALL(import, GetMethodSpecProps, token, &token, NULL, NULL);
	if (is_in_table(token, RT_TOKEN_METHOD))
		return rt_metadata_method(import, token, name).type;
	char16_t wide[NAME_ROOM];
	uint32_t type, length;
	rt_hresult result = -1;
	if (is_in_table(token, RT_TOKEN_MEMBER_REF))
		result = RT_CALL(import, GetMemberRefProps, token, &type, wide, NAME_ROOM, &length,
				 NULL, NULL);
	else if (is_in_table(token, RT_TOKEN_FIELD))
		result = RT_CALL(import, GetFieldProps, token, &type, wide, NAME_ROOM, &length,
				 NULL, NULL, NULL, NULL, NULL, NULL);
	if (result < 0)
		return 0;
	rt_text_add_utf16(name, wide);
	return is_in_table(type, RT_TOKEN_TYPE_SPEC) ? generic_type_of(import, type) : type;
}

void rt_metadata_add_type_name(struct rt_import *import, uint32_t type, struct rt_text *name)
{
	char16_t wide[NAME_ROOM];
	uint32_t length, scope;
	rt_hresult result = -1;
	if (is_in_table(type, RT_TOKEN_TYPE_DEF))
		result = RT_CALL(import, GetTypeDefProps, type, wide, NAME_ROOM, &length, NULL,
				 NULL);
	else if (is_in_table(type, RT_TOKEN_TYPE_REF))
		result = RT_CALL(import, GetTypeRefProps, type, &scope, wide, NAME_ROOM, &length);
	if (result >= 0)
		rt_text_add_utf16(name, wide);
}

uint32_t rt_metadata_enclosing_type(struct rt_import *import, uint32_t type)
{
	uint32_t outer = 0;
	if (is_in_table(type, RT_TOKEN_TYPE_DEF))
		return RT_CALL(import, GetNestedClassProps, type, &outer) == RT_S_OK ? outer : 0;
	if (is_in_table(type, RT_TOKEN_TYPE_REF))
		RT_CALL(import, GetTypeRefProps, type, &outer, NULL, 0, NULL);
	return is_in_table(outer, RT_TOKEN_TYPE_REF) ? outer : 0;
}

bool rt_metadata_is_class(struct rt_import *import, uint32_t type)
{
	uint32_t flags, base;
	if (RT_CALL(import, GetTypeDefProps, type, NULL, 0, NULL, &flags, &base) < 0 ||
	    flags & TYPE_IS_INTERFACE)
		return false;
	struct rt_text name;
	rt_text_cut(&name, 0);
	rt_metadata_add_type_name(import, base, &name);
	return strcmp(name.bytes, "System.ValueType") != 0;
}

uint32_t rt_metadata_count_type_parameters(struct rt_import *import, uint32_t owner)
{
	void *cursor = NULL;
	uint32_t first, count = 0;
	if (RT_CALL(import, EnumGenericParams, &cursor, owner, &first, 1, &count) == RT_S_OK)
		RT_CALL(import, CountEnum, cursor, &count);
	RT_CALL(import, CloseEnum, cursor);
	return count;
}

void rt_metadata_add_type_parameter(struct rt_import *import, uint32_t owner, uint32_t index,
				    struct rt_text *name)
{
	void *cursor = NULL;
	uint32_t parameter, count, position;
	char16_t wide[NAME_ROOM];
	while (RT_CALL(import, EnumGenericParams, &cursor, owner, &parameter, 1, &count) ==
	       RT_S_OK) {
		if (RT_CALL(import, GetGenericParamProps, parameter, &position, NULL, NULL, NULL,
			    wide, NAME_ROOM, &count) >= 0 &&
		    position == index) {
			rt_text_add_utf16(name, wide);
			break;
		}
	}
	RT_CALL(import, CloseEnum, cursor);
}

void rt_metadata_add_parameter_name(struct rt_import *import, uint32_t method, uint32_t position,
				    struct rt_text *name)
{
	char16_t wide[NAME_ROOM];
	uint32_t parameter, length;
	if (RT_CALL(import, GetParamForMethodIndex, method, position, &parameter) == RT_S_OK &&
	    RT_CALL(import, GetParamProps, parameter, NULL, NULL, wide, NAME_ROOM, &length, NULL,
		    NULL, NULL, NULL) >= 0)
		rt_text_add_utf16(name, wide);
}

const char *rt_metadata_reference_keyword(struct rt_import *import, uint32_t method,
					  uint32_t position)
{
	uint32_t parameter, flags = 0;
	if (RT_CALL(import, GetParamForMethodIndex, method, position, &parameter) == RT_S_OK)
		RT_CALL(import, GetParamProps, parameter, NULL, NULL, NULL, 0, NULL, &flags, NULL,
			NULL, NULL);
	switch (flags & (PARAMETER_IN | PARAMETER_OUT)) {
	case PARAMETER_IN:
		return "in";
	case PARAMETER_OUT:
		return "out";
	default:
		return "ref";
	}
}

bool rt_metadata_has_attribute(struct rt_import *import, uint32_t owner, const char16_t *name)
{
	return RT_CALL(import, GetCustomAttributeByName, owner, name, NULL, NULL) == RT_S_OK;
}
