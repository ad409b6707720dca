/* Calls that wait in known ways. Each prints its name, and its time by the program's own clocks. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CALL __attribute__((noinline))
#define HIDDEN __attribute__((no_instrument_function, noinline)) static

enum {
	PLANTED_NS = 50000000
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t held, go, done;
static _Atomic pid_t waiter;
static atomic_bool is_over;

HIDDEN long now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (time.tv_sec * 1000000000) + time.tv_nsec;
}

HIDDEN void burn(long ns)
{
	for (long start = now(CLOCK_THREAD_CPUTIME_ID); now(CLOCK_THREAD_CPUTIME_ID) - start < ns;)
		continue;
}

HIDDEN void rest(long ns)
{
	for (struct timespec left = {0, ns}; nanosleep(&left, &left);)
		continue;
}

HIDDEN pthread_t start(void *(*run)(void *), void *argument)
{
	pthread_t thread;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	if (pthread_create(&thread, &small, run, argument))
		abort();
	return thread;
}

HIDDEN void await_sleep(pid_t tid)
{
	char path[64], text[256] = "";
	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
	while (!strstr(text, ") S ")) {
		int fd = open(path, O_RDONLY);
		if (read(fd, text, sizeof(text) - 1) < 0)
			abort();
		close(fd);
	}
}

HIDDEN void *hold(void *unused)
{
	pthread_mutex_lock(&lock);
	sem_post(&held);
	while (!waiter)
		sched_yield();
	await_sleep(atomic_exchange(&waiter, 0));
	rest(PLANTED_NS);
	pthread_mutex_unlock(&lock);
	return unused;
}

CALL long spinning(void)
{
	long began = now(CLOCK_MONOTONIC);
	burn(PLANTED_NS);
	return now(CLOCK_MONOTONIC) - began;
}

CALL long sleeping(void)
{
	long began = now(CLOCK_MONOTONIC);
	rest(PLANTED_NS);
	return now(CLOCK_MONOTONIC) - began;
}

CALL long locking(void)
{
	long began = now(CLOCK_MONOTONIC);
	waiter = gettid();
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	return now(CLOCK_MONOTONIC) - began;
}

HIDDEN void *sleep_apart(void *out)
{
	*(long *)out = sleeping();
	return NULL;
}

/* The sleep is on a thread that begins only now. */
CALL void planted(void)
{
	long spun = spinning(), slept;
	pthread_join(start(sleep_apart, &slept), NULL);
	pthread_t holder = start(hold, NULL);
	sem_wait(&held);
	long locked = locking();
	pthread_join(holder, NULL);
	printf("spinning %ld sleeping %ld locking %ld\n", spun, slept, locked);
}

HIDDEN void *serve(void *unused)
{
	while (sem_wait(&go) == 0) {
		planted();
		sem_post(&done);
	}
	return unused;
}

HIDDEN void *idle(void *unused)
{
	pause();
	return unused;
}

HIDDEN void *compete(void *unused)
{
	while (!is_over)
		continue;
	return unused;
}

/* It lasts until the rival has had the one CPU for so long. */
CALL void crowded(clockid_t rival, long ns)
{
	for (long start = now(rival); now(rival) - start < ns;)
		continue;
}

CALL void working(void)
{
	burn(PLANTED_NS / 2);
}

HIDDEN void keep_to(int cpu)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		abort();
}

HIDDEN void crowd(int rivals)
{
	keep_to(sched_getcpu());
	clockid_t clock;
	for (int i = 0; i < rivals; i++)
		pthread_getcpuclockid(start(compete, NULL), &clock);
	if (rivals == 1)
		crowded(clock, PLANTED_NS);
	else
		working();
}

CALL void dozing(void)
{
	rest(100000);
}

/* Under SCHED_BATCH a thread that wakes stands in line until the rival's turn is over. */
HIDDEN void doze(int has_rival)
{
	keep_to(sched_getcpu());
	pid_t rival = has_rival ? fork() : -1;
	if (!rival)
		compete(NULL);
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
	for (int i = 0; i < 50; i++)
		dozing();
	if (rival > 0)
		kill(rival, SIGKILL);
}

CALL void *napping(void *barrier)
{
	pthread_barrier_wait(barrier);
	rest(1000000);
	return NULL;
}

HIDDEN void throng(int count)
{
	pthread_barrier_t barrier;
	pthread_barrier_init(&barrier, NULL, count);
	pthread_t *threads = calloc(count, sizeof(*threads));
	for (int i = 0; i < count; i++)
		threads[i] = start(napping, &barrier);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

HIDDEN void *answer(void *unused)
{
	while (sem_wait(&go) == 0)
		sem_post(&done);
	return unused;
}

CALL void switching(int rounds)
{
	while (rounds--) {
		sem_post(&go);
		sem_wait(&done);
	}
}

CALL void tiny(void)
{
	__asm__ volatile("");
}

CALL void calling(int calls)
{
	while (calls--)
		tiny();
}

CALL void running(const char *command)
{
	if (system(command))
		abort();
}

HIDDEN int await_line(void)
{
	char line[16];
	puts("waiting");
	fflush(stdout);
	return fgets(line, sizeof(line), stdin) != NULL;
}

HIDDEN void *await_order(void *unused)
{
	await_line();
	is_over = 1;
	return unused;
}

/* At SIGUSR1 it moves to the second CPU, and has no switch from then until it has worked. */
HIDDEN void migrate(void)
{
	sigset_t order;
	sigemptyset(&order);
	sigaddset(&order, SIGUSR1);
	sigprocmask(SIG_BLOCK, &order, NULL);
	pthread_t reader = start(await_order, NULL);
	keep_to(0);
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}))
		abort();
	sigwait(&order, &(int){0});
	keep_to(1);
	pthread_setname_np(pthread_self(), "done");
	compete(NULL);
	working();
	pthread_join(reader, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	int number = argc > 2 ? atoi(argv[2]) : 0;
	sem_init(&held, 0, 0);
	sem_init(&go, 0, 0);
	sem_init(&done, 0, 0);
	if (!strcmp(mode, "serve")) {
		while (number--)
			start(idle, NULL);
		for (start(serve, NULL); await_line();)
			switching(1);
	} else if (!strcmp(mode, "flood")) {
		crowd(0);
		start(answer, NULL);
		await_line();
		switching(number);
		sleeping();
		await_line();
		await_line();
		working();
	} else if (!strcmp(mode, "call")) {
		while (await_line())
			calling(number);
	} else if (!strcmp(mode, "run")) {
		while (await_line())
			running(argv[2]);
	} else if (!strcmp(mode, "crowd")) {
		crowd(number);
	} else if (!strcmp(mode, "doze")) {
		doze(number);
	} else if (!strcmp(mode, "migrate")) {
		migrate();
	} else if (!strcmp(mode, "again")) {
		working();
		execl(argv[0], argv[0], NULL);
	} else if (!strcmp(mode, "throng")) {
		throng(number);
	} else {
		planted();
	}
	return 0;
}
