/* Works out the tree of a model. */
#include <stdlib.h>

#include "e2e/random/model.h"
#include "support/text.h"

struct walk {
	const struct rt_model *model;
	bool has_tail_calls;
	FILE *thread;
	/* The trees of the threads that this one has started, in order. */
	FILE *later_threads;
};

/* NOLINTBEGIN(misc-no-recursion): a function calls only earlier ones. */
static void walk_call(const struct walk *walk, int index, int depth, bool is_inlined);

static void walk_thread(const struct walk *parent, int index)
{
	char *later;
	size_t size;
	struct walk walk = *parent;
	walk.thread = parent->later_threads;
	walk.later_threads = open_memstream(&later, &size);
	fputs("-- thread\n", walk.thread);
	walk_call(&walk, index, 0, false);
	fclose(walk.later_threads);
	fputs(later, walk.thread);
	free(later);
}

static void walk_call(const struct walk *walk, int index, int depth, bool is_inlined)
{
	static const char *const marks[2][3] = {
		{"", " (thrown)", " (unwound)"},
		{" (inlined)", " (inlined, thrown)", " (inlined, unwound)"},
	};
	const struct rt_model_function *function = &walk->model->functions[index];
	const struct rt_step *end = function->steps + function->step_count;
	bool jumps_away =
		walk->has_tail_calls && function->step_count && end[-1].route == RT_BY_TAIL_CALL;
	fprintf(walk->thread, "%*ss%u_f%d%s\n", 2 * depth, "", walk->model->seed, index,
		marks[is_inlined][jumps_away ? RT_RETURNS : function->ending]);

	for (const struct rt_step *step = function->steps; step < end; step++) {
		const struct rt_model_function *callee = &walk->model->functions[step->callee];
		if (step->route == RT_BY_THREAD)
			walk_thread(walk, step->callee);
		else
			walk_call(walk, step->callee, depth + !(jumps_away && step == end - 1),
				  step->route == RT_BY_NAME && callee->is_inline);
		if (step->has_guard && callee->ending != RT_JUMPS)
			fprintf(walk->thread, "%*sGuard::~Guard\n", 2 * (depth + 1), "");
		if (step->stops_escape && callee->ending == RT_THROWS)
			fprintf(walk->thread, "%*scaught\n", 2 * (depth + 1), "");
	}
}
/* NOLINTEND(misc-no-recursion) */

const char *rt_model_tree(const struct rt_model *models, size_t count,
			  const struct rt_toolchain *toolchain)
{
	char *first, *later;
	size_t first_size, later_size;
	struct walk walk = {
		.has_tail_calls = toolchain == rt_penter_toolchain,
		.thread = open_memstream(&first, &first_size),
		.later_threads = open_memstream(&later, &later_size),
	};
	for (walk.model = models; walk.model < models + count; walk.model++)
		walk_call(&walk, RT_MODEL_FUNCTIONS - 1, 0, false);
	fclose(walk.thread);
	fclose(walk.later_threads);
	return rt_test_format("%s%s", (char *)rt_test_keep(first), (char *)rt_test_keep(later));
}
