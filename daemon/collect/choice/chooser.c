#include "collect/choice/chooser.h"

#include <limits.h>
#include <stdio.h>

#include "base/order.h"
#include "base/units.h"
#include "collect/choice/modes.h"
#include "collect/choice/outcomes.h"
#include "proto/clock.h"

struct rt_chooser {
	RT_VECTOR(char) text;
	char *lines;
	/* The triggers are its first patterns. */
	struct rt_choice choice;
	struct rt_pattern_index index;
	double budget;
	struct rt_flight_plan flight;
	uint64_t made_ns;
	bool is_fast, is_summary;
	struct rt_outcomes outcomes;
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
	rt_pattern_index_make(&chooser->choice, &chooser->index);
	rt_outcomes_begin(&chooser->outcomes, &chooser->choice);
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
	if (chooser->text.count >= RT_MAX_CHOICE_BYTES)
		return rt_error_new(
			"the patterns pass the limit of %d KiB in all; join some with '*'",
			RT_MAX_CHOICE_BYTES >> 10);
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
	rt_outcomes_free(&chooser->outcomes);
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

const struct rt_pattern_index *rt_chooser_index(const struct rt_chooser *chooser)
{
	return &chooser->index;
}

static bool offer(struct rt_chooser *chooser, enum rt_pattern_kind kind, const char *function)
{
	struct rt_matches matches;
	rt_pattern_index_find(&chooser->index, kind, function, &matches);
	rt_outcomes_note(&chooser->outcomes, kind, &matches, function);
	return matches.count;
}

bool rt_chooser_wants(struct rt_chooser *chooser, const char *function)
{
	bool is_among_only = offer(chooser, RT_PATTERN_ONLY, function);
	is_among_only |= offer(chooser, RT_PATTERN_STACK, function);
	is_among_only |= offer(chooser, RT_PATTERN_ARGS, function);
	bool is_skipped = offer(chooser, RT_PATTERN_SKIP, function);
	bool is_usual = (is_among_only || !rt_chooser_has(chooser, RT_PATTERN_ONLY)) &&
			!rt_choice_forbids_probes(&chooser->choice);
	return (is_usual || rt_chooser_adds(chooser, function)) && !is_skipped;
}

bool rt_chooser_gives_module(struct rt_chooser *chooser, const char *path, const char *mark)
{
	char name[NAME_MAX + 1];
	snprintf(name, sizeof(name), "%s", basename(path));
	char *suffix = strrchr(name, '.');
	if (suffix && strcmp(suffix, ".dll") == 0)
		*suffix = '\0';
	struct rt_matches matches;
	matches.count = 0;
	for (struct rt_pattern_range left = rt_patterns_of_kind(&chooser->index, RT_PATTERN_MODULE);
	     left.at < left.end; left.at++) {
		if (strstr(left.at->glob, mark) && rt_pattern_matches_module(left.at->glob, path))
			matches.places[matches.count++] = left.at->place;
	}
	rt_outcomes_note(&chooser->outcomes, RT_PATTERN_MODULE, &matches, name);
	return matches.count;
}

bool rt_chooser_see_module(struct rt_chooser *chooser, const char *path)
{
	return rt_chooser_gives_module(chooser, path, "") ||
	       !rt_chooser_has(chooser, RT_PATTERN_MODULE);
}

bool rt_chooser_has(const struct rt_chooser *chooser, enum rt_pattern_kind kind)
{
	return chooser->outcomes.kinds[kind].patterns;
}

bool rt_chooser_filters_functions(const struct rt_chooser *chooser)
{
	return chooser->choice.count > chooser->outcomes.kinds[RT_PATTERN_MODULE].patterns +
					       chooser->outcomes.kinds[RT_PATTERN_WHEN].patterns;
}

bool rt_chooser_may_patch(const struct rt_chooser *chooser)
{
	return rt_chooser_has(chooser, RT_PATTERN_MODULE) ||
	       rt_chooser_has(chooser, RT_PATTERN_PATCH);
}

bool rt_chooser_adds(struct rt_chooser *chooser, const char *function)
{
	return offer(chooser, RT_PATTERN_PATCH, function);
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

bool rt_chooser_wants_stacks(const struct rt_chooser *chooser, const char *function)
{
	return rt_pattern_index_find(&chooser->index, RT_PATTERN_STACK, function, NULL);
}

bool rt_chooser_wants_values(const struct rt_chooser *chooser, const char *function)
{
	return rt_pattern_index_find(&chooser->index, RT_PATTERN_ARGS, function, NULL);
}

bool rt_chooser_names(const struct rt_chooser *chooser, const char *function)
{
	static const enum rt_pattern_kind naming[] = {RT_PATTERN_ONLY, RT_PATTERN_STACK,
						      RT_PATTERN_PATCH, RT_PATTERN_ARGS,
						      RT_PATTERN_WHEN};
	char bare[RT_MAX_NAME_BYTES];
	rt_strip_type_arguments(function, bare);
	for (size_t kind = 0; kind < RT_COUNT(naming); kind++) {
		struct rt_matches matches;
		rt_pattern_index_find(&chooser->index, naming[kind], function, &matches);
		for (size_t i = 0; i < matches.count; i++) {
			const char *glob = chooser->choice.patterns[matches.places[i]].glob;
			if (strcmp(glob, function) == 0 || strcmp(glob, bare) == 0)
				return true;
		}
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
	struct rt_matches matches;
	rt_pattern_index_find(&chooser->index, RT_PATTERN_WHEN, function, &matches);
	rt_outcomes_note(&chooser->outcomes, RT_PATTERN_WHEN, &matches, function);
	if (!matches.count)
		return 0;
	uint32_t shortest = matches.places[0];
	for (size_t i = 1; i < matches.count; i++) {
		uint32_t place = matches.places[i];
		if ((RT_COMPARE(triggers[place].limit_ns, triggers[shortest].limit_ns)
			     ?: RT_COMPARE(place, shortest)) < 0)
			shortest = place;
	}
	return shortest + 1;
}

struct rt_error *rt_chooser_next_idle_trigger(struct rt_chooser *chooser)
{
	if (rt_clock_ns(CLOCK_MONOTONIC) - chooser->made_ns < RT_TRIGGER_PATIENCE_S * 1000000000ULL)
		return NULL;
	return rt_outcomes_next_idle_trigger(&chooser->outcomes);
}

bool rt_chooser_watches_jit(const struct rt_chooser *chooser)
{
	return chooser->choice.watches_jit;
}

double rt_chooser_budget(const struct rt_chooser *chooser)
{
	return chooser->budget;
}

struct rt_error *rt_chooser_next_unmatched(const struct rt_chooser *chooser, size_t *next)
{
	return rt_outcomes_next_unmatched(&chooser->outcomes, next);
}

bool rt_chooser_has_failed(const struct rt_chooser *chooser)
{
	return rt_outcomes_has_failed(&chooser->outcomes);
}
