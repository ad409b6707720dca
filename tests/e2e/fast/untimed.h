/* Makes recordings in which some calls were not timed. */
#pragma once

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

/* The ring is small, so the program cannot run far ahead of what the collector has learned. */
#define RT_FAST RT_ARGV("--fast", "--ring-size", "64K")

/*
 * A function that loses the processor in a timed call is not tiny for a while, so on a busy machine
 * a recording may not reach the state that a test is about. This many are tried.
 */
enum {
	RT_MOST_TRIES = 8
};

/* 0 if the row of a report, or the node of a tree, has none. */
long rt_untimed_calls(json_object *row);

/* A trace under RT_FAST and `options`, with nothing lost, in which `function` had untimed calls. */
const char *rt_record_untimed(const char *const *options, const char *const *command,
			      const char *function);

/* A command that runs this scenario of tiny.cpp. */
const char *const *rt_tiny_scenario(const struct rt_toolchain *toolchain, const char *scenario);
