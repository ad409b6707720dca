#include <libgen.h>
#include <stdio.h>
#include <string.h>

#include "base/json_writer.h"
#include "cli/command.h"
#include "collect/launch/installed.h"

#define LINK_FILES_IN_BUILD "../../agent-native/link"

struct settings {
	enum {
		GCC,
		CLANG
	} compiler;
	enum {
		BEST,
		PENTER,
		CYG
	} hooks;
	bool libs, json;
};

static const struct rt_option options[] = {
	{"cc", 0, RT_OPTION_CHOICE, offsetof(struct settings, compiler), "gcc|clang",
	 "the compiler", "gcc"},
	{"hooks", 0, RT_OPTION_CHOICE, offsetof(struct settings, hooks), "best|penter|cyg",
	 "the best are in no inlined function; cyg is in every one", "best"},
	{"libs", 0, RT_OPTION_FLAG, offsetof(struct settings, libs), NULL,
	 "print the flags to link with", NULL},
	{"json", 0, RT_OPTION_FLAG, offsetof(struct settings, json), NULL, "print JSON", NULL},
	{0},
};

#ifdef __x86_64__
static const bool gcc_has_penter = true;
#else
static const bool gcc_has_penter = false;
#endif

/* As pkg-config does: Make, CMake and a shell's `eval` then read a path with spaces as one word. */
static void print_word(const char *word)
{
	for (; *word; word++) {
		if (strchr(" \t\"'\\$`&;|<>()*?[]#", *word))
			putchar('\\');
		putchar(*word);
	}
}

static struct rt_error *print_flags(const struct settings *settings, const char *const *flags)
{
	if (!settings->json) {
		for (; *flags; flags++) {
			print_word(*flags);
			putchar(flags[1] ? ' ' : '\n');
		}
		return NULL;
	}
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_open(&json, "flags", '[');
	for (; *flags; flags++)
		rt_json_string(&json, NULL, *flags);
	rt_json_close(&json, ']');
	rt_json_close(&json, '}');
	return NULL;
}

#define PRINT_FLAGS(...) print_flags(settings, (const char *const[]){__VA_ARGS__, NULL})

/* The one name is a linker script of each kind, so the same flags serve a static link. */
static struct rt_error *print_libs(const struct settings *settings)
{
	char script[PATH_MAX], search[PATH_MAX + 2];
	RT_TRY(rt_find_installed(LINK_FILES_IN_BUILD, "libringtrace.a", script));
	snprintf(search, sizeof(search), "-L%s", dirname(script));
	return PRINT_FLAGS(search, "-lringtrace");
}

/*
 * -fprofile is -pg without its effect on a link. Splitting a function would count it twice, and
 * folding two that are alike would give one the other's calls.
 */
static struct rt_error *print_penter(const struct settings *settings)
{
	char header[PATH_MAX], include[PATH_MAX + sizeof("-include")];
	RT_TRY(rt_find_installed(LINK_FILES_IN_BUILD, "ringtrace-hooks.h", header));
	snprintf(include, sizeof(include), "-include%s", header);
	return PRINT_FLAGS("-fprofile", "-mfentry", "-mfentry-name=_penter",
			   "-minstrument-return=call", "-fno-partial-inlining", "-fno-ipa-icf",
			   include);
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	bool has_penter = settings->compiler == GCC && gcc_has_penter;
	if (settings->hooks == PENTER && !has_penter) {
		invocation->status = RT_EXIT_USAGE;
		return rt_error_new(
			"only gcc for x86-64 can call _penter and _pexit; leave out --hooks "
			"to get the best that the compiler has");
	}
	if (settings->libs)
		return print_libs(settings);
	if (settings->hooks != CYG && has_penter)
		return print_penter(settings);
	if (settings->hooks != CYG && settings->compiler == CLANG)
		return PRINT_FLAGS("-finstrument-functions-after-inlining");
	return PRINT_FLAGS("-finstrument-functions");
}

const struct rt_command rt_cflags_command = {
	.name = "cflags",
	.summary = "print the compiler flags that add hooks",
	.operands = "",
	.description =
		"A program built with these flags also runs alone, untraced. Only a static one\n"
		"needs --libs, which does no harm to any other.\n",
	.examples = "gcc -O2 -g $(ringtrace cflags) app.c -o app\n"
		    "clang -O2 -static $(ringtrace cflags --cc clang) app.c $(ringtrace cflags "
		    "--libs)\n",
	.groups = (const struct rt_option_group[]){{"Options", options, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.run = run,
};
