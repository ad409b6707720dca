/* A service that unloads libraries. */
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include "scenario.h"

static unsigned char *place, *expected;
static size_t size;

/* Keeps data where the library was: its short jump, and nothing else of it. */
static void replace(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	struct dl_find_object object;
	REQUIRE(library && _dl_find_object(dlsym(library, "cramped"), &object) == 0);
	place = object.dlfo_map_start;
	size = (unsigned char *)object.dlfo_map_end - place;
	expected = calloc(1, size);
	const unsigned char *entry = dlsym(library, "cramped");
	REQUIRE(*entry == 0xeb);
	memcpy(expected + (entry - place), entry, 2);
	dlclose(library);
	REQUIRE(mmap(place, size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == place);
	memcpy(place, expected, size);
}

static void *reload(void *path)
{
	for (;;) {
		void *library = dlopen(path, RTLD_NOW);
		REQUIRE(library);
		((void (*)(void))dlsym(library, "plugin_run"))();
		usleep(500);
		dlclose(library);
		usleep(500);
	}
}

static void serve(void)
{
	char line[4096];
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		if (*line == '/')
			replace(line);
		if (strncmp(line, "reload ", 7) == 0)
			REQUIRE(pthread_create(&(pthread_t){0}, NULL, reload, strdup(line + 7)) ==
				0);
		REQUIRE(!size || memcmp(place, expected, size) == 0);
		puts("ok");
	}
	fflush(stdout);
	/* Without the destructors of a library that is being unloaded. */
	_exit(0);
}

__attribute__((used, section("scenarios"))) static struct scenario row = {"serve", serve};
