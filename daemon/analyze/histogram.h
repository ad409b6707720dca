/* Sparse histograms of call lengths, whose percentiles are within 1% of the true ones. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "analyze/corrected_time.h"

enum {
	/* 64 buckets an octave: the middle of one is within 0.8% of all that it holds. */
	RT_BUCKET_MANTISSA_BITS = 6,
	/* 64 octaves, and a last bit that is clear for calls shorter than their error. */
	RT_BUCKET_BITS = 6 + RT_BUCKET_MANTISSA_BITS + 1,
	RT_BUCKET_SHIFT = 52 - RT_BUCKET_MANTISSA_BITS,
	/* The bits of 0.5, the lowest bucket, after that shift. */
	RT_BUCKET_BIAS = 1022 << RT_BUCKET_MANTISSA_BITS,
};

/* A zeroed one is empty. Each entry is a count above a bucket's bits, in the order of buckets. */
struct rt_histogram {
	uint64_t *entries;
	uint32_t count;
};

static inline uint32_t rt_bucket_of(rt_time length)
{
	/* As integers, positive doubles keep their order, and negative ones come before them. */
	const int64_t last = (1 << (RT_BUCKET_BITS - 1)) - 1;
	double ns = length[RT_NS];
	int64_t bits;
	memcpy(&bits, &ns, sizeof(bits));
	int64_t bucket = (bits >> RT_BUCKET_SHIFT) - RT_BUCKET_BIAS;
	bucket = bucket < 0 ? 0 : bucket;
	bucket = bucket > last ? last : bucket;
	return (uint32_t)bucket << 1 | (ns >= length[RT_ERROR_NS]);
}

RT_MUST_CHECK struct rt_error *rt_histogram_add(struct rt_histogram *histogram, uint32_t bucket,
						uint64_t count);

/* Adds `from` to `into`, and empties it. */
RT_MUST_CHECK struct rt_error *rt_histogram_move(struct rt_histogram *into,
						 struct rt_histogram *from);

uint64_t rt_histogram_samples(const struct rt_histogram *histogram);

struct rt_histogram_bar {
	/* The middle of the bucket. Two bars in a row may differ only in `below_error`. */
	struct rt_estimate length;
	uint64_t calls;
};

/* `index` is below the histogram's `count`. The bars come shortest first. */
struct rt_histogram_bar rt_histogram_bar(const struct rt_histogram *histogram, uint32_t index);

/* The sample that `percent` of all are no longer than; the shortest for 0. There must be one. */
struct rt_estimate rt_histogram_percentile(const struct rt_histogram *histogram, unsigned percent);

void rt_histogram_free(struct rt_histogram *histogram);
