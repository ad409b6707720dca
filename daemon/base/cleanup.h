/* Scope-bound release of resources: `RT_CLEANUP(rt_close_fd) int fd = open(...);` */
#pragma once

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define RT_CLEANUP(function) __attribute__((cleanup(function)))

/* Defines `function##_at`, for RT_CLEANUP, from a function that frees a `type *`. */
#define RT_DEFINE_CLEANUP(type, function)                         \
	static inline void function##_at(__typeof__(type) **slot) \
	{                                                         \
		if (*slot)                                        \
			function(*slot);                          \
	}

/* Moves a pointer out of a variable, so that its cleanup does nothing. */
#define RT_TAKE(variable)                                   \
	({                                                  \
		__typeof__(variable) rt_taken = (variable); \
		(variable) = NULL;                          \
		rt_taken;                                   \
	})

/* Holds `mutex` to the end of the scope. */
#define RT_LOCK(mutex) \
	RT_CLEANUP(rt_unlock) __attribute__((unused)) pthread_mutex_t *rt_held = rt_lock(mutex)

RT_DEFINE_CLEANUP(DIR, closedir)
RT_DEFINE_CLEANUP(FILE, fclose)

/* `slot` is the address of any pointer from malloc. */
static inline void rt_free(void *slot)
{
	free(*(void **)slot);
}

static inline void rt_close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline int rt_take_fd(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

static inline pthread_mutex_t *rt_lock(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

static inline void rt_unlock(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}
