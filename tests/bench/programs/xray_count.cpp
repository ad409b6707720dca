// Counts the enters and leaves of a one-threaded XRay build, which has no hooks in inlined copies.
#include <cstdio>

#include <xray/xray_interface.h>

static unsigned long long events;

static void count(int32_t, XRayEntryType)
{
	events++;
}

__attribute__((constructor)) static void start_counting()
{
	__xray_set_handler(count);
	__xray_patch();
}

__attribute__((destructor)) static void print_count()
{
	std::printf("events %llu\n", events);
}
