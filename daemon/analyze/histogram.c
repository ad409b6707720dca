#include "analyze/histogram.h"

#include <stdlib.h>

enum {
	BUCKET_MASK = (1 << RT_BUCKET_BITS) - 1,
	/* Room grows in small, even steps: there may be a histogram for each of 100,000 functions.
	 */
	GROWTH = 8,
};

struct rt_error *rt_histogram_add(struct rt_histogram *histogram, uint32_t bucket, uint64_t count)
{
	uint32_t at =
		RT_BISECT(i, histogram->count, (histogram->entries[i] & BUCKET_MASK) < bucket);
	if (at == histogram->count || (histogram->entries[at] & BUCKET_MASK) != bucket) {
		uint64_t *entries = histogram->entries;
		if (histogram->count % GROWTH == 0)
			entries =
				reallocarray(entries, histogram->count + GROWTH, sizeof(*entries));
		if (!entries)
			return rt_error_no_memory();
		memmove(entries + at + 1, entries + at,
			(histogram->count++ - at) * sizeof(*entries));
		entries[at] = bucket;
		histogram->entries = entries;
	}
	histogram->entries[at] += count << RT_BUCKET_BITS;
	return NULL;
}

struct rt_error *rt_histogram_move(struct rt_histogram *into, struct rt_histogram *from)
{
	if (!into->count) {
		*into = *from;
		*from = (struct rt_histogram){0};
	}
	for (uint32_t i = 0; i < from->count; i++)
		RT_TRY(rt_histogram_add(into, from->entries[i] & BUCKET_MASK,
					from->entries[i] >> RT_BUCKET_BITS));
	rt_histogram_free(from);
	return NULL;
}

uint64_t rt_histogram_samples(const struct rt_histogram *histogram)
{
	uint64_t samples = 0;
	for (uint32_t i = 0; i < histogram->count; i++)
		samples += histogram->entries[i] >> RT_BUCKET_BITS;
	return samples;
}

static struct rt_estimate middle_of(uint32_t bucket)
{
	uint64_t bits = (((uint64_t)(bucket >> 1) + RT_BUCKET_BIAS) << RT_BUCKET_SHIFT) |
			(1ULL << (RT_BUCKET_SHIFT - 1));
	double middle;
	memcpy(&middle, &bits, sizeof(middle));
	/* The lowest bucket also holds all that is shorter. */
	struct rt_estimate estimate = rt_estimate_of((rt_time){bucket >> 1 ? middle : 0, 0});
	estimate.below_error = !(bucket & 1);
	return estimate;
}

struct rt_histogram_bar rt_histogram_bar(const struct rt_histogram *histogram, uint32_t index)
{
	uint64_t entry = histogram->entries[index];
	return (struct rt_histogram_bar){middle_of(entry & BUCKET_MASK), entry >> RT_BUCKET_BITS};
}

struct rt_estimate rt_histogram_percentile(const struct rt_histogram *histogram, unsigned percent)
{
	uint64_t rank = (rt_histogram_samples(histogram) * percent + 99) / 100;
	const uint64_t *entry = histogram->entries;
	for (uint64_t seen = 0; (seen += *entry >> RT_BUCKET_BITS) < rank;)
		entry++;
	return middle_of(*entry & BUCKET_MASK);
}

void rt_histogram_free(struct rt_histogram *histogram)
{
	free(histogram->entries);
	*histogram = (struct rt_histogram){0};
}
