/* One busy thread, with a call every few microseconds. For each line of input, its longest pause.
 */
#include <poll.h>
#include <stdio.h>
#include <time.h>

__attribute__((no_instrument_function)) static long long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static __attribute__((noinline)) void request(void)
{
	for (volatile int i = 0; i < 10000; i++)
		continue;
}

int main(void)
{
	char line[16];
	do {
		long long longest = 0, last = now_ns();
		while (poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0) {
			request();
			long long now = now_ns();
			longest = now - last > longest ? now - last : longest;
			last = now;
		}
		printf("%lld\n", longest);
		fflush(stdout);
	} while (fgets(line, sizeof(line), stdin));
}
