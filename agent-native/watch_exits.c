/* Leaves the CPU time in the ring as a program ends: once it is reaped, nobody can ask for it. */
#include <alloca.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent-native/displaced.h"
#include "agent-native/parting.h"
#include "agent-native/process.h"
#include "agent-native/remarks.h"
#include "agent-native/section.h"
#include "agent-native/settings.h"
#include "agent-native/state.h"
#include "agent-native/watch_limits.h"
#include "proto/handshake.h"

RT_EXPORT void _exit(int status)
{
	rt_note_parting(RT_PARTING_EXIT);
	RT_NEXT(_exit)(status);
	__builtin_unreachable();
}

RT_EXPORT void _Exit(int status)
{
	_exit(status);
}

/* The collector cannot see this for itself in a child that has no ring: one of vfork or spawn. */
static void check_environment(char *const *environment)
{
	if (rt_phase() != RT_RECORDING || rt_settings.is_attached ||
	    rt_local.activity != RT_IN_PROGRAM)
		return;
	for (; environment && *environment; environment++) {
		if (strncmp(*environment, RT_SETTINGS_VARIABLE "=", sizeof(RT_SETTINGS_VARIABLE)) ==
		    0)
			return;
	}
	static _Atomic bool has_told;
	if (atomic_exchange(&has_told, true))
		return;
	struct rt_section section;
	rt_section_enter(&section);
	rt_process_lock();
	rt_remark(
		RT_REMARK_NOTICE,
		"a child was given an environment without ringtrace's variables, and is not traced",
		NULL);
	rt_process_unlock();
	rt_section_leave(&section);
}

static void before_exec(char *const *environment)
{
	if (rt_local.vfork_parent_tid)
		check_environment(environment);
	rt_note_parting(RT_PARTING_EXEC);
	rt_limits_set_aside_ring(false);
}

static void after_failed_exec(void)
{
	int programs_errno = errno;
	rt_limits_set_aside_ring(true);
	rt_note_parting(RT_PARTING_NONE);
	errno = programs_errno;
}

#define NOTED_EXEC(name, parameters, environment, ...)   \
	RT_EXPORT int name parameters                    \
	{                                                \
		before_exec(environment);                \
		int result = RT_NEXT(name)(__VA_ARGS__); \
		after_failed_exec();                     \
		return result;                           \
	}

NOTED_EXEC(execv, (const char *path, char *const argv[]), environ, path, argv)
NOTED_EXEC(execvp, (const char *file, char *const argv[]), environ, file, argv)
NOTED_EXEC(execve, (const char *path, char *const argv[], char *const envp[]), envp, path, argv,
	   envp)
NOTED_EXEC(execvpe, (const char *file, char *const argv[], char *const envp[]), envp, file, argv,
	   envp)
NOTED_EXEC(fexecve, (int fd, char *const argv[], char *const envp[]), envp, fd, argv, envp)
NOTED_EXEC(execveat, (int fd, const char *path, char *const argv[], char *const envp[], int flags),
	   envp, fd, path, argv, envp, flags)

#define NOTED_SPAWN(name, program)                                                                 \
	RT_EXPORT int name(pid_t *pid, const char *program,                                        \
			   const posix_spawn_file_actions_t *file_actions,                         \
			   const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) \
	{                                                                                          \
		check_environment(envp);                                                           \
		return RT_NEXT(name)(pid, program, file_actions, attrp, argv, envp);               \
	}

NOTED_SPAWN(posix_spawn, path)
NOTED_SPAWN(posix_spawnp, file)

enum list_form {
	BY_PATH,
	BY_SEARCH,
	WITH_ENVIRONMENT
};

static int exec_list(enum list_form form, const char *program, const char *first, va_list rest)
{
	size_t count = 1;
	va_list counted;
	va_copy(counted, rest);
	for (const char *word = first; word; word = va_arg(counted, const char *))
		count++;
	va_end(counted);

	char **words = (char **)alloca(count * sizeof(*words));
	words[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		words[i] = va_arg(rest, char *);
	if (form == WITH_ENVIRONMENT)
		return execve(program, words, va_arg(rest, char *const *));
	return form == BY_SEARCH ? execvp(program, words) : execv(program, words);
}

#define LISTED_EXEC(name, form)                                    \
	RT_EXPORT int name(const char *path, const char *arg, ...) \
	{                                                          \
		va_list rest;                                      \
		va_start(rest, arg);                               \
		int result = exec_list(form, path, arg, rest);     \
		va_end(rest);                                      \
		return result;                                     \
	}

LISTED_EXEC(execl, BY_PATH)
LISTED_EXEC(execlp, BY_SEARCH)
LISTED_EXEC(execle, WITH_ENVIRONMENT)
