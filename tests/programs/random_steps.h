/* The steps that random programs are made of. */
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

#include "marks.h"

/* Hides from the compiler that a step is always taken. */
static volatile bool always = true;
static __thread jmp_buf *landing;
static void (*volatile target)(void);

struct Guard {
	KEPT ~Guard()
	{
		WORK();
	}
};

#define FRAME(bytes)      \
	char room[bytes]; \
	__asm__ volatile("" : : "r"(room) : "memory")

#define THROW()     \
	if (always) \
	throw 1

#define JUMP()      \
	if (always) \
	longjmp(*landing, 1)

#define BY_NAME(function) function()
#define BY_POINTER(function) (target = function, target())

#define GUARDED(call)        \
	do {                 \
		Guard guard; \
		call;        \
	} while (0)

/* No hook runs at a catch, so this call is what shows that the throw is over. */
LEAF(caught)

#define CATCHING(call)    \
	try {             \
		call;     \
	} catch (int) {   \
		caught(); \
	}

#define LANDING(call)                                    \
	do {                                             \
		jmp_buf here, *volatile outer = landing; \
		landing = &here;                         \
		if (!setjmp(here))                       \
			call;                            \
		landing = outer;                         \
	} while (0)

UNHOOKED CALLED void by_signal(void (*handler)(void))
{
	struct sigaction action = {};
	action.sa_handler = (void (*)(int))handler;
	action.sa_flags = SA_NODEFER;
	sigaction(SIGUSR1, &action, nullptr);
	raise(SIGUSR1);
}

UNHOOKED CALLED void by_thread(void (*root)(void))
{
	pthread_t thread;
	pthread_create(&thread, nullptr, (void *(*)(void *))root, nullptr);
	pthread_join(thread, nullptr);
}
