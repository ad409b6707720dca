/* A changed bit may leave a PDB well-formed, with wrong lines. Only its assembly can tell. */
#pragma once

#include "symbols/clr/pe_file.h"

/* Fails if `image` has checksums, and none is that of `pdb`. */
RT_MUST_CHECK struct rt_error *rt_pdb_verify(const struct rt_extent *pdb,
					     const struct rt_pe_file *image);
