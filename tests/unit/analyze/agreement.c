/* Each analysis against the model, on random traces in random blocks, under random filters. */
#include <sys/param.h>

#include "analyze/callers.h"
#include "analyze/profile.h"
#include "analyze/timeline.h"
#include "base/order.h"
#include "support/random.h"
#include "unit/analyze/model.h"

struct trial {
	uint64_t seed;
	rt_model_calls calls;
	struct rt_selection selection;
};

static void run_trials(void (*check)(struct trial *trial))
{
	size_t calls_checked = 0;
	for (uint64_t seed = 0; seed < 300; seed++) {
		struct rt_test_random random = {~seed};
		/* Each filter is on in a quarter of the trials, and none in a fifth. */
		uint64_t on = seed % 5 ? rt_test_random_next(&random) : 0;
		on &= on >> 32;
		struct rt_filter filter = {
			.only = {(const char *[]){"f1", "f2", "f4"}, on & 1 ? 3 : 0, 0},
			.skip = {(const char *[]){"f2"}, !!(on & 2), 0},
			.within = on & 4 ? "f1" : NULL,
			.tids = {(uint64_t[]){101}, !!(on & 8), 0},
			.from_ns = on & 16 ? 2 * rt_test_random_below(&random, 1500) : 0,
			.until_ns = on & 32 ? 3000 + 2 * rt_test_random_below(&random, 20000) : 0,
			.longer_than_ns = on & 64 ? rt_test_random_below(&random, 3000) : 0,
			.depth = on & 128 ? 1 + rt_test_random_below(&random, 4) : 0,
			.no_inlined = on & 256,
		};
		struct trial trial = {.seed = seed};
		RT_TRACE *trace = rt_must_open(rt_model_generate(seed, !(on & 48), &trial.calls));
		rt_model_filter(&trial.calls, &filter);
		RT_MUST(rt_select(trace, &filter, &trial.selection));
		check(&trial);
		calls_checked += trial.calls.count;
		rt_selection_free(&trial.selection);
		rt_vector_free(&trial.calls);
	}
	cr_expect_gt(calls_checked, 20000);
}

static int64_t total_of(const struct rt_model_call *call)
{
	return call->corrected_stop - call->corrected_start;
}

static bool is_recursive(const rt_model_calls *calls, const struct rt_model_call *call)
{
	for (int outer = call->caller; outer >= 0; outer = calls->items[outer].caller) {
		if (rt_callee_function(calls->items[outer].callee) ==
		    rt_callee_function(call->callee))
			return true;
	}
	return false;
}

struct sums {
	bool seen;
	uint64_t calls, inlined_calls, untimed_calls, samples;
	uint64_t self, total, min, max;
};

static struct sums sum_function(const rt_model_calls *calls, uint32_t function)
{
	struct sums sums = {0};
	RT_VECTOR_EACH (call, calls) {
		if (call->caller >= 0 &&
		    rt_callee_function(calls->items[call->caller].callee) == function)
			sums.self -= total_of(call);
		if (rt_callee_function(call->callee) != function)
			continue;
		sums.seen = true;
		sums.calls += call->origin == RT_FRAME_CALLED;
		sums.inlined_calls +=
			call->origin == RT_FRAME_CALLED && rt_callee_inlined(call->callee);
		sums.self += total_of(call);
		sums.total += is_recursive(calls, call) ? 0 : total_of(call);
		sums.untimed_calls += call->untimed && call->end != RT_END_SUSPENDED;
		if (call->origin == RT_FRAME_INHERITED || call->untimed ||
		    (call->end != RT_END_RETURNED && call->end != RT_END_UNWOUND))
			continue;
		uint64_t length = total_of(call) + call->earlier;
		sums.min = sums.samples++ ? MIN(sums.min, length) : length;
		sums.max = MAX(sums.max, length);
	}
	return sums;
}

static void check_profile(struct trial *trial)
{
	RT_CLEANUP(rt_profile_free) rt_profile profile = {0};
	RT_MUST(rt_profile_build(&trial->selection, RT_BY_FUNCTION, &profile));
	size_t count = 0;
	for (uint32_t function = 1; function <= RT_MODEL_FUNCTIONS; function++) {
		struct sums sums = sum_function(&trial->calls, function);
		if (!sums.seen)
			continue;
		cr_assert_lt(count, profile.count, "seed %lu", trial->seed);
		const struct rt_profile_row *row = &profile.items[count++];
		cr_assert(row->subject == function && row->calls == sums.calls &&
				  row->inlined_calls == sums.inlined_calls &&
				  row->untimed_calls == sums.untimed_calls &&
				  row->samples == sums.samples &&
				  row->measures[RT_MEASURE_SELF].ns == sums.self &&
				  row->measures[RT_MEASURE_TOTAL].ns == sums.total &&
				  row->measures[RT_MEASURE_MIN].ns == sums.min &&
				  row->measures[RT_MEASURE_MAX].ns == sums.max,
			  "seed %lu, f%u", trial->seed, function);
	}
	cr_assert_eq(count, profile.count, "seed %lu", trial->seed);
}

