#include "agent-clr/rewrite/rewrite.h"

#include <stdlib.h>

#include "agent-clr/choice.h"
#include "agent-clr/exceptions.h"
#include "agent-clr/il/encoding.h"
#include "agent-clr/rewrite/async_probes.h"
#include "agent-clr/rewrite/probes.h"
#include "agent-clr/rewrite/tokens.h"
#include "agent-clr/views.h"

#define NO_TOKEN "the runtime did not let the assembly's metadata be extended"

/* One method on its way through. free_job() frees the parts. */
struct job {
	struct rt_assembly *assembly;
	uint32_t token;
	struct rt_emit *emit;
	struct rt_opened_method opened;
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
	if (job->opened.body.locals_token &&
	    RT_CALL(import, GetSigFromToken, job->opened.body.locals_token, &old.bytes, &old_size) <
		    0)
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
		return RT_IL_OUT_OF_MEMORY;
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

	const char *failure = rt_traced_method_open(job->assembly, job->token, &job->opened);
	job->plan.method = job->opened.method;
	job->plan.async = job->opened.async;
	if (!failure)
		failure = add_type_parameters(job, arity);
	if (!failure)
		failure = add_value_types(job, arity);
	if (!failure)
		failure = add_locals(job);
	if (!failure && job->plan.async.step_count)
		failure = rt_add_async_probes(&job->plan, &job->opened.body);
	if (failure)
		return failure;

	describe_own_call(job);
	job->plan.is_unguarded = rt_il_is_unguarded(&job->opened.body);
	job->snippets = rt_probes_write(&job->plan, &job->probes);
	if (!job->snippets)
		return RT_IL_OUT_OF_MEMORY;
	bool is_unguarded;
	failure = rt_il_wrap(&job->opened.body, &job->probes, &is_unguarded);
	if (failure)
		return failure;
	if (is_unguarded)
		rt_exceptions_watch();
	return rt_il_emit(&job->opened.body, out);
}

static void free_job(struct job *job)
{
	rt_release(job->emit);
	rt_traced_method_close(&job->opened);
	free(job->type_parameters);
	free(job->snippets);
}

void rt_instrument(struct rt_assembly *assembly, uint32_t method, rt_body_delivery *deliver,
		   void *context)
{
	struct job job = {
		.assembly = assembly,
		.token = method,
		.emit = rt_view_open(assembly, RT_VIEW_EMIT),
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
