/* Portable PDBs, and the assemblies and single-file programs that lead to them. */
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "fuzz/harness.h"
#include "symbols/assembly.h"
#include "symbols/clr/bundle.h"
#include "symbols/clr/pe_file.h"

#define ASSEMBLY_PATH "/app/Seed.dll"

enum {
	METHOD_TOKEN = 0x06000000,
	METHODS_ASKED = 64,
	/* ECMA-335 has no larger number, and the format takes this one for a hidden point. */
	NUMBER_LIMIT = 0x20000000,
	HIDDEN_LINE = 0xfeefee,
};

RT_DEFINE_CLEANUP(struct rt_pdb, rt_pdb_close)
RT_DEFINE_CLEANUP(struct rt_assembly, rt_assembly_close)

static struct rt_error *check_points(struct rt_pdb *pdb, uint32_t method)
{
	struct rt_pdb_points points = rt_pdb_points_of(pdb, rt_pdb_body_of(pdb, method));
	for (int64_t previous = -1;;) {
		struct rt_sequence_point point;
		RT_TRY(rt_pdb_next_point(&points, &point));
		if (!point.document)
			return NULL;
		RT_REQUIRE(point.il_offset > previous && point.il_offset < NUMBER_LIMIT);
		RT_REQUIRE(point.line && point.line < NUMBER_LIMIT && point.line != HIDDEN_LINE);
		previous = point.il_offset;
		const char *name;
		RT_TRY(rt_pdb_document_name(pdb, point.document, &name));
		RT_REQUIRE(strlen(name) < PATH_MAX);
	}
}

static void fuzz_pdb(struct rt_bytes input)
{
	RT_CLEANUP(rt_pdb_close_at) struct rt_pdb *pdb = NULL;
	if (rt_fuzz_refused(
		    rt_pdb_open(&(struct rt_extent){.memory = input.at, .size = input.left}, &pdb)))
		return;
	for (uint32_t method = 0; method < METHODS_ASKED; method++)
		rt_fuzz_refused(check_points(pdb, method));
}

/* A runtime would tell the ID of the module. To take the file's own gets past that check. */
static struct rt_error *find_mvid(struct rt_assembly_files *files, bool is_bundle)
{
	struct rt_extent file;
	RT_CLEANUP(rt_bundle_close) struct rt_bundle bundle = {0};
	RT_CLEANUP(rt_free) uint8_t *storage = NULL;
	RT_TRY(rt_extent_of_file(files->fd, &file));
	if (is_bundle) {
		RT_TRY(rt_bundle_open(&file, &bundle));
		RT_TRY(rt_bundle_find(&bundle, files->path, &storage, &file));
	}
	struct rt_pe_file image;
	RT_TRY(rt_pe_file_read(&file, &image));
	memcpy(files->mvid, image.mvid, sizeof(files->mvid));
	return NULL;
}

static struct rt_error *check_lines(struct rt_assembly *assembly, uint32_t token)
{
	struct rt_source_line line;
	RT_TRY(rt_assembly_method_line(assembly, token, &line));
	RT_REQUIRE(line.line || !*line.file);
	RT_CLEANUP(rt_vector_free) rt_source_points points = {0};
	RT_TRY(rt_assembly_points(assembly, token, &points));
	RT_VECTOR_EACH (point, &points) {
		line = rt_source_points_find(&points, point->il_offset);
		RT_REQUIRE(line.line == point->source.line && line.file == point->source.file);
	}
	return NULL;
}

/* The PDB that lies beside it, which may be empty, and an assembly or a single-file program. */
static void fuzz_assembly(struct rt_bytes input)
{
	struct rt_bytes beside = rt_fuzz_take_sized(&input);
	RT_CLEANUP(rt_close_fd) int pdb_fd = beside.left ? rt_fuzz_file(beside) : -1;
	RT_CLEANUP(rt_close_fd) int fd = rt_fuzz_file(input);
	struct rt_assembly_files files = {.path = ASSEMBLY_PATH, .fd = fd, .pdb_fd = pdb_fd};
	rt_fuzz_refused(find_mvid(&files, input.left && *input.at != 'M'));

	RT_CLEANUP(rt_assembly_close_at) struct rt_assembly *assembly = NULL;
	struct rt_error *err = rt_assembly_open(&files, &assembly);
	RT_REQUIRE(!err || strstr(rt_error_message(err), ASSEMBLY_PATH));
	if (rt_fuzz_refused(err))
		return;
	for (uint32_t row = 0; row < METHODS_ASKED; row++)
		rt_fuzz_refused(check_lines(assembly, METHOD_TOKEN | row));
}

const struct rt_fuzz_parser rt_fuzz_parsers[] = {{'p', fuzz_pdb}, {'a', fuzz_assembly}, {0}};
