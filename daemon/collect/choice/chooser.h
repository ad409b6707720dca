/* The user's choice of what to record, and which of its patterns have matched. For any thread. */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"
#include "base/vector.h"
#include "collect/choice/flight_plan.h"
#include "proto/pattern_index.h"

struct rt_chooser;

struct rt_choice_options {
	rt_texts only, skip, modules;
	/* The share of a process's CPU time that tracing may take, as rt_parse_share() gives it. */
	uint64_t budget;
	bool jit, fast, summary;
	rt_texts stacks, patches, args;
	struct rt_flight_options flight;
};

RT_MUST_CHECK struct rt_error *rt_chooser_new(const struct rt_choice_options *options,
					      struct rt_chooser **out);
/* From the text of RT_CHOICE_VARIABLE. */
RT_MUST_CHECK struct rt_error *rt_chooser_read(const char *text, struct rt_chooser **out);
void rt_chooser_free(struct rt_chooser *chooser);
RT_DEFINE_CLEANUP(struct rt_chooser, rt_chooser_free)

/* As RT_CHOICE_VARIABLE has it. */
const char *rt_chooser_text(const struct rt_chooser *chooser);

const struct rt_choice *rt_chooser_choice(const struct rt_chooser *chooser);
const struct rt_pattern_index *rt_chooser_index(const struct rt_chooser *chooser);

bool rt_chooser_wants(struct rt_chooser *chooser, const char *function);
/* False if there are module patterns, and none of them matches. */
bool rt_chooser_see_module(struct rt_chooser *chooser, const char *path);

bool rt_chooser_has(const struct rt_chooser *chooser, enum rt_pattern_kind kind);
/* Whether rt_chooser_wants() has any use for a name. */
bool rt_chooser_filters_functions(const struct rt_chooser *chooser);

/* Whether there is a --module or a --patch. */
bool rt_chooser_may_patch(const struct rt_chooser *chooser);
/* Whether a --module that holds the text `mark` matches. */
bool rt_chooser_gives_module(struct rt_chooser *chooser, const char *path, const char *mark);
/* Whether a --patch gives the function; and whether one gives a "module+0xoffset". */
bool rt_chooser_adds(struct rt_chooser *chooser, const char *function);
bool rt_chooser_adds_unnamed(const struct rt_chooser *chooser, const char *path);

bool rt_chooser_wants_stacks(const struct rt_chooser *chooser, const char *function);
bool rt_chooser_wants_values(const struct rt_chooser *chooser, const char *function);

/* Whether an option asks for this very name, and not just for a wildcard that covers it. */
bool rt_chooser_names(const struct rt_chooser *chooser, const char *function);

/* Whether tiny functions are to stop reading the clock; and whether this one is not to. */
bool rt_chooser_is_fast(const struct rt_chooser *chooser);
bool rt_chooser_keeps_timed(const struct rt_chooser *chooser, const char *function);

bool rt_chooser_is_summary(const struct rt_chooser *chooser);

/* NULL unless it is a flight recording. */
struct rt_flight_plan *rt_chooser_flight(struct rt_chooser *chooser);

/* For a function that is recorded: one more than the place of its shortest trigger, or 0. */
uint32_t rt_chooser_trigger(struct rt_chooser *chooser, const char *function);

/* Some seconds in, tells once of each trigger that has matched nothing so far. Else NULL. */
struct rt_error *rt_chooser_next_idle_trigger(struct rt_chooser *chooser);

bool rt_chooser_watches_jit(const struct rt_chooser *chooser);

/* From 0, for no budget, to 1. */
double rt_chooser_budget(const struct rt_chooser *chooser);

/* Once the recording has ended. Start `*next` at 0. The caller frees each; NULL is the last. */
struct rt_error *rt_chooser_next_unmatched(const struct rt_chooser *chooser, size_t *next);

/* Whether some pattern has matched nothing. */
bool rt_chooser_has_failed(const struct rt_chooser *chooser);
