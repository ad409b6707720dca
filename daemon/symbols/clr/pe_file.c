#include "symbols/clr/pe_file.h"

#include <string.h>
#include <sys/param.h>

#include "symbols/clr/bytes.h"
#include "symbols/clr/metadata.h"

enum {
	DOS_HEADER_SIZE = 64,
	/* With the signature before it. */
	COFF_HEADER_SIZE = 24,
	PE32_PLUS = 0x20b,
	LONGEST_OPTIONAL_HEADER = 240,
	DIRECTORY_SIZE = 8,
	DEBUG_DIRECTORY = 6,
	CLI_DIRECTORY = 14,
	SECTION_SIZE = 40,
	MOST_SECTIONS = 96,
};

enum {
	DEBUG_ENTRY_SIZE = 28,
	CODEVIEW_ENTRY = 2,
	EMBEDDED_PDB_ENTRY = 17,
	CHECKSUM_ENTRY = 19,
	/* The minor version of a CodeView entry that describes a Portable PDB. */
	PORTABLE_CODEVIEW = 0x504d,
};

struct headers {
	const struct rt_extent *file;
	uint8_t optional[LONGEST_OPTIONAL_HEADER];
	uint8_t sections[MOST_SECTIONS][SECTION_SIZE];
	size_t section_count;
};

/* A field of a structure that was read into an array. */
#define FIELD(array, offset, width) \
	rt_bytes_number_at(rt_bytes_of(array, sizeof(array)), offset, width)

static struct rt_error *not_an_assembly(void)
{
	return rt_error_new("it is not a .NET assembly");
}

static struct rt_error *damaged_debug_directory(void)
{
	return rt_error_new("its debug directory is damaged");
}

static struct rt_error *read_headers(const struct rt_extent *file, struct headers *out)
{
	uint8_t dos[DOS_HEADER_SIZE], coff[COFF_HEADER_SIZE];
	RT_TRY(rt_extent_read(file, 0, dos, sizeof(dos)));
	if (memcmp(dos, "MZ", 2) != 0)
		return not_an_assembly();
	uint64_t at = FIELD(dos, 60, 4);
	RT_TRY(rt_extent_read(file, at, coff, sizeof(coff)));
	*out = (struct headers){.file = file, .section_count = FIELD(coff, 6, 2)};
	if (memcmp(coff, "PE\0\0", 4) != 0 || out->section_count > MOST_SECTIONS)
		return not_an_assembly();

	at += sizeof(coff);
	size_t optional_size = FIELD(coff, 20, 2);
	RT_TRY(rt_extent_read(file, at, out->optional, MIN(optional_size, sizeof(out->optional))));
	return rt_extent_read(file, at + optional_size, out->sections,
			      out->section_count * SECTION_SIZE);
}

/* `directory` is an address in the loaded image, and above it a size. Size 0 gives an empty one. */
static struct rt_error *locate(const struct headers *headers, uint64_t directory,
			       struct rt_extent *out)
{
	uint32_t address = directory, size = directory >> 32;
	*out = (struct rt_extent){0};
	if (!size)
		return NULL;
	for (size_t i = 0; i < headers->section_count; i++) {
		uint64_t start = FIELD(headers->sections[i], 12, 4);
		uint64_t stored = FIELD(headers->sections[i], 16, 4);
		uint64_t offset = FIELD(headers->sections[i], 20, 4);
		if (address >= start && address - start + size <= stored)
			return rt_extent_part(headers->file, offset + address - start, size, out);
	}
	return rt_error_new("its headers point outside its sections");
}

static struct rt_error *locate_directory(const struct headers *headers, size_t number,
					 struct rt_extent *out)
{
	size_t first = FIELD(headers->optional, 0, 2) == PE32_PLUS ? 112 : 96;
	size_t offset = first + number * DIRECTORY_SIZE;
	return locate(headers, FIELD(headers->optional, offset, DIRECTORY_SIZE), out);
}

