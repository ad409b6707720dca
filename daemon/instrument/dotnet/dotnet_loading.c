#include "instrument/dotnet/dotnet_loading.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <locale.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <uchar.h>

#include "base/cleanup.h"
#include "collect/launch/installed.h"
#include "instrument/procfs.h"
#include "proto/handshake.h"
#include "proto/preload.h"

enum {
	PROFILER_COMMANDS = 3,
	ATTACH_PROFILER = 1,
	ATTACH_MILLISECONDS = 10000,
	READABLE = 0755,
};

#define SOCKET_FORMAT(start_time) "dotnet-diagnostic-%d-" start_time "-socket"

#define RUNTIME_IS_STARTING 0x8013135bU
#define PROFILER_ALREADY_ACTIVE 0x8013136aU
#define PROFILER_CANCELLED 0x80131375U

struct __attribute__((packed)) ipc_header {
	char magic[14];
	uint16_t size;
	uint8_t command_set, command;
	uint16_t reserved;
};

struct attach_command {
	struct ipc_header header;
	uint32_t timeout;
	uint32_t class_id[4];
	/* It counts the NUL. After the path comes the size of the profiler's data, which is 0. */
	uint32_t path_length;
	char16_t path[PATH_MAX + 2];
};

/* The CLR agent finds the native one beside itself. */
static const struct {
	const char *build_folder, *name;
} agents[] = {{"../../agent-clr", RT_CLR_AGENT_NAME}, {"../../agent-native", RT_AGENT_FILE}};

static bool has_entry(int folder, const char *name)
{
	return faccessat(folder, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Among the live sockets of its network, so that none is taken that a killed process has left. */
static bool find_bound_socket(const struct rt_dotnet_process *process, int folder,
			      char name[static NAME_MAX])
{
	RT_CLEANUP(rt_free) char *table = NULL;
	rt_error_free(rt_proc_read(process->pid, "net/unix", &table, NULL));
	char pattern[64];
	snprintf(pattern, sizeof(pattern), SOCKET_FORMAT("*"), process->own_pid);
	for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
		snprintf(name, NAME_MAX, "%s", basename(line));
		if (fnmatch(pattern, name, 0) == 0 && has_entry(folder, name))
			return true;
	}
	return false;
}

/*
 * The runtime reads the start time from its own /proc. That gives another figure in a time
 * namespace, and in a PID namespace that has its parent's /proc.
 */
static bool find_socket(const struct rt_dotnet_process *process, char name[static NAME_MAX])
{
	RT_CLEANUP(rt_close_fd)
	int folder = rt_dotnet_open(process, process->temporary_folder, O_PATH);
	snprintf(name, NAME_MAX, SOCKET_FORMAT("%llu"), process->own_pid, process->start_time);
	return has_entry(folder, name) || find_bound_socket(process, folder, name);
}

bool rt_dotnet_has_diagnostics(const struct rt_dotnet_process *process)
{
	char name[NAME_MAX];
	return find_socket(process, name);
}

/* Gives the length with the NUL, or 0 if `text` is not UTF-8. */
static uint32_t to_utf16(const char *text, char16_t *out)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), old = uselocale(utf8);
	mbstate_t state = {0};
	uint32_t length = 0;
	ssize_t used;
	do {
		used = (ssize_t)mbrtoc16(&out[length++], text, strlen(text) + 1, &state);
		text += used > 0 ? used : 0;
	} while (used > 0 || used == -3);
	uselocale(old);
	if (utf8)
		freelocale(utf8);
	return used ? 0 : length;
}

static struct rt_error *ask_to_load(const struct rt_dotnet_process *process, const char *path,
				    const struct rt_recorder *recorder)
{
	struct attach_command command = {
		.header = {"DOTNET_IPC_V1", 0, PROFILER_COMMANDS, ATTACH_PROFILER, 0},
		.timeout = ATTACH_MILLISECONDS,
		/* RT_PROFILER_CLSID, as a GUID lies in memory. */
		.class_id = {0x7b1e5a52, 0x4f3b6c0d, 0x4952579a, 0x5254474e},
	};
	command.path_length = to_utf16(path, command.path);
	if (!command.path_length)
		return rt_error_new("the runtime cannot load '%s', as that is not UTF-8", path);
	command.header.size = offsetof(struct attach_command, path) +
			      command.path_length * sizeof(char16_t) + sizeof(uint32_t);

	char name[NAME_MAX];
	if (!find_socket(process, name))
		return rt_error_new("its diagnostics socket in '%s' is gone",
				    process->temporary_folder);
	RT_CLEANUP(rt_close_fd) int fd = -1;
	RT_TRY(rt_dotnet_connect(process, name, SOCK_STREAM, &fd));
	struct {
		struct ipc_header header;
		uint32_t result;
	} answer;
	errno = ECONNRESET;
	if (send(fd, &command, command.header.size, MSG_NOSIGNAL) != command.header.size ||
	    rt_dotnet_receive(fd, &answer, sizeof(answer), recorder) != sizeof(answer))
		return rt_error_system(errno, "its .NET runtime did not answer");
	if (answer.result == RUNTIME_IS_STARTING)
		return rt_error_new(
			"its .NET runtime is still starting, or waits for a monitor on a "
			"diagnostic port; try again once the program runs");
	if (answer.result == PROFILER_CANCELLED)
		return rt_error_new("the agent cannot make a socket in '%s'; the process needs a "
				    "short TMPDIR that it can write to",
				    process->temporary_folder);
	if (answer.result && answer.result != PROFILER_ALREADY_ACTIVE)
		return rt_error_new("its .NET runtime did not load '%s' (error 0x%08x); that needs "
				    ".NET 8 or later, and a folder that is not mounted noexec",
				    path, answer.result);
	return NULL;
}

