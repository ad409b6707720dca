/* The user's --only, --skip, --stack, --args and --module. */
#pragma once

#include "proto/choice.h"

/* Stands for a type argument that could be any type. No "?" in a glob covers it. */
#define RT_ANY_TYPE "\1\1\1\1\1\1\1\1"

/* Copies them from the text of RT_CHOICE_VARIABLE, while no other call here is made. */
void rt_patterns_load(const char *text);

bool rt_patterns_have(enum rt_pattern_kind kind);

static inline bool rt_patterns_filter_methods(void)
{
	return rt_patterns_have(RT_PATTERN_ONLY) || rt_patterns_have(RT_PATTERN_SKIP) ||
	       rt_patterns_have(RT_PATTERN_STACK) || rt_patterns_have(RT_PATTERN_ARGS) ||
	       rt_patterns_have(RT_PATTERN_WHEN);
}

bool rt_patterns_add_module(const char *path);

/* For a name with RT_ANY_TYPE in it, whether they could allow some instantiation. */
bool rt_patterns_allow_method(const char *name);
bool rt_patterns_could_want_values(const char *name);

/* And whether some pattern could match one instantiation, and not another. */
bool rt_patterns_tell_apart(const char *name);

/* Whether --jit was given, and whether that leaves every method without probes. */
bool rt_patterns_watch_jit(void);
bool rt_patterns_forbid_probes(void);

/* At any time, even during a load: a probe may define an instantiation then. */
bool rt_patterns_want(enum rt_pattern_kind kind, const char *name);
