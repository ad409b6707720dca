#include "collect/launch/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/cleanup.h"
#include "collect/launch/installed.h"
#include "proto/preload.h"

struct rt_error *rt_find_native_agent(char path[static PATH_MAX])
{
	return rt_find_installed("../../agent-native", RT_AGENT_FILE, path);
}

/* It stays, as the command's descendants may outlive us. In /tmp, another user could replace it. */
static struct rt_error *link_in_cache(const char *folder, char link[static PATH_MAX])
{
	const char *cache = getenv("XDG_CACHE_HOME") ?: "", *home = getenv("HOME") ?: "";
	int length =
		snprintf(link, PATH_MAX, "%s%s", *cache ? cache : home, *cache ? "" : "/.cache");
	if (!(*cache || *home) || *link != '/' || strchr(link, ':') || length > PATH_MAX / 2)
		return rt_error_new("there is no cache folder for a link to it");
	mkdir(link, S_IRWXU);
	snprintf(link + length, PATH_MAX - length, "/ringtrace-%016" PRIx64,
		 (uint64_t)XXH3_64bits(folder, strlen(folder)));
	if (symlink(folder, link) < 0 && errno != EEXIST)
		return rt_error_system(errno, "cannot make the link '%s'", link);
	return NULL;
}

struct rt_error *rt_preload_find(bool is_for_service, struct rt_preload *out)
{
	char agent[PATH_MAX], link[PATH_MAX];
	RT_TRY(rt_find_native_agent(agent));
	const char *folder = dirname(agent), *choice = is_for_service ? "" : "/" RT_GLIBC_ONLY;
	if (strchr(folder, ':')) {
		struct rt_error *err =
			is_for_service ? rt_error_new("a service could not use a link of yours")
				       : link_in_cache(folder, link);
		if (err)
			return rt_error_advise(
				rt_error_wrap(err, "the loader cannot name '%s', which has a colon",
					      folder),
				"install ringtrace under another prefix");
		folder = link;
	}
	*out = (struct rt_preload){.library = RT_AGENT_FILE};
	/* A space ends a path in LD_PRELOAD, but not in the search path. */
	if (strchr(folder, ' '))
		snprintf(out->search, sizeof(out->search), "%s%s", folder, choice);
	else
		snprintf(out->library, sizeof(out->library), "%s%s/" RT_AGENT_FILE, folder, choice);
	return NULL;
}

static long read_file(struct rt_file_reader *reader, const char *path, void *out, size_t size,
		      uint64_t offset)
{
	(void)reader;
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -1 : pread(fd, out, size, (off_t)offset);
}

bool rt_preload_would_harm(const char *path)
{
	return rt_loader_of(&(struct rt_file_reader){read_file}, path,
			    &(struct rt_loader_scratch){0}) == RT_LOADER_UNFIT;
}
