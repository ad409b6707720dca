/* A profiler that shows that the runtime asked for it, and then declines. */
#include <stdio.h>

unsigned DllGetClassObject(const void *class_id, const void *interface_id, void **out)
{
	const unsigned class_not_available = 0x80040111;
	puts("the other profiler was asked");
	fflush(stdout);
	return class_not_available;
}
