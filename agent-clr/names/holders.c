#include "agent-clr/names/holders.h"

#include <sys/param.h>

#include "agent-clr/il/body.h"
#include "agent-clr/il/opcodes.h"
#include "agent-clr/names/method_names.h"
#include "agent-clr/runtime.h"

/* Goes through the methods that have the name of a holder. */
struct overloads {
	struct rt_import *import;
	uint32_t type;
	struct rt_text name;
	/* The compiler's number for the holder. */
	uint32_t ordinal;
	void *cursor;
};

static void close_overloads(struct overloads *overloads)
{
	RT_CALL(overloads->import, CloseEnum, overloads->cursor);
}

/* False if the method has no holder. */
static bool open_overloads(struct overloads *overloads, uint32_t method)
{
	struct rt_import *import = overloads->import;
	struct rt_text *name = &overloads->name;
	struct rt_surroundings around =
		rt_surroundings_of(import, rt_metadata_method(import, method, name).type);
	overloads->type = around.written_type;
	overloads->ordinal = rt_holder_ordinal(import, &around, name->bytes);
	if (overloads->ordinal == RT_NO_HOLDER)
		return false;
	if (around.state_machine) {
		rt_text_cut(name, 0);
		rt_generated_add_type_name(import, around.state_machine, name);
	} else if (!rt_generated_suffix(name->bytes)) {
		rt_text_cut(name, 0);
		rt_metadata_method(import, rt_metadata_find_method(import, around.closure, "<"),
				   name);
	}
	while (rt_generated_suffix(name->bytes))
		rt_generated_to_holder(name);
	return true;
}

/* 0 after the last. */
static uint32_t next_overload(struct overloads *overloads)
{
	uint32_t method, count;
	while (RT_CALL(overloads->import, EnumMethods, &overloads->cursor, overloads->type, &method,
		       1, &count) == RT_S_OK) {
		struct rt_text name;
		rt_text_cut(&name, 0);
		rt_metadata_method(overloads->import, method, &name);
		if (strcmp(name.bytes, overloads->name.bytes) == 0)
			return method;
	}
	return 0;
}

/* The attribute's one argument is the name of the state machine. */
static uint32_t ordinal_of_async(struct rt_import *import, uint32_t method)
{
	const void *data;
	uint32_t size;
	if (RT_CALL(import, GetCustomAttributeByName, method,
		    u"System.Runtime.CompilerServices.AsyncStateMachineAttribute", &data,
		    &size) != RT_S_OK)
		return RT_NO_HOLDER;
	const char *start = memchr(data, '<', size);
	struct rt_text name;
	rt_text_cut(&name, 0);
	if (start)
		rt_text_add_part(&name, start, strnlen(start, size - (start - (const char *)data)));
	return rt_holder_ordinal(import, &(struct rt_surroundings){0}, name.bytes);
}

/* A method refers to no generated code but its own. */
static uint32_t ordinal_in_code(const struct rt_assembly *assembly, uint32_t method)
{
	const uint8_t *bytes;
	uint32_t size, ordinal = RT_NO_HOLDER;
	__attribute__((cleanup(rt_il_body_free))) struct rt_il_body body = {0};
	if (RT_CALL(rt_runtime, GetILFunctionBody, assembly->id, method, &bytes, &size) < 0 ||
	    rt_il_parse(bytes, size, &body))
		return RT_NO_HOLDER;
	for (uint32_t i = 0; i < body.instruction_count && ordinal == RT_NO_HOLDER; i++) {
		uint16_t opcode = body.instructions[i].opcode;
		if (opcode != RT_IL_CALL && opcode != RT_IL_NEWOBJ && opcode != RT_IL_LDFTN)
			continue;
		struct rt_text name;
		rt_text_cut(&name, 0);
		struct rt_surroundings around = rt_surroundings_of(
			assembly->import,
			rt_metadata_member(assembly->import, body.instructions[i].operand, &name));
		ordinal = rt_holder_ordinal(assembly->import, &around, name.bytes);
	}
	return ordinal;
}

uint32_t rt_overloaded_holder(const struct rt_assembly *assembly, uint32_t method)
{
	__attribute__((cleanup(close_overloads))) struct overloads overloads = {
		.import = assembly->import};
	uint32_t first = open_overloads(&overloads, method) ? next_overload(&overloads) : 0;
	uint32_t second = first ? next_overload(&overloads) : 0;
	if (!second)
		return 0;
	for (uint32_t candidate = first; candidate;
	     candidate = candidate == first ? second : next_overload(&overloads)) {
		if (ordinal_of_async(assembly->import, candidate) == overloads.ordinal ||
		    ordinal_in_code(assembly, candidate) == overloads.ordinal)
			return candidate;
	}
	return 0;
}

/* Generated code has copies of its holder's type parameters, under the same names. */
static uint32_t count_if_copied(struct rt_import *import, uint32_t holder,
				struct rt_type_list parameters, uint32_t first)
{
	uint32_t count = rt_metadata_count_type_parameters(import, holder);
	for (uint32_t i = 0; i < count; i++) {
		struct rt_text name;
		rt_text_cut(&name, 0);
		rt_metadata_add_type_parameter(import, holder, i, &name);
		if (first + i >= parameters.count ||
		    strcmp(name.bytes, parameters.names[first + i] ?: "") != 0)
			return 0;
	}
	return count;
}

uint32_t rt_count_holders_parameters(struct rt_import *import, uint32_t method, uint32_t first)
{
	__attribute__((cleanup(close_overloads))) struct overloads overloads = {.import = import};
	__attribute__((cleanup(rt_type_list_free))) struct rt_type_list parameters =
		rt_type_parameters_of(import, method, NULL);
	if (first >= parameters.count)
		return 0;
	if (!open_overloads(&overloads, method))
		return parameters.count - first;
	uint32_t most = 0;
	for (uint32_t holder; (holder = next_overload(&overloads));) {
		uint32_t count = count_if_copied(import, holder, parameters, first);
		most = MAX(most, count);
	}
	return most;
}
