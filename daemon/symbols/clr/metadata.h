/* The container of ECMA-335 II.24, which assemblies and Portable PDBs share. */
#pragma once

#include "symbols/clr/extent.h"

enum {
	RT_METADATA_TABLES = 64
};

/* The extents are parts of the one that was read. A stream that is absent is empty. */
struct rt_metadata {
	struct rt_extent guids, blobs, pdb;
	/* The rows of every table, back to back in the order of the tables' numbers. */
	struct rt_extent rows;
	uint32_t row_counts[RT_METADATA_TABLES];
	/* The bytes that an index into each heap takes. */
	uint8_t string_width, guid_width, blob_width;
};

/* Reads the headers alone. */
RT_MUST_CHECK struct rt_error *rt_metadata_read(const struct rt_extent *extent,
						struct rt_metadata *out);

/* The ID that the compiler gave to this build of the module. */
RT_MUST_CHECK struct rt_error *rt_metadata_mvid(const struct rt_metadata *metadata,
						uint8_t out[16]);
