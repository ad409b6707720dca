#include "instrument/ptrace/injection.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "collect/launch/preload.h"
#include "instrument/ptrace/safe_point.h"
#include "proto/clock.h"

enum {
	RETRY_US = 1000,
	MESSAGE_BYTES = 512
};
static const uint64_t patience_ns = 3000000000;

RT_DEFINE_CLEANUP(struct rt_tracee, rt_tracee_free)
RT_DEFINE_CLEANUP(struct rt_tracee, rt_tracee_release)

struct library {
	char path[PATH_MAX];
	int fd;
	struct stat file;
	/* The process has the same file at the same path, though it may be forbidden to read it. */
	bool is_visible;
	uintptr_t dlopen, dlerror;
};

static void close_library(struct library *library)
{
	rt_close_fd(&library->fd);
}

static struct rt_error *open_agent(const struct rt_address_space *space, struct library *out)
{
	RT_TRY(rt_find_native_agent(out->path));
	out->fd = open(out->path, O_RDONLY | O_CLOEXEC);
	if (out->fd < 0 || fstat(out->fd, &out->file) < 0)
		return rt_error_system(errno, "cannot read '%s'", out->path);
	char there[PATH_MAX + 32];
	snprintf(there, sizeof(there), "/proc/%d/root%s", space->pid, out->path);
	struct stat seen;
	out->is_visible = stat(there, &seen) == 0 && seen.st_dev == out->file.st_dev &&
			  seen.st_ino == out->file.st_ino;
	const struct rt_mapping *libc = rt_mappings_find(&space->mappings, RT_LIBC_GLOB);
	out->dlopen = rt_address_space_symbol(space, libc, "dlopen").address;
	out->dlerror = rt_address_space_symbol(space, libc, "dlerror").address;
	return out->dlopen && out->dlerror ? NULL : rt_error_new("its C library has no dlopen");
}

static struct rt_error *call_dlopen(struct rt_tracee *tracee, const struct rt_address_space *space,
				    const struct library *library, const char *path)
{
	uint64_t handle, message;
	RT_TRY(rt_tracee_call(tracee, library->dlopen,
			      (uint64_t[3]){rt_tracee_put(tracee, path), RTLD_NOW}, &handle));
	if (handle)
		return NULL;
	RT_TRY(rt_tracee_call(tracee, library->dlerror, (uint64_t[3]){0}, &message));
	char text[MESSAGE_BYTES] = "";
	rt_address_space_read(space, message, text, sizeof(text) - 1);
	return rt_error_coded(ENOEXEC, "it cannot load the agent: %s", text);
}

static struct rt_error *fill_memfd(pid_t pid, long number, const struct library *library)
{
	char name[32];
	snprintf(name, sizeof(name), "fd/%ld", number);
	RT_CLEANUP(rt_close_fd) int copy = rt_proc_open(pid, name, O_WRONLY);
	if (copy < 0 || sendfile(copy, library->fd, &(off_t){0}, library->file.st_size) !=
				library->file.st_size)
		return rt_error_system(errno, "cannot copy the agent into it");
	return NULL;
}

/* This leaves nothing in its file system, and needs nothing there but /proc. */
static struct rt_error *load_copy(struct rt_tracee *tracee, const struct rt_address_space *space,
				  const struct library *library)
{
	long fd, unused;
	RT_TRY(rt_tracee_system_call(
		tracee, SYS_memfd_create,
		(uint64_t[6]){rt_tracee_put(tracee, basename(library->path)), MFD_CLOEXEC}, &fd));
	if (fd < 0)
		return rt_error_system((int)-fd, "it cannot take a copy of the agent");
	/* The loader knows a library by its path, so this must be one that the program never uses.
	 */
	char path[64];
	snprintf(path, sizeof(path), "/proc/self/./fd/././%ld", fd);
	struct rt_error *err =
		fill_memfd(space->pid, fd, library) ?: call_dlopen(tracee, space, library, path);
	rt_error_free(rt_tracee_system_call(tracee, SYS_close, (uint64_t[6]){fd}, &unused));
	if (err && rt_error_code(err) == ENOEXEC)
		return rt_error_advise(err, "it needs /proc mounted, or to be able to read '%s'",
				       library->path);
	return err;
}

