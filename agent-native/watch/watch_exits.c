/* Stands in front of the ways in which a program ends, or starts another. */
#include "agent-native/watch/watch_exits.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

#include "agent-native/parting.h"
#include "agent-native/state.h"
#include "agent-native/watch/displaced.h"
#include "agent-native/watch/succession.h"
#include "agent-native/watch/watch_limits.h"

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

/* The parent ends within it, by an _exit that does not come past ours. */
RT_EXPORT int daemon(int nochdir, int noclose)
{
	rt_note_parting(RT_PARTING_EXIT);
	int result = RT_NEXT(daemon)(nochdir, noclose);
	rt_note_parting(RT_PARTING_NONE);
	return result;
}

static void before_exec(char *const *environment)
{
	if (rt_local.vfork_parent_tid)
		rt_successor_check_variables(environment);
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

/* `call` may use `safe`, the environment for the rt_successor that the other arguments make. */
#define EXEC_BY(call, ...)                                                  \
	({                                                                  \
		char *const *safe = RT_SAFE_ENVIRONMENT(NULL, __VA_ARGS__); \
		before_exec(safe);                                          \
		const int result = call;                                    \
		after_failed_exec();                                        \
		result;                                                     \
	})

#define NOTED_EXEC(name, parameters, ...)    \
	RT_EXPORT int name parameters        \
	{                                    \
		return EXEC_BY(__VA_ARGS__); \
	}

NOTED_EXEC(execv, (const char *path, char *const argv[]),
	   safe == environ ? RT_NEXT(execv)(path, argv) : RT_NEXT(execve)(path, argv, safe),
	   AT_FDCWD, path, false, environ)
NOTED_EXEC(execvp, (const char *file, char *const argv[]),
	   safe == environ ? RT_NEXT(execvp)(file, argv) : RT_NEXT(execvpe)(file, argv, safe),
	   AT_FDCWD, file, true, environ)
NOTED_EXEC(execve, (const char *path, char *const argv[], char *const envp[]),
	   RT_NEXT(execve)(path, argv, safe), AT_FDCWD, path, false, envp)
NOTED_EXEC(execvpe, (const char *file, char *const argv[], char *const envp[]),
	   RT_NEXT(execvpe)(file, argv, safe), AT_FDCWD, file, true, envp)
NOTED_EXEC(fexecve, (int fd, char *const argv[], char *const envp[]),
	   RT_NEXT(fexecve)(fd, argv, safe), fd, "", false, envp)
NOTED_EXEC(execveat, (int fd, const char *path, char *const argv[], char *const envp[], int flags),
	   RT_NEXT(execveat)(fd, path, argv, safe, flags), fd, path, false, envp)

long rt_raw_execve(long number, const char *path, char *const argv[], char *const envp[])
{
	return EXEC_BY((int)RT_NEXT(syscall)(number, path, argv, safe), AT_FDCWD, path, false,
		       envp);
}

long rt_raw_execveat(long number, int fd, const char *path, char *const argv[], char *const envp[],
		     int flags)
{
	return EXEC_BY((int)RT_NEXT(syscall)(number, fd, path, argv, safe, flags), fd, path, false,
		       envp);
}

#define NOTED_SPAWN(name, program, is_sought)                                                      \
	RT_EXPORT int name(pid_t *pid, const char *program,                                        \
			   const posix_spawn_file_actions_t *file_actions,                         \
			   const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) \
	{                                                                                          \
		char *const *safe =                                                                \
			RT_SAFE_ENVIRONMENT(file_actions, AT_FDCWD, program, is_sought, envp);     \
		rt_successor_check_variables(safe);                                                \
		return RT_NEXT(name)(pid, program, file_actions, attrp, argv, safe);               \
	}

NOTED_SPAWN(posix_spawn, path, false)
NOTED_SPAWN(posix_spawnp, file, true)

/* These spawn the shell by a call within the C library, which does not come past ours. */
RT_EXPORT int system(const char *command)
{
	rt_successor_prepare_for_shell();
	return RT_NEXT(system)(command);
}

RT_EXPORT FILE *popen(const char *command, const char *modes)
{
	rt_successor_prepare_for_shell();
	return RT_NEXT(popen)(command, modes);
}

RT_EXPORT int wordexp(const char *words, wordexp_t *pwordexp, int flags)
{
	if (!(flags & WRDE_NOCMD) && strpbrk(words, "(`"))
		rt_successor_prepare_for_shell();
	return RT_NEXT(wordexp)(words, pwordexp, flags);
}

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
