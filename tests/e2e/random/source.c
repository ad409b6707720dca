/* Writes models as C++. The macros are in tests/programs/random_steps.h. */
#include "e2e/random/model.h"
#include "support/text.h"

static void write_step(FILE *out, const struct rt_model *model, const struct rt_step *step)
{
	static const char *const routes[RT_ROUTES] = {
		[RT_BY_NAME] = "BY_NAME",
		[RT_BY_POINTER] = "BY_POINTER",
		[RT_BY_SIGNAL] = "by_signal",
		[RT_BY_THREAD] = "by_thread",
		[RT_BY_TAIL_CALL] = "return BY_NAME",
	};
	bool throws = model->functions[step->callee].ending == RT_THROWS;
	const char *call =
		rt_test_format("%s(s%u_f%d)", routes[step->route], model->seed, step->callee);
	if (step->has_guard)
		call = rt_test_format("GUARDED(%s)", call);
	if (step->stops_escape)
		call = rt_test_format("%s(%s)", throws ? "CATCHING" : "LANDING", call);
	fprintf(out, "\t%s;\n", call);
}

static void write_function(FILE *out, const struct rt_model *model, int index)
{
	static const char *const acts[] = {
		[RT_RETURNS] = "WORK", [RT_THROWS] = "THROW", [RT_JUMPS] = "JUMP"};
	const struct rt_model_function *function = &model->functions[index];
	fprintf(out, "%s void s%u_f%d(void)\n{\n", function->is_inline ? "INLINED" : "CALLED",
		model->seed, index);
	if (function->frame_bytes)
		fprintf(out, "\tFRAME(%d);\n", function->frame_bytes);
	for (int i = 0; i < function->step_count; i++)
		write_step(out, model, &function->steps[i]);
	fprintf(out, "\t%s();\n}\n\n", acts[function->last_act]);
}

const char *rt_model_source(const struct rt_model *models, size_t count)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	for (size_t i = 0; i < count; i++)
		for (int index = 0; index < RT_MODEL_FUNCTIONS; index++)
			write_function(out, &models[i], index);
	fputs("UNHOOKED int main()\n{\n", out);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "\ts%u_f%d();\n", models[i].seed, RT_MODEL_FUNCTIONS - 1);
	fputs("}\n", out);
	fclose(out);
	return rt_test_keep(text);
}
