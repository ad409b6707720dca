/* What an assembly's file, IL-only or ReadyToRun, says of its build and of its PDB. */
#pragma once

#include "symbols/clr/extent.h"
#include "symbols/clr/portable_pdb.h"

enum {
	RT_PDB_CHECKSUM_SIZE = 32,
	RT_MOST_DEBUG_ENTRIES = 64,
};

struct rt_pe_file {
	uint8_t mvid[16];
	/* All zero unless it was built with a Portable PDB. */
	struct rt_pdb_id pdb_id;
	/* A deflate stream within the file, and the size that it unpacks to. Empty if none. */
	struct rt_extent embedded_pdb;
	uint32_t embedded_pdb_size;
	/* The SHA-256 of each PDB that was built with it. */
	uint8_t checksums[RT_MOST_DEBUG_ENTRIES][RT_PDB_CHECKSUM_SIZE];
	size_t checksum_count;
};

RT_MUST_CHECK struct rt_error *rt_pe_file_read(const struct rt_extent *file,
					       struct rt_pe_file *out);
