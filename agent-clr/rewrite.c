#include "agent-clr/rewrite.h"

#include <stdlib.h>

#include "agent-clr/async_probes.h"
#include "agent-clr/choice.h"
#include "agent-clr/description.h"
#include "agent-clr/exceptions.h"
#include "agent-clr/holders.h"
#include "agent-clr/probes.h"
#include "agent-clr/runtime.h"
#include "agent-clr/tokens.h"
#include "agent-native/managed.h"

#define NO_MEMORY "there was no memory to rewrite it"
#define NO_TOKEN "the runtime did not let the assembly's metadata be extended"

/* One method on its way through. free_job() frees the parts. */
struct job {
	struct rt_assembly *assembly;
	uint32_t token;
	struct rt_emit *emit;
	struct rt_il_body body;
	struct rt_probe_plan plan;
	struct rt_il_probes probes;
	uint32_t *type_parameters;
	uint8_t *snippets;
};

static const char *add_locals(struct job *job)
{
	struct rt_import *import = job->assembly->import;
	struct rt_sig_blob old = {0}, result;
	uint32_t old_size = 0;
	if (job->body.locals_token &&
	    RT_CALL(import, GetSigFromToken, job->body.locals_token, &old.bytes, &old_size) < 0)
		return "its locals cannot be read";
	old.size = old_size;
	const char *failure =
		rt_sig_return_type(rt_metadata_method(import, job->token, NULL).signature, &result);
	if (failure)
		return failure;

	static const uint8_t elements[] = {RT_SIG_I, RT_SIG_U4, RT_SIG_TYPEDBYREF};
	static const uint8_t pinned_string[] = {RT_SIG_PINNED, RT_SIG_STRING};
	struct rt_sig_blob types[5] = {{&elements[0], 1}, {&elements[1], 1}, {&elements[2], 1}};
	uint32_t count = 1 + !!job->plan.method->instances.levels + !!job->type_parameters;
	if (rt_method_values_have_text(job->plan.method->values))
		types[count++] = (struct rt_sig_blob){pinned_string, sizeof(pinned_string)};
	types[count] = result;
	struct rt_sig_locals locals;
	failure = rt_sig_append_locals(old, types, count + (result.size != 0), &locals);
	if (failure)
		return failure;
	job->plan.exception_local = locals.first_added;
	job->plan.number_local = locals.first_added + 1;
	job->plan.reference_local = locals.first_added + 2;
	job->plan.pinned_local = locals.first_added + count - 1;
	job->plan.result_local = locals.first_added + count;
	job->probes.result_local = result.size ? locals.first_added + count : RT_IL_NO_RESULT;
	job->probes.locals_token = rt_tokens_add_signature(job->emit, locals.bytes, locals.size);
	free(locals.bytes);
	return job->probes.locals_token ? NULL : NO_TOKEN;
}

static const char *add_type_parameters(struct job *job, struct rt_arity arity)
{
	uint32_t count = arity.of_type + arity.of_method;
	if (!count || job->plan.method->is_known_by_object)
		return NULL;
	job->plan.type_parameters = job->type_parameters = calloc(count, sizeof(uint32_t));
	if (!job->type_parameters)
		return NO_MEMORY;
	for (uint32_t i = 0; i < count; i++) {
		job->type_parameters[i] = rt_tokens_add_type_parameter(job->emit, arity, i);
		if (!job->type_parameters[i])
			return NO_TOKEN;
	}
	return NULL;
}

static const char *add_value_types(struct job *job, struct rt_arity arity)
{
	const struct rt_method_values *values = job->plan.method->values;
	for (size_t part = 0; values && part < RT_VALUE_PARTS; part++) {
		for (size_t i = 0; i < values->counts[part]; i++) {
			const struct rt_method_value *value = &values->parts[part][i];
			if (!value->is_generic)
				continue;
			job->plan.value_types[part][i] = rt_tokens_add_type_parameter(
				job->emit, arity, value->type_parameter);
			if (!job->plan.value_types[part][i])
				return NO_TOKEN;
		}
	}
	return NULL;
}

static uint32_t define_with(const struct rt_traced_method *method, struct rt_type_list types)
{
	uint32_t number = rt_define_method(method->assembly, method->definition.token,
					   method->holder, types, method->values);
	if (method->async_role)
		rt_managed_set_async_role(number, method->async_role);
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
	method->async_role =
		async->role | rt_managed_define_awaits(assembly->number, method->definition.token,
						       async->awaits, async->await_count);
	struct rt_method_values *earlier = method->values;
	method->values = rt_method_values_new(assembly, method->definition.token);
	rt_instance_tree_renumber(&method->instances);
	rt_method_values_free(earlier);
}

static bool is_known_by_object(const struct job *job, struct rt_arity arity)
{
	struct rt_import *import = job->assembly->import;
	struct rt_method_row row = rt_metadata_method(import, job->token, NULL);
	struct rt_sig_reader reader = rt_sig_open(row.signature);
	return arity.of_type && !arity.of_method &&
	       rt_sig_read_method(&reader).convention & RT_SIG_HAS_THIS &&
	       rt_metadata_is_class(import, row.type);
}

