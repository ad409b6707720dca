/*
 * Lets one program hold several scenarios, chosen by its first argument, so that it is compiled
 * once. `main` has no hooks: a scenario's function is the root of its tree.
 */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "marks.h"

struct scenario {
	const char *name;
	void (*run)(void);
};

#define SCENARIO(name)                                                                          \
	CALLED void name(void);                                                                 \
	__attribute__((used, section("scenarios"))) static struct scenario name##_row = {#name, \
											 name}; \
	CALLED void name(void)

#define REQUIRE(condition)                  \
	do {                                \
		if (!(condition)) {         \
			perror(#condition); \
			_exit(99);          \
		}                           \
	} while (0)

/* Counts a call, and prints the count as the tests read it. */
#define COUNT(function) __atomic_add_fetch(&function##_calls, 1, __ATOMIC_RELAXED)
#define COUNTED(function) __atomic_load_n(&function##_calls, __ATOMIC_RELAXED)
#define PRINT_COUNT(function) printf(#function " %ld\n", COUNTED(function))

/* The command line: the program, the scenario, then the scenario's own arguments. */
static char **arguments;

UNHOOKED static inline long number_argument(int index)
{
	return strtol(arguments[2 + index], NULL, 10);
}

/* Says `word`, then waits until the test answers or closes stdin. */
UNHOOKED static inline void meet_test(const char *word)
{
	char answer[16];
	puts(word);
	REQUIRE(fgets(answer, sizeof(answer), stdin) || feof(stdin));
}

UNHOOKED static inline pthread_t start_thread(void *(*function)(void *), size_t stack_size)
{
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	REQUIRE(pthread_attr_setstacksize(&attributes, stack_size) == 0);
	REQUIRE(pthread_create(&thread, &attributes, function, NULL) == 0);
	pthread_attr_destroy(&attributes);
	return thread;
}

UNHOOKED static inline void run_thread(void *(*function)(void *))
{
	pthread_join(start_thread(function, 256 << 10), NULL);
}

extern struct scenario __start_scenarios[], __stop_scenarios[];

UNHOOKED int main(int argc, char **argv)
{
	arguments = argv;
	setvbuf(stdout, NULL, _IONBF, 0);
	for (struct scenario *row = __start_scenarios; row < __stop_scenarios; row++) {
		if (argc > 1 && !strcmp(row->name, argv[1])) {
			row->run();
			return 0;
		}
	}
	fputs("no such scenario\n", stderr);
	abort();
}
