/* A library for Mixed.cs. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

typedef int visitor_fn(int number);

int twice(int number)
{
	return 2 * number;
}

static int (*volatile absolute)(int) = abs;

int magnitude(int number)
{
	return absolute(number);
}

void set_errno(int number)
{
	errno = number;
}

int visit(visitor_fn *visitor, int count)
{
	int sum = 0;
	for (int number = 1; number <= count; number++)
		sum += visitor(number);
	return sum;
}

struct errand {
	visitor_fn *visitor;
	int sum;
};

void *run_errand(void *argument)
{
	struct errand *errand = argument;
	errand->sum = errand->visitor(21);
	return NULL;
}

int visit_on_thread(visitor_fn *visitor)
{
	struct errand errand = {visitor, 0};
	pthread_t thread;
	pthread_create(&thread, NULL, run_errand, &errand);
	pthread_join(thread, NULL);
	return errand.sum;
}
