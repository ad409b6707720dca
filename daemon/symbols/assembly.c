#include "symbols/assembly.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "symbols/clr/bundle.h"
#include "symbols/clr/pdb_checksum.h"
#include "symbols/clr/pe_file.h"
#include "symbols/clr/portable_pdb.h"

enum {
	METHOD_DEF_TABLE = 0x06,
	TOKEN_ROW_BITS = 24
};

struct rt_assembly {
	char *path;
	struct rt_pdb *pdb;
};

RT_DEFINE_CLEANUP(struct rt_assembly, rt_assembly_close)

/* What is held only while an assembly is being opened. */
struct opening {
	const struct rt_assembly_files *files;
	/* Closed unless the assembly is in one. */
	struct rt_bundle bundle;
	struct rt_pe_file image;
	uint8_t *unpacked_image, *unpacked_pdb;
};

static void end_opening(struct opening *opening)
{
	rt_bundle_close(&opening->bundle);
	free(opening->unpacked_image);
	free(opening->unpacked_pdb);
}

/* Passes NULL through. */
static struct rt_error *unreadable(struct rt_error *cause, const char *part, const char *path)
{
	if (!cause)
		return NULL;
	struct rt_error *err = rt_error_wrap(cause, "cannot read %s%s", part, path);
	return rt_error_advise(err, "build or deploy it again to get source lines");
}

static struct rt_error *unreadable_pdb(struct rt_error *cause, const char *path)
{
	return unreadable(cause, "the PDB of ", path);
}

static bool begins_with(const struct rt_extent *file, const char *magic)
{
	char start[32];
	size_t size = strlen(magic);
	struct rt_error *err = rt_extent_read(file, 0, start, size);
	bool begins = !err && !memcmp(start, magic, size);
	/* Whoever reads the file next meets the same error, and reports it. */
	rt_error_free(err);
	return begins;
}

static struct rt_error *read_image(struct opening *opening)
{
	struct rt_extent file;
	RT_TRY(rt_extent_of_file(opening->files->fd, &file));
	if (begins_with(&file, ELFMAG)) {
		RT_TRY(rt_bundle_open(&file, &opening->bundle));
		RT_TRY(rt_bundle_find(&opening->bundle, opening->files->path,
				      &opening->unpacked_image, &file));
		if (!file.size)
			return rt_error_new("the single-file program does not hold it");
	}
	return rt_pe_file_read(&file, &opening->image);
}

static struct rt_error *find_bundled_pdb(struct opening *opening, struct rt_extent *out)
{
	const char *path = opening->files->path;
	const char *extension = strrchr(basename(path), '.');
	size_t stem = extension ? (size_t)(extension - path) : strlen(path);
	char *formatted;
	if (asprintf(&formatted, "%.*s.pdb", (int)stem, path) < 0)
		return rt_error_no_memory();
	RT_CLEANUP(rt_free) char *pdb_path = formatted;
	return rt_bundle_find(&opening->bundle, pdb_path, &opening->unpacked_pdb, out);
}

/* Those that came with the assembly go first, as they cannot be stale. */
static struct rt_error *find_pdb(struct opening *opening, struct rt_extent *out, bool *found)
{
	const struct rt_pe_file *image = &opening->image;
	*found = true;
	if (image->embedded_pdb.size)
		return rt_extent_inflate(&image->embedded_pdb, image->embedded_pdb_size,
					 &opening->unpacked_pdb, out);
	RT_TRY(find_bundled_pdb(opening, out));
	if (out->size)
		return NULL;
	*found = opening->files->pdb_fd >= 0;
	return *found ? rt_extent_of_file(opening->files->pdb_fd, out) : NULL;
}

/* The caller closes *out, after a failure too. */
static struct rt_error *open_pdb(struct opening *opening, struct rt_pdb **out)
{
	const char *path = opening->files->path;
	struct rt_extent file = {0};
	bool found;
	RT_TRY(unreadable_pdb(find_pdb(opening, &file, &found), path));
	if (!found)
		return rt_error_coded(
			ENOENT,
			"%s has no PDB; to get source lines, put its PDB beside it or "
			"build it with <DebugType>embedded</DebugType>",
			path);
	if (begins_with(&file, "Microsoft C/C++ MSF "))
		return rt_error_new("the PDB of %s is in the Windows format; to get source lines, "
				    "build it with <DebugType>portable</DebugType>",
				    path);
	RT_TRY(unreadable_pdb(rt_pdb_open(&file, out), path));
	if (memcmp(rt_pdb_id(*out), &opening->image.pdb_id, sizeof(struct rt_pdb_id)) != 0)
		return rt_error_new("the PDB of %s is from another build; to get source lines, "
				    "deploy the assembly and its PDB from the same build",
				    path);
	return unreadable_pdb(rt_pdb_verify(&file, &opening->image), path);
}

