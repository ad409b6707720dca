/* The programs of tests/programs/dotnet, and what is expected of their traces. */
#pragma once

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/dotnet.h"

/* The paths of Scenarios.dll, Hello.dll and Inlining.dll. */
const char *rt_scenarios(int version);
const char *rt_hello(int version);
const char *rt_inlining(int version);

#define RT_HELLO_TREE      \
	"Hello.Main\n"     \
	"  Hello.Square\n" \
	"  Hello.Square\n"

/* The command that runs a scenario. `words` are its method and then its arguments. */
const char *const *rt_scenario(int version, const char *const *words);

/* The command that runs a copy of Service.dll. */
const char *const *rt_web_service(int version);

/* Copies a program's directory to a new one in the scratch directory, and returns that. */
const char *rt_copy_program(const char *assembly);

/* Compiles a C file of that folder into the shared library `path`. */
void rt_build_library(const struct rt_toolchain *toolchain, const char *source, const char *path);

/*
 * Methods may first be compiled quickly, or with all optimizations at once. Sets this test's
 * environment to each way in turn.
 */
#define RT_EACH_JIT_MODE(mode) for (int(mode) = 0; rt_enter_jit_mode(mode); (mode)++)
bool rt_enter_jit_mode(int mode);

/*
 * In each JIT mode the scenario runs as it does untraced, nothing is lost, and `expected` is the
 * tree below Program.Main. Returns the last trace.
 */
const char *rt_expect_scenario_tree(int version, const char *const *words, const char *expected);

/* The same on each runtime, for the scenario that is the first line of `expected`. */
void rt_expect_managed_tree(const char *expected);

/* The command runs as it does untraced, nothing is lost, and these are the merged paths. */
void rt_expect_command_paths(const char *const *options, const char *const *command,
			     const char *expected);
