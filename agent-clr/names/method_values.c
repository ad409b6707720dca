#include "agent-clr/names/method_values.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "agent-clr/names/enumerations.h"
#include "agent-clr/names/method_names.h"
#include "agent-clr/patterns.h"
#include "agent-native/managed/managed_values.h"

static const struct rt_method_value by_element[] = {
	[RT_SIG_BOOLEAN] = {.kind = RT_VALUE_BOOLEAN, .size = 1},
	[RT_SIG_CHAR] = {.kind = RT_VALUE_CHARACTER, .size = 2},
	[RT_SIG_I1] = {.kind = RT_VALUE_SIGNED, .size = 1},
	[RT_SIG_U1] = {.kind = RT_VALUE_UNSIGNED, .size = 1},
	[RT_SIG_I2] = {.kind = RT_VALUE_SIGNED, .size = 2},
	[RT_SIG_U2] = {.kind = RT_VALUE_UNSIGNED, .size = 2},
	[RT_SIG_I4] = {.kind = RT_VALUE_SIGNED, .size = 4},
	[RT_SIG_U4] = {.kind = RT_VALUE_UNSIGNED, .size = 4},
	[RT_SIG_I8] = {.kind = RT_VALUE_SIGNED, .size = 8},
	[RT_SIG_U8] = {.kind = RT_VALUE_UNSIGNED, .size = 8},
	[RT_SIG_I] = {.kind = RT_VALUE_SIGNED, .size = 8},
	[RT_SIG_U] = {.kind = RT_VALUE_UNSIGNED, .size = 8},
	[RT_SIG_R4] = {.kind = RT_VALUE_FLOAT, .size = 4, .needs_address = true},
	[RT_SIG_R8] = {.kind = RT_VALUE_FLOAT, .size = 8, .needs_address = true},
	[RT_SIG_STRING] = {.kind = RT_VALUE_MANAGED_STRING},
	[RT_SIG_PTR] = {.kind = RT_VALUE_POINTER, .size = 8},
	[RT_SIG_BYREF] = {.kind = RT_VALUE_POINTER, .size = 8},
	[RT_SIG_FNPTR] = {.kind = RT_VALUE_POINTER, .size = 8},
	[RT_SIG_CLASS] = {.kind = RT_VALUE_OBJECT, .size = 1},
	[RT_SIG_OBJECT] = {.kind = RT_VALUE_OBJECT, .size = 1},
	[RT_SIG_ARRAY] = {.kind = RT_VALUE_OBJECT, .size = 1},
	[RT_SIG_SZARRAY] = {.kind = RT_VALUE_OBJECT, .size = 1},
};

static struct rt_method_value value_of_element(uint8_t element)
{
	return element < sizeof(by_element) / sizeof(*by_element) ? by_element[element]
								  : (struct rt_method_value){0};
}

static void write_entry(FILE *out, struct rt_told_entry entry, const char *name, const char *type)
{
	entry.text_bytes = strlen(name) + strlen(type) + 2;
	fwrite(&entry, sizeof(entry), 1, out);
	fprintf(out, "%s%c%s%c", name, 0, type, 0);
}

struct enumerator_list {
	FILE *out;
	enum rt_value_part part;
};

static void write_enumerator(void *context, const char *name, uint64_t value)
{
	const struct enumerator_list *list = context;
	write_entry(
		list->out,
		(struct rt_told_entry){.value = value, .is_enumerator = true, .part = list->part},
		name, "");
}

static struct rt_method_value value_of_struct(struct rt_assembly *assembly, uint32_t type,
					      enum rt_value_part part)
{
	char *enumerators = NULL;
	size_t size = 0;
	struct enumerator_list list = {open_memstream(&enumerators, &size), part};
	if (!list.out)
		return (struct rt_method_value){0};
	struct rt_method_value value =
		value_of_element(rt_enumeration_visit(assembly, type, write_enumerator, &list));
	value.needs_address = true;
	value.enumerator_bytes = fclose(list.out) == 0 ? size : 0;
	value.enumerators = enumerators;
	return value;
}

static struct rt_method_value value_at(struct rt_assembly *assembly, struct rt_sig_reader reader,
				       uint32_t of_type, enum rt_value_part part)
{
	rt_sig_skip_modifiers(&reader);
	uint8_t element = rt_sig_read_byte(&reader);
	if (element == RT_SIG_GENERICINST)
		element = rt_sig_read_byte(&reader);
	if (element == RT_SIG_VALUETYPE)
		return value_of_struct(assembly, rt_sig_read_token(&reader), part);
	if (element != RT_SIG_VAR && element != RT_SIG_MVAR)
		return value_of_element(element);
	return (struct rt_method_value){.is_generic = true,
					.type_parameter = rt_sig_read_number(&reader) +
							  (element == RT_SIG_MVAR ? of_type : 0)};
}

