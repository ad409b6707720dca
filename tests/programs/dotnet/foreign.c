/* A library for Spinning.cs, whose own thread calls managed code now and then. */
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

static void (*callback)(void);

static void *call_back(void *unused)
{
	prctl(PR_SET_NAME, "foreign");
	for (;; usleep(1000))
		callback();
	return unused;
}

void call_back_from_own_thread(void (*function)(void))
{
	pthread_t thread;
	callback = function;
	pthread_create(&thread, NULL, call_back, NULL);
	pthread_join(thread, NULL);
}
