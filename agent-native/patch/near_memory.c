#include "agent-native/patch/near_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "agent-native/gate.h"

enum {
	PAGE_BYTES = 4096,
	/* Below this, a null pointer with an offset is to go on faulting. */
	LEAST_ADDRESS = 2 << 20,
	REACH = INT32_MAX - PAGE_BYTES,
	STACK_ROOM = 1 << 30,
	/* Another thread may take the place first. */
	ATTEMPTS = 4
};

struct search {
	const struct rt_patch_offer *offer;
	uintptr_t found, last_end;
	/* The line of /proc/self/maps that is being read begins with these. */
	uintptr_t bounds[2];
	size_t field;
};

/*
 * The nearest hole below the module; or else the first above it, as far up as can be, since the
 * heap may have to grow. Often only the hole below the stack is in reach, as under .NET.
 */
static void consider_hole(struct search *search, uintptr_t start, uintptr_t end)
{
	const struct rt_patch_offer *offer = search->offer;
	const uintptr_t hole = MAX(search->last_end, LEAST_ADDRESS);
	const bool is_stack = getauxval(AT_RANDOM) - start < end - start;
	const uintptr_t top =
		MIN(start - (is_stack ? MIN(start, STACK_ROOM) : 0), offer->module_start + REACH);
	const uintptr_t area = (top - offer->size) & -PAGE_BYTES;
	search->last_end = end;
	if (top >= hole + offer->size && offer->module_end <= area + REACH &&
	    (start <= offer->module_start || !search->found))
		search->found = area;
}

static void take_letter(struct search *search, char letter)
{
	if (letter == '\n') {
		consider_hole(search, search->bounds[0], search->bounds[1]);
		search->bounds[0] = search->bounds[1] = search->field = 0;
	} else if (letter == '-' || letter == ' ') {
		search->field++;
	} else if (search->field < 2) {
		uintptr_t *bound = &search->bounds[search->field];
		*bound =
			*bound << 4 | (uintptr_t)(letter <= '9' ? letter - '0' : letter - 'a' + 10);
	}
}

static uintptr_t find_place(const struct rt_patch_offer *offer)
{
	static char text[PAGE_BYTES];
	int maps = (int)RT_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
	if (maps < 0)
		return 0;
	struct search search = {.offer = offer};
	for (long size; !(search.found && search.last_end > offer->module_start) &&
			(size = RT_SYSCALL(SYS_read, maps, text, sizeof(text))) > 0;) {
		for (long i = 0; i < size; i++)
			take_letter(&search, text[i]);
	}
	RT_SYSCALL(SYS_close, maps);
	errno = ENOMEM;
	return search.found;
}

uintptr_t rt_map_near(const struct rt_patch_offer *offer)
{
	for (int i = 0; i < ATTEMPTS; i++) {
		uintptr_t area = find_place(offer);
		if (!area ||
		    RT_SYSCALL(SYS_mmap, area, offer->size, PROT_READ | PROT_EXEC,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) > 0)
			return area;
	}
	return 0;
}