/* Whether the process finds this very file at `path`, and may read it. */
static bool can_reach(const struct rt_dotnet_process *process, const char *path)
{
	struct stat ours, theirs;
	RT_CLEANUP(rt_close_fd) int fd = rt_dotnet_open(process, path, O_PATH);
	if (fd < 0 || fstat(fd, &theirs) < 0 || stat(path, &ours) < 0 ||
	    ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino)
		return false;
	if (process->uid == geteuid())
		return true;
	char folder[PATH_MAX];
	snprintf(folder, sizeof(folder), "%s", path);
	for (char *slash; (slash = strrchr(folder, '/')) && slash > folder;) {
		*slash = '\0';
		if (stat(folder, &ours) < 0 || !(ours.st_mode & S_IXOTH))
			return false;
	}
	return theirs.st_mode & S_IROTH;
}

static struct rt_error *copy_agent(size_t which, int folder)
{
	char path[PATH_MAX];
	RT_TRY(rt_find_installed(agents[which].build_folder, agents[which].name, path));
	RT_CLEANUP(rt_close_fd) int from = open(path, O_RDONLY | O_CLOEXEC);
	RT_CLEANUP(rt_close_fd)
	int to = openat(folder, agents[which].name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
	ssize_t copied = from < 0 || to < 0 || fchmod(to, READABLE) < 0 ? -1 : 1;
	while (copied > 0)
		copied = sendfile(to, from, NULL, INT_MAX);
	return copied ? rt_error_system(errno, "cannot copy '%s' to where it can load it", path)
		      : NULL;
}

static struct rt_error *load_from(const struct rt_dotnet_process *process, int folder,
				  const char *name, const struct rt_recorder *recorder)
{
	/* Whoever else can write beside it may have put their own folder in its place. */
	struct stat status;
	if (folder < 0 || fstat(folder, &status) < 0 || status.st_uid != geteuid() ||
	    fchmod(folder, READABLE) < 0)
		return rt_error_new("the folder for the agent in '%s' was replaced",
				    process->temporary_folder);
	for (size_t i = 0; i < sizeof(agents) / sizeof(*agents); i++)
		RT_TRY(copy_agent(i, folder));
	char path[PATH_MAX];
	if (snprintf(path, sizeof(path), "%s/%s/" RT_CLR_AGENT_NAME, process->temporary_folder,
		     name) >= PATH_MAX)
		return rt_error_new("its TMPDIR is too long");
	return ask_to_load(process, path, recorder);
}

/* The copies are gone again once they are mapped. */
static struct rt_error *load_copy(const struct rt_dotnet_process *process,
				  const struct rt_recorder *recorder)
{
	char name[NAME_MAX];
	snprintf(name, sizeof(name), "ringtrace-%08x%08x", arc4random(), arc4random());
	RT_CLEANUP(rt_close_fd)
	int temporary = rt_dotnet_open(process, process->temporary_folder, O_PATH);
	if (temporary < 0 || mkdirat(temporary, name, S_IRWXU) < 0)
		return rt_error_system(errno, "cannot put the agent in its '%s'",
				       process->temporary_folder);
	RT_CLEANUP(rt_close_fd)
	int folder = openat(temporary, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct rt_error *err = load_from(process, folder, name, recorder);
	for (size_t i = 0; folder >= 0 && i < sizeof(agents) / sizeof(*agents); i++)
		unlinkat(folder, agents[i].name, 0);
	unlinkat(temporary, name, AT_REMOVEDIR);
	return err;
}

struct rt_error *rt_dotnet_load_agent(const struct rt_dotnet_process *process,
				      const struct rt_recorder *recorder)
{
	/* An agent that came at launch takes the request as its sign to start listening. */
	if (*process->agent)
		return ask_to_load(process, process->agent, recorder);
	char path[PATH_MAX];
	RT_TRY(rt_find_installed(agents[0].build_folder, agents[0].name, path));
	return can_reach(process, path) ? ask_to_load(process, path, recorder)
					: load_copy(process, recorder);
}
