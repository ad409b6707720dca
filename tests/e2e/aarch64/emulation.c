#include "e2e/aarch64/emulation.h"

#include <unistd.h>

#define CROSS_BUILD RT_SOURCE_ROOT "/build-aarch64"

/* With signed return addresses, as some distributions build everything. */
static const char *const clang_cross[] = {"--target=aarch64-linux-gnu",
					  "-mbranch-protection=standard", NULL};

#define GCC(label, prefix, level) \
	{label level, "gcc", prefix "gcc", prefix "g++", level, RT_CLASSIC_HOOKS, NULL}
#define GCC_TWINS(level) {GCC("aarch64-gcc", "aarch64-linux-gnu-", level), GCC("gcc", "", level)}
#define CLANG(label, flags) \
	{label, "clang", "clang-19", "clang++-19", "-O2", RT_CLASSIC_HOOKS, flags}

const struct rt_twins rt_twins[] = {
	GCC_TWINS("-O2"),
	GCC_TWINS("-O0"),
	{CLANG("aarch64-clang-O2", clang_cross), CLANG("clang-O2", NULL)},
	{.aarch64.name = NULL},
};

const char *const *rt_emulated(const char *const *command)
{
	static const char sysroot[] = CROSS_BUILD "/sysroot";
	/* The default cipher for signing pointers is very slow to emulate. */
	return rt_test_join(RT_ARGV("qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", sysroot),
			    command);
}

const char *const *rt_emulated_ringtrace(const char *const *arguments)
{
	static const char ringtrace[] = CROSS_BUILD "/daemon/cli/ringtrace";
	cr_assert(access(ringtrace, X_OK) == 0, "run tests/e2e/aarch64/build first");
	return rt_emulated(rt_test_join(RT_ARGV(ringtrace), arguments));
}

/*
 * Without binfmt_misc an emulated program cannot exec another, so ringtrace starts a second qemu.
 * The host's loader refuses the agent with a warning, and the program's own then takes it.
 */
struct rt_recording rt_record_emulated(const char *const *options, const char *const *command)
{
	const char *trace = rt_new_trace_path();
	const char *const *on_host = rt_record_command(trace, options, rt_emulated(command));
	struct rt_test_result result = rt_test_run(rt_emulated_ringtrace(on_host + 1));
	cr_assert(access(trace, F_OK) == 0, "%s left no trace:\n%s", command[0], result.err);
	rt_expect_nothing_lost(trace);
	return (struct rt_recording){trace, result};
}
