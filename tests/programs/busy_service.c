/*
 * Threads that check their own work, in all the places where an attach could do harm, until the
 * input ends. The arguments are a plugin, and a letter for each thread. The first takes the last.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <time.h>

#include "scenario.h"

static _Atomic int is_ending;

CALLED unsigned long mix(unsigned long value)
{
	return value * 6364136223846793005UL + 1442695040888963407UL;
}

CALLED void allocate(void)
{
	static __thread unsigned long seed;
	unsigned char *blocks[16];
	size_t sizes[16];
	for (int i = 0; i < 16; i++) {
		sizes[i] = 1 + (seed = mix(seed)) % 5000;
		blocks[i] = memset(malloc(sizes[i]), i, sizes[i]);
	}
	for (int i = 0; i < 16; i++) {
		REQUIRE(blocks[i][0] == i && blocks[i][sizes[i] - 1] == i);
		free(blocks[i]);
	}
}

CALLED void load(void)
{
	void *library = dlopen(arguments[2], RTLD_NOW);
	REQUIRE(library);
	((void (*)(void))dlsym(library, "plugin_run"))();
	REQUIRE(dlclose(library) == 0);
	REQUIRE(usleep(50) == 0);
}

CALLED void wait_for_events(void)
{
	static __thread int set;
	struct epoll_event event;
	set = set ?: epoll_create1(0);
	REQUIRE(epoll_wait(set, &event, 1, 2) == 0);
}

UNHOOKED static long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

CALLED void doze(void)
{
	sigset_t wanted, before, after;
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR2);
	pthread_sigmask(SIG_SETMASK, &wanted, &before);
	long began = now_ns();
	REQUIRE(usleep(1000) == 0 && poll(NULL, 0, 1) == 0);
	REQUIRE(ppoll(NULL, 0, &(struct timespec){0, 1000000}, &before) == 0);
	REQUIRE(sigtimedwait(&wanted, NULL, &(struct timespec){0, 1000000}) < 0 && errno == EAGAIN);
	REQUIRE(now_ns() - began >= 4000000);
	pthread_sigmask(SIG_SETMASK, &before, &after);
	REQUIRE(sigismember(&after, SIGUSR2) && !sigismember(&after, SIGTERM));
}

typedef double vector __attribute__((vector_size(64)));

UNHOOKED INLINED int sums_agree(void)
{
	volatile long canary = 0x5eed;
	vector sum = {0}, step = {1, 2, 3, 4, 5, 6, 7, 8};
	long double extended = 0;
	for (int i = 0; i < 20000; i++) {
		sum += step;
		extended += 3;
	}
	int agree = canary == 0x5eed && extended == 60000;
	for (int i = 0; i < 8; i++)
		agree &= sum[i] == 20000 * (i + 1);
	return agree;
}

/* Leaves, so that what is not in registers is in the red zone. */
#define WITH_VECTORS(set)                                                        \
	UNHOOKED __attribute__((target(#set))) CALLED int sums_agree_##set(void) \
	{                                                                        \
		return sums_agree();                                             \
	}
WITH_VECTORS(avx512f)
WITH_VECTORS(avx)

CALLED void calculate_in_sse(void)
{
	REQUIRE(sums_agree());
}

CALLED void calculate(void)
{
	errno = EDOM;
	fesetround(FE_UPWARD);
	REQUIRE(!__builtin_cpu_supports("avx512f") || sums_agree_avx512f());
	REQUIRE(!__builtin_cpu_supports("avx") || sums_agree_avx());
	REQUIRE(sums_agree() && errno == EDOM && fegetround() == FE_UPWARD);
}

UNHOOKED static void *briefly(void *unused)
{
	mix(0);
	return NULL;
}

CALLED void churn(void)
{
	run_thread(briefly);
	REQUIRE(usleep(500) == 0);
}

UNHOOKED static void *repeat(void *letter)
{
	static const char letters[] = "mdesvtx";
	static void (*const jobs[])(void) = {allocate,	load,  wait_for_events, doze,
					     calculate, churn, calculate_in_sse};
	void (*job)(void) = jobs[strchr(letters, *(char *)letter) - letters];
	job();
	puts("started");
	for (unsigned i = 0; !is_ending; i++) {
		job();
		if (i % 64 == 0 && poll(&(struct pollfd){0, POLLIN}, 1, 0) > 0)
			is_ending = 1;
	}
	return NULL;
}

SCENARIO(toil)
{
	pthread_t threads[16];
	int count = strlen(arguments[3]) - 1;
	for (int i = 0; i < count; i++)
		REQUIRE(pthread_create(&threads[i], NULL, repeat, &arguments[3][i]) == 0);
	repeat(&arguments[3][count]);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	puts("right");
}
