/* The tables of a Portable PDB. Methods and documents are known by their rows, counted from 1. */
#pragma once

#include "symbols/clr/bytes.h"
#include "symbols/clr/extent.h"

struct rt_pdb;

struct rt_pdb_id {
	uint8_t guid[16], stamp[4];
};

/* Copies what it needs of `file`. The caller closes *out. */
RT_MUST_CHECK struct rt_error *rt_pdb_open(const struct rt_extent *file, struct rt_pdb **out);
/* Accepts NULL. */
void rt_pdb_close(struct rt_pdb *pdb);

const struct rt_pdb_id *rt_pdb_id(const struct rt_pdb *pdb);

/* The method that holds the code of `method`: the MoveNext of its state machine, or itself. */
uint32_t rt_pdb_body_of(const struct rt_pdb *pdb, uint32_t method);

struct rt_sequence_point {
	uint32_t il_offset, document, line;
};

/* A place in the sequence points of one method, which come in the order of their IL offsets. */
struct rt_pdb_points {
	const struct rt_pdb *pdb;
	struct rt_bytes records;
	struct rt_sequence_point last;
	bool begun, has_line;
};

struct rt_pdb_points rt_pdb_points_of(const struct rt_pdb *pdb, uint32_t method);

/* The next one that is not hidden. Its document is 0 if there is none. */
RT_MUST_CHECK struct rt_error *rt_pdb_next_point(struct rt_pdb_points *points,
						 struct rt_sequence_point *out);

/* `document` is that of a sequence point. *out belongs to the PDB. */
RT_MUST_CHECK struct rt_error *rt_pdb_document_name(struct rt_pdb *pdb, uint32_t document,
						    const char **out);
