#include "collect/ring_reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "proto/choice.h"
#include "proto/futex.h"

static bool within(uint64_t value, uint64_t least, uint64_t most)
{
	return least <= value && value <= most;
}

static bool is_sound(const struct rt_ring_geometry *shape)
{
	return within(shape->block_bytes, RT_MIN_BLOCK_BYTES, RT_MAX_BLOCK_BYTES) &&
	       powerof2(shape->block_bytes) &&
	       within(shape->backlog_limit, 1, RT_MAX_BACKLOG_BYTES / shape->block_bytes) &&
	       within(shape->threads, 1, RT_MAX_THREADS) &&
	       within(shape->blocks, 1,
		      shape->threads + RT_MAX_BACKLOG_BYTES / shape->block_bytes) &&
	       within(shape->modules, 1, RT_MAX_MODULES) && within(shape->sites, 1, RT_MAX_SITES) &&
	       within(shape->index_entries, 1, RT_MAX_INDEX_ENTRIES) &&
	       within(shape->text_bytes, 1, RT_MAX_TEXT_BYTES);
}

struct rt_error *rt_ring_map(int fd, const struct rt_ring_geometry *geometry, struct rt_ring *out)
{
	if (!is_sound(geometry))
		return rt_error_new("its ring has sizes past the limits");
	struct rt_ring ring = {.geometry = *geometry};
	size_t size = rt_ring_lay_out(&ring, NULL);
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat file;
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &file) < 0 ||
	    (size_t)file.st_size != size)
		return rt_error_new("its ring is not a sealed memfd of the size that it stated");

	void *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (base == MAP_FAILED)
		return rt_error_system(errno, "cannot map its ring");
	madvise(base, size, MADV_DONTDUMP);
	rt_ring_lay_out(&ring, base);
	*out = ring;
	return NULL;
}

void rt_ring_tell_agent_to_stop(const struct rt_ring *ring)
{
	atomic_store(&ring->header->stop, 1);
	if (atomic_load(&ring->header->writers_wait))
		rt_futex_wake(&ring->header->backlog);
}

void rt_ring_unmap(struct rt_ring *ring)
{
	void *base = ring->header;
	if (!base)
		return;
	rt_ring_tell_agent_to_stop(ring);
	/* A process that runs on would hold these for nothing. */
	madvise(ring->blocks, (size_t)ring->geometry.blocks * ring->geometry.block_bytes,
		MADV_REMOVE);
	munmap(base, rt_ring_lay_out(ring, NULL));
}

/* Acquire: the time was stored before the word. */
static uint64_t word_of(struct rt_record *record)
{
	return atomic_load_explicit(&record->word, memory_order_acquire);
}

size_t rt_ring_copy_records(const struct rt_ring *ring, uint32_t block, uint32_t first, size_t most,
			    struct rt_copied_record *out)
{
	struct rt_record *records = rt_ring_block(ring, block) + first;
	uint64_t lap = rt_ring_lap(&ring->links[block]);
	size_t count = MIN(most, ring->geometry.block_bytes / sizeof(*records) - first);
	size_t present = 0;
	/* A cache line at a time. */
	for (struct rt_record *line = records; present + 4 <= count; present += 4, line += 4) {
		/* The next batch arrives from the writer's core while this one is being paired. */
		__builtin_prefetch(line + most);
		if (!(lap & word_of(line) & word_of(line + 1) & word_of(line + 2) &
		      word_of(line + 3)))
			break;
	}
	while (present < count && lap & word_of(&records[present]))
		present++;
	memcpy(out, records, present * sizeof(*out));
	return present;
}

/* Release: whoever takes the bit must find our work on what it stands for finished. */
static void clear_bit(_Atomic uint64_t *bitmap, uint32_t number)
{
	atomic_fetch_and_explicit(&bitmap[number / 64], ~(1ULL << number % 64),
				  memory_order_release);
}

void rt_ring_free_block(const struct rt_ring *ring, uint32_t block, bool was_filled,
			uint32_t written)
{
	if (was_filled)
		ring->links[block].times_filled++;
	else
		memset(rt_ring_block(ring, block), 0, written * sizeof(struct rt_record));
	atomic_store_explicit(&ring->links[block].next, 0, memory_order_relaxed);
	clear_bit(ring->taken_blocks, block);
}

void rt_ring_free_thread(const struct rt_ring *ring, uint32_t slot)
{
	atomic_store_explicit(&ring->threads[slot].state, RT_THREAD_FREE, memory_order_relaxed);
	clear_bit(ring->taken_threads, slot);
}

/* Writers are woken once half is free, so that they do not wait again at the next block. */
void rt_ring_count_drained(const struct rt_ring *ring)
{
	struct rt_ring_header *header = ring->header;
	/* Draining is a sign of life too, should the thread that keeps the beat be held up. */
	atomic_fetch_add_explicit(&header->heartbeat, 1, memory_order_relaxed);
	uint32_t backlog = atomic_fetch_sub(&header->backlog, 1) - 1;
	if (backlog <= rt_ring_backlog_limit(ring) / 2 && atomic_load(&header->writers_wait) &&
	    atomic_exchange(&header->writers_wait, 0))
		rt_futex_wake(&header->backlog);
}

char *rt_ring_copy_text(const struct rt_ring *ring, const struct rt_ring_text *text, size_t most,
			size_t *size)
{
	const volatile struct rt_ring_text *shared = text;
	size_t offset = shared->offset, length = shared->size;
	offset = MIN(offset, ring->geometry.text_bytes);
	length = MIN(MIN(length, most), ring->geometry.text_bytes - offset);
	char *copy = malloc(length + 1);
	if (!copy)
		return NULL;
	memcpy(copy, ring->text + offset, length);
	copy[length] = '\0';
	if (size)
		*size = length;
	return copy;
}

char *rt_ring_copy_texts(const struct rt_ring *ring, const struct rt_ring_text *text,
			 const char **second)
{
	size_t size;
	char *first = rt_ring_copy_text(ring, text, 4UL * RT_MAX_NAME_BYTES, &size);
	if (first)
		*second = first + MIN(strlen(first) + 1, size);
	return first;
}

void rt_ring_sleep(const struct rt_ring *ring, const _Atomic bool *interrupt, long nanoseconds)
{
	struct rt_ring_header *header = ring->header;
	atomic_store(&header->doorbell, RT_COLLECTOR_ASLEEP);
	if (!*interrupt && !rt_ring_has_sites_to_judge(ring) &&
	    atomic_load(&header->backlog) < rt_ring_wake_backlog(ring))
		rt_futex_wait(&header->doorbell, RT_COLLECTOR_ASLEEP, nanoseconds);
	atomic_store(&header->doorbell, RT_COLLECTOR_AWAKE);
}

/*
 * A robust pthread mutex would keep pointers in the ring, where the program could change them. So
 * this thread gets a list of its own, in which only the futex word is shared.
 */
void rt_ring_attend(const struct rt_ring *ring, void (*work)(void *), void *argument)
{
	struct robust_list_head *libc_list = NULL;
	size_t size = sizeof(*libc_list);
	syscall(SYS_get_robust_list, 0, &libc_list, &size);

	struct robust_list_head list = {0};
	struct robust_list entry = {&list.list};
	list.list.next = &entry;
	list.futex_offset = (long)((uintptr_t)&ring->header->collector - (uintptr_t)&entry);
	atomic_store(&ring->header->collector, gettid());
	syscall(SYS_set_robust_list, &list, sizeof(list));

	work(argument);

	rt_ring_tell_agent_to_stop(ring);
	syscall(SYS_set_robust_list, libc_list, size);
}
