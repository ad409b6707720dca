#include "agent-clr/patterns.h"

#include <pthread.h>
#include <sys/param.h>

#include "proto/pattern_index.h"

static struct rt_choice choice;
static struct rt_pattern_index patterns;
/* For rt_patterns_want(). */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

void rt_patterns_load(const char *text)
{
	static char *copy;
	pthread_mutex_lock(&loading);
	free(copy);
	copy = strdup(text);
	rt_choice_parse(copy, &choice);
	rt_pattern_index_make(&choice, &patterns);
	pthread_mutex_unlock(&loading);
}

bool rt_patterns_watch_jit(void)
{
	return choice.watches_jit;
}

bool rt_patterns_forbid_probes(void)
{
	return rt_choice_forbids_probes(&choice);
}

bool rt_patterns_have(enum rt_pattern_kind kind)
{
	const struct rt_pattern_range those = rt_patterns_of_kind(&patterns, kind);
	return those.at < those.end;
}

bool rt_patterns_add_module(const char *path)
{
	for (struct rt_pattern_range left = rt_patterns_of_kind(&patterns, RT_PATTERN_MODULE);
	     left.at < left.end; left.at++) {
		if (rt_pattern_matches_module(left.at->glob, path))
			return true;
	}
	return false;
}

/*
 * Each position in the glob that the name so far could have led to is true in `reached`. A "[" is
 * taken both as itself and as the start of a set that holds every character: a match that is too
 * generous costs a probe, and the collector still drops the calls.
 */
static void advance(const char *glob, size_t length, bool *reached, char next)
{
	for (size_t i = length + 1; i--;) {
		if (!reached[i])
			continue;
		reached[i] = glob[i] == '*';
		if (glob[i] == next || glob[i] == '?')
			reached[i + 1] = true;
		if (glob[i] == '\\' && glob[i + 1] == next)
			reached[i + 2] = true;
		const char *close = glob[i] == '[' ? strchr(glob + i + 1, ']') : NULL;
		if (close)
			reached[close + 1 - glob] = true;
	}
}

/* `fixed` is the length of what comes before the name's first RT_ANY_TYPE. */
static bool could_match(const struct rt_indexed_pattern *pattern, const char *name, size_t fixed)
{
	const char *glob = pattern->glob;
	if (!name[fixed] || strncmp(glob, name, MIN(pattern->stem, fixed)) != 0)
		return false;
	size_t length = strlen(glob);
	if (length >= RT_MAX_NAME_BYTES)
		return false;

	bool reached[RT_MAX_NAME_BYTES];
	memset(reached, false, length + 1);
	reached[0] = true;
	for (;; name++) {
		for (size_t i = 0; i < length; i++)
			reached[i + 1] |= reached[i] && (glob[i] == '*' || *name == *RT_ANY_TYPE);
		if (!*name)
			return reached[length];
		if (*name != *RT_ANY_TYPE)
			advance(glob, length, reached, *name);
	}
}

static size_t fixed_length(const char *name)
{
	return strcspn(name, RT_ANY_TYPE);
}

/* Of the patterns of this kind, for some type arguments in place of each RT_ANY_TYPE. */
static bool any_could_match(enum rt_pattern_kind kind, const char *name)
{
	if (rt_pattern_index_find(&patterns, kind, name, NULL))
		return true;
	const size_t fixed = fixed_length(name);
	if (!name[fixed])
		return false;
	for (struct rt_pattern_range left = rt_patterns_of_kind(&patterns, kind);
	     left.at < left.end; left.at++) {
		if (could_match(left.at, name, fixed))
			return true;
	}
	return false;
}

bool rt_patterns_could_want_values(const char *name)
{
	return any_could_match(RT_PATTERN_ARGS, name);
}

bool rt_patterns_allow_method(const char *name)
{
	if (rt_pattern_index_find(&patterns, RT_PATTERN_SKIP, name, NULL))
		return false;
	char method[RT_MAX_NAME_BYTES];
	return !rt_patterns_have(RT_PATTERN_ONLY) || any_could_match(RT_PATTERN_ONLY, name) ||
	       (rt_strip_state_machine(name, method) && any_could_match(RT_PATTERN_ONLY, method)) ||
	       any_could_match(RT_PATTERN_STACK, name) || rt_patterns_could_want_values(name);
}

bool rt_patterns_tell_apart(const char *name)
{
	char method[RT_MAX_NAME_BYTES];
	const bool is_machine = rt_strip_state_machine(name, method);
	const size_t fixed = fixed_length(name), of_method = is_machine ? fixed_length(method) : 0;
	for (const struct rt_indexed_pattern *at = patterns.all; at < patterns.all + patterns.count;
	     at++) {
		if (at->kind != RT_PATTERN_MODULE &&
		    (could_match(at, name, fixed) ||
		     (is_machine && could_match(at, method, of_method))) &&
		    !rt_pattern_matches_function(at->glob, name))
			return true;
	}
	return false;
}

bool rt_patterns_want(enum rt_pattern_kind kind, const char *name)
{
	pthread_mutex_lock(&loading);
	bool wants = rt_pattern_index_find(&patterns, kind, name, NULL);
	pthread_mutex_unlock(&loading);
	return wants;
}