static struct rt_error *load_once(struct rt_tracee *tracee, const struct rt_address_space *space,
				  const struct library *library, uint64_t deadline)
{
	RT_TRY(rt_reach_safe_point(tracee, space, deadline));
	RT_CLEANUP(rt_tracee_release_at) struct rt_tracee *held = tracee;
	if (library->is_visible) {
		struct rt_error *err = call_dlopen(held, space, library, library->path);
		if (!err || rt_error_code(err) != ENOEXEC)
			return err;
		rt_error_free(err);
	}
	return load_copy(held, space, library);
}

static struct rt_error *load_agent(struct rt_tracee *tracee, const struct rt_address_space *space)
{
	RT_CLEANUP(close_library) struct library library = {.fd = -1};
	RT_TRY(open_agent(space, &library));
	const uint64_t deadline = rt_clock_ns(CLOCK_MONOTONIC) + patience_ns;
	for (;; usleep(RETRY_US)) {
		struct rt_error *err = load_once(tracee, space, &library, deadline);
		if (!err || rt_error_code(err) != EAGAIN || rt_clock_ns(CLOCK_MONOTONIC) > deadline)
			return err;
		rt_error_free(err);
	}
}

/* Of agent-native/attach.h. Each argument is a text, or else a number. */
struct agent_call {
	const char *function;
	const char *texts[3];
	uint64_t numbers[3];
};

static struct rt_error *call_once(struct rt_tracee *held, uintptr_t function,
				  struct agent_call call, int *code)
{
	for (size_t i = 0; i < RT_COUNT(call.texts) && call.texts[i]; i++)
		call.numbers[i] = rt_tracee_put(held, call.texts[i]);
	uint64_t result;
	struct rt_error *err = rt_tracee_call(held, function, call.numbers, &result);
	if (err && rt_error_code(err) != EAGAIN)
		return err;
	*code = err ? EAGAIN : (int)result;
	rt_error_free(err);
	return NULL;
}

static struct rt_error *call_agent(struct rt_tracee *tracee, const struct rt_address_space *space,
				   const struct agent_call *call)
{
	uintptr_t function =
		rt_address_space_symbol(space, rt_mappings_find(&space->mappings, RT_AGENT_GLOB),
					call->function)
			.address;
	if (!function)
		return rt_error_new("it holds the agent of an older ringtrace; restart it");
	const uint64_t deadline = rt_clock_ns(CLOCK_MONOTONIC) + patience_ns;
	int code = EAGAIN;
	for (bool is_first = true; code == EAGAIN && rt_clock_ns(CLOCK_MONOTONIC) < deadline;
	     is_first = false) {
		if (!is_first)
			usleep(RETRY_US);
		RT_TRY(rt_reach_safe_point(tracee, space, deadline));
		RT_CLEANUP(rt_tracee_release_at) struct rt_tracee *held = tracee;
		RT_TRY(call_once(held, function, *call, &code));
	}
	if (code == EBUSY)
		return rt_error_coded(code, "another ringtrace is recording it; end that first");
	return code ? rt_error_system(code, "its agent failed") : NULL;
}

struct rt_error *rt_inject_attach(struct rt_address_space *space,
				  const struct rt_agent_settings *settings)
{
	RT_CLEANUP(rt_tracee_free_at) struct rt_tracee *tracee = NULL;
	RT_TRY(rt_tracee_new(space, &tracee));
	/* In a pause of its own, so that each is short. */
	if (!rt_mappings_find(&space->mappings, RT_AGENT_GLOB)) {
		RT_TRY(load_agent(tracee, space));
		RT_TRY(rt_mappings_read(space->pid, &space->mappings));
	}
	const struct rt_settings_text text = rt_agent_settings_text(settings);
	return call_agent(tracee, space,
			  &(struct agent_call){.function = "rt_agent_attach",
					       .texts = {settings->socket_name, text.text}});
}

struct rt_error *rt_inject_detach(struct rt_address_space *space, uint64_t ticket)
{
	RT_TRY(rt_mappings_read(space->pid, &space->mappings));
	return rt_inject_call(space, "rt_agent_detach", (uint64_t[3]){ticket});
}

struct rt_error *rt_inject_call(const struct rt_address_space *space, const char *function,
				const uint64_t numbers[static 3])
{
	RT_CLEANUP(rt_tracee_free_at) struct rt_tracee *tracee = NULL;
	RT_TRY(rt_tracee_new(space, &tracee));
	return call_agent(tracee, space,
			  &(struct agent_call){.function = function,
					       .numbers = {numbers[0], numbers[1], numbers[2]}});
}
