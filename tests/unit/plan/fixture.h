/* Plans files, and runs programs with a plan applied. See support/text.h for ownership. */
#pragma once

#include "../../programs/plan/script.h"
#include "instrument/plan/plan.h"
#include "support/command.h"

#define RT_PLAN_PROGRAM(name) (RT_PLAN_PROGRAMS "/" name)

/* The error, if any, is the caller's. */
struct rt_error *rt_test_try_plan(const char *path, struct rt_plan *out);

struct rt_test_patching {
	struct rt_plan plan;
	const char *script;
};

/* `library` is the name that `path` is loaded by, or "" if it is the executable. */
struct rt_test_patching rt_test_patching(const char *path, const char *library);

/* A command that runs `argv` with the plan applied. */
const char *const *rt_test_patched(const struct rt_test_patching *patching,
				   const char *const *argv);

/* With the counts of all runs so far. It has a function for each of the plan's. */
struct rt_script *rt_test_counts(const struct rt_test_patching *patching);

/*
 * A line for each function whose name, by the symbols of `path`, matches the extended glob: its
 * calls and how many did not return, or why it is skipped.
 */
const char *rt_test_describe(const struct rt_test_patching *patching, const char *path,
			     const char *names);

const char *rt_test_strip(const char *path);

/* Each leave so far has matched an enter, and no call was passed over. */
void rt_test_expect_balance(const struct rt_test_patching *patching, uint64_t least_functions);

/* Runs `argv` with and without the plan. */
void rt_test_expect_same_output(const struct rt_test_patching *patching, const char *const *argv);

/* Links driver.c with assembly that defines f. `fn NAME` and `end NAME` bound a function. */
const char *rt_test_assemble(const char *code, const char *linking);
