#include "collect/chooser.h"

#include <limits.h>
#include <stdio.h>

#include "base/suggest.h"
#include "base/units.h"
#include "collect/modes.h"
#include "proto/clock.h"

enum {
	TRIGGER_PATIENCE_S = 10
};

struct rt_chooser {
	RT_VECTOR(char) text;
	char *lines;
	/* The triggers are its first patterns. */
	struct rt_choice choice;
	double budget;
	struct rt_flight_plan flight;
	uint64_t made_ns;
	bool is_fast, is_summary;

	pthread_mutex_t lock;
	struct outcome {
		bool matched, was_doubted;
		struct rt_suggestions near;
	} outcomes[RT_MAX_PATTERNS];
	/* Every name that has been among the suggestions. */
	RT_VECTOR(char *) names;
};

static struct rt_error *add_lines(struct rt_chooser *chooser, enum rt_pattern_kind kind,
				  const rt_texts *globs)
{
	RT_VECTOR_EACH (glob, globs) {
		if (!**glob || strchr(*glob, '\n'))
			return rt_error_new(
				"a pattern cannot be empty or hold a newline; '?' matches one");
		RT_TRY(RT_VECTOR_PUSH(&chooser->text, (char)kind));
		for (const char *letter = *glob; *letter; letter++)
			RT_TRY(RT_VECTOR_PUSH(&chooser->text, *letter));
		RT_TRY(RT_VECTOR_PUSH(&chooser->text, '\n'));
	}
	return NULL;
}

static struct rt_error *parse_text(struct rt_chooser *chooser)
{
	RT_TRY(RT_VECTOR_PUSH(&chooser->text, '\0'));
	chooser->lines = strdup(chooser->text.items);
	if (!chooser->lines)
		return rt_error_no_memory();
	rt_choice_parse(chooser->lines, &chooser->choice);
	for (size_t i = 0; i < chooser->choice.count; i++)
		chooser->outcomes[i].near.typed = chooser->choice.patterns[i].glob;
	return NULL;
}

struct rt_error *rt_chooser_new(const struct rt_choice_options *options, struct rt_chooser **out)
{
	if (options->only.count + options->skip.count + options->modules.count +
		    options->stacks.count + options->flight.triggers.count +
		    options->patches.count + options->args.count >
	    RT_MAX_PATTERNS)
		return rt_error_new("there are more than %d patterns; join some with '*'",
				    RT_MAX_PATTERNS);
	RT_CLEANUP(rt_chooser_free_at) struct rt_chooser *chooser = calloc(1, sizeof(*chooser));
	if (!chooser)
		return rt_error_no_memory();
	chooser->budget = (double)options->budget / RT_WHOLE_SHARE;
	chooser->is_fast = options->fast;
	chooser->is_summary = options->summary;
	RT_TRY(rt_check_modes(options));
	RT_TRY(rt_flight_plan_make(&options->flight, &chooser->flight));
	chooser->made_ns = rt_clock_ns(CLOCK_MONOTONIC);
	RT_VECTOR_EACH (trigger, &chooser->flight.triggers)
		RT_TRY(add_lines(chooser, RT_PATTERN_WHEN,
				 &(rt_texts){(const char **)&trigger->glob, 1, 0}));
	RT_TRY(add_lines(chooser, RT_PATTERN_ONLY, &options->only));
	RT_TRY(add_lines(chooser, RT_PATTERN_STACK, &options->stacks));
	RT_TRY(add_lines(chooser, RT_PATTERN_PATCH, &options->patches));
	RT_TRY(add_lines(chooser, RT_PATTERN_ARGS, &options->args));
	RT_TRY(add_lines(chooser, RT_PATTERN_SKIP, &options->skip));
	RT_TRY(add_lines(chooser, RT_PATTERN_MODULE, &options->modules));
	if (options->jit)
		RT_TRY(RT_VECTOR_PUSH(&chooser->text, (char)RT_PATTERN_JIT));
	RT_TRY(parse_text(chooser));
	*out = RT_TAKE(chooser);
	return NULL;
}

