#include "agent-native/watch/succession.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent-native/gate.h"
#include "agent-native/remarks.h"
#include "agent-native/settings.h"
#include "agent-native/state.h"
#include "proto/handshake.h"
#include "proto/preload.h"

RT_EXPORT const char *__asan_default_options(void);

/* For a child whose parent has replaced the ASAN_OPTIONS that `record` set. */
const char *__asan_default_options(void)
{
	return RT_ASAN_OPTION;
}

/* The whole entry, or an empty text. `name` ends with its '='. */
static const char *entry_in(char *const *environment, const char *name)
{
	for (; environment && *environment; environment++) {
		if (strncmp(*environment, name, strlen(name)) == 0)
			return *environment;
	}
	return "";
}

static const char preload[] = "LD_PRELOAD=";

static long read_file(const char *path, void *out, size_t size, uint64_t offset)
{
	long fd = RT_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return -1;
	long got = RT_SYSCALL(SYS_pread64, fd, out, size, offset);
	RT_SYSCALL(SYS_close, fd);
	return got;
}

/* By the real user, and so without the capabilities that exec would take away. */
static bool is_denied(const char *path, int mode)
{
#ifdef SYS_access
	/* The loader makes this call, so a seccomp filter is likelier to allow it. */
	long result = RT_SYSCALL(SYS_access, path, mode);
#else
	long result = RT_SYSCALL(SYS_faccessat, AT_FDCWD, path, mode);
#endif
	return result < 0 && errno != EPERM;
}

static bool join(char path[static PATH_MAX], const char *folder, size_t length, const char *name)
{
	if (length + 1 + strlen(name) >= PATH_MAX)
		return false;
	stpcpy(stpcpy(mempcpy(path, folder, length), length && *name ? "/" : ""), name);
	return true;
}

static bool find_in_directory(const struct rt_successor *successor, char path[static PATH_MAX])
{
	char folder[32] = "/proc/self/fd/", *end = folder + strlen(folder);
	for (int rest = successor->directory / 10; rest > 0; rest /= 10)
		end++;
	const size_t length = end + 1 - folder;
	for (int rest = successor->directory; end[0] != '/'; rest /= 10)
		*end-- = (char)('0' + (rest % 10));
	return join(path, folder, length, successor->path);
}

static bool find(const struct rt_successor *successor, char path[static PATH_MAX])
{
	if (successor->directory >= 0 && *successor->path != '/')
		return find_in_directory(successor, path);
	if (!successor->is_sought || strchr(successor->path, '/'))
		return join(path, "", 0, successor->path);
	for (const char *rest = getenv("PATH") ?: "/bin:/usr/bin";; rest++) {
		const size_t length = strcspn(rest, ":");
		if (join(path, rest, length, successor->path) && !is_denied(path, X_OK))
			return true;
		rest += length;
		if (!*rest)
			return false;
	}
}

struct scratch {
	char path[PATH_MAX];
	struct rt_loader_scratch loader;
};

/* NULL, or what to tell the user. */
static const char *hazard_for(const struct rt_successor *successor, struct scratch *scratch)
{
	char *path = scratch->path;
	struct dl_find_object agent;
	if (!find(successor, path) || is_denied(path, X_OK))
		return NULL;
	if (_dl_find_object((void *)preload, &agent) == 0 &&
	    is_denied(agent.dlfo_link_map->l_name, R_OK))
		return "a child is not traced, as it cannot read ringtrace's agent: it is in a "
		       "chroot or a sandbox, or runs as another user";
	const enum rt_loader loader = rt_loader_of(read_file, path, &scratch->loader);
	const bool is_hidden =
		strstr(entry_in(successor->environment, preload), RT_GLIBC_ONLY) ||
		strstr(entry_in(successor->environment, "LD_LIBRARY_PATH="), RT_GLIBC_ONLY);
	if (loader == RT_LOADER_FITS || (loader == RT_LOADER_MUSL && is_hidden))
		return NULL;
	return "a child is not traced, as it is a 32-bit program, or its C library is musl or "
	       "a glibc that is older than ringtrace's";
}

/* The collector cannot see this for itself in a child that has no ring: one of vfork or spawn. */
void rt_successor_check_variables(char *const *environment)
{
	static _Atomic bool has_told;
	if (!rt_settings.is_attached && !*entry_in(environment, RT_SETTINGS_VARIABLE "="))
		rt_notice_once(&has_told, "a child was given an environment without ringtrace's "
					  "variables, and is not traced");
}

size_t rt_successor_needs(const struct rt_successor *successor)
{
	const char *entry = entry_in(successor->environment, preload);
	/* Then there is a seccomp filter that the gate may not know. */
	const bool is_confined = *(getenv(RT_SETTINGS_VARIABLE) ?: "") == RT_SETTINGS_WITHDRAWN;
	if (!successor->path || is_confined || !strstr(entry, RT_AGENT_FILE))
		return 0;
	const int programs_errno = errno;
	const long scratch = RT_SYSCALL(SYS_mmap, NULL, sizeof(struct scratch),
					PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const char *hazard = scratch < 0 ? NULL : hazard_for(successor, (struct scratch *)scratch);
	if (scratch >= 0)
		RT_SYSCALL(SYS_munmap, scratch, sizeof(struct scratch));
	errno = programs_errno;
	if (!hazard)
		return 0;
	static _Atomic bool has_told;
	rt_notice_once(&has_told, hazard);
	size_t count = 1;
	while (successor->environment[count - 1])
		count++;
	return (count * sizeof(char *)) + strlen(entry) + 1;
}

static void copy_without_agent(char *out, const char *entry)
{
	out = stpcpy(out, preload);
	for (const char *item = entry + strlen(preload); *item;) {
		size_t length = strcspn(item, ": ");
		length += item[length] != '\0';
		if (!memmem(item, length, RT_AGENT_FILE, strlen(RT_AGENT_FILE)))
			out = mempcpy(out, item, length);
		item += length;
	}
	*out = '\0';
}

char *const *rt_successor_environment(const struct rt_successor *successor, void *room)
{
	const char *entry = entry_in(successor->environment, preload);
	char **copy = (char **)room, **changed = NULL;
	for (char *const *variable = successor->environment; (*copy++ = *variable); variable++)
		changed = *variable == entry ? copy - 1 : changed;
	if (changed)
		copy_without_agent(*changed = (char *)copy, entry);
	return (char *const *)room;
}
