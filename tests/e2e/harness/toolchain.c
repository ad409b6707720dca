#include "e2e/harness/toolchain.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/command.h"
#include "support/files.h"

static const char *const cyg_hooks[] = {"-finstrument-functions", NULL};

const struct rt_toolchain rt_toolchains[] = {
	{"gcc-O2", "gcc", "g++", "-O2", cyg_hooks, true},
	{"gcc-O0", "gcc", "g++", "-O0", cyg_hooks, true},
	{"clang-O2", "clang-19", "clang++-19", "-O2", cyg_hooks, false},
	{"clang-O0", "clang-19", "clang++-19", "-O0", cyg_hooks, false},
	{0},
};

const struct rt_toolchain *const rt_usual_toolchain = &rt_toolchains[0];
const struct rt_toolchain rt_hookless_toolchain = {"hookless", "gcc", "g++", "-O2", NULL, false};

const char *rt_source_path(const char *source)
{
	return rt_test_format("%s/tests/programs/%s", RT_SOURCE_ROOT, source);
}

/* FNV-1a. */
static uint64_t mix(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
	while (*text++);
	return hash;
}

/* Covers the command, the files that it names, and the headers that they may include. */
static uint64_t fingerprint(const char *const *command)
{
	uint64_t hash = 0xcbf29ce484222325;
	const char *programs = rt_source_path("");
	for (; *command; command++) {
		hash = mix(hash, *command);
		if (!strncmp(*command, programs, strlen(programs)))
			hash = mix(hash, rt_test_read_file(*command, NULL));
	}
	hash = mix(hash, rt_test_read_file(rt_source_path("marks.h"), NULL));
	return mix(hash, rt_test_read_file(rt_source_path("scenario.h"), NULL));
}

const char *rt_compile(const struct rt_toolchain *toolchain, const char *source,
		       const char *const *flags)
{
	const char *suffix = strrchr(source, '.');
	const char *compiler =
		strcmp(suffix, ".c") ? toolchain->cxx_compiler : toolchain->c_compiler;
	const char *const *command = RT_ARGV(compiler, toolchain->optimization, "-g", "-pthread",
					     "-D_GNU_SOURCE", rt_source_path(source));
	command = rt_test_join(rt_test_join(command, toolchain->hooks), flags);

	const char *folder = rt_test_format("%s/%s-%016llx", RT_PROGRAM_CACHE, toolchain->name,
					    (unsigned long long)fingerprint(command));
	const char *binary = rt_test_format("%s/%.*s", folder, (int)(suffix - source), source);
	mkdir(RT_PROGRAM_CACHE, 0777);
	mkdir(folder, 0777);
	int lock = open(folder, O_RDONLY | O_CLOEXEC);
	cr_assert(flock(lock, LOCK_EX) == 0, "cannot lock %s", folder);
	if (access(binary, F_OK)) {
		/* A run that is interrupted must not leave half a binary. */
		const char *partial = rt_test_format("%s.partial", binary);
		rt_test_output(rt_test_join(command, RT_ARGV("-o", partial)));
		cr_assert(rename(partial, binary) == 0);
	}
	close(lock);
	return binary;
}

const char *rt_program(const char *source)
{
	return rt_compile(rt_usual_toolchain, source, NULL);
}

const char *rt_copy_binary(const char *binary, const char *name)
{
	const char *copy = rt_test_path("%s", name);
	rt_test_output(RT_ARGV("install", "-D", binary, copy));
	return copy;
}