struct rt_error *rt_chooser_read(const char *text, struct rt_chooser **out)
{
	RT_CLEANUP(rt_chooser_free_at) struct rt_chooser *chooser = calloc(1, sizeof(*chooser));
	if (!chooser)
		return rt_error_no_memory();
	for (; *text; text++)
		RT_TRY(RT_VECTOR_PUSH(&chooser->text, *text));
	RT_TRY(parse_text(chooser));
	*out = RT_TAKE(chooser);
	return NULL;
}

void rt_chooser_free(struct rt_chooser *chooser)
{
	RT_VECTOR_EACH (name, &chooser->names)
		free(*name);
	rt_vector_free(&chooser->names);
	rt_vector_free(&chooser->text);
	rt_flight_plan_free(&chooser->flight);
	free(chooser->lines);
	free(chooser);
}

const char *rt_chooser_text(const struct rt_chooser *chooser)
{
	return chooser->text.items;
}

const struct rt_choice *rt_chooser_choice(const struct rt_chooser *chooser)
{
	return &chooser->choice;
}

/* Without memory there is one suggestion fewer. */
static void note_outcome(struct rt_chooser *chooser, size_t pattern, bool matches, const char *name)
{
	RT_LOCK(&chooser->lock);
	struct outcome *outcome = &chooser->outcomes[pattern];
	outcome->matched |= matches;
	if (outcome->matched)
		return;
	RT_CLEANUP(rt_free) char *copy = strdup(name);
	struct rt_error *err = RT_VECTOR_RESERVE(&chooser->names, chooser->names.count + 1);
	if (copy && !err)
		rt_suggestions_consider(&outcome->near, copy);
	rt_error_free(err);
	for (size_t i = 0; copy && i < outcome->near.count; i++) {
		if (outcome->near.nearest[i].name == copy)
			chooser->names.items[chooser->names.count++] = RT_TAKE(copy);
	}
}

bool rt_chooser_wants(struct rt_chooser *chooser, const char *function)
{
	bool has_only = false, is_among_only = false, is_skipped = false;
	for (size_t i = 0; i < chooser->choice.count; i++) {
		const struct rt_pattern *pattern = &chooser->choice.patterns[i];
		if (pattern->kind == RT_PATTERN_MODULE || pattern->kind == RT_PATTERN_PATCH ||
		    pattern->kind == RT_PATTERN_WHEN)
			continue;
		bool matches = rt_pattern_matches_function(pattern->glob, function);
		note_outcome(chooser, i, matches, function);
		has_only |= pattern->kind == RT_PATTERN_ONLY;
		*(pattern->kind == RT_PATTERN_SKIP ? &is_skipped : &is_among_only) |= matches;
	}
	bool is_usual = (is_among_only || !has_only) && !rt_choice_forbids_probes(&chooser->choice);
	return (is_usual || rt_chooser_adds(chooser, function)) && !is_skipped;
}

bool rt_chooser_gives_module(struct rt_chooser *chooser, const char *path, const char *mark)
{
	char name[NAME_MAX + 1];
	snprintf(name, sizeof(name), "%s", basename(path));
	char *suffix = strrchr(name, '.');
	if (suffix && strcmp(suffix, ".dll") == 0)
		*suffix = '\0';
	bool is_among_them = false;
	for (size_t i = 0; i < chooser->choice.count; i++) {
		const struct rt_pattern *pattern = &chooser->choice.patterns[i];
		if (pattern->kind != RT_PATTERN_MODULE || !strstr(pattern->glob, mark))
			continue;
		bool matches = rt_pattern_matches_module(pattern->glob, path);
		note_outcome(chooser, i, matches, name);
		is_among_them |= matches;
	}
	return is_among_them;
}

bool rt_chooser_see_module(struct rt_chooser *chooser, const char *path)
{
	return rt_chooser_gives_module(chooser, path, "") ||
	       !rt_chooser_has(chooser, RT_PATTERN_MODULE);
}

