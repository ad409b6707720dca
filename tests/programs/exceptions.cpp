/* C++ exceptions. */
#include "scenario.h"

/* In c_frame.c, which only one scenario needs. */
extern "C" __attribute__((weak)) void c_frame(void (*callback)(void));

LEAF(after)
LEAF(caught)

CALLED void thrower(void)
{
	throw 1;
}

CALLED void middle(void)
{
	thrower();
}

SCENARIO(throw_and_catch)
{
	try {
		middle();
	} catch (int) {
		caught();
	}
	after();
}

CALLED void rethrower(void)
{
	try {
		thrower();
	} catch (int) {
		caught();
		throw;
	}
}

SCENARIO(rethrow)
{
	try {
		rethrower();
	} catch (int) {
		after();
	}
}

struct Guard {
	KEPT ~Guard()
	{
		WORK();
	}
};

CALLED void guarded(void)
{
	Guard guard;
	thrower();
}

SCENARIO(destructor_on_the_way)
{
	try {
		guarded();
	} catch (int) {
		caught();
	}
}

SCENARIO(through_c)
{
	try {
		c_frame(thrower);
	} catch (int) {
		caught();
	}
}

SCENARIO(callback_after_catch)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	try {
		middle();
	} catch (int) {
		pthread_once(&once, after);
	}
}

INLINED void copied(void)
{
	thrower();
}

SCENARIO(throw_from_inlined)
{
	try {
		copied();
	} catch (int) {
		caught();
	}
}

SCENARIO(waits_then_catches)
{
	meet_test("waiting");
	callback_after_catch();
	WORK();
}
