/* Calls before main, and before the agent's own constructor. */
#include "marks.h"

LEAF(implementation)

CALLED __attribute__((used)) void (*resolve(void))(void)
{
	void (*volatile choice)(void) = implementation;
	return choice;
}

void chosen(void) __attribute__((ifunc("resolve")));

CALLED void first_of_all(void)
{
	WORK();
}

__attribute__((used, section(".preinit_array"))) static void (*preinit)(void) = first_of_all;

int main(void)
{
	chosen();
	return 0;
}
