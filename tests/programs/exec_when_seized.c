/* Has many threads. The last one execs as soon as the second has a tracer. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
	IDLE_THREADS = 1000
};

static atomic_int watched;

static void *idle(void *unused)
{
	atomic_compare_exchange_strong(&watched, &(int){0}, gettid());
	for (;;)
		pause();
	return unused;
}

static void *exec_when_seized(void *unused)
{
	char path[64], status[1024] = "";
	snprintf(path, sizeof(path), "/proc/self/task/%d/status", watched);
	int fd = open(path, O_RDONLY);
	puts("ready");
	fflush(stdout);
	while (pread(fd, status, sizeof(status) - 1, 0) > 0 && strstr(status, "TracerPid:\t0"))
		continue;
	execlp("echo", "echo", "done", NULL);
	return unused;
}

int main(void)
{
	pthread_t thread;
	for (int i = 0; i < IDLE_THREADS; i++) {
		pthread_create(&thread, NULL, idle, NULL);
		while (!watched)
			continue;
	}
	pthread_create(&thread, NULL, exec_when_seized, NULL);
	return pthread_join(thread, NULL);
}
