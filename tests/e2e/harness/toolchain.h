/* Compiles the programs in tests/programs with real compilers. */
#pragma once

#include <stdbool.h>

struct rt_toolchain {
	const char *name;
	const char *c_compiler, *cxx_compiler;
	const char *optimization;
	/* The flags that add hooks; NULL-terminated. */
	const char *const *hooks;
	/* Whether a C++ frame's leave hook runs when an exception passes it. */
	bool leaves_on_throw;
};

/* Ends with a row that has no name. Another kind of hook is another row. */
extern const struct rt_toolchain rt_toolchains[];

/* For tests of what no compiler has a say in. */
extern const struct rt_toolchain *const rt_usual_toolchain;
extern const struct rt_toolchain rt_hookless_toolchain;

#define RT_EACH_TOOLCHAIN(toolchain)                                                    \
	for (const struct rt_toolchain *(toolchain) = rt_toolchains; (toolchain)->name; \
	     (toolchain)++)

/*
 * Returns the path of the binary, which is named after `source`. `flags` may be NULL. Binaries are
 * kept in the build directory and shared by all tests, so a test changes only a copy.
 */
const char *rt_compile(const struct rt_toolchain *toolchain, const char *source,
		       const char *const *flags);

/* The same, with the usual toolchain and no flags. */
const char *rt_program(const char *source);

const char *rt_source_path(const char *source);

/* Copies a binary to `name` in the scratch directory, and returns that path. */
const char *rt_copy_binary(const char *binary, const char *name);
