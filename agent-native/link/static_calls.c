/*
 * In a static link these take the place of the C library's, so that the agent hears of a seccomp
 * filter, and of an exit or exec. Weak, as the program may have its own.
 */
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent-native/arch/arch.h"
#include "agent-native/gate.h"
#include "agent-native/parting.h"
#include "agent-native/watch/confinement.h"

static long make_call(long number, const long arguments[static 6])
{
	rt_confinement_note_call(number, arguments);
	rt_note_parting_by_call(number);
	const bool is_exec = number == SYS_execve || number == SYS_execveat;
	if (is_exec)
		rt_note_parting(RT_PARTING_EXEC);
	const long result = rt_system_call(number, arguments);
	if (is_exec)
		rt_note_parting(RT_PARTING_NONE);
	return rt_result_or_errno(result);
}

static long pass_on(long number, long arguments[static 6], int first, va_list rest)
{
	for (int i = first; i < 6; i++)
		arguments[i] = va_arg(rest, long);
	return make_call(number, arguments);
}

__attribute__((weak)) long syscall(long sysno, ...)
{
	va_list rest;
	va_start(rest, sysno);
	const long result = pass_on(sysno, (long[6]){0}, 0, rest);
	va_end(rest);
	return result;
}

__attribute__((weak)) int prctl(int option, ...)
{
	va_list rest;
	va_start(rest, option);
	const long result = pass_on(SYS_prctl, (long[6]){option}, 1, rest);
	va_end(rest);
	return (int)result;
}

__attribute__((weak)) int execve(const char *path, char *const argv[], char *const envp[])
{
	return (int)make_call(SYS_execve, (const long[6]){(long)path, (long)argv, (long)envp});
}

/* By this name execl(), execvp() and the rest call it. */
__attribute__((weak, alias("execve"), nothrow, leaf, nonnull(1, 2))) __typeof__(execve) __execve;

__attribute__((weak)) void _exit(int status)
{
	rt_note_parting(RT_PARTING_EXIT);
	for (;;) {
		rt_system_call(SYS_exit_group, (const long[6]){status});
		/* As the C library does, where a filter has refused that. */
		rt_system_call(SYS_exit, (const long[6]){status});
	}
}

__attribute__((weak)) void _Exit(int status)
{
	_exit(status);
}
