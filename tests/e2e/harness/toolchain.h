/* Compiles the programs in tests/programs with real compilers. */
#pragma once

#include <stdbool.h>

enum rt_hook_kind {
	RT_NO_HOOKS,
	/* `ringtrace cflags --hooks cyg`: inlined copies have hooks too. */
	RT_CLASSIC_HOOKS,
	/* `ringtrace cflags`: only real calls have hooks. */
	RT_DEFAULT_HOOKS
};

struct rt_toolchain {
	const char *name;
	/* As `ringtrace cflags --cc` takes it. */
	const char *family;
	const char *c_compiler, *cxx_compiler;
	const char *optimization;
	enum rt_hook_kind hooks;
	/* NULL-terminated, or NULL. */
	const char *const *target_flags;
};

/*
 * Each compiler, at -O2 and -O0, with each kind of hook; under sanitizers, only at -O2. Ends with a
 * row that has no name.
 */
extern const struct rt_toolchain rt_toolchains[];

/* For tests of what no compiler has a say in: gcc -O2, with classic hooks, _penter, and none. */
extern const struct rt_toolchain *const rt_usual_toolchain;
extern const struct rt_toolchain *const rt_penter_toolchain;
extern const struct rt_toolchain rt_hookless_toolchain;

#define RT_EACH_TOOLCHAIN(toolchain)                                                    \
	for (const struct rt_toolchain *(toolchain) = rt_toolchains; (toolchain)->name; \
	     (toolchain)++)

/* The two above that have hooks, which between them use all the agent's entry points. */
#define RT_EACH_ENTRY_POINT(toolchain)                                    \
	for (const struct rt_toolchain *(toolchain) = rt_usual_toolchain; \
	     (toolchain) <= rt_penter_toolchain; (toolchain)++)

bool rt_is_gcc(const struct rt_toolchain *toolchain);
bool rt_uses_penter(const struct rt_toolchain *toolchain);

/* Whether a C++ frame's leave hook runs when an exception passes it. */
bool rt_leaves_on_throw(const struct rt_toolchain *toolchain);

/* False if inlined copies have hooks, but none that runs on a throw. */
bool rt_sees_throws_from_copies(const struct rt_toolchain *toolchain);

/* What `ringtrace cflags` prints for the toolchain; and with --libs. NULL-terminated. */
const char *const *rt_hook_flags(const struct rt_toolchain *toolchain);
const char *const *rt_link_flags(const struct rt_toolchain *toolchain);

/*
 * Returns the path of the binary, which is named after `source`: a file in tests/programs, or an
 * absolute path. `flags` may be NULL. Binaries are shared by all tests, so a test changes only a
 * copy.
 *
 * With _penter a tail call ends its caller. So that one tree serves all toolchains, gcc makes none
 * there unless `flags` is RT_WITH_TAIL_CALLS.
 */
const char *rt_compile(const struct rt_toolchain *toolchain, const char *source,
		       const char *const *flags);

#define RT_WITH_TAIL_CALLS RT_ARGV("-foptimize-sibling-calls")

/* The same, with the usual toolchain and no flags. */
const char *rt_program(const char *source);

const char *rt_source_path(const char *source);

/* Copies a binary to `name` in the scratch directory, and returns that path. */
const char *rt_copy_binary(const char *binary, const char *name);

/* A copy of ringtrace and its agents that any user can run, in a path with no space. */
const char *rt_copy_ringtrace(void);