Test(agreement, the_profile_is_that_of_the_model)
{
	run_trials(check_profile);
}

static uint32_t child_of(const struct rt_tree *tree, uint32_t parent, uint32_t callee)
{
	uint32_t child = tree->first_child[parent];
	while (child && tree->paths.all.items[child].callee != callee)
		child = tree->next_sibling[child];
	return child;
}

/* Takes each of the model's calls out of the tree, which must leave nothing. */
static void check_tree(struct trial *trial)
{
	RT_CLEANUP(rt_tree_free) struct rt_tree tree = {0};
	RT_MUST(rt_tree_build(&trial->selection, RT_TREE_BY_CALLEE, &tree));
	struct rt_call_path *nodes = tree.paths.all.items;
	rt_time *totals = tree.totals.items;
	bool misplaced = false;
	for (uint32_t i = 1; i < tree.totals.count; i++)
		misplaced |= tree.next_sibling[i] &&
			     totals[i][RT_NS] < totals[tree.next_sibling[i]][RT_NS];
	cr_assert_not(misplaced, "seed %lu", trial->seed);

	RT_CLEANUP(rt_free) uint32_t *node_of = calloc(trial->calls.count + 1, sizeof(uint32_t));
	RT_CLEANUP(rt_free) bool *used = calloc(tree.totals.count, sizeof(bool));
	for (size_t i = 0; i < trial->calls.count; i++) {
		const struct rt_model_call *call = &trial->calls.items[i];
		uint32_t parent = call->caller < 0 ? 0 : node_of[call->caller];
		uint32_t node = node_of[i] = child_of(&tree, parent, call->callee);
		if (!node)
			cr_assert_fail("seed %lu, call %zu", trial->seed, i);
		used[node] = true;
		nodes[node].calls -= call->origin == RT_FRAME_CALLED;
		nodes[node].untimed_calls -= call->untimed && call->end != RT_END_SUSPENDED;
		totals[node][RT_NS] -= total_of(call);
		nodes[node].self[RT_NS] -= total_of(call);
		nodes[parent].self[RT_NS] += total_of(call);
	}
	for (uint32_t i = 1; i < tree.totals.count; i++) {
		if (!used[i] || nodes[i].calls || nodes[i].untimed_calls || totals[i][RT_NS] ||
		    nodes[i].self[RT_NS])
			cr_assert_fail("seed %lu, node %u", trial->seed, i);
	}
}

Test(agreement, the_tree_is_that_of_the_model)
{
	run_trials(check_tree);
}

static void check_callers(struct trial *trial)
{
	RT_CLEANUP(rt_tree_free) struct rt_tree tree = {0};
	RT_CLEANUP(rt_tree_free) struct rt_tree inverted = {0};
	RT_MUST(rt_tree_build(&trial->selection, RT_TREE_BY_CALLEE, &tree));
	RT_MUST(rt_tree_invert(&tree, trial->selection.trace, "f1", 0, &inverted));
	struct sums left = sum_function(&trial->calls, 1);
	for (uint32_t i = inverted.first_child[0]; i; i = inverted.next_sibling[i]) {
		left.calls -= inverted.paths.all.items[i].calls;
		left.self -= inverted.paths.all.items[i].self[RT_NS];
		left.total -= inverted.totals.items[i][RT_NS];
	}
	cr_assert(!left.calls && !left.self && !left.total, "seed %lu", trial->seed);
}

Test(agreement, the_inverted_tree_holds_all_of_its_function)
{
	run_trials(check_callers);
}

static int compare_entries(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_model_call *a = *(void *const *)left;
	const struct rt_model_call *b = *(void *const *)right;
	return RT_COMPARE(a->start, b->start) ?: RT_COMPARE(a, b);
}

static void check_timeline(struct trial *trial)
{
	RT_CLEANUP(rt_vector_free) RT_VECTOR(const struct rt_model_call *) order = {0};
	RT_VECTOR_EACH (call, &trial->calls)
		RT_MUST(RT_VECTOR_PUSH(&order, call));
	RT_VECTOR_SORT(&order, compare_entries, NULL);

	RT_CLEANUP(rt_timeline_close_at) struct rt_timeline *timeline = NULL;
	RT_MUST(rt_timeline_open(&trial->selection, &timeline));
	const struct rt_call *call;
	for (size_t i = 0; i < order.count; i++) {
		const struct rt_model_call *model = order.items[i];
		RT_MUST(rt_timeline_next(timeline, &call));
		if (!call || call->thread != model->thread || call->callee != model->callee ||
		    call->depth != model->depth || call->origin != model->origin ||
		    call->end != model->end || call->untimed != model->untimed ||
		    (int64_t)call->start_ns != model->start ||
		    (int64_t)call->duration_ns != model->stop - model->start)
			cr_assert_fail("seed %lu, call %zu", trial->seed, i);
	}
	RT_MUST(rt_timeline_next(timeline, &call));
	cr_assert_null(call, "seed %lu", trial->seed);
}

Test(agreement, the_timeline_is_that_of_the_model)
{
	run_trials(check_timeline);
}
