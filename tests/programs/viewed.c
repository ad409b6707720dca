/* For the viewer's tests: the argument chooses what it does. */
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

static volatile int sink;

void step(void)
{
	for (int i = 0; i < 100; i++)
		sink++;
}

void stall(void)
{
	nanosleep(&(struct timespec){0, 20000000}, NULL);
}

void parse(int steps)
{
	while (steps--)
		step();
}

void handle(int request)
{
	parse(request % 5);
	if (request == 3)
		stall();
}

void *serve(void *count)
{
	for (int request = 0; request < *(int *)count; request++)
		handle(request);
	return NULL;
}

void descend(int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		descend(depth - 1);
}

/* A test writes over this name in the executable. */
void a_name_that_is_long_enough_to_be_replaced_by_any_other(const char *thread_name)
{
	prctl(PR_SET_NAME, thread_name);
}

static void serve_on_threads(int threads, int requests)
{
	while (threads--) {
		pthread_t thread;
		pthread_create(&thread, NULL, serve, &requests);
		pthread_join(thread, NULL);
	}
}

int main(int count, char **arguments)
{
	const char *scenario = arguments[1];
	if (!strcmp(scenario, "few")) {
		serve(&(int){6});
	} else if (!strcmp(scenario, "many")) {
		serve(&(int){20000});
		serve_on_threads(2, 500);
	} else if (!strcmp(scenario, "threads")) {
		serve_on_threads(40, 2);
	} else if (!strcmp(scenario, "deep")) {
		descend(100000);
	} else {
		a_name_that_is_long_enough_to_be_replaced_by_any_other(arguments[count - 1]);
	}
	return 0;
}
