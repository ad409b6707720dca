/* A profiler that takes the runtime's slot and asks for nothing. */
#include <stdint.h>
#include <string.h>

enum {
	CALLBACK2 = 0x8a8cc829,
	NO_INTERFACE = 0x80004002,
	SLOTS = 80
};

static uint32_t succeed(void)
{
	return 0;
}

static uint32_t query(void *self, const uint32_t *iid, void **out)
{
	*out = *iid == CALLBACK2 ? self : NULL;
	return *out ? 0 : NO_INTERFACE;
}

static uint32_t create(void *self, void *outer, const uint32_t *iid, void **out)
{
	static void *slots[SLOTS] = {query};
	static void *profiler = slots;
	for (int i = 1; i < SLOTS; i++)
		slots[i] = succeed;
	return query(&profiler, iid, out);
}

uint32_t DllGetClassObject(const void *class_id, const void *iid, void **out)
{
	static void *slots[] = {query, succeed, succeed, create, succeed};
	static void *factory = slots;
	*out = &factory;
	return 0;
}
