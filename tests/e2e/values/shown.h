/* Holds what `replay` shows of values against what the programs in tests/programs/values print. */
#pragma once

#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"

#define RT_TAKERS RT_ARGV("--args", "*take_*")

/* Those with hooks, and then both compilers without any, for patching. NULL-terminated. */
const struct rt_toolchain *const *rt_value_toolchains(void);

#define RT_EACH_VALUE_TOOLCHAIN(toolchain)                                               \
	for (const struct rt_toolchain *const *toolchain##_slot = rt_value_toolchains(), \
					      *(toolchain);                              \
	     ((toolchain) = *toolchain##_slot); toolchain##_slot++)

/* The calls that `replay` shows with values, a line each, without their times and marks. */
const char *rt_shown_calls(const char *trace);

/* Expects the same text, but `shown` may have ? for any value. Gives how often it does. */
int rt_expect_true_or_unknown(const char *what, const char *shown, const char *printed);

/* The command that runs a scenario of hazards.c. `words` are its name and then its arguments. */
const char *const *rt_hazard(const struct rt_toolchain *toolchain, const char *const *words);

/* Starts a program that says "ready", and then prints a call for each line of its input. */
struct rt_test_process *rt_start_waiting(const char *const *command);

/* Gives what it prints for two lines. */
const char *rt_have_it_call(struct rt_test_process *program);
