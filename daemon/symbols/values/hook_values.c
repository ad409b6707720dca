#include "symbols/values/hook_values.h"

#include <string.h>
#include <sys/param.h>

#include "symbols/code.h"
#include "symbols/values/flow.h"
#include "symbols/values/prototype.h"

struct rt_error *rt_values_describe(struct rt_image *image, uint64_t function_address,
				    struct rt_signature *out, bool *is_known)
{
	struct rt_code code;
	RT_TRY(rt_image_code_at(image, function_address, &code));
	*is_known = code.has_function && rt_prototype_is_known(&code.function);
	return *is_known ? rt_prototype_describe(&code.function, out) : NULL;
}

/* Where the hook has what the register will hold at the return. */
static struct rt_value_place source_of(const struct rt_flow *flow, struct rt_value_place result,
				       uint64_t wanted, rt_register_set readable)
{
	struct rt_value_place source = flow->registers[result.base];
	bool is_readable = source.form == RT_CONSTANT;
	if (source.form == RT_IN_REGISTER)
		is_readable = !source.offset && readable & RT_REGISTER_BIT(source.base);
	else if (source.form == RT_IN_MEMORY)
		is_readable =
			source.base == RT_RBP || (source.base == RT_RSP && source.offset >= 0);
	return result.form && is_readable && (rt_byte_mask(source.bytes) & wanted) == wanted
		       ? source
		       : (struct rt_value_place){0};
}

static struct rt_value_places follow(const struct rt_flow *flow, const struct rt_valued_hook *hook,
				     const struct rt_parameter *parameter,
				     const struct rt_value_places *origin)
{
	struct rt_value_places found = {0};
	for (uint32_t half = 0; half * sizeof(uint64_t) < parameter->size; half++) {
		uint64_t wanted =
			parameter->kind == RT_VALUE_BOOLEAN
				? 1
				: rt_byte_mask(parameter->size - (half * sizeof(uint64_t)));
		found.halves[half] = (hook->part == RT_ARGUMENTS ? rt_flow_find : source_of)(
			flow, origin->halves[half], wanted, hook->registers);
		found.halves[half].mask &= wanted;
		if (!found.halves[half].form)
			return (struct rt_value_places){0};
	}
	return found;
}

static bool run_flow(struct rt_image *image, const struct rt_code *code,
		     const struct rt_valued_hook *hook, struct rt_flow *flow)
{
	if (hook->part == RT_ARGUMENTS || hook->is_in_stub) {
		rt_flow_begin(flow, false);
		return hook->is_in_stub ||
		       rt_flow_to_call(flow, code->file, code->start, hook->return_address);
	}
	struct rt_unwind_step step;
	rt_flow_begin(flow, rt_image_unwind(image, hook->return_address - 1, &step) &&
				    step.is_from_frame_pointer);
	return rt_flow_to_return(flow, code->file, hook->return_address);
}

struct rt_error *rt_values_locate(struct rt_image *image, const struct rt_valued_hook *hook,
				  const rt_parameters *parameters,
				  struct rt_value_places out[static RT_MAX_VALUES])
{
	memset(out, 0, RT_MAX_VALUES * sizeof(*out));
	struct rt_code named, code;
	RT_TRY(rt_image_code_at(image, hook->function_address, &named));
	RT_TRY(rt_image_code_at(image, hook->return_address - 1, &code));
	struct rt_flow flow;
	/* The hook of an inlined copy lies in another function. */
	if (code.file->header.e_machine != EM_X86_64 || !code.symbol || !named.has_function ||
	    !code.has_function || !rt_prototype_is_shared(&named.function, &code.function) ||
	    !run_flow(image, &code, hook, &flow))
		return NULL;

	struct rt_prototype_places origins;
	rt_prototype_locate(image, &code, &origins);
	if (origins.may_drop_result && hook->is_in_stub)
		origins.result = (struct rt_value_places){0};
	for (size_t i = 0; i < MIN(parameters->count, RT_MAX_VALUES); i++)
		out[i] = follow(&flow, hook, &parameters->items[i],
				hook->part == RT_ARGUMENTS ? &origins.arguments[i]
							   : &origins.result);
	return NULL;
}
