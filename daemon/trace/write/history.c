#include "trace/write/history.h"

#include <malloc.h>
#include <sys/param.h>

#include "trace/write/cutter.h"

void rt_history_init(struct rt_history *history, bool is_fast, _Atomic uint64_t *shared_bytes)
{
	*history = (struct rt_history){.lock = PTHREAD_MUTEX_INITIALIZER, .is_fast = is_fast};
	history->shared_bytes = shared_bytes;
	TAILQ_INIT(&history->chunks);
}

static void charge(struct rt_history *history, uint64_t bytes)
{
	history->bytes += bytes;
	*history->shared_bytes += bytes;
}

static void remove_chunk(struct rt_history *history, struct rt_chunk *chunk)
{
	TAILQ_REMOVE(&history->chunks, chunk, link);
	charge(history, -malloc_usable_size(chunk));
	rt_chunk_release(chunk);
}

void rt_history_destroy(struct rt_history *history)
{
	rt_history_drop(history, UINT64_MAX, 0);
}

void rt_history_add(struct rt_history *history, struct rt_chunk *chunk)
{
	RT_LOCK(&history->lock);
	TAILQ_INSERT_TAIL(&history->chunks, chunk, link);
	charge(history, malloc_usable_size(chunk));
	history->tally.events += chunk->events;
	history->tally.losses += chunk->timing.losses;
	history->tally.latest_ticks = MAX(history->tally.latest_ticks, chunk->timing.end_ticks);
}

struct rt_history_tally rt_history_tally(struct rt_history *history)
{
	RT_LOCK(&history->lock);
	return history->tally;
}

uint64_t rt_history_unsaved(struct rt_history *history)
{
	struct rt_history_tally tally = rt_history_tally(history);
	return tally.events - tally.saved_events + tally.losses - tally.saved_losses;
}

/* The first that it reaches into, or NULL. */
static const struct rt_span *span_of(const rt_spans *spans, const struct rt_timing *timing)
{
	/* One that only begins where a span ends is not in it, unless it ends there too. */
	uint64_t inside = timing->start_ticks + (timing->end_ticks > timing->start_ticks);
	size_t at = RT_BISECT(i, spans->count, spans->items[i].until < inside);
	return at < spans->count && timing->end_ticks > spans->items[at].from ? &spans->items[at]
									      : NULL;
}

/* Replaces `*chunk` with its halves, and leaves the first there. */
static struct rt_error *cut(struct rt_history *history, struct rt_cutter *cutter,
			    struct rt_chunk **chunk, uint64_t ticks)
{
	struct rt_chunk *whole = *chunk, *halves[2] = {0};
	struct rt_error *err = rt_chunk_cut(cutter, whole, ticks, history->is_fast, halves);
	if (err) {
		rt_chunk_release_at(&halves[0]);
		return err;
	}
	for (size_t i = 0; i < RT_COUNT(halves); i++) {
		halves[i]->is_saved = whole->is_saved;
		TAILQ_INSERT_BEFORE(whole, halves[i], link);
		charge(history, malloc_usable_size(halves[i]));
	}
	remove_chunk(history, whole);
	*chunk = halves[0];
	return NULL;
}

struct rt_error *rt_history_take(struct rt_history *history, const rt_spans *spans,
				 enum rt_taking taking, rt_chunks *out)
{
	RT_LOCK(&history->lock);
	RT_CLEANUP(rt_cutter_free) struct rt_cutter cutter = {0};
	for (struct rt_chunk *chunk = TAILQ_FIRST(&history->chunks); chunk;
	     chunk = TAILQ_NEXT(chunk, link)) {
		const struct rt_span *span = span_of(spans, &chunk->timing);
		if (!span || (chunk->is_saved && taking == RT_TAKE_UNSAVED))
			continue;
		if (chunk->columns_at && chunk->timing.start_ticks < span->from) {
			RT_TRY(cut(history, &cutter, &chunk, span->from));
			continue;
		}
		if (chunk->columns_at && chunk->timing.end_ticks > span->until)
			RT_TRY(cut(history, &cutter, &chunk, span->until));
		RT_TRY(RT_VECTOR_PUSH(out, chunk));
		chunk->holders++;
		if (taking == RT_TAKE_COPY)
			continue;
		chunk->is_saved = true;
		history->tally.saved_events += chunk->events;
		history->tally.saved_losses += chunk->timing.losses;
	}
	return NULL;
}

void rt_history_drop(struct rt_history *history, uint64_t ticks, uint64_t kept_bytes)
{
	RT_LOCK(&history->lock);
	for (struct rt_chunk *oldest = TAILQ_FIRST(&history->chunks), *next;
	     oldest && oldest->timing.end_ticks <= ticks && history->bytes > kept_bytes;
	     oldest = next) {
		next = TAILQ_NEXT(oldest, link);
		history->tally.whole_from =
			MAX(history->tally.whole_from, oldest->timing.end_ticks);
		remove_chunk(history, oldest);
	}
}
