/* Copies that are inlined at every optimization level. */
#include "scenario.h"

LEAF(leaf)

INLINED void innermost(void)
{
	leaf();
}

INLINED void copied(void)
{
	innermost();
}

static void (*volatile out_of_line)(void) = copied;

CALLED void host(void)
{
	copied();
	copied();
}

SCENARIO(inlining)
{
	host();
	out_of_line();
}
