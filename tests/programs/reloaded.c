/* Built twice, with two names for the same code. See bystander.c. */
#include "marks.h"

CALLED void NAME(void)
{
	WORK();
}

UNHOOKED void entry(void)
{
	NAME();
}
