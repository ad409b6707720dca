/* A range of a file or of memory. A file is read and never mapped: its owner may truncate it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Borrows its descriptor or its memory. A zeroed one is empty. */
struct rt_extent {
	/* NULL for a range of `fd`. */
	const uint8_t *memory;
	int fd;
	uint64_t start, size;
};

RT_MUST_CHECK struct rt_error *rt_extent_of_file(int fd, struct rt_extent *out);

/* In these, `offset` counts from the start of the extent, and to reach past its end is an error. */
RT_MUST_CHECK struct rt_error *rt_extent_part(const struct rt_extent *whole, uint64_t offset,
					      uint64_t size, struct rt_extent *out);
RT_MUST_CHECK struct rt_error *rt_extent_read(const struct rt_extent *extent, uint64_t offset,
					      void *out, size_t size);

/* Copies all of it, unless it is over 1 GiB. The caller frees *out, after a failure too. */
RT_MUST_CHECK struct rt_error *rt_extent_load(const struct rt_extent *extent, uint8_t **out);

/*
 * Unpacks a raw deflate stream, which must come to `size` bytes, at most 1 GiB. `out` is a view of
 * *storage, which starts as NULL and which the caller frees, after a failure too.
 */
RT_MUST_CHECK struct rt_error *rt_extent_inflate(const struct rt_extent *packed, uint64_t size,
						 uint8_t **storage, struct rt_extent *out);
