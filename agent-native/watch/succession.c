#include "agent-native/watch/succession.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <paths.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent-native/files.h"
#include "agent-native/gate.h"
#include "agent-native/remarks.h"
#include "agent-native/settings.h"
#include "agent-native/state.h"
#include "agent-native/watch/spawn_folder.h"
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

struct scratch {
	struct rt_file_reader reader;
	/* The successor's current folder, and the file that was read last. */
	int folder, file;
	const char *file_path;
	char path[PATH_MAX];
	struct rt_loader_scratch loader;
};

static void close_if_open(int fd)
{
	if (fd >= 0)
		RT_SYSCALL(SYS_close, fd);
}

static long read_file(struct rt_file_reader *reader, const char *path, void *out, size_t size,
		      uint64_t offset)
{
	struct scratch *scratch = (struct scratch *)reader;
	if (path != scratch->file_path) {
		close_if_open(scratch->file);
		scratch->file = rt_file_open(scratch->folder, path);
		scratch->file_path = path;
	}
	return scratch->file < 0 ? -1 : RT_SYSCALL(SYS_pread64, scratch->file, out, size, offset);
}

/* By the real user, and so without the capabilities that exec would take away. */
static bool is_denied(int folder, const char *path, int mode)
{
#ifdef SYS_access
	/* The loader makes this call, so a seccomp filter is likelier to allow it. */
	if (folder == AT_FDCWD)
		return RT_SYSCALL(SYS_access, path, mode) < 0 && errno != EPERM;
#endif
	return RT_SYSCALL(SYS_faccessat, folder, path, mode) < 0 && errno != EPERM;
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

static bool find(const struct rt_successor *successor, int folder, char path[static PATH_MAX])
{
	if (successor->directory >= 0 && *successor->path != '/')
		return find_in_directory(successor, path);
	if (!successor->is_sought || strchr(successor->path, '/'))
		return join(path, "", 0, successor->path);
	for (const char *rest = getenv("PATH") ?: "/bin:/usr/bin";; rest++) {
		const size_t length = strcspn(rest, ":");
		if (join(path, rest, length, successor->path) && !is_denied(folder, path, X_OK))
			return true;
		rest += length;
		if (!*rest)
			return false;
	}
}

/* NULL, or what to tell the user. */
static const char *hazard_for(const struct rt_successor *successor, struct scratch *scratch)
{
	char *path = scratch->path;
	struct dl_find_object agent;
	if (!find(successor, scratch->folder, path) || is_denied(scratch->folder, path, X_OK))
		return NULL;
	if (_dl_find_object((void *)preload, &agent) == 0 &&
	    is_denied(scratch->folder, agent.dlfo_link_map->l_name, R_OK))
		return "a child is not traced, as it cannot read ringtrace's agent: it is in a "
		       "chroot or a sandbox, or runs as another user";
	const enum rt_loader loader = rt_loader_of(&scratch->reader, path, &scratch->loader);
	const bool is_hidden =
		strstr(entry_in(successor->environment, preload), RT_GLIBC_ONLY) ||
		strstr(entry_in(successor->environment, "LD_LIBRARY_PATH="), RT_GLIBC_ONLY);
	if (loader == RT_LOADER_FITS || (loader == RT_LOADER_MUSL && is_hidden))
		return NULL;
	return "a child is not traced, as it is a 32-bit program, or its C library is musl or "
	       "a glibc that is older than ringtrace's";
}

static void *map(size_t size)
{
	const long memory = RT_SYSCALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return memory < 0 ? NULL : (void *)memory;
}

static const char *examine(const struct rt_successor *successor)
{
	struct scratch *scratch = map(sizeof(*scratch));
	if (!scratch)
		return NULL;
	scratch->reader.read = read_file;
	scratch->folder = rt_spawn_folder(successor->actions);
	scratch->file = -1;
	const char *hazard = hazard_for(successor, scratch);
	close_if_open(scratch->file);
	close_if_open(scratch->folder);
	RT_SYSCALL(SYS_munmap, scratch, sizeof(*scratch));
	return hazard;
}

/* The collector cannot see this for itself in a child that has no ring: one of vfork or spawn. */
void rt_successor_check_variables(char *const *environment)
{
	static _Atomic bool has_told;
	if (!rt_settings.is_attached && !*entry_in(environment, RT_SETTINGS_VARIABLE "="))
		rt_notice_once(&has_told, "a child was given an environment without ringtrace's "
					  "variables, and is not traced");
}

static bool must_do_without_agent(const struct rt_successor *successor)
{
	static const char settings[] = RT_SETTINGS_VARIABLE "=";
	/* Then there is a seccomp filter that the gate may not know, and nothing can be read. */
	if (*(getenv(RT_SETTINGS_VARIABLE) ?: "") == RT_SETTINGS_WITHDRAWN) {
		const char *passed = entry_in(successor->environment, settings);
		return !*passed || passed[strlen(settings)] == RT_SETTINGS_WITHDRAWN;
	}
	const int programs_errno = errno;
	const char *hazard = examine(successor);
	errno = programs_errno;
	static _Atomic bool has_told;
	if (hazard)
		rt_notice_once(&has_told, hazard);
	return hazard;
}

size_t rt_successor_needs(const struct rt_successor *successor)
{
	const char *entry = entry_in(successor->environment, preload);
	if (!successor->path || !strstr(entry, RT_AGENT_FILE) || !must_do_without_agent(successor))
		return 0;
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

/* One pointer changes, so other threads read the old text or the new. */
void rt_successor_prepare_for_shell(void)
{
	const struct rt_successor shell = {NULL, AT_FDCWD, _PATH_BSHELL, false, environ};
	if (!rt_successor_needs(&shell))
		return;
	const char *entry = entry_in(shell.environment, preload);
	char *changed = map(strlen(entry) + 1);
	if (!changed)
		return;
	copy_without_agent(changed, entry);
	for (char **variable = environ; *variable; variable++) {
		if (*variable == entry)
			__atomic_store_n(variable, changed, __ATOMIC_RELEASE);
	}
}