static const char *add_method(struct job *job, struct rt_arity arity)
{
	struct rt_assembly *assembly = job->assembly;
	const uint8_t *body;
	uint32_t size;
	if (RT_CALL(rt_runtime, GetILFunctionBody, assembly->id, job->token, &body, &size) < 0)
		return "the runtime did not give its IL";
	struct rt_traced_method *method = malloc(sizeof(*method));
	if (!method)
		return NO_MEMORY;
	bool by_object = is_known_by_object(job, arity);
	*method = (struct rt_traced_method){
		.instances = {.levels = by_object ? 1 : arity.of_type + arity.of_method,
			      .define = define_instance},
		.is_known_by_object = by_object,
		.definition = {assembly->id, job->token},
		.holder = rt_overloaded_holder(assembly, job->token),
		.assembly = assembly,
		.body = body,
		.body_size = size,
		.next = assembly->traced_methods,
	};
	assembly->traced_methods = method;
	assembly->traced_by_row[job->token & RT_TOKEN_ROW] = method;
	return NULL;
}

/* Old code may always refer to a method's record, so every recording uses the same one. */
static const char *find_method(struct job *job, struct rt_arity arity)
{
	struct rt_assembly *assembly = job->assembly;
	if (!assembly->traced_by_row)
		assembly->traced_by_row = calloc(assembly->method_count + 1, sizeof(void *));
	if (!assembly->traced_by_row)
		return NO_MEMORY;
	struct rt_traced_method **method = &assembly->traced_by_row[job->token & RT_TOKEN_ROW];
	const bool is_new = !*method;
	const char *failure = is_new ? add_method(job, arity) : NULL;
	if (failure)
		return failure;
	job->plan.method = *method;
	failure = rt_il_parse((*method)->body, (*method)->body_size, &job->body);
	if (!failure && assembly->tokens.identity && !rt_il_is_unguarded(&job->body))
		job->plan.async = rt_async_shape_of(assembly->import, job->token, &job->body);
	if (is_new || (*method)->recording != rt_managed_recording())
		define(*method, &job->plan.async);
	return failure;
}

static void describe_own_call(struct job *job)
{
	struct rt_sig_reader reader =
		rt_sig_open(rt_metadata_method(job->assembly->import, job->token, NULL).signature);
	struct rt_sig_method head = rt_sig_read_method(&reader);
	job->probes.own_token = job->token;
	job->probes.argument_count = head.parameter_count + !!(head.convention & RT_SIG_HAS_THIS);
}

static const char *run(struct job *job, struct rt_il_image *out)
{
	const struct rt_probe_tokens *tokens = &job->assembly->tokens;
	if (!job->emit || !tokens->quick_probe || !tokens->quick_helper || !tokens->slow_helper ||
	    !tokens->quick_lanes || !tokens->slow_lanes)
		return NO_TOKEN;
	struct rt_arity arity = rt_arity_of(job->assembly->import, job->token);

	const char *failure = find_method(job, arity);
	if (!failure)
		failure = add_type_parameters(job, arity);
	if (!failure)
		failure = add_value_types(job, arity);
	if (!failure)
		failure = add_locals(job);
	if (!failure && job->plan.async.step_count)
		failure = rt_add_async_probes(&job->plan, &job->body);
	if (failure)
		return failure;

	describe_own_call(job);
	job->plan.is_unguarded = rt_il_is_unguarded(&job->body);
	job->snippets = rt_probes_write(&job->plan, &job->probes);
	if (!job->snippets)
		return NO_MEMORY;
	bool is_unguarded;
	failure = rt_il_wrap(&job->body, &job->probes, &is_unguarded);
	if (failure)
		return failure;
	if (is_unguarded)
		rt_exceptions_watch();
	return rt_il_emit(&job->body, out);
}

static void free_job(struct job *job)
{
	rt_release(job->emit);
	rt_il_body_free(&job->body);
	rt_async_shape_free(&job->plan.async);
	free(job->type_parameters);
	free(job->snippets);
}

void rt_instrument(struct rt_assembly *assembly, uint32_t method, rt_body_delivery *deliver,
		   void *context)
{
	struct job job = {
		.assembly = assembly,
		.token = method,
		.emit = rt_runtime_open_metadata(assembly->id, RT_VIEW_EMIT),
	};
	struct rt_il_image image = {0};
	const char *failure = run(&job, &image);
	if (!failure && !deliver(context, job.plan.method->definition, &image))
		failure = "the runtime did not take its new IL";
	rt_il_image_free(&image);
	free_job(&job);
	if (failure)
		rt_skip_method(assembly, method, failure);
	else
		assembly->verdicts[method & RT_TOKEN_ROW] = RT_REWRITTEN;
}

bool rt_number_definition(struct rt_assembly *assembly, uint32_t token, uint32_t *number)
{
	struct rt_arity arity = rt_arity_of(assembly->import, token);
	struct job job = {.assembly = assembly, .token = token};
	const char *failure = find_method(&job, arity);
	free_job(&job);
	if (failure)
		return false;
	struct rt_traced_method *method = assembly->traced_by_row[token & RT_TOKEN_ROW];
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

void rt_rewrite_forget(struct rt_assembly *assembly)
{
	for (struct rt_traced_method *method; (method = assembly->traced_methods);) {
		assembly->traced_methods = method->next;
		rt_instance_tree_clear(&method->instances);
		rt_method_values_free(method->values);
		free(method);
	}
	free(assembly->traced_by_row);
}
