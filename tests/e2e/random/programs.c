/* Random programs, whose true trees are known. RT_RANDOM_SEEDS=N tries more of them. */
#include <stdlib.h>

#include "e2e/harness/tree.h"
#include "e2e/random/model.h"
#include "support/files.h"
#include "support/text.h"

enum {
	SEEDS_IN_A_PROGRAM = 12
};

static void expect_true_trees(unsigned first_seed, const struct rt_toolchain *toolchain)
{
	struct rt_model models[SEEDS_IN_A_PROGRAM];
	for (unsigned i = 0; i < SEEDS_IN_A_PROGRAM; i++)
		rt_model_generate(first_seed + i, toolchain, &models[i]);
	const char *source = rt_test_path("random.cpp");
	rt_test_write_text(source, rt_model_source(models, SEEDS_IN_A_PROGRAM));
	const char *const *flags = rt_test_join(
		RT_WITH_TAIL_CALLS, RT_ARGV("-include", rt_source_path("random_steps.h")));
	rt_expect_toolchain_tree(toolchain, RT_ARGV(rt_compile(toolchain, source, flags)),
				 rt_model_tree(models, SEEDS_IN_A_PROGRAM, toolchain));
}

static void try_seeds(bool by_gcc)
{
	unsigned long seeds = strtoul(getenv("RT_RANDOM_SEEDS") ?: "1", NULL, 10);
	cr_assert(seeds > 0, "RT_RANDOM_SEEDS must be a number above 0");
	for (unsigned first = 0; first < seeds; first += SEEDS_IN_A_PROGRAM)
		RT_EACH_TOOLCHAIN (toolchain)
			if (rt_is_gcc(toolchain) == by_gcc)
				expect_true_trees(first, toolchain);
}

Test(random_programs, built_by_gcc_have_their_true_trees)
{
	try_seeds(true);
}

Test(random_programs, built_by_clang_have_their_true_trees)
{
	try_seeds(false);
}