bool rt_chooser_has(const struct rt_chooser *chooser, enum rt_pattern_kind kind)
{
	for (size_t i = 0; i < chooser->choice.count; i++) {
		if (chooser->choice.patterns[i].kind == kind)
			return true;
	}
	return false;
}

bool rt_chooser_filters_functions(const struct rt_chooser *chooser)
{
	for (size_t i = 0; i < chooser->choice.count; i++) {
		enum rt_pattern_kind kind = chooser->choice.patterns[i].kind;
		if (kind != RT_PATTERN_MODULE && kind != RT_PATTERN_WHEN)
			return true;
	}
	return false;
}

bool rt_chooser_may_patch(const struct rt_chooser *chooser)
{
	return rt_chooser_has(chooser, RT_PATTERN_MODULE) ||
	       rt_chooser_has(chooser, RT_PATTERN_PATCH);
}

bool rt_chooser_adds(struct rt_chooser *chooser, const char *function)
{
	bool is_added = false;
	for (size_t i = 0; i < chooser->choice.count; i++) {
		const struct rt_pattern *pattern = &chooser->choice.patterns[i];
		if (pattern->kind != RT_PATTERN_PATCH)
			continue;
		bool matches = rt_pattern_matches_function(pattern->glob, function);
		note_outcome(chooser, i, matches, function);
		is_added |= matches;
	}
	return is_added;
}

bool rt_chooser_adds_unnamed(const struct rt_chooser *chooser, const char *path)
{
	for (size_t i = 0; i < chooser->choice.count; i++) {
		const struct rt_pattern *pattern = &chooser->choice.patterns[i];
		const char *offset = strstr(pattern->glob, "+0x");
		char module[NAME_MAX + 1];
		snprintf(module, sizeof(module), "%.*s",
			 offset ? (int)(offset - pattern->glob) : NAME_MAX, pattern->glob);
		if (pattern->kind == RT_PATTERN_PATCH && (offset || strpbrk(module, "*")) &&
		    rt_glob_matches(module, basename(path)))
			return true;
	}
	return false;
}

static bool any_matches(const struct rt_chooser *chooser, enum rt_pattern_kind kind,
			const char *function)
{
	for (size_t i = 0; i < chooser->choice.count; i++) {
		const struct rt_pattern *pattern = &chooser->choice.patterns[i];
		if (pattern->kind == kind && rt_pattern_matches_function(pattern->glob, function))
			return true;
	}
	return false;
}

bool rt_chooser_wants_stacks(const struct rt_chooser *chooser, const char *function)
{
	return any_matches(chooser, RT_PATTERN_STACK, function);
}

bool rt_chooser_wants_values(const struct rt_chooser *chooser, const char *function)
{
	return any_matches(chooser, RT_PATTERN_ARGS, function);
}

bool rt_chooser_names(const struct rt_chooser *chooser, const char *function)
{
	char bare[RT_MAX_NAME_BYTES];
	rt_strip_type_arguments(function, bare);
	for (size_t i = 0; i < chooser->choice.count; i++) {
		const struct rt_pattern *pattern = &chooser->choice.patterns[i];
		if (pattern->kind != RT_PATTERN_SKIP && pattern->kind != RT_PATTERN_MODULE &&
		    (strcmp(pattern->glob, function) == 0 || strcmp(pattern->glob, bare) == 0))
			return true;
	}
	return false;
}

bool rt_chooser_is_fast(const struct rt_chooser *chooser)
{
	return chooser->is_fast;
}

bool rt_chooser_keeps_timed(const struct rt_chooser *chooser, const char *function)
{
	return rt_chooser_names(chooser, function) || rt_chooser_wants_stacks(chooser, function) ||
	       rt_chooser_wants_values(chooser, function);
}

bool rt_chooser_is_summary(const struct rt_chooser *chooser)
{
	return chooser->is_summary;
}

