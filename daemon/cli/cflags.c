#include <stdio.h>

#include "cli/command.h"

struct settings {
	enum {
		GCC,
		CLANG
	} compiler;
	enum {
		CYG
	} hooks;
	bool libs, json;
};

static const struct rt_option options[] = {
	{"cc", 0, RT_OPTION_CHOICE, offsetof(struct settings, compiler), "gcc|clang",
	 "the compiler", "gcc"},
	{"hooks", 0, RT_OPTION_CHOICE, offsetof(struct settings, hooks), "cyg", "the kind of hook",
	 "cyg"},
	{"libs", 0, RT_OPTION_FLAG, offsetof(struct settings, libs), NULL,
	 "print the flags to link with", NULL},
	{"json", 0, RT_OPTION_FLAG, offsetof(struct settings, json), NULL, "print JSON", NULL},
	{0},
};

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	/* glibc has empty hooks of this kind, so there is nothing to link. */
	const char *flags = settings->libs ? "" : "-finstrument-functions";
	if (settings->json)
		printf(*flags ? "{\"flags\":[\"%s\"]}\n" : "{\"flags\":[%s]}\n", flags);
	else
		puts(flags);
	return NULL;
}

const struct rt_command rt_cflags_command = {
	.name = "cflags",
	.summary = "print the compiler flags that add hooks",
	.operands = "",
	.description = "A program built with these flags also runs alone, untraced.\n",
	.examples = "gcc -O2 -g $(ringtrace cflags) app.c -o app $(ringtrace cflags --libs)\n",
	.groups = (const struct rt_option_group[]){{"Options", options, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.run = run,
};
