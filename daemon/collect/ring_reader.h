/* The collector's side of one ring. Every value read from it is checked, and read once. */
#pragma once

#include "base/error.h"
#include "proto/ring.h"

/* A record once it is out of the program's reach. */
struct rt_copied_record {
	uint64_t ticks, word;
};

enum {
	RT_MAX_BLOCK_RECORDS = RT_MAX_BLOCK_BYTES / sizeof(struct rt_record)
};

static inline enum rt_record_kind rt_record_kind(const struct rt_copied_record *record)
{
	return record->word >> RT_KIND_SHIFT & RT_KIND_MASK;
}

/* Refuses a geometry past the limits, and memory that could shrink under us. Does not keep `fd`. */
RT_MUST_CHECK struct rt_error *rt_ring_map(int fd, const struct rt_ring_geometry *geometry,
					   struct rt_ring *out);

void rt_ring_tell_agent_to_stop(const struct rt_ring *ring);

/* Also tells the agent to stop, if it still runs. Accepts a zeroed ring. */
void rt_ring_unmap(struct rt_ring *ring);

/* Copies records of a block from `first` up to the first that is not there, or at most `most`. */
size_t rt_ring_copy_records(const struct rt_ring *ring, uint32_t block, uint32_t first, size_t most,
			    struct rt_copied_record *out);

/* Gives a block back. Unless every record was there, `written` of them are cleared. */
void rt_ring_free_block(const struct rt_ring *ring, uint32_t block, bool was_filled,
			uint32_t written);
void rt_ring_free_thread(const struct rt_ring *ring, uint32_t slot);

/* Takes one sealed block off the backlog. */
void rt_ring_count_drained(const struct rt_ring *ring);

/* A copy that the caller frees, with a NUL added and at most `most` bytes; NULL for no memory. */
char *rt_ring_copy_text(const struct rt_ring *ring, const struct rt_ring_text *text, size_t most,
			size_t *size);

/* The same for two texts with a NUL between them. `*second` points into the copy. */
char *rt_ring_copy_texts(const struct rt_ring *ring, const struct rt_ring_text *text,
			 const char **second);

static inline bool rt_ring_has_sites_to_judge(const struct rt_ring *ring)
{
	return ring->header->judges_sites && ring->header->has_new_sites;
}

/* Sleeps until there is work, `*interrupt` is set before a doorbell, or the time is up. */
void rt_ring_sleep(const struct rt_ring *ring, const _Atomic bool *interrupt, long nanoseconds);

/* Runs `work` on this thread. Then has the agent stop; the kernel does so if the thread dies. */
void rt_ring_attend(const struct rt_ring *ring, void (*work)(void *), void *argument);
