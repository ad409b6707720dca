/* Which functions the user chose to record. The collector and the CLR agent must agree on it. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* One line for each pattern: its rt_pattern_kind, and then the glob. */
#define RT_CHOICE_VARIABLE "RINGTRACE_CHOICE"

enum rt_pattern_kind {
	RT_PATTERN_ONLY = '+',
	RT_PATTERN_SKIP = '-',
	/* Adds to the modules that are recorded by default. */
	RT_PATTERN_MODULE = 'm',
	/* Has no glob, and is not among the patterns: it asks for what the JIT does. */
	RT_PATTERN_JIT = 'j',
	/* The stack is stored at each entry. It is recorded even if no --only gives it. */
	RT_PATTERN_STACK = 's',
	/* A trigger's. It chooses nothing, and is here to be checked as the others are. */
	RT_PATTERN_WHEN = 'w',
	/* The same for its arguments and its result. */
	RT_PATTERN_ARGS = 'a',
	/* It is patched, in whatever module it is, and recorded even if no --only gives it. */
	RT_PATTERN_PATCH = 'p',
};

enum {
	RT_MAX_PATTERNS = 4096,
	/* Of the variable's value, with its NUL. */
	RT_MAX_CHOICE_BYTES = 64 << 10,
	RT_MAX_NAME_BYTES = 4096
};

struct rt_pattern {
	enum rt_pattern_kind kind;
	const char *glob;
};

struct rt_choice {
	bool watches_jit;
	size_t count;
	struct rt_pattern patterns[RT_MAX_PATTERNS];
};

/* Cuts `text` into lines in place. The choice points into it. */
static inline void rt_choice_parse(char *text, struct rt_choice *out)
{
	out->count = 0;
	out->watches_jit = false;
	for (char *line; (line = strsep(&text, "\n"));) {
		if (*line == RT_PATTERN_JIT)
			out->watches_jit = true;
		else if (*line && out->count < RT_MAX_PATTERNS)
			out->patterns[out->count++] = (struct rt_pattern){*line, line + 1};
	}
}

/* A probe changes what the JIT does, so under --jit only what was asked for gets one. */
static inline bool rt_choice_forbids_probes(const struct rt_choice *choice)
{
	for (size_t i = 0; choice->watches_jit && i < choice->count; i++) {
		if (choice->patterns[i].kind != RT_PATTERN_SKIP &&
		    choice->patterns[i].kind != RT_PATTERN_PATCH)
			return false;
	}
	return choice->watches_jit;
}

/* Of a pattern for functions. */
static inline const char *rt_pattern_option(enum rt_pattern_kind kind)
{
	if (kind == RT_PATTERN_WHEN)
		return "when";
	if (kind == RT_PATTERN_STACK)
		return "stack";
	if (kind == RT_PATTERN_ARGS)
		return "args";
	if (kind == RT_PATTERN_PATCH)
		return "patch";
	return kind == RT_PATTERN_ONLY ? "only" : "skip";
}

/* "Shop.Box<int>.Get" becomes "Shop.Box.Get". */
static inline void rt_strip_type_arguments(const char *name, char out[static RT_MAX_NAME_BYTES])
{
	size_t length = 0, depth = 0;
	for (; *name && length < RT_MAX_NAME_BYTES - 1; name++) {
		depth += *name == '<';
		if (!depth)
			out[length++] = *name;
		depth -= depth && *name == '>';
	}
	out[length] = '\0';
}

static inline bool rt_glob_matches(const char *glob, const char *name)
{
	return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

/* "Cart.Load [async]" and "Cart.Items [iterator Dispose]" lose their marks. False if there is none.
 */
static inline bool rt_strip_state_machine(const char *name, char out[static RT_MAX_NAME_BYTES])
{
	const char *mark = strstr(name, " [async") ?: strstr(name, " [iterator");
	if (!mark || mark - name >= RT_MAX_NAME_BYTES)
		return false;
	*(char *)mempcpy(out, name, mark - name) = '\0';
	return true;
}

/*
 * All that a pattern is held against, each once. One that leaves out the type arguments stands for
 * every instantiation, and one for an async method or an iterator stands for its state machine too.
 */
struct rt_name_forms {
	size_t count;
	const char *all[4];
	char method[RT_MAX_NAME_BYTES], bare[2][RT_MAX_NAME_BYTES];
};

static inline void rt_add_name_form(struct rt_name_forms *forms, const char *form)
{
	for (size_t i = 0; i < forms->count; i++) {
		if (strcmp(forms->all[i], form) == 0)
			return;
	}
	forms->all[forms->count++] = form;
}

static inline void rt_find_name_forms(const char *name, struct rt_name_forms *out)
{
	const char *const whole[] = {name, rt_strip_state_machine(name, out->method) ? out->method
										     : NULL};
	out->count = 0;
	for (size_t i = 0; i < 2 && whole[i]; i++) {
		rt_add_name_form(out, whole[i]);
		if (!strchr(whole[i], '>'))
			continue;
		rt_strip_type_arguments(whole[i], out->bare[i]);
		rt_add_name_form(out, out->bare[i]);
	}
}

static inline bool rt_pattern_matches_function(const char *glob, const char *name)
{
	struct rt_name_forms forms;
	rt_find_name_forms(name, &forms);
	for (size_t i = 0; i < forms.count; i++) {
		if (rt_glob_matches(glob, forms.all[i]))
			return true;
	}
	return false;
}

/* By the file's name, with or without ".dll" or the numbers after ".so", or by its whole path. */
static inline bool rt_pattern_matches_module(const char *glob, const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;
	size_t length = strlen(name);
	if (rt_glob_matches(glob, name) || (strchr(glob, '/') && rt_glob_matches(glob, path)))
		return true;
	if (length <= 4 || length >= RT_MAX_NAME_BYTES)
		return false;
	char stem[RT_MAX_NAME_BYTES];
	memcpy(stem, name, length + 1);
	while (strstr(stem, ".so.") || strcmp(stem + length - 4, ".dll") == 0) {
		*strrchr(stem, '.') = '\0';
		if (rt_glob_matches(glob, stem))
			return true;
	}
	return false;
}
