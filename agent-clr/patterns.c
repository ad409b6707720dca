#include "agent-clr/patterns.h"

#include <pthread.h>
#include <stdlib.h>

static struct rt_choice choice;
/* For rt_patterns_want(). */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

void rt_patterns_load(const char *text)
{
	static char *copy;
	pthread_mutex_lock(&loading);
	free(copy);
	copy = strdup(text);
	rt_choice_parse(copy, &choice);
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

static bool any_matches(enum rt_pattern_kind kind, bool (*matches)(const char *, const char *),
			const char *subject)
{
	for (size_t i = 0; i < choice.count; i++) {
		if (choice.patterns[i].kind == kind &&
		    (!matches || matches(choice.patterns[i].glob, subject)))
			return true;
	}
	return false;
}

bool rt_patterns_have(enum rt_pattern_kind kind)
{
	return any_matches(kind, NULL, NULL);
}

bool rt_patterns_add_module(const char *path)
{
	return any_matches(RT_PATTERN_MODULE, rt_pattern_matches_module, path);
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

static bool could_match(const char *glob, const char *name)
{
	if (rt_pattern_matches_function(glob, name))
		return true;
	size_t length = strlen(glob);
	if (!strstr(name, RT_ANY_TYPE) || length >= RT_MAX_NAME_BYTES)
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

bool rt_patterns_could_want_values(const char *name)
{
	return any_matches(RT_PATTERN_ARGS, could_match, name);
}

bool rt_patterns_allow_method(const char *name)
{
	if (any_matches(RT_PATTERN_SKIP, rt_pattern_matches_function, name))
		return false;
	char method[RT_MAX_NAME_BYTES];
	return !rt_patterns_have(RT_PATTERN_ONLY) ||
	       any_matches(RT_PATTERN_ONLY, could_match, name) ||
	       (rt_strip_state_machine(name, method) &&
		any_matches(RT_PATTERN_ONLY, could_match, method)) ||
	       any_matches(RT_PATTERN_STACK, could_match, name) ||
	       rt_patterns_could_want_values(name);
}

bool rt_patterns_tell_apart(const char *name)
{
	char method[RT_MAX_NAME_BYTES];
	const bool is_machine = rt_strip_state_machine(name, method);
	for (const struct rt_pattern *at = choice.patterns; at < choice.patterns + choice.count;
	     at++) {
		if (at->kind != RT_PATTERN_MODULE && !rt_pattern_matches_function(at->glob, name) &&
		    (could_match(at->glob, name) || (is_machine && could_match(at->glob, method))))
			return true;
	}
	return false;
}

bool rt_patterns_want(enum rt_pattern_kind kind, const char *name)
{
	pthread_mutex_lock(&loading);
	bool wants = any_matches(kind, rt_pattern_matches_function, name);
	pthread_mutex_unlock(&loading);
	return wants;
}
