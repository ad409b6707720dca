/* The source lines of a .NET assembly, from its Portable PDB. For one thread at a time. */
#pragma once

#include <stdint.h>

#include "base/stack_frame.h"

struct rt_assembly;

struct rt_assembly_files {
	/* For messages, and to find the assembly in a bundle. Only a name if it is from memory. */
	const char *path;
	/* The assembly, or a single-file executable that holds it; -1 if neither could be had. */
	int fd;
	/* The PDB beside it, or -1. One that is embedded is preferred. */
	int pdb_fd;
	/* Of the module that ran. A file with another is from another build. */
	uint8_t mvid[16];
};

/*
 * Reads what it needs, and keeps no descriptor. The error says why there are no lines and what to
 * do: no PDB, one from another build, or a damaged file. Its code is ENOENT if, and only if, the
 * assembly is sound and has no PDB.
 */
RT_MUST_CHECK struct rt_error *rt_assembly_open(const struct rt_assembly_files *files,
						struct rt_assembly **out);
/* Accepts NULL. */
void rt_assembly_close(struct rt_assembly *assembly);

struct rt_source_line {
	/* Belongs to the assembly. Empty, with line 0, if the method has no source. */
	const char *file;
	uint32_t line;
};

/* Where a method begins. For an async method or an iterator, that is in its state machine. */
RT_MUST_CHECK struct rt_error *rt_assembly_method_line(struct rt_assembly *assembly, uint32_t token,
						       struct rt_source_line *out);

/*
 * The line of the IL at `il_offset`, as in a .NET stack trace: that of the last sequence point at
 * or before it that is not hidden.
 */
RT_MUST_CHECK struct rt_error *rt_assembly_line_at(struct rt_assembly *assembly, uint32_t token,
						   uint32_t il_offset, struct rt_source_line *out);

/* Sets the frame's file and line from its IL offset, if it has one and `assembly` is not NULL. */
RT_MUST_CHECK struct rt_error *rt_assembly_place_frame(struct rt_assembly *assembly, uint32_t token,
						       struct rt_stack_frame *frame);

struct rt_source_point {
	uint32_t il_offset;
	struct rt_source_line source;
};

typedef RT_VECTOR(struct rt_source_point) rt_source_points;

/* Replaces the items of *out by a method's sequence points that are not hidden, in order. */
RT_MUST_CHECK struct rt_error *rt_assembly_points(struct rt_assembly *assembly, uint32_t token,
						  rt_source_points *out);

/* What rt_assembly_line_at() gives, for a caller with many offsets in one method. */
struct rt_source_line rt_source_points_find(const rt_source_points *points, uint32_t il_offset);
