#include "instrument/dotnet/dotnet_process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "collect/launch/recorded_run.h"
#include "instrument/procfs.h"
#include "proto/clock.h"
#include "proto/handshake.h"

enum {
	START_TIME_FIELD = 22,
	ANSWER_SECONDS = 30,
	NS_PER_MS = 1000000
};

typedef void line_reader(struct rt_dotnet_process *process, char *line);

static struct rt_error *read_lines(struct rt_dotnet_process *process, const char *name, char end,
				   line_reader *read_line)
{
	RT_CLEANUP(rt_free) char *text = NULL;
	size_t size;
	RT_TRY(rt_proc_read(process->pid, name, &text, &size));
	for (char *line = text, *stop; line < text + size; line = stop + 1) {
		stop = strchrnul(line, end);
		*stop = '\0';
		read_line(process, line);
	}
	return NULL;
}

/* What follows `prefix`, or NULL. */
static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static struct rt_error *read_mappings(struct rt_dotnet_process *process)
{
	static const char shared[] = "/Microsoft.NETCore.App/";
	RT_CLEANUP(rt_mappings_free) struct rt_mappings mappings = {0};
	RT_TRY(rt_mappings_read(process->pid, &mappings));
	const struct rt_mapping *runtime = rt_mappings_find(&mappings, "libcoreclr.so");
	const char *version = runtime ? strstr(runtime->path, shared) : NULL;
	if (version)
		process->major_version = (int)strtol(version + strlen(shared), NULL, 10);
	process->has_other_profiler =
		*process->other_profiler && rt_mappings_find(&mappings, process->other_profiler);
	/* The loader still knows a file by this name after it has been deleted. */
	const struct rt_mapping *agent = rt_mappings_find(&mappings, RT_CLR_AGENT_NAME);
	snprintf(process->agent, sizeof(process->agent), "%s", agent ? agent->path : "");
	return NULL;
}

static void read_status(struct rt_dotnet_process *process, char *line)
{
	if (after(line, "NSpid:"))
		process->own_pid = (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
	if (after(line, "Uid:"))
		process->uid = (uid_t)strtoul(strrchr(line, '\t'), NULL, 10);
}

static void read_stat(struct rt_dotnet_process *process, char *line)
{
	/* The second field is the name, which may hold anything. */
	const char *field = strrchr(line, ')');
	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	if (field)
		process->start_time = strtoull(field, NULL, 10);
}

static void read_variable(struct rt_dotnet_process *process, char *line)
{
	const char *value = after(line, "TMPDIR=");
	if (value && *value)
		snprintf(process->temporary_folder, sizeof(process->temporary_folder), "%s", value);
	value = after(line, "CORECLR_PROFILER_PATH=") ?: after(line, "CORECLR_PROFILER_PATH_64=");
	if (value && strcmp(basename(value), RT_CLR_AGENT_NAME) != 0)
		snprintf(process->other_profiler, sizeof(process->other_profiler), "%s",
			 basename(value));
	const char *setting = after(line, "DOTNET_") ?: after(line, "COMPlus_");
	if (setting && (!strcmp(setting, "EnableDiagnostics=0") ||
			!strcmp(setting, "EnableDiagnostics_Profiler=0")))
		process->has_profiling_off = true;
}

struct rt_error *rt_dotnet_process_read(pid_t pid, struct rt_dotnet_process *out)
{
	*out = (struct rt_dotnet_process){.pid = pid, .own_pid = pid, .temporary_folder = "/tmp"};
	RT_TRY(read_lines(out, "environ", '\0', read_variable));
	RT_TRY(read_mappings(out));
	RT_TRY(read_lines(out, "status", '\n', read_status));
	RT_TRY(read_lines(out, "stat", '\0', read_stat));
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/ns/pid", pid);
	struct stat space;
	if (stat(path, &space) < 0)
		return rt_error_system(errno, "cannot read %s", path);
	out->pid_space = space.st_ino;
	return NULL;
}

int rt_dotnet_open(const struct rt_dotnet_process *process, const char *path, int flags)
{
	RT_CLEANUP(rt_close_fd)
	int folder = rt_proc_open(process->pid, *path == '/' ? "root" : "cwd", O_PATH);
	struct open_how how = {.flags = flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
	return folder < 0 ? -1 : (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));
}

struct rt_error *rt_dotnet_connect(const struct rt_dotnet_process *process, const char *name,
				   int type, int *out)
{
	char path[PATH_MAX + NAME_MAX + 1];
	snprintf(path, sizeof(path), "%s/%s", process->temporary_folder, name);
	RT_CLEANUP(rt_close_fd) int file = rt_dotnet_open(process, path, O_PATH | O_NOFOLLOW);
	if (file < 0)
		return rt_error_system(errno, "cannot find its socket '%s'", path);

	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	static const struct timeval patience = {.tv_sec = ANSWER_SECONDS};
	struct ucred peer;
	RT_CLEANUP(rt_close_fd) int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) < 0)
		return rt_error_system(errno, "cannot connect to its socket '%s'", path);
	if (peer.pid != process->pid)
		return rt_error_new("another process listens on its socket '%s'", path);
	*out = rt_take_fd(&fd);
	return NULL;
}

static bool drive_until_readable(int fd, const struct rt_recorder *recorder)
{
	const uint64_t deadline = rt_clock_ns(CLOCK_MONOTONIC) + ANSWER_SECONDS * 1000000000ULL;
	for (uint64_t now; (now = rt_clock_ns(CLOCK_MONOTONIC)) < deadline;) {
		struct pollfd sources[] = {{.fd = fd, .events = POLLIN},
					   {.fd = recorder->fd, .events = POLLIN}};
		poll(sources, RT_COUNT(sources), (int)((deadline - now) / NS_PER_MS + 1));
		if (sources[0].revents)
			return true;
		recorder->dispatch(recorder->context);
	}
	return false;
}

ssize_t rt_dotnet_receive(int fd, void *bytes, size_t size, const struct rt_recorder *recorder)
{
	if (recorder && !drive_until_readable(fd, recorder)) {
		errno = EAGAIN;
		return -1;
	}
	ssize_t got = TEMP_FAILURE_RETRY(recv(fd, bytes, size, MSG_WAITALL));
	/* For a caller that finds it too short. */
	if (got >= 0)
		errno = ECONNRESET;
	return got;
}
