/*
 * A service that does what each line of its input says, and answers with the events that it has
 * made so far. One thread sits in `wait_for_ever` from the start.
 */
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "scenario.h"

static atomic_long events;
static pthread_barrier_t parked;

#define ENTERED() (events++)
#define LEAVING() (events++)

LEAF(early)
LEAF(late)
LEAF(beside)

UNHOOKED static void pause_for(long us)
{
	struct timespec time = {us / 1000000, us % 1000000 * 1000};
	while (nanosleep(&time, &time))
		;
}

UNHOOKED static void repeat(void (*function)(void), long count)
{
	for (long i = 0; i < count; i++)
		function();
	events += 2 * count;
}

CALLED void wait_for_ever(void)
{
	ENTERED();
	pthread_barrier_wait(&parked);
	for (;;)
		pause();
}

CALLED void *idler(void *unused)
{
	ENTERED();
	wait_for_ever();
	return unused;
}

UNHOOKED static void *neighbour(void *unused)
{
	repeat(beside, 1000);
	return unused;
}

/* Tiny, unless it is told otherwise. */
CALLED void handle(long us)
{
	if (us)
		pause_for(us);
}

UNHOOKED static void handle_many(long count, long us)
{
	for (long i = 0; i < count; i++)
		handle(us);
	events += 2 * count;
}

/* Another thread comes and goes while this one waits. */
CALLED void handle_in_company(long us)
{
	ENTERED();
	run_thread(neighbour);
	repeat(early, 1000);
	pause_for(us);
	repeat(late, 1000);
	LEAVING();
}

/* Until the next line. */
CALLED void hang(void)
{
	ENTERED();
	meet_test("hanging");
	LEAVING();
}

CALLED void *guest(void *unused)
{
	ENTERED();
	pthread_barrier_wait(&parked);
	pthread_barrier_wait(&parked);
	LEAVING();
	return unused;
}

/* Its thread comes at one order, and has gone by the end of the next. */
UNHOOKED static void open_door(long comes)
{
	static pthread_t thread;
	if (comes)
		thread = start_thread(guest, 256 << 10);
	pthread_barrier_wait(&parked);
	if (!comes)
		pthread_join(thread, NULL);
}

/* Each child calls `late` once. The last is killed. */
UNHOOKED static void fork_children(long count)
{
	while (count--) {
		if (!fork()) {
			late();
			if (!count)
				raise(SIGKILL);
			_exit(0);
		}
		wait(NULL);
		events += 2;
	}
}

UNHOOKED static void obey(const char *order, long count, long us)
{
	if (!strcmp(order, "early"))
		repeat(early, count);
	else if (!strcmp(order, "late"))
		repeat(late, count);
	else if (!strcmp(order, "pause"))
		pause_for(count);
	else if (!strcmp(order, "handle"))
		handle_many(count, us);
	else if (!strcmp(order, "company"))
		handle_in_company(count);
	else if (!strcmp(order, "hang"))
		hang();
	else if (!strcmp(order, "guest"))
		open_door(count);
	else if (!strcmp(order, "raise"))
		raise((int)count);
	else if (!strcmp(order, "_exit"))
		_exit(0);
	else if (!strcmp(order, "exit_group"))
		syscall(SYS_exit_group, 0);
	else if (!strcmp(order, "quick_exit"))
		quick_exit(0);
	else if (!strcmp(order, "daemon"))
		exit(daemon(1, 1));
	else if (!strcmp(order, "fork"))
		fork_children(count);
	else if (!strcmp(order, "exec"))
		execl("/bin/true", "true", NULL);
	else if (!strcmp(order, "exec_untraced"))
		execle("/bin/true", "true", NULL, (char *[]){NULL});
}

SCENARIO(serve)
{
	ENTERED();
	pthread_barrier_init(&parked, NULL, 2);
	start_thread(idler, 256 << 10);
	pthread_barrier_wait(&parked);
	printf("%d\n", getpid());
	for (char line[64]; fgets(line, sizeof(line), stdin);) {
		char *rest = line;
		const char *order = strsep(&rest, " \n");
		long count = strtol(rest, &rest, 10);
		obey(order, count, strtol(rest, NULL, 10));
		printf("%ld\n", (long)events);
	}
}
