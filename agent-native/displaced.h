/* The C library's functions that the preloaded agent stands in front of. */
#pragma once

#define RT_DISPLACED_FUNCTIONS(X) \
	X(longjmp)                \
	X(_longjmp)               \
	X(siglongjmp)             \
	X(__longjmp_chk)          \
	X(setcontext)             \
	X(swapcontext)            \
	X(sigaltstack)            \
	X(vfork)                  \
	X(prctl)                  \
	X(pthread_setname_np)

#define RT_DISPLACED_ENUMERATOR(name) RT_DISPLACED_##name,
enum rt_displaced {
	RT_DISPLACED_FUNCTIONS(RT_DISPLACED_ENUMERATOR) RT_DISPLACED_COUNT
};

void *rt_displaced(enum rt_displaced function);

/* The function that the program would have called without us. */
#define RT_NEXT(name) ((__typeof__(&(name)))rt_displaced(RT_DISPLACED_##name))