struct rt_error *rt_assembly_open(const struct rt_assembly_files *files, struct rt_assembly **out)
{
	if (files->fd < 0 && *files->path != '/')
		return rt_error_coded(
			ENOENT,
			"%s was loaded from memory, with no PDB in it; to get source "
			"lines, build it with <DebugType>embedded</DebugType> or load "
			"it from a file",
			files->path);
	if (files->fd < 0)
		return rt_error_new("%s has no file that can be opened; to get source lines, load "
				    "it from a file that stays in place while the program runs",
				    files->path);
	RT_CLEANUP(end_opening) struct opening opening = {.files = files};
	RT_TRY(unreadable(read_image(&opening), "", files->path));
	if (memcmp(opening.image.mvid, files->mvid, sizeof(files->mvid)) != 0)
		return rt_error_new("%s was replaced after the program loaded it; to get source "
				    "lines, restart the program",
				    files->path);

	RT_CLEANUP(rt_assembly_close_at)
	struct rt_assembly *assembly = calloc(1, sizeof(*assembly));
	if (!assembly)
		return rt_error_no_memory();
	assembly->path = strdup(files->path);
	if (!assembly->path)
		return rt_error_no_memory();
	RT_TRY(open_pdb(&opening, &assembly->pdb));
	*out = RT_TAKE(assembly);
	return NULL;
}

void rt_assembly_close(struct rt_assembly *assembly)
{
	if (!assembly)
		return;
	rt_pdb_close(assembly->pdb);
	free(assembly->path);
	free(assembly);
}

/* 0, which is no row, for a token that is not a method's. */
static uint32_t row_of(uint32_t token)
{
	return token >> TOKEN_ROW_BITS == METHOD_DEF_TABLE ? token & ((1U << TOKEN_ROW_BITS) - 1)
							   : 0;
}

/* Past the last point, the line is 0. */
static struct rt_error *next_point(struct rt_assembly *assembly, struct rt_pdb_points *points,
				   struct rt_source_point *out)
{
	struct rt_sequence_point point;
	RT_TRY(unreadable_pdb(rt_pdb_next_point(points, &point), assembly->path));
	*out = (struct rt_source_point){point.il_offset, {.file = "", .line = point.line}};
	if (!point.document)
		return NULL;
	return unreadable_pdb(
		rt_pdb_document_name(assembly->pdb, point.document, &out->source.file),
		assembly->path);
}

struct rt_error *rt_assembly_method_line(struct rt_assembly *assembly, uint32_t token,
					 struct rt_source_line *out)
{
	*out = (struct rt_source_line){.file = ""};
	struct rt_pdb_points points =
		rt_pdb_points_of(assembly->pdb, rt_pdb_body_of(assembly->pdb, row_of(token)));
	struct rt_source_point first;
	RT_TRY(next_point(assembly, &points, &first));
	*out = first.source;
	return NULL;
}

struct rt_error *rt_assembly_points(struct rt_assembly *assembly, uint32_t token,
				    rt_source_points *out)
{
	out->count = 0;
	for (struct rt_pdb_points points = rt_pdb_points_of(assembly->pdb, row_of(token));;) {
		struct rt_source_point point;
		RT_TRY(next_point(assembly, &points, &point));
		if (!point.source.line)
			return NULL;
		RT_TRY(RT_VECTOR_PUSH(out, point));
	}
}

struct rt_source_line rt_source_points_find(const rt_source_points *points, uint32_t il_offset)
{
	size_t low = RT_BISECT(i, points->count, points->items[i].il_offset <= il_offset);
	return low ? points->items[low - 1].source : (struct rt_source_line){.file = ""};
}

struct rt_error *rt_assembly_line_at(struct rt_assembly *assembly, uint32_t token,
				     uint32_t il_offset, struct rt_source_line *out)
{
	*out = (struct rt_source_line){.file = ""};
	RT_CLEANUP(rt_vector_free) rt_source_points points = {0};
	RT_TRY(rt_assembly_points(assembly, token, &points));
	*out = rt_source_points_find(&points, il_offset);
	return NULL;
}

struct rt_error *rt_assembly_place_frame(struct rt_assembly *assembly, uint32_t token,
					 struct rt_stack_frame *frame)
{
	if (!assembly || frame->il_offset == RT_NO_IL_OFFSET)
		return NULL;
	struct rt_source_line source;
	RT_TRY(rt_assembly_line_at(assembly, token, frame->il_offset, &source));
	frame->file = source.file;
	frame->line = source.line;
	return NULL;
}
