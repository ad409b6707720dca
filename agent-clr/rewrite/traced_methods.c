#include "agent-clr/rewrite/traced_methods.h"

#include <stdlib.h>

#include "agent-clr/description.h"
#include "agent-clr/il/encoding.h"
#include "agent-clr/il/wrap.h"
#include "agent-clr/names/holders.h"
#include "agent-clr/names/method_names.h"
#include "agent-clr/patterns.h"
#include "agent-clr/runtime.h"

static uint32_t define_with(const struct rt_traced_method *method, struct rt_type_list types)
{
	uint32_t number = rt_define_method(method->assembly, method->definition.token,
					   method->holder, types, method->values);
	if (method->async_role)
		rt_managed_set_async_role(number, method->async_role, method->state_machine);
	return number;
}

static uint32_t define_instance(struct rt_instance_tree *tree, struct rt_type_list types,
				rt_class_id last)
{
	const struct rt_traced_method *method = (struct rt_traced_method *)tree;
	/* Code from an earlier recording gets a number from that one, which records nothing. */
	uint32_t recording = method->recording;
	if (recording != rt_managed_recording())
		return recording;
	struct rt_assembly *assembly = method->assembly;
	uint32_t token = method->definition.token;
	if (!method->is_known_by_object)
		return define_with(method, types);

	uint32_t owner = rt_metadata_method(assembly->import, token, NULL).type;
	struct rt_type_list inherited = rt_spell_inherited_arguments(
		last, assembly->id, owner,
		rt_metadata_count_type_parameters(assembly->import, owner));
	uint32_t number = define_with(method, inherited);
	rt_type_list_free(&inherited);
	return number;
}

static bool is_partly_chosen(const struct rt_traced_method *method)
{
	if (!method->instances.levels || !rt_patterns_filter_methods())
		return false;
	struct rt_text name;
	rt_name_definition(&name, method->assembly, method->definition.token, RT_ANY_TYPE);
	return rt_patterns_tell_apart(name.bytes);
}

static void define(struct rt_traced_method *method, const struct rt_async_shape *async)
{
	struct rt_assembly *assembly = method->assembly;
	uint32_t recording = rt_managed_recording();
	if (!assembly->number || assembly->recording != recording) {
		assembly->number = rt_define_assembly(assembly);
		assembly->recording = recording;
	}
	method->recording = recording;
	method->definition_number = 0;
	method->is_partly_chosen = is_partly_chosen(method);
	method->state_machine = async->machine_type;
	method->async_role =
		async->role | rt_managed_define_awaits(assembly->number, method->definition.token,
						       async->awaits, async->await_count);
	struct rt_method_values *earlier = method->values;
	method->values = rt_method_values_new(assembly, method->definition.token);
	rt_instance_tree_renumber(&method->instances);
	rt_method_values_free(earlier);
}

static bool is_known_by_object(struct rt_import *import, uint32_t token, struct rt_arity arity)
{
	struct rt_method_row row = rt_metadata_method(import, token, NULL);
	struct rt_sig_reader reader = rt_sig_open(row.signature);
	return arity.of_type && !arity.of_method &&
	       rt_sig_read_method(&reader).convention & RT_SIG_HAS_THIS &&
	       rt_metadata_is_class(import, row.type);
}

static const char *add_method(struct rt_assembly *assembly, uint32_t token)
{
	const uint8_t *body;
	uint32_t size;
	if (RT_CALL(rt_runtime, GetILFunctionBody, assembly->id, token, &body, &size) < 0)
		return "the runtime did not give its IL";
	struct rt_traced_method *method = malloc(sizeof(*method));
	if (!method)
		return RT_IL_OUT_OF_MEMORY;
	struct rt_arity arity = rt_arity_of(assembly->import, token);
	bool by_object = is_known_by_object(assembly->import, token, arity);
	*method = (struct rt_traced_method){
		.instances = {.levels = by_object ? 1 : arity.of_type + arity.of_method,
			      .define = define_instance},
		.is_known_by_object = by_object,
		.definition = {assembly->id, token},
		.holder = rt_overloaded_holder(assembly, token),
		.assembly = assembly,
		.body = body,
		.body_size = size,
		.next = assembly->traced_methods,
	};
	assembly->traced_methods = method;
	assembly->traced_by_row[token & RT_TOKEN_ROW] = method;
	return NULL;
}

/* Old code may always refer to a method's record, so every recording uses the same one. */
const char *rt_traced_method_open(struct rt_assembly *assembly, uint32_t token,
				  struct rt_opened_method *out)
{
	*out = (struct rt_opened_method){0};
	if (!assembly->traced_by_row)
		assembly->traced_by_row = calloc(assembly->method_count + 1, sizeof(void *));
	if (!assembly->traced_by_row)
		return RT_IL_OUT_OF_MEMORY;
	struct rt_traced_method **method = &assembly->traced_by_row[token & RT_TOKEN_ROW];
	const bool is_new = !*method;
	const char *failure = is_new ? add_method(assembly, token) : NULL;
	if (failure)
		return failure;
	out->method = *method;
	failure = rt_il_parse((*method)->body, (*method)->body_size, &out->body);
	if (!failure && assembly->tokens.identity && !rt_il_is_unguarded(&out->body))
		out->async = rt_async_shape_of(assembly->import, &out->body);
	if (is_new || (*method)->recording != rt_managed_recording())
		define(*method, &out->async);
	return failure;
}

void rt_traced_method_close(struct rt_opened_method *opened)
{
	rt_il_body_free(&opened->body);
	rt_async_shape_free(&opened->async);
}

bool rt_number_definition(struct rt_assembly *assembly, uint32_t token, uint32_t *number)
{
	__attribute__((cleanup(rt_traced_method_close))) struct rt_opened_method opened;
	if (rt_traced_method_open(assembly, token, &opened))
		return false;
	struct rt_traced_method *method = opened.method;
	if (method->instances.levels && !method->definition_number) {
		struct rt_type_list parameters =
			rt_type_parameters_of(assembly->import, token, NULL);
		method->definition_number =
			rt_define_method(assembly, token, method->holder, parameters, NULL);
		rt_type_list_free(&parameters);
	}
	*number = method->instances.levels ? method->definition_number
					   : method->instances.root.number;
	return true;
}

void rt_traced_methods_forget(struct rt_assembly *assembly)
{
	for (struct rt_traced_method *method; (method = assembly->traced_methods);) {
		assembly->traced_methods = method->next;
		rt_instance_tree_clear(&method->instances);
		rt_method_values_free(method->values);
		free(method);
	}
	free(assembly->traced_by_row);
}