static bool is_void(struct rt_sig_reader reader)
{
	rt_sig_skip_modifiers(&reader);
	return rt_sig_peek(&reader) == RT_SIG_VOID;
}

struct rt_method_values *rt_method_values_new(struct rt_assembly *assembly, uint32_t method)
{
	if (!rt_patterns_have(RT_PATTERN_ARGS))
		return NULL;
	struct rt_text name;
	rt_name_definition(&name, assembly, method, RT_ANY_TYPE);
	struct rt_sig_reader reader =
		rt_sig_open(rt_metadata_method(assembly->import, method, NULL).signature);
	struct rt_sig_method head = rt_sig_read_method(&reader);
	bool has_result = !is_void(reader);
	struct rt_method_values *values =
		(has_result || head.parameter_count) && rt_patterns_could_want_values(name.bytes)
			? calloc(1, sizeof(*values))
			: NULL;
	if (!values)
		return NULL;
	uint32_t of_type = rt_arity_of(assembly->import, method).of_type;
	values->has_this = head.convention & RT_SIG_HAS_THIS;
	values->counts[RT_RESULT] = has_result;
	values->counts[RT_ARGUMENTS] = MIN(head.parameter_count, RT_MAX_VALUES);
	values->parts[RT_RESULT][0] = value_at(assembly, reader, of_type, RT_RESULT);
	for (uint32_t i = 0; i < values->counts[RT_ARGUMENTS]; i++) {
		rt_sig_skip_type(&reader);
		values->parts[RT_ARGUMENTS][i] = value_at(assembly, reader, of_type, RT_ARGUMENTS);
	}
	return values;
}

void rt_method_values_free(struct rt_method_values *values)
{
	for (size_t part = 0; values && part < RT_VALUE_PARTS; part++) {
		for (size_t i = 0; i < values->counts[part]; i++)
			free(values->parts[part][i].enumerators);
	}
	free(values);
}

bool rt_method_values_have_text(const struct rt_method_values *values)
{
	for (size_t part = 0; values && part < RT_VALUE_PARTS; part++) {
		for (size_t i = 0; i < values->counts[part]; i++) {
			if (rt_value_has_text(values->parts[part][i].kind))
				return true;
		}
	}
	return false;
}

/* The probes of generic code copy a value's bytes, which mean something only if it is a number. */
static struct rt_method_value instantiated(const char *type)
{
	struct rt_method_value value = value_of_element(rt_element_of_keyword(type));
	return value.kind < RT_VALUE_POINTER ? value : (struct rt_method_value){0};
}

static void write_value(FILE *out, const struct rt_method_values *values, enum rt_value_part part,
			uint32_t index, const char *name, const char *type)
{
	const struct rt_method_value *value =
		index < RT_MAX_VALUES ? &values->parts[part][index] : &(struct rt_method_value){0};
	const struct rt_method_value shown = value->is_generic ? instantiated(type) : *value;
	write_entry(out,
		    (struct rt_told_entry){.value = rt_method_value_lanes(value),
					   .part = part,
					   .kind = shown.kind,
					   .size = shown.size},
		    name, type);
	if (value->enumerator_bytes)
		fwrite(value->enumerators, 1, value->enumerator_bytes, out);
}

void rt_method_values_tell(const struct rt_method_values *values, struct rt_import *import,
			   uint32_t method, struct rt_type_list arguments, uint32_t number)
{
	char *entries = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&entries, &size);
	if (!out)
		return;
	struct rt_sig_reader reader =
		rt_sig_open(rt_metadata_method(import, method, NULL).signature);
	struct rt_sig_method head = rt_sig_read_method(&reader);
	for (uint32_t position = 0; position <= head.parameter_count && !reader.error; position++) {
		struct rt_text name, type;
		rt_text_cut(&name, 0);
		rt_text_cut(&type, 0);
		rt_spell_next_type(&type, import, &reader, arguments, head.generic_count);
		if (position) {
			rt_metadata_add_parameter_name(import, method, position, &name);
			write_value(out, values, RT_ARGUMENTS, position - 1, name.bytes,
				    type.bytes);
		} else if (values->counts[RT_RESULT]) {
			write_value(out, values, RT_RESULT, 0, "", type.bytes);
		}
	}
	if (fclose(out) == 0 && size <= RT_MAX_TOLD_SIGNATURE_BYTES)
		rt_managed_want_values(number, entries, (uint32_t)size);
	free(entries);
}
