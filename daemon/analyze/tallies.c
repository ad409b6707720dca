#include "analyze/tallies.h"

#include <math.h>

/* The cache starts small, as a build has thousands of processes that make few calls. */
enum {
	FIRST_CACHE_SLOTS = 1 << 8,
	MOST_CACHE_SLOTS = 1 << 16,
	CACHE_GROWTH = 4,
	/* Odd, and far from a power of two, so that busy functions get different slots. */
	CACHE_STRIDE = 40503,
};

const struct rt_tally rt_empty_tally = {.min = INFINITY, .max = -INFINITY};

void rt_tally_add(struct rt_tally *sum, const struct rt_tally *more)
{
	sum->self += more->self;
	sum->total += more->total;
	sum->calls[0] += more->calls[0];
	sum->calls[1] += more->calls[1];
	sum->thrown += more->thrown;
	sum->untimed += more->untimed;
	sum->min = fmin(sum->min, more->min);
	sum->max = fmax(sum->max, more->max);
	sum->seen_without_call |= more->seen_without_call;
}

static struct rt_error *grow_list(rt_tally_list *list, size_t count)
{
	RT_TRY(RT_VECTOR_RESERVE(list, count));
	while (list->count < count)
		list->items[list->count++] = rt_empty_tally;
	return NULL;
}

struct rt_error *rt_tallies_grow(struct rt_tallies *tallies, size_t count)
{
	RT_LOCK(&tallies->lock);
	RT_TRY(RT_VECTOR_RESERVE(&tallies->histograms, count));
	RT_TRY(grow_list(&tallies->sums, count));
	while (tallies->histograms.count < count)
		tallies->histograms.items[tallies->histograms.count++] = (struct rt_histogram){0};
	return NULL;
}

struct rt_error *rt_tallies_move(struct rt_tallies *into, struct rt_tallies *from)
{
	RT_TRY(rt_tallies_grow(into, from->sums.count));
	for (size_t i = 0; i < from->sums.count; i++) {
		rt_tally_add(&into->sums.items[i], &from->sums.items[i]);
		RT_TRY(rt_histogram_move(&into->histograms.items[i], &from->histograms.items[i]));
	}
	from->sums.count = from->histograms.count = 0;
	return NULL;
}

void rt_tallies_free(struct rt_tallies *tallies)
{
	RT_VECTOR_EACH (histogram, &tallies->histograms)
		rt_histogram_free(histogram);
	rt_vector_free(&tallies->histograms);
	rt_vector_free(&tallies->sums);
}

static struct rt_error *share_counts(struct rt_tallies *into, struct rt_bucket_count *counts,
				     size_t count)
{
	RT_LOCK(&into->lock);
	for (struct rt_bucket_count *each = counts; each < counts + count; each++) {
		if (!each->count)
			continue;
		RT_TRY(rt_histogram_add(&into->histograms.items[each->key >> RT_BUCKET_BITS],
					each->key % (1 << RT_BUCKET_BITS), each->count));
		each->count = 0;
	}
	return NULL;
}

static struct rt_error *replace_cache(struct rt_tallier *tallier, uint32_t slots)
{
	struct rt_bucket_count *cache = calloc(slots, sizeof(*cache));
	if (!cache)
		return rt_error_no_memory();
	free(tallier->cache);
	tallier->cache = cache;
	tallier->cache_mask = slots - 1;
	return NULL;
}

static struct rt_error *take_slot(struct rt_tallier *tallier, struct rt_bucket_count *slot,
				  uint64_t key)
{
	tallier->spilled[tallier->spilled_count++] = *slot;
	*slot = (struct rt_bucket_count){key, 1};
	if (tallier->spilled_count < RT_SPILL_BATCH)
		return NULL;
	tallier->spilled_count = 0;
	RT_TRY(share_counts(tallier->into, tallier->spilled, RT_SPILL_BATCH));
	uint32_t slots = tallier->cache_mask + 1;
	if (slots == MOST_CACHE_SLOTS)
		return NULL;
	RT_TRY(share_counts(tallier->into, tallier->cache, slots));
	return replace_cache(tallier, slots * CACHE_GROWTH);
}

static struct rt_bucket_count *slot_of(const struct rt_tallier *tallier, uint64_t key)
{
	return &tallier->cache[((key >> RT_BUCKET_BITS) * CACHE_STRIDE + key) &
			       tallier->cache_mask];
}

struct rt_error *rt_tallier_count_samples(struct rt_tallier *tallier)
{
	uint64_t keys[RT_SAMPLE_BATCH];
	const uint32_t count = tallier->sample_count;
	tallier->sample_count = 0;
	for (uint32_t i = 0; i < count; i++) {
		struct rt_tally *tally = &tallier->own.items[tallier->sampled[i]];
		rt_time length = tallier->lengths[i];
		if (RT_UNLIKELY(length[RT_NS] < tally->min))
			tally->min = length[RT_NS];
		if (RT_UNLIKELY(length[RT_NS] > tally->max))
			tally->max = length[RT_NS];
		keys[i] = (uint64_t)tallier->sampled[i] << RT_BUCKET_BITS | rt_bucket_of(length);
		__builtin_prefetch(slot_of(tallier, keys[i]), true);
	}
	for (uint32_t i = 0; i < count; i++) {
		struct rt_bucket_count *slot = slot_of(tallier, keys[i]);
		if (RT_UNLIKELY(slot->key != keys[i]))
			RT_TRY(take_slot(tallier, slot, keys[i]));
		else
			slot->count++;
	}
	return NULL;
}

struct rt_error *rt_tallier_prepare(struct rt_tallier *tallier, struct rt_tallies *into,
				    size_t count)
{
	tallier->into = into;
	RT_TRY(rt_tallies_grow(into, count));
	RT_TRY(grow_list(&tallier->own, count));
	return tallier->cache ? NULL : replace_cache(tallier, FIRST_CACHE_SLOTS);
}

static void share_sums(struct rt_tallier *tallier)
{
	RT_LOCK(&tallier->into->lock);
	for (size_t i = 0; i < tallier->own.count; i++)
		rt_tally_add(&tallier->into->sums.items[i], &tallier->own.items[i]);
	tallier->own.count = 0;
}

struct rt_error *rt_tallier_flush(struct rt_tallier *tallier)
{
	if (!tallier->own.count)
		return NULL;
	RT_TRY(rt_tallier_count_samples(tallier));
	share_sums(tallier);
	RT_TRY(share_counts(tallier->into, tallier->spilled, tallier->spilled_count));
	tallier->spilled_count = 0;
	return share_counts(tallier->into, tallier->cache, tallier->cache_mask + 1);
}

void rt_tallier_free(struct rt_tallier *tallier)
{
	rt_vector_free(&tallier->own);
	free(RT_TAKE(tallier->cache));
}
