#include "e2e/random/model.h"

#include "support/random.h"

enum {
	MOST_CALLS = 120
};

static bool one_in(struct rt_test_random *random, unsigned odds)
{
	return rt_test_random_below(random, odds) == 0;
}

/* A frame that holds an object or a jmp_buf cannot be given up for a tail call. */
static bool may_tail_call(const struct rt_model *model, const struct rt_model_function *function)
{
	for (int i = 0; i < function->step_count; i++) {
		const struct rt_step *step = &function->steps[i];
		if (step->has_guard || step->stops_escape ||
		    (step->route == RT_BY_NAME && model->functions[step->callee].is_inline))
			return false;
	}
	return !function->is_inline && !function->frame_bytes;
}

static bool is_possible(const struct rt_model *model, const struct rt_model_function *function,
			const struct rt_step *step)
{
	const struct rt_model_function *callee = &model->functions[step->callee];
	if (function->calls + callee->calls > MOST_CALLS)
		return false;
	/* A function that calls setjmp cannot be inlined. */
	if (step->stops_escape && callee->ending == RT_JUMPS && function->is_inline)
		return false;
	switch (step->route) {
	case RT_BY_SIGNAL:
		return callee->ending != RT_THROWS;
	case RT_BY_THREAD:
		return callee->ending == RT_RETURNS;
	case RT_BY_TAIL_CALL:
		return !step->stops_escape && !step->has_guard && !callee->is_inline &&
		       may_tail_call(model, function);
	default:
		return true;
	}
}

static void add_steps(struct rt_model *model, int index, struct rt_test_random *random)
{
	struct rt_model_function *function = &model->functions[index];
	bool is_root = index == RT_MODEL_FUNCTIONS - 1;
	for (int tries = 0; index && tries < RT_MODEL_STEPS; tries++) {
		struct rt_step step = {0};
		if (one_in(random, 3) || tries == 1)
			step.route = rt_test_random_below(random, RT_ROUTES);
		step.callee = index - 1 - (int)rt_test_random_below(random, index < 5 ? index : 5);
		step.has_guard = one_in(random, 6);
		const struct rt_model_function *callee = &model->functions[step.callee];
		step.stops_escape = callee->ending != RT_RETURNS && (is_root || one_in(random, 2));
		if (!is_possible(model, function, &step))
			continue;
		function->steps[function->step_count++] = step;
		function->calls += callee->calls;
		function->ending = step.stops_escape ? RT_RETURNS : callee->ending;
		if (function->ending != RT_RETURNS || step.route == RT_BY_TAIL_CALL)
			return;
	}
	if (!is_root && one_in(random, 3))
		function->ending = function->last_act = one_in(random, 2) ? RT_THROWS : RT_JUMPS;
}

/* Without a leave hook, nothing shows that a throw has left a copy in a frame that lives on. */
static void catch_only_real_calls(const struct rt_model *model, struct rt_model_function *function)
{
	for (struct rt_step *step = function->steps; step < function->steps + function->step_count;
	     step++)
		if (step->route == RT_BY_NAME && (step->stops_escape || step->has_guard) &&
		    model->functions[step->callee].ending == RT_THROWS)
			step->route = RT_BY_POINTER;
}

void rt_model_generate(unsigned seed, const struct rt_toolchain *toolchain, struct rt_model *out)
{
	struct rt_test_random random = {seed};
	*out = (struct rt_model){.seed = seed};
	for (int i = 0; i < RT_MODEL_FUNCTIONS; i++) {
		struct rt_model_function *function = &out->functions[i];
		function->calls = 1;
		function->is_inline = i < RT_MODEL_FUNCTIONS - 1 && one_in(&random, 3);
		if (one_in(&random, 4))
			function->frame_bytes = 8 << rt_test_random_below(&random, 12);
		add_steps(out, i, &random);
		if (!rt_sees_throws_from_copies(toolchain))
			catch_only_real_calls(out, function);
	}
}
