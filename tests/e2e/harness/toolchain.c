#include "e2e/harness/toolchain.h"

#include <sys/stat.h>

#include "support/command.h"
#include "support/compile.h"
#include "support/files.h"
#include "support/json.h"

#define GCC "gcc", "gcc", "g++"
#define CLANG "clang", "clang-19", "clang++-19"

const struct rt_toolchain rt_toolchains[] = {
	{"gcc-O2-cyg", GCC, "-O2", RT_CLASSIC_HOOKS, NULL},
	{"gcc-O2", GCC, "-O2", RT_DEFAULT_HOOKS, NULL},
	{"clang-O2-cyg", CLANG, "-O2", RT_CLASSIC_HOOKS, NULL},
	{"clang-O2", CLANG, "-O2", RT_DEFAULT_HOOKS, NULL},
#ifndef __SANITIZE_ADDRESS__ /* Each command takes several times as long under sanitizers. */
	{"gcc-O0-cyg", GCC, "-O0", RT_CLASSIC_HOOKS, NULL},
	{"gcc-O0", GCC, "-O0", RT_DEFAULT_HOOKS, NULL},
	{"clang-O0-cyg", CLANG, "-O0", RT_CLASSIC_HOOKS, NULL},
	{"clang-O0", CLANG, "-O0", RT_DEFAULT_HOOKS, NULL},
#endif
	{0},
};

const struct rt_toolchain *const rt_usual_toolchain = &rt_toolchains[0];
const struct rt_toolchain *const rt_penter_toolchain = &rt_toolchains[1];
const struct rt_toolchain rt_hookless_toolchain = {"hookless", GCC, "-O2", RT_NO_HOOKS, NULL};

bool rt_is_gcc(const struct rt_toolchain *toolchain)
{
	return !strcmp(toolchain->family, "gcc");
}

bool rt_uses_penter(const struct rt_toolchain *toolchain)
{
	return rt_is_gcc(toolchain) && toolchain->hooks == RT_DEFAULT_HOOKS;
}

bool rt_leaves_on_throw(const struct rt_toolchain *toolchain)
{
	return rt_is_gcc(toolchain) && toolchain->hooks == RT_CLASSIC_HOOKS;
}

bool rt_sees_throws_from_copies(const struct rt_toolchain *toolchain)
{
	return toolchain->hooks != RT_CLASSIC_HOOKS || rt_leaves_on_throw(toolchain);
}

static const char *const *ask_cflags(const struct rt_toolchain *toolchain,
				     const char *const *options)
{
	const char *const *flags = rt_test_join(NULL, NULL);
	if (toolchain->hooks == RT_NO_HOOKS)
		return flags;
	if (toolchain->hooks == RT_CLASSIC_HOOKS)
		options = rt_test_join(options, RT_ARGV("--hooks", "cyg"));
	json_object *answer = rt_test_json_parse(rt_test_output(rt_test_join(
		RT_ARGV(RT_RINGTRACE, "cflags", "--json", "--cc", toolchain->family), options)));
	RT_JSON_EACH (flag, answer, "flags")
		flags = rt_test_join(flags, RT_ARGV(json_object_get_string(flag)));
	return flags;
}

const char *const *rt_hook_flags(const struct rt_toolchain *toolchain)
{
	return ask_cflags(toolchain, NULL);
}

const char *const *rt_link_flags(const struct rt_toolchain *toolchain)
{
	return ask_cflags(toolchain, RT_ARGV("--libs"));
}

const char *rt_source_path(const char *source)
{
	return *source == '/' ? source
			      : rt_test_format("%s/tests/programs/%s", RT_SOURCE_ROOT, source);
}

const char *rt_compile(const struct rt_toolchain *toolchain, const char *source,
		       const char *const *flags)
{
	const char *name = basename(source), *suffix = strrchr(name, '.');
	const char *compiler =
		strcmp(suffix, ".c") ? toolchain->cxx_compiler : toolchain->c_compiler;
	const char *const *command =
		RT_ARGV(compiler, toolchain->optimization, "-g", "-pthread", "-D_GNU_SOURCE", "-I",
			rt_source_path(""), rt_source_path(source));
	command = rt_test_join(rt_test_join(command, toolchain->target_flags),
			       rt_hook_flags(toolchain));
	if (rt_uses_penter(toolchain))
		command = rt_test_join(command, RT_ARGV("-fno-optimize-sibling-calls"));
	return rt_test_compile(rt_test_format("%.*s", (int)(suffix - name), name),
			       rt_test_join(command, flags),
			       RT_ARGV(rt_source_path("marks.h"), rt_source_path("scenario.h"),
				       rt_source_path("values/say.h")));
}

const char *rt_program(const char *source)
{
	return rt_compile(rt_usual_toolchain, source, NULL);
}

const char *rt_copy_ringtrace(void)
{
	cr_assert_eq(chmod(rt_test_scratch(), 0755), 0);
	return rt_test_output(RT_ARGV(RT_SOURCE_ROOT "/tests/support/copy-build", RT_RINGTRACE,
				      rt_test_path("build")));
}

const char *rt_copy_binary(const char *binary, const char *name)
{
	const char *copy = rt_test_path("%s", name);
	rt_test_output(RT_ARGV("install", "-D", binary, copy));
	return copy;
}