static struct rt_error *read_mvid(const struct headers *headers, uint8_t out[16])
{
	struct rt_extent extent;
	RT_TRY(locate_directory(headers, CLI_DIRECTORY, &extent));
	if (!extent.size)
		return not_an_assembly();
	uint8_t cli[16];
	RT_TRY(rt_extent_read(&extent, 0, cli, sizeof(cli)));
	RT_TRY(locate(headers, FIELD(cli, 8, DIRECTORY_SIZE), &extent));
	struct rt_metadata metadata;
	RT_TRY(rt_metadata_read(&extent, &metadata));
	return rt_metadata_mvid(&metadata, out);
}

static struct rt_error *read_codeview(const struct rt_extent *data, const uint8_t *stamp,
				      struct rt_pdb_id *out)
{
	char signature[4];
	RT_TRY(rt_extent_read(data, 0, signature, sizeof(signature)));
	if (memcmp(signature, "RSDS", 4) != 0)
		return damaged_debug_directory();
	memcpy(out->stamp, stamp, sizeof(out->stamp));
	return rt_extent_read(data, sizeof(signature), out->guid, sizeof(out->guid));
}

static struct rt_error *read_embedded(const struct rt_extent *data, struct rt_pe_file *out)
{
	uint8_t header[8];
	RT_TRY(rt_extent_read(data, 0, header, sizeof(header)));
	if (memcmp(header, "MPDB", 4) != 0)
		return damaged_debug_directory();
	out->embedded_pdb_size = FIELD(header, 4, 4);
	return rt_extent_part(data, sizeof(header), data->size - sizeof(header),
			      &out->embedded_pdb);
}

/* The algorithm's name, and the checksum. One of another algorithm is passed over. */
static struct rt_error *read_checksum(const struct rt_extent *data, struct rt_pe_file *out)
{
	char name[sizeof("SHA256")];
	if (data->size != sizeof(name) + RT_PDB_CHECKSUM_SIZE)
		return NULL;
	RT_TRY(rt_extent_read(data, 0, name, sizeof(name)));
	if (memcmp(name, "SHA256", sizeof(name)) != 0)
		return NULL;
	return rt_extent_read(data, sizeof(name), out->checksums[out->checksum_count++],
			      RT_PDB_CHECKSUM_SIZE);
}

static struct rt_error *read_debug_entry(const struct rt_extent *file,
					 const struct rt_extent *directory, uint64_t offset,
					 struct rt_pe_file *out)
{
	uint8_t entry[DEBUG_ENTRY_SIZE];
	RT_TRY(rt_extent_read(directory, offset, entry, sizeof(entry)));
	uint32_t type = FIELD(entry, 12, 4);
	/* A ReadyToRun image may have another CodeView entry, for its native code. */
	bool names_pdb = type == CODEVIEW_ENTRY && FIELD(entry, 10, 2) == PORTABLE_CODEVIEW;
	if (!names_pdb && type != EMBEDDED_PDB_ENTRY && type != CHECKSUM_ENTRY)
		return NULL;
	struct rt_extent data;
	RT_TRY(rt_extent_part(file, FIELD(entry, 24, 4), FIELD(entry, 16, 4), &data));
	if (type == CHECKSUM_ENTRY)
		return read_checksum(&data, out);
	return names_pdb ? read_codeview(&data, entry + 4, &out->pdb_id)
			 : read_embedded(&data, out);
}

struct rt_error *rt_pe_file_read(const struct rt_extent *file, struct rt_pe_file *out)
{
	*out = (struct rt_pe_file){0};
	struct headers headers;
	RT_TRY(read_headers(file, &headers));
	RT_TRY(read_mvid(&headers, out->mvid));

	struct rt_extent directory;
	RT_TRY(locate_directory(&headers, DEBUG_DIRECTORY, &directory));
	if (directory.size / DEBUG_ENTRY_SIZE > RT_MOST_DEBUG_ENTRIES)
		return damaged_debug_directory();
	for (uint64_t offset = 0; offset < directory.size; offset += DEBUG_ENTRY_SIZE)
		RT_TRY(read_debug_entry(file, &directory, offset, out));
	return NULL;
}
