/* Traces of an awkward shape: "threads N", "functions N" or "depth N". */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "functions.h"

static volatile int sink;

__attribute__((noinline)) static void descend(int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		descend(depth - 1);
	sink++;
}

static void *work(void *nothing)
{
	for (int i = 0; i < 500; i++)
		descend(3);
	return nothing;
}

int main(int count, char **arguments)
{
	long size = strtol(arguments[count - 1], NULL, 10);
	if (!strcmp(arguments[1], "threads")) {
		while (size--) {
			pthread_t thread;
			pthread_create(&thread, NULL, work, NULL);
			pthread_join(thread, NULL);
		}
	} else if (!strcmp(arguments[1], "functions")) {
		for (long call = 0; call < 100 * size; call++)
			functions[call % size % function_count]();
	} else {
		descend((int)size);
	}
	return 0;
}
