/*
 * Asks for the unwind rules of a stub whose library is gone, as a profiler may. At each instruction
 * of that in turn, it loads a library, which is when the agent frees old stubs. For x86-64.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
	TRAP_FLAG = 0x100,
	JUMP = 0xe9,
	SHORT_JUMP = 0xeb
};

static const char *path;
static void *volatile library;
static volatile long steps_left;

static void on_step(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	/* Only the agent's own: it is not for the loader to be cut into by a load. */
	Dl_info place;
	if (!dladdr((void *)registers[REG_RIP], &place) ||
	    !strstr(place.dli_fname, "libringtrace") || steps_left--)
		return;
	registers[REG_EFL] &= ~TRAP_FLAG;
	library = dlopen(path, RTLD_NOW);
}

/* Keeps the next library from its place, and the next stubs from theirs. */
static void unload(const struct dl_find_object *object)
{
	dlclose(library);
	library = NULL;
	mmap(object->dlfo_map_start, object->dlfo_map_end - object->dlfo_map_start, PROT_NONE,
	     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

int main(int count, char **words)
{
	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO},
		  NULL);
	library = dlopen(path = words[1], RTLD_NOW);
	long step = 0;
	for (; library; step++) {
		const uint8_t *entry = dlsym(library, "plugin_run");
		entry += *entry == SHORT_JUMP ? 2 + (int8_t)entry[1] : 0;
		struct dl_find_object object;
		int32_t distance;
		memcpy(&distance, entry + 1, sizeof(distance));
		if (*entry != JUMP || _dl_find_object((void *)entry, &object))
			return 1;
		unload(&object);
		steps_left = step;
		__asm__ volatile("pushfq; orq %0, (%%rsp); popfq"
				 :
				 : "i"(TRAP_FLAG)
				 : "cc", "memory");
		_dl_find_object((void *)(entry + 5 + distance), &object);
		__asm__ volatile("pushfq; andq %0, (%%rsp); popfq"
				 :
				 : "i"(~TRAP_FLAG)
				 : "cc", "memory");
	}
	printf("%ld\n", step);
}
