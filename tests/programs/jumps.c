/* longjmp, after which no hook fires for the frames that it skips. */
#include <setjmp.h>

#include "scenario.h"

static jmp_buf landing;

LEAF(after)

CALLED void inner(void)
{
	longjmp(landing, 1);
}

CALLED void middle(void)
{
	inner();
}

CALLED void outer(void)
{
	if (!setjmp(landing))
		middle();
}

SCENARIO(jump_then_return)
{
	outer();
	after();
}

SCENARIO(jump_then_call)
{
	if (!setjmp(landing))
		middle();
	after();
}

/* Its hook runs deeper in the stack than those of the abandoned frames did. */
CALLED void large_frame(void)
{
	char room[4096];
	__asm__ volatile("" : : "r"(room) : "memory");
}

SCENARIO(jump_then_large_frame)
{
	if (!setjmp(landing))
		middle();
	large_frame();
}

/* By position, its callee could be one of the abandoned frames'. Only the jump's target tells. */
UNHOOKED CALLED void unhooked_large_frame(void)
{
	char room[1024];
	after();
	__asm__ volatile("" : : "r"(room) : "memory");
}

SCENARIO(jump_then_callback)
{
	if (!setjmp(landing))
		middle();
	unhooked_large_frame();
}

CALLED void recurse(int level)
{
	if (level == 1 && setjmp(landing))
		return;
	if (level < 3)
		recurse(level + 1);
	else
		inner();
	after();
}

SCENARIO(jump_within_recursion)
{
	recurse(0);
}

SCENARIO(jump_often)
{
	for (volatile int i = 0; i < 10000; i++)
		if (!setjmp(landing))
			middle();
}

CALLED __attribute__((noreturn)) void give_up(void)
{
	longjmp(landing, 1);
}

CALLED __attribute__((noreturn)) void fail(void)
{
	give_up();
}

SCENARIO(jump_from_noreturn)
{
	if (!setjmp(landing))
		fail();
	after();
}

INLINED void copied(void)
{
	inner();
}

SCENARIO(jump_from_inlined)
{
	if (!setjmp(landing))
		copied();
	after();
}
