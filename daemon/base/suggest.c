#include "base/suggest.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_COMPARED = 128
};

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][MAX_COMPARED + 1] = {0};
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];
		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			size_t change = tolower((unsigned char)a[i - 1]) !=
					tolower((unsigned char)b[j - 1]);
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + change);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

/* SIZE_MAX if `name` is not near. A name that holds what was typed ranks after every slip. */
static size_t distance_to(const char *typed, const char *name)
{
	size_t typed_length = strlen(typed);
	size_t length = strlen(name);
	size_t longer = MAX(typed_length, length);
	size_t allowed = MAX(typed_length / 3, 1);
	if (longer <= MAX_COMPARED && longer - MIN(typed_length, length) <= allowed) {
		size_t distance = edit_distance(typed, typed_length, name, length);
		if (distance <= allowed)
			return distance;
	}
	return typed_length > 1 && strcasestr(name, typed) ? allowed + length : SIZE_MAX;
}

void rt_suggestions_consider(struct rt_suggestions *suggestions, const char *name)
{
	struct rt_suggestion moving = {name, distance_to(suggestions->typed, name)};
	if (moving.distance == SIZE_MAX)
		return;
	for (size_t i = 0; i < suggestions->count; i++) {
		struct rt_suggestion held = suggestions->nearest[i];
		if (strcmp(held.name, name) == 0)
			return;
		if (moving.distance < held.distance) {
			suggestions->nearest[i] = moving;
			moving = held;
		}
	}
	if (suggestions->count < RT_MAX_SUGGESTIONS)
		suggestions->nearest[suggestions->count++] = moving;
}

struct rt_error *rt_suggestions_advise(const struct rt_suggestions *suggestions,
				       struct rt_error *cause, const char *otherwise)
{
	const struct rt_suggestion *near = suggestions->nearest;
	switch (suggestions->count) {
	case 0:
		return rt_error_advise(cause, "%s", otherwise);
	case 1:
		return rt_error_advise(cause, "did you mean '%s'?", near[0].name);
	case 2:
		return rt_error_advise(cause, "did you mean '%s' or '%s'?", near[0].name,
				       near[1].name);
	default:
		return rt_error_advise(cause, "did you mean '%s', '%s' or '%s'?", near[0].name,
				       near[1].name, near[2].name);
	}
}
