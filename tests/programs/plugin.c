/* A shared library. -DNAME=... names its inner function, and changes nothing else. */
#include "marks.h"

LEAF(NAME)

__attribute__((constructor)) CALLED void plugin_loaded(void)
{
	WORK();
}

__attribute__((destructor)) CALLED void plugin_unloaded(void)
{
	WORK();
}

void plugin_run(void)
{
	NAME();
}
