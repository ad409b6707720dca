#include "collect/choice/outcomes.h"

#include "base/cleanup.h"
#include "base/suggest.h"
#include "base/units.h"

enum {
	MOST_OFFERED_NAMES = 1 << 20
};

void rt_outcomes_begin(struct rt_outcomes *outcomes, const struct rt_choice *choice)
{
	outcomes->choice = choice;
	for (size_t i = 0; i < choice->count; i++) {
		struct rt_kind_outcome *those = &outcomes->kinds[(uint8_t)choice->patterns[i].kind];
		those->unmatched = ++those->patterns;
	}
}

void rt_outcomes_free(struct rt_outcomes *outcomes)
{
	for (size_t i = 0; i < RT_COUNT(outcomes->kinds); i++)
		rt_intern_pool_free(&outcomes->kinds[i].offered);
}

void rt_outcomes_note(struct rt_outcomes *outcomes, enum rt_pattern_kind kind,
		      const struct rt_matches *matches, const char *name)
{
	struct rt_kind_outcome *those = &outcomes->kinds[kind];
	if (!those->patterns)
		return;
	RT_LOCK(&outcomes->lock);
	for (size_t i = 0; i < matches->count; i++) {
		those->unmatched -= !outcomes->matched[matches->places[i]];
		outcomes->matched[matches->places[i]] = true;
	}
	/* Without memory there is one suggestion fewer. */
	if (!those->unmatched)
		rt_intern_pool_free(&those->offered);
	else if (those->offered.copies.count < MOST_OFFERED_NAMES)
		rt_error_free(rt_intern(&those->offered, name, strlen(name), &(uint32_t){0}));
}

static size_t count_unmatched(const struct rt_outcomes *outcomes, size_t from, size_t until)
{
	size_t count = 0;
	for (size_t i = from; i < until; i++)
		count += !outcomes->matched[i];
	return count;
}

static struct rt_suggestions suggest_for(const struct rt_outcomes *outcomes,
					 const struct rt_pattern *pattern)
{
	struct rt_suggestions near = {.typed = pattern->glob};
	RT_VECTOR_EACH (name, &outcomes->kinds[(uint8_t)pattern->kind].offered.copies)
		rt_suggestions_consider(&near, name->bytes);
	return near;
}

struct rt_error *rt_outcomes_next_idle_trigger(struct rt_outcomes *outcomes)
{
	RT_LOCK(&outcomes->lock);
	const size_t end = outcomes->kinds[RT_PATTERN_WHEN].patterns;
	size_t *next = &outcomes->next_trigger;
	while (*next < end && outcomes->matched[*next])
		++*next;
	const size_t left = count_unmatched(outcomes, *next, end);
	if (!left)
		return NULL;
	const struct rt_pattern *trigger = &outcomes->choice->patterns[(*next)++];
	if (rt_should_count_the_rest(outcomes->idle_triggers++, left)) {
		*next = end;
		return rt_error_new("%s more triggers matched none either, from '%s' on",
				    rt_format_count(left).text, trigger->glob);
	}
	const struct rt_suggestions near = suggest_for(outcomes, trigger);
	return rt_suggestions_advise(
		&near,
		rt_error_new("in the first %d s, --when '%s' matched no function that ran",
			     RT_TRIGGER_PATIENCE_S, trigger->glob),
		"a name includes its namespace and class");
}

/* A trigger sees only the functions that are recorded. */
static bool may_be_left_out(const struct rt_outcomes *outcomes, const struct rt_pattern *pattern)
{
	return pattern->kind == RT_PATTERN_WHEN && (outcomes->kinds[RT_PATTERN_ONLY].patterns ||
						    outcomes->kinds[RT_PATTERN_SKIP].patterns);
}

struct rt_error *rt_outcomes_next_unmatched(const struct rt_outcomes *outcomes, size_t *next)
{
	while (*next < outcomes->choice->count && outcomes->matched[*next])
		++*next;
	size_t left = count_unmatched(outcomes, *next, outcomes->choice->count);
	if (!left)
		return NULL;
	const struct rt_pattern *pattern = &outcomes->choice->patterns[*next];
	if (rt_should_count_the_rest(count_unmatched(outcomes, 0, *next), left)) {
		*next = outcomes->choice->count;
		return rt_error_new("%s more patterns match nothing, from '%s' on",
				    rt_format_count(left).text, pattern->glob);
	}
	++*next;
	const struct rt_suggestions suggestions = suggest_for(outcomes, pattern),
				    *near = &suggestions;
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
	if (may_be_left_out(outcomes, pattern))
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

bool rt_outcomes_has_failed(const struct rt_outcomes *outcomes)
{
	return count_unmatched(outcomes, 0, outcomes->choice->count);
}
