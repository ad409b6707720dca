#include "collect/choice/pattern_index.h"

#include "base/order.h"

static bool is_exact(const struct rt_indexed_pattern *entry)
{
	return !entry->pattern.glob[entry->stem];
}

/* Within a kind, those with wildcards come first. */
static int compare(const struct rt_indexed_pattern *entry, enum rt_pattern_kind kind, bool exact,
		   const char *glob)
{
	return RT_COMPARE(entry->pattern.kind, kind)
		       ?: RT_COMPARE(is_exact(entry), exact) ?: strcmp(entry->pattern.glob, glob);
}

static int compare_entries(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_indexed_pattern *other = right;
	return compare(left, other->pattern.kind, is_exact(other), other->pattern.glob);
}

struct rt_error *rt_pattern_index_make(const struct rt_choice *choice, rt_pattern_index *out)
{
	for (size_t i = 0; i < choice->count; i++) {
		const struct rt_pattern *pattern = &choice->patterns[i];
		RT_TRY(RT_VECTOR_PUSH(out, (struct rt_indexed_pattern){
						   *pattern, strcspn(pattern->glob, "*?[\\"), i}));
	}
	RT_VECTOR_SORT(out, compare_entries, NULL);
	return NULL;
}

static bool glob_matches(const struct rt_indexed_pattern *entry, const struct rt_name_forms *forms)
{
	for (size_t i = 0; i < forms->count; i++) {
		if (strncmp(entry->pattern.glob, forms->all[i], entry->stem) == 0 &&
		    rt_glob_matches(entry->pattern.glob, forms->all[i]))
			return true;
	}
	return false;
}

void rt_pattern_index_find(const rt_pattern_index *index, enum rt_pattern_kind kind,
			   const char *function, struct rt_matches *out)
{
	const struct rt_indexed_pattern *all = index->items;
	out->count = 0;
	size_t at = RT_BISECT(i, index->count, all[i].pattern.kind < kind);
	if (at == index->count || all[at].pattern.kind != kind)
		return;
	struct rt_name_forms forms;
	rt_find_name_forms(function, &forms);
	for (; at < index->count && all[at].pattern.kind == kind && !is_exact(&all[at]); at++) {
		if (glob_matches(&all[at], &forms))
			out->places[out->count++] = all[at].place;
	}
	for (const char *const *form = forms.all; form < forms.all + forms.count; form++) {
		at = RT_BISECT(i, index->count, compare(&all[i], kind, true, *form) < 0);
		for (; at < index->count && compare(&all[at], kind, true, *form) == 0; at++)
			out->places[out->count++] = all[at].place;
	}
}
