/* The C library's functions that the preloaded agent stands in front of. */
#pragma once

#include <stdint.h>

#define RT_DISPLACED_FUNCTIONS(X)    \
	X(longjmp)                   \
	X(_longjmp)                  \
	X(siglongjmp)                \
	X(__longjmp_chk)             \
	X(setcontext)                \
	X(swapcontext)               \
	X(sigaltstack)               \
	X(vfork)                     \
	X(clone)                     \
	X(syscall)                   \
	X(_Fork)                     \
	X(mlockall)                  \
	X(_dl_find_object)           \
	X(_exit)                     \
	X(daemon)                    \
	X(execv)                     \
	X(execvp)                    \
	X(execve)                    \
	X(execvpe)                   \
	X(fexecve)                   \
	X(execveat)                  \
	X(prctl)                     \
	X(prlimit64)                 \
	X(pthread_attr_setstacksize) \
	X(posix_spawn)               \
	X(posix_spawnp)              \
	X(system)                    \
	X(popen)                     \
	X(wordexp)                   \
	X(pthread_setname_np)

#define RT_DISPLACED_ENUMERATOR(name) RT_DISPLACED_##name,
enum rt_displaced {
	RT_DISPLACED_FUNCTIONS(RT_DISPLACED_ENUMERATOR) RT_DISPLACED_COUNT
};

void *rt_displaced(enum rt_displaced function);

/* The function that the program would have called without us. */
#define RT_NEXT(name) ((__typeof__(&(name)))rt_displaced(RT_DISPLACED_##name))

/* Defines what a detour (see arch/) calls. It must give the function to go on to. */
#define RT_DETOUR(name)                                                            \
	void *rt_before_##name(const uintptr_t *arguments, uintptr_t stack);       \
	void *rt_before_##name(__attribute__((unused)) const uintptr_t *arguments, \
			       __attribute__((unused)) uintptr_t stack)
