#include "instrument/ptrace/loader_locks.h"

#include <pthread.h>
#include <string.h>
#include <sys/param.h>

enum {
	MOST_LOADER_BYTES = 16 << 10
};

/* Since glibc 2.35 they lie in a row in its state, wherever a version has that row. */
struct locks {
	struct __pthread_mutex_s load, list, tls;
};

/* A held lock's first word looks like a kind too, but then the real kind lies in these links. */
static bool is_recursive(const struct __pthread_mutex_s *lock)
{
	return lock->__kind == PTHREAD_MUTEX_RECURSIVE && !lock->__list.__prev &&
	       !lock->__list.__next;
}

uintptr_t rt_find_loader_locks(const struct rt_address_space *space)
{
	struct rt_remote_symbol state = rt_address_space_symbol(
		space, rt_mappings_find(&space->mappings, RT_LOADER_GLOB), "_rtld_global");
	char bytes[MOST_LOADER_BYTES];
	size_t size = MIN(state.size, sizeof(bytes));
	if (!rt_address_space_read(space, state.address, bytes, size))
		return 0;
	struct locks row;
	for (size_t at = 0; at + sizeof(row) <= size; at += _Alignof(struct locks)) {
		memcpy(&row, bytes + at, sizeof(row));
		if (is_recursive(&row.load) && is_recursive(&row.list) && is_recursive(&row.tls))
			return state.address + at;
	}
	return 0;
}

bool rt_loader_is_busy(const struct rt_address_space *space, uintptr_t locks)
{
	struct locks row;
	return rt_address_space_read(space, locks, &row, sizeof(row)) &&
	       (row.load.__lock || row.list.__lock || row.tls.__lock);
}
