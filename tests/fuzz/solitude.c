#include "fuzz/solitude.h"

#include <errno.h>
#include <liburing.h>
#include <pthread.h>
#include <unistd.h>

uint64_t rt_fuzz_now;

__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
__typeof__(clock_getcpuclockid) __wrap_clock_getcpuclockid;
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;
__typeof__(pthread_join) __real_pthread_join, __wrap_pthread_join;
__typeof__(usleep) __real_usleep, __wrap_usleep;
__typeof__(io_uring_queue_init) __wrap_io_uring_queue_init;

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	if (!rt_fuzz_now || clock == CLOCK_REALTIME)
		return __real_clock_gettime(clock, now);
	/* It never stands still, as a loop may wait for it. */
	rt_fuzz_now++;
	*now = (struct timespec){rt_fuzz_now / 1000000000, rt_fuzz_now % 1000000000};
	return 0;
}

int __wrap_clock_getcpuclockid(pid_t pid, clockid_t *clock)
{
	(void)pid;
	*clock = CLOCK_PROCESS_CPUTIME_ID;
	return 0;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
			  void *argument)
{
	if (!rt_fuzz_now)
		return __real_pthread_create(thread, attributes, run, argument);
	run(argument);
	return 0;
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
	return rt_fuzz_now ? 0 : __real_pthread_join(thread, result);
}

int __wrap_usleep(useconds_t microseconds)
{
	return rt_fuzz_now ? 0 : __real_usleep(microseconds);
}

/* Its workers are threads too. */
int __wrap_io_uring_queue_init(unsigned entries, struct io_uring *ring, unsigned flags)
{
	(void)entries, (void)ring, (void)flags;
	return -ENOSYS;
}
