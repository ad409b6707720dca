#include "collect/jit/jit_journal.h"

#include <sys/param.h>

enum {
	BATCH_BYTES = 2 << 20
};

static void copy_out(const struct rt_ring *ring, struct rt_ring_text area, uint64_t from, void *out,
		     size_t size)
{
	const char *base = ring->text + area.offset;
	size_t at = from % area.size, first = MIN(size, area.size - at);
	memcpy(mempcpy(out, base + at, first), base, size - first);
}

/* Moves the tail past one entry, or up to `head` if the program has written over them. */
static struct rt_error *take_entry(struct rt_jit_journal *journal, struct rt_process_state *process,
				   struct rt_ring_text area, uint64_t head)
{
	const struct rt_ring *ring = &process->ring;
	uint64_t waiting = head - journal->tail, size = UINT64_MAX;
	bool is_sound = (uint64_t)area.offset + area.size <= ring->geometry.text_bytes &&
			waiting <= area.size && waiting >= sizeof(size);
	if (is_sound)
		copy_out(ring, area, journal->tail, &size, sizeof(size));
	if (!is_sound || size > waiting - sizeof(size)) {
		journal->batch.lost++;
		journal->tail = head;
		return NULL;
	}
	uint64_t start = journal->tail + sizeof(size);
	journal->tail = start + size;
	/* An empty entry says only that the JIT is being watched. */
	if (!size)
		return NULL;
	RT_TRY(RT_VECTOR_RESERVE(&journal->copy, size));
	copy_out(ring, area, start, journal->copy.items, size);
	return rt_jit_batch_add(&journal->batch, &process->sites,
				rt_bytes_of(journal->copy.items, size));
}

struct rt_error *rt_jit_journal_drain(struct rt_jit_journal *journal,
				      struct rt_process_state *process)
{
	if (!rt_chooser_watches_jit(process->recording->chooser))
		return NULL;
	struct rt_ring_journal *shared = &process->ring.header->journal;
	uint64_t head = shared->head, lost = shared->lost;
	struct rt_ring_text area = *(volatile struct rt_ring_text *)&shared->area;
	if (lost > journal->lost_seen) {
		journal->batch.lost += lost - journal->lost_seen;
		journal->lost_seen = lost;
		journal->has_news = true;
	}
	while (journal->tail != head) {
		RT_TRY(take_entry(journal, process, area, head));
		shared->tail = journal->tail;
		journal->has_news = true;
		if (journal->batch.size >= BATCH_BYTES)
			RT_TRY(rt_jit_journal_write(journal, process));
	}
	return NULL;
}

struct rt_error *rt_jit_journal_write(struct rt_jit_journal *journal,
				      struct rt_process_state *process)
{
	if (!journal->has_news)
		return NULL;
	journal->has_news = false;
	return rt_jit_batch_write(&journal->batch, process->writer);
}

void rt_jit_journal_destroy(struct rt_jit_journal *journal)
{
	rt_jit_batch_clear(&journal->batch);
	rt_vector_free(&journal->copy);
}
