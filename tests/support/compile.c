#include "support/compile.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "support/command.h"
#include "support/files.h"

#define CACHE RT_CHECKOUT "/.cache"

/* A path may differ between build directories, so a file counts by its content. */
static uint64_t mix(uint64_t hash, const char *word)
{
	const char *path = strchr(word, '/');
	struct stat status;
	if (!path || stat(path, &status) || !S_ISREG(status.st_mode))
		return XXH64(word, strlen(word), hash);
	hash = XXH64(word, path - word, hash);
	return XXH64(rt_test_read_file(path, NULL), status.st_size, hash);
}

static uint64_t mix_libraries(uint64_t hash, const char *folder)
{
	glob_t found;
	cr_assert(glob(rt_test_format("%s/lib*.{a,so}", folder), GLOB_BRACE, NULL, &found) == 0,
		  "%s has no libraries", folder);
	for (size_t i = 0; i < found.gl_pathc; i++)
		hash = mix(hash, found.gl_pathv[i]);
	globfree(&found);
	return hash;
}

static uint64_t fingerprint(const char *const *words)
{
	uint64_t hash = 0;
	for (; *words; words++)
		hash = strncmp(*words, "-L/", 3) ? mix(hash, *words)
						 : mix_libraries(hash, *words + 2);
	return hash;
}

const char *rt_test_compile(const char *name, const char *const *command,
			    const char *const *headers)
{
	/* The checkout's path is in debug information, and a checkout can be moved. */
	uint64_t key = fingerprint(rt_test_join(rt_test_join(command, headers), RT_ARGV(CACHE)));
	const char *folder = rt_test_format(CACHE "/programs/%s-%016lx", basename(command[0]), key);
	const char *output = rt_test_format("%s/%s", folder, name);
	mkdir(CACHE, 0777);
	mkdir(CACHE "/programs", 0777);
	mkdir(folder, 0777);
	int lock = open(folder, O_RDONLY | O_CLOEXEC);
	cr_assert(flock(lock, LOCK_EX) == 0, "cannot lock %s", folder);
	if (access(output, F_OK)) {
		/* A run that is interrupted must not leave half a binary. */
		const char *partial = rt_test_format("%s.partial", output);
		rt_test_output(rt_test_join(command, RT_ARGV("-o", partial)));
		cr_assert(rename(partial, output) == 0);
	}
	close(lock);
	return output;
}
