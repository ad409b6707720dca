#include "analyze/diff/matching.h"

#include <string.h>

#include "base/order.h"

/* Those that find no partner by all of these try again without the last, and so on. */
enum {
	KEY_NAME,
	KEY_SIGNATURE,
	KEY_FILE,
	KEY_MODULE,
	KEY_COUNT,
};

struct candidate {
	const char *keys[KEY_COUNT];
	/* For a function that is named by its address, which means nothing in another build. */
	uint64_t build;
	enum rt_side side;
	const struct rt_profile_row *row;
};

typedef RT_VECTOR(struct candidate) candidate_list;

static int compare_keys(const struct candidate *a, const struct candidate *b, int key_count)
{
	int order = RT_COMPARE(a->build, b->build);
	for (int i = 0; !order && i < key_count; i++)
		order = strcmp(a->keys[i], b->keys[i]);
	return order;
}

static int compare_candidates(const void *left, const void *right, void *context)
{
	(void)context;
	const struct candidate *a = left, *b = right;
	return compare_keys(a, b, KEY_COUNT) ?: RT_COMPARE(a->row->subject, b->row->subject);
}

static struct rt_error *add_match(struct rt_matching *matching, const struct candidate *first,
				  const struct candidate *end)
{
	struct rt_match match = {0};
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++) {
		match.rows[side] = matching->rows.items + matching->rows.count;
		for (const struct candidate *each = first; each < end; each++) {
			if (each->side == side)
				match.rows[side][match.counts[side]++] = each->row;
		}
		matching->rows.count += match.counts[side];
	}
	return RT_VECTOR_PUSH(&matching->matches, match);
}

/* Takes out the runs that agree in `key_count` keys: those with both sides, or all. */
static struct rt_error *take_runs(struct rt_matching *matching, candidate_list *candidates,
				  int key_count, bool takes_all)
{
	size_t kept = 0;
	for (size_t first = 0, end = 0; first < candidates->count; first = end) {
		struct candidate *items = candidates->items;
		bool has_both = false;
		for (; end < candidates->count &&
		       !compare_keys(&items[first], &items[end], key_count);
		     end++)
			has_both |= items[end].side != items[first].side;
		if (has_both || takes_all) {
			RT_TRY(add_match(matching, items + first, items + end));
			continue;
		}
		memmove(items + kept, items + first, (end - first) * sizeof(*items));
		kept += end - first;
	}
	candidates->count = kept;
	return NULL;
}

struct rt_error *rt_match_functions(struct rt_trace *const traces[RT_SIDE_COUNT],
				    const rt_profile profiles[RT_SIDE_COUNT],
				    struct rt_matching *matching)
{
	RT_CLEANUP(rt_vector_free) candidate_list candidates = {0};
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++) {
		const struct rt_trace *trace = traces[side];
		RT_VECTOR_EACH (row, &profiles[side]) {
			const struct rt_trace_function *function =
				&trace->functions.items[row->subject];
			const struct rt_trace_module *module =
				&trace->modules.items[function->module];
			struct candidate candidate = {{function->name, function->signature,
						       basename(function->file), module->name},
						      strstr(function->name, "+0x") ? module->build
										    : 0,
						      side,
						      row};
			RT_TRY(RT_VECTOR_PUSH(&candidates, candidate));
		}
	}
	RT_VECTOR_SORT(&candidates, compare_candidates, NULL);
	/* All at once, as the matches point into it. */
	RT_TRY(RT_VECTOR_RESERVE(&matching->rows, candidates.count));
	for (int key_count = KEY_COUNT; key_count > 0; key_count--)
		RT_TRY(take_runs(matching, &candidates, key_count, false));
	return take_runs(matching, &candidates, KEY_COUNT, true);
}

void rt_matching_free(struct rt_matching *matching)
{
	rt_vector_free(&matching->matches);
	rt_vector_free(&matching->rows);
}
