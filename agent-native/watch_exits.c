/* Leaves the CPU time in the ring as a program ends: once it is reaped, nobody can ask for it. */
#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent-native/displaced.h"
#include "agent-native/state.h"
#include "agent-native/usage.h"

static void note(enum rt_parting how)
{
	if (rt_phase() != RT_RECORDING && rt_phase() != RT_COUNTING)
		return;
	int programs_errno = errno;
	/* A child of vfork has our ring, and not our clock. */
	if (rt_agent.process->pid == RT_SYSCALL(SYS_getpid)) {
		rt_agent.ring.header->parted = rt_usage_now();
		rt_agent.ring.header->parting = how;
	}
	errno = programs_errno;
}

static void note_exit(int status, void *unused)
{
	(void)status;
	(void)unused;
	note(RT_PARTING_EXIT);
}

/* Unlike atexit, this belongs to no module, and so runs after the destructors of them all. */
__attribute__((constructor)) static void watch_exit(void)
{
	on_exit(note_exit, NULL);
}

RT_EXPORT void _exit(int status)
{
	note(RT_PARTING_EXIT);
	RT_NEXT(_exit)(status);
	__builtin_unreachable();
}

RT_EXPORT void _Exit(int status)
{
	_exit(status);
}

#define NOTED_EXEC(name, parameters, ...)                \
	RT_EXPORT int name parameters                    \
	{                                                \
		note(RT_PARTING_EXEC);                   \
		int result = RT_NEXT(name)(__VA_ARGS__); \
		note(RT_PARTING_NONE);                   \
		return result;                           \
	}

NOTED_EXEC(execv, (const char *path, char *const argv[]), path, argv)
NOTED_EXEC(execvp, (const char *file, char *const argv[]), file, argv)
NOTED_EXEC(execve, (const char *path, char *const argv[], char *const envp[]), path, argv, envp)
NOTED_EXEC(execvpe, (const char *file, char *const argv[], char *const envp[]), file, argv, envp)
NOTED_EXEC(fexecve, (int fd, char *const argv[], char *const envp[]), fd, argv, envp)
NOTED_EXEC(execveat, (int fd, const char *path, char *const argv[], char *const envp[], int flags),
	   fd, path, argv, envp, flags)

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