struct rt_flight_plan *rt_chooser_flight(struct rt_chooser *chooser)
{
	return chooser->flight.keep_ns ? &chooser->flight : NULL;
}

uint32_t rt_chooser_trigger(struct rt_chooser *chooser, const char *function)
{
	const struct rt_trigger *triggers = chooser->flight.triggers.items;
	uint32_t shortest = 0;
	for (uint32_t i = 0; i < chooser->flight.triggers.count; i++) {
		bool matches = rt_pattern_matches_function(triggers[i].glob, function);
		note_outcome(chooser, i, matches, function);
		if (matches &&
		    (!shortest || triggers[i].limit_ns < triggers[shortest - 1].limit_ns))
			shortest = i + 1;
	}
	return shortest;
}

struct rt_error *rt_chooser_next_idle_trigger(struct rt_chooser *chooser)
{
	if (rt_clock_ns(CLOCK_MONOTONIC) - chooser->made_ns < TRIGGER_PATIENCE_S * 1000000000ULL)
		return NULL;
	RT_LOCK(&chooser->lock);
	for (size_t i = 0; i < chooser->flight.triggers.count; i++) {
		struct outcome *outcome = &chooser->outcomes[i];
		if (outcome->matched || outcome->was_doubted)
			continue;
		outcome->was_doubted = true;
		return rt_suggestions_advise(
			&outcome->near,
			rt_error_new("in the first %d s, --when '%s' matched no function that ran",
				     TRIGGER_PATIENCE_S, outcome->near.typed),
			"a name includes its namespace and class");
	}
	return NULL;
}

bool rt_chooser_watches_jit(const struct rt_chooser *chooser)
{
	return chooser->choice.watches_jit;
}

double rt_chooser_budget(const struct rt_chooser *chooser)
{
	return chooser->budget;
}

/* A trigger sees only the functions that are recorded. */
static bool may_be_left_out(const struct rt_chooser *chooser, const struct rt_pattern *pattern)
{
	for (size_t i = 0; pattern->kind == RT_PATTERN_WHEN && i < chooser->choice.count; i++) {
		enum rt_pattern_kind kind = chooser->choice.patterns[i].kind;
		if (kind == RT_PATTERN_ONLY || kind == RT_PATTERN_SKIP)
			return true;
	}
	return false;
}

struct rt_error *rt_chooser_next_unmatched(const struct rt_chooser *chooser, size_t *next)
{
	while (*next < chooser->choice.count && chooser->outcomes[*next].matched)
		++*next;
	if (*next == chooser->choice.count)
		return NULL;
	const struct rt_pattern *pattern = &chooser->choice.patterns[*next];
	const struct rt_suggestions *near = &chooser->outcomes[(*next)++].near;
	if (pattern->kind == RT_PATTERN_MODULE)
		return rt_suggestions_advise(
			near,
			rt_error_new("--module '%s' matches no module that was loaded",
				     pattern->glob),
			"give the name of its file");
	if (pattern->kind == RT_PATTERN_PATCH)
		return rt_suggestions_advise(
			near,
			rt_error_new("--patch '%s' matches no function in a module that was loaded",
				     pattern->glob),
			"a name includes its namespace and class");
	if (may_be_left_out(chooser, pattern))
		return rt_suggestions_advise(near,
					     rt_error_new("--when '%s' matches no function that "
							  "--only and --skip let through",
							  pattern->glob),
					     "a trigger sees only the functions that are recorded");
	return rt_suggestions_advise(
		near,
		rt_error_new("--%s '%s' matches no function that ran",
			     rt_pattern_option(pattern->kind), pattern->glob),
		"a name includes its namespace and class, and the framework's methods need "
		"--module");
}

bool rt_chooser_has_failed(const struct rt_chooser *chooser)
{
	for (size_t i = 0; i < chooser->choice.count; i++) {
		if (!chooser->outcomes[i].matched)
			return true;
	}
	return false;
}
