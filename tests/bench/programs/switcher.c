/* Two threads on one CPU take turns, each with enough work for 50,000 switches a second. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static sem_t turns[2];
static long rounds, steps;

__attribute__((noinline)) static void work(void)
{
	unsigned long value = 1;
	for (long i = 0; i < steps; i++) {
		value = (value * value) + 1;
		__asm__ volatile("" : "+r"(value));
	}
}

static void *play(void *own)
{
	for (long i = 0; i < rounds; i++) {
		sem_wait(own);
		work();
		sem_post(&turns[own == turns]);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	rounds = strtol(argv[1], NULL, 10);
	steps = strtol(argv[2], NULL, 10);
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	sem_init(&turns[0], 0, 1);
	sem_init(&turns[1], 0, 0);
	pthread_t other;
	pthread_create(&other, NULL, play, &turns[1]);
	play(&turns[0]);
	pthread_join(other, NULL);
	struct rusage used;
	getrusage(RUSAGE_SELF, &used);
	printf("switches %ld\ncpu_us %ld\n", used.ru_nvcsw + used.ru_nivcsw,
	       ((used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000) + used.ru_utime.tv_usec +
		       used.ru_stime.tv_usec);
	return 0;
}
