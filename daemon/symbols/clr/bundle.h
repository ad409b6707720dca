/* A single-file program: a native host, the application's files, and a manifest that lists them. */
#pragma once

#include "symbols/clr/bytes.h"
#include "symbols/clr/extent.h"

/* A zeroed one is closed, and holds no files. */
struct rt_bundle {
	struct rt_extent file;
	uint8_t *manifest;
	struct rt_bytes entries;
	uint32_t entry_count;
};

/* Borrows `file`, which is the whole of an ELF file. Close the bundle after a failure too. */
RT_MUST_CHECK struct rt_error *rt_bundle_open(const struct rt_extent *file, struct rt_bundle *out);
void rt_bundle_close(struct rt_bundle *bundle);

/*
 * Finds the file whose path within the bundle is the longest that `path` ends in. `out` is empty if
 * there is none. A compressed file is unpacked into *storage, as by rt_extent_inflate().
 */
RT_MUST_CHECK struct rt_error *rt_bundle_find(const struct rt_bundle *bundle, const char *path,
					      uint8_t **storage, struct rt_extent *out);
