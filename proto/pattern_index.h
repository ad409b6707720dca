/* Finds the patterns that match a function, in a time that exact names do not add to. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "proto/choice.h"

struct rt_indexed_pattern {
	const char *glob;
	enum rt_pattern_kind kind;
	/* The bytes before its first wildcard. */
	uint32_t stem;
	/* Among the choice's patterns. */
	uint16_t place;
};

/* By kind; within one, those with wildcards come first. It borrows the choice's text. */
struct rt_pattern_index {
	size_t count;
	struct rt_indexed_pattern all[RT_MAX_PATTERNS];
};

struct rt_pattern_range {
	const struct rt_indexed_pattern *at, *end;
};

/* Places among the choice's patterns. */
struct rt_matches {
	size_t count;
	uint16_t places[RT_MAX_PATTERNS];
};

static inline bool rt_pattern_is_exact(const struct rt_indexed_pattern *entry)
{
	return !entry->glob[entry->stem];
}

static inline int rt_pattern_compare(const struct rt_indexed_pattern *entry, int kind,
				     bool is_exact, const char *glob)
{
	return (int)entry->kind - kind
		       ?: rt_pattern_is_exact(entry) - is_exact ?: strcmp(entry->glob, glob);
}

static inline int rt_patterns_compare(const void *left, const void *right)
{
	const struct rt_indexed_pattern *other = right;
	return rt_pattern_compare(left, other->kind, rt_pattern_is_exact(other), other->glob);
}

static inline void rt_pattern_index_make(const struct rt_choice *choice,
					 struct rt_pattern_index *out)
{
	for (size_t i = 0; i < choice->count; i++) {
		const struct rt_pattern *pattern = &choice->patterns[i];
		out->all[i] = (struct rt_indexed_pattern){pattern->glob, pattern->kind,
							  strcspn(pattern->glob, "*?[\\"), i};
	}
	out->count = choice->count;
	qsort(out->all, out->count, sizeof(*out->all), rt_patterns_compare);
}

/* The first that does not come before such a pattern. */
static inline const struct rt_indexed_pattern *
rt_pattern_index_seek(const struct rt_pattern_index *index, int kind, bool is_exact,
		      const char *glob)
{
	size_t low = 0;
	for (size_t high = index->count; low < high;) {
		const size_t middle = (low + high) / 2;
		if (rt_pattern_compare(&index->all[middle], kind, is_exact, glob) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return index->all + low;
}

static inline struct rt_pattern_range rt_patterns_of_kind(const struct rt_pattern_index *index,
							  enum rt_pattern_kind kind)
{
	return (struct rt_pattern_range){rt_pattern_index_seek(index, kind, false, ""),
					 rt_pattern_index_seek(index, kind + 1, false, "")};
}

static inline bool rt_pattern_matches_a_form(const struct rt_indexed_pattern *entry,
					     const struct rt_name_forms *forms)
{
	for (size_t i = 0; i < forms->count; i++) {
		if (strncmp(entry->glob, forms->all[i], entry->stem) == 0 &&
		    rt_glob_matches(entry->glob, forms->all[i]))
			return true;
	}
	return false;
}

/*
 * Whether rt_pattern_matches_function() is true for any of this kind. Unless `out` is NULL, it gets
 * them all, in no order.
 */
static inline bool rt_pattern_index_find(const struct rt_pattern_index *index,
					 enum rt_pattern_kind kind, const char *function,
					 struct rt_matches *out)
{
	if (out)
		out->count = 0;
	struct rt_pattern_range left = rt_patterns_of_kind(index, kind);
	if (left.at == left.end)
		return false;

	struct rt_name_forms forms;
	rt_find_name_forms(function, &forms);
	for (; left.at < left.end && !rt_pattern_is_exact(left.at); left.at++) {
		if (!rt_pattern_matches_a_form(left.at, &forms))
			continue;
		if (!out)
			return true;
		out->places[out->count++] = left.at->place;
	}
	for (const char *const *form = forms.all; form < forms.all + forms.count; form++) {
		left.at = rt_pattern_index_seek(index, kind, true, *form);
		for (; left.at < left.end && strcmp(left.at->glob, *form) == 0; left.at++) {
			if (!out)
				return true;
			out->places[out->count++] = left.at->place;
		}
	}
	return out && out->count;
}
