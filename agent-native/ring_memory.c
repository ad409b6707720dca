#include "agent-native/ring_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "agent-native/gate.h"
#include "agent-native/settings.h"
#include "agent-native/state.h"
#include "proto/handshake.h"

enum {
	MOST_HALVINGS = 11,
	ADDRESS_SPACE_SHARE = 16,
	LEAST_BACKLOG_BLOCKS = 4,
	FIRST_SHARE_BYTES = 512 << 10,
};

static uint64_t limit_of(int resource)
{
	struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
	RT_SYSCALL(SYS_prlimit64, 0, resource, NULL, &limit);
	return limit.rlim_cur;
}

static struct rt_ring_geometry geometry_halved(unsigned times)
{
	uint64_t backlog_bytes = MAX(rt_settings.ring_bytes >> times, RT_MIN_RING_BYTES);
	uint32_t block_bytes = RT_MAX_BLOCK_BYTES >> (times / 2);
	while (block_bytes > backlog_bytes / LEAST_BACKLOG_BLOCKS)
		block_bytes /= 2;
	struct rt_ring_geometry geometry = {
		.block_bytes = block_bytes,
		.backlog_limit = backlog_bytes / block_bytes,
		.threads = RT_MAX_THREADS >> (times + 1) / 2 >> times / 3,
		.modules = RT_MAX_MODULES >> times,
		.sites = RT_MAX_SITES >> times,
		.index_entries = RT_MAX_INDEX_ENTRIES >> times,
		.text_bytes = RT_MAX_TEXT_BYTES >> times,
	};
	geometry.blocks = geometry.threads + geometry.backlog_limit;
	return geometry;
}

/* The largest that leaves the program nearly all of its address space. */
static struct rt_ring_geometry geometry_within(uint64_t file_limit)
{
	uint64_t limit = MIN(file_limit, limit_of(RLIMIT_AS) / ADDRESS_SPACE_SHARE);
	struct rt_ring ring;
	for (unsigned times = 0;; times++) {
		ring.geometry = geometry_halved(times);
		if (times == MOST_HALVINGS || rt_ring_lay_out(&ring, NULL) <= limit)
			return ring.geometry;
	}
}

/* The parts of a ring never move, so a later recording makes do with the blocks of the first. */
static uint32_t backlog_within(const struct rt_ring_geometry *geometry)
{
	uint64_t wanted = MAX(rt_settings.ring_bytes / geometry->block_bytes, LEAST_BACKLOG_BLOCKS);
	return MIN(wanted, geometry->blocks - geometry->threads / 2);
}

/* After mlockall(MCL_FUTURE), when a new page cannot be dropped. */
static bool locks_new_memory(void)
{
	long page = RT_SYSCALL(SYS_mmap, NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == -1)
		return false;
	bool is_locked = RT_SYSCALL(SYS_madvise, page, 1, MADV_DONTNEED) < 0 && errno == EINVAL;
	RT_SYSCALL(SYS_munmap, page, 1);
	return is_locked;
}

/* The kernel fills no mapping that cannot be touched. Hooks may touch `place` at any time. */
static void *map_unlocked(int fd, size_t size, void *place)
{
	long base = RT_SYSCALL(SYS_mmap, NULL, size, PROT_NONE, MAP_SHARED, fd, 0);
	if (base == -1)
		return MAP_FAILED;
	long result = base;
	if (RT_SYSCALL(SYS_munlock, base, size) < 0 ||
	    RT_SYSCALL(SYS_mprotect, base, size, PROT_READ | PROT_WRITE) < 0)
		result = -1;
	else if (place)
		result = RT_SYSCALL(SYS_mremap, base, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
				    place);
	if (result == -1)
		RT_SYSCALL(SYS_munmap, base, size);
	return (void *)result;
}

static void *map_ring(int fd, size_t size, void *parents_ring)
{
	if (RT_SYSCALL(SYS_ftruncate, fd, size) < 0 ||
	    RT_SYSCALL(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
		return MAP_FAILED;
	if (rt_settings.is_attached && locks_new_memory())
		return map_unlocked(fd, size, parents_ring);
	return (void *)RT_SYSCALL(SYS_mmap, parents_ring, size, PROT_READ | PROT_WRITE,
				  MAP_SHARED | (parents_ring ? MAP_FIXED : 0), fd, 0);
}

static int create_named(const char *name)
{
	struct rt_ring ring = rt_agent.ring;
	void *parents_ring = ring.header;
	/* Busy siblings may keep the collector from giving a child its share for a long time. */
	const bool is_held_back = parents_ring && ring.header->has_hooks && rt_settings.waits;
	uint64_t file_limit = limit_of(RLIMIT_FSIZE);
	if (!parents_ring)
		ring.geometry = geometry_within(file_limit);
	else if (rt_settings.is_attached)
		ring.geometry.backlog_limit = backlog_within(&ring.geometry);
	size_t size = rt_ring_lay_out(&ring, NULL);
	/* Asking for more would raise SIGXFSZ. */
	if (size > file_limit)
		return -EFBIG;

	int fd = (int)RT_SYSCALL(SYS_memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return -errno;
	void *base = map_ring(fd, size, parents_ring);
	if (base == MAP_FAILED) {
		int error = errno;
		RT_SYSCALL(SYS_close, fd);
		return -error;
	}
	RT_SYSCALL(SYS_madvise, base, size, MADV_DONTDUMP);
	rt_ring_lay_out(&ring, base);
	if (is_held_back)
		ring.header->backlog_share = FIRST_SHARE_BYTES / ring.geometry.block_bytes;
	rt_agent.ring = ring;
	rt_agent.index_mask = ring.geometry.index_entries - 1;
	rt_agent.place_mask = rt_agent.index_mask * 8;
	rt_agent.blocks = ring.blocks;
	rt_agent.sites = ring.sites;
	return fd;
}

int rt_ring_create(void)
{
	if (!rt_settings.is_attached)
		return create_named(RT_RING_NAME);
	char name[] = RT_RING_NAME "-0123456789abcdef";
	for (unsigned digit = 0; digit < 16; digit++)
		name[sizeof(name) - 2 - digit] =
			"0123456789abcdef"[rt_settings.ticket >> 4 * digit & 15];
	return create_named(name);
}

int rt_ring_let_go(void)
{
	int fd = create_named(RT_IDLE_RING_NAME);
	if (fd < 0)
		return -fd;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has just been mapped. */
	rt_agent.ring.header->stop = 1;
	RT_SYSCALL(SYS_close, fd);
	return 0;
}

void rt_ring_discard_blocks(void)
{
	const struct rt_ring *ring = &rt_agent.ring;
	RT_SYSCALL(SYS_madvise, ring->blocks,
		   (size_t)ring->geometry.blocks * ring->geometry.block_bytes, MADV_REMOVE);
}
