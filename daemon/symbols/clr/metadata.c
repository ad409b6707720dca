#include "symbols/clr/metadata.h"

#include <string.h>
#include <sys/param.h>

#include "symbols/clr/bytes.h"

enum {
	/* "BSJB" */
	SIGNATURE = 0x424a5342,
	/* The longest version text, and many more stream headers than there are kinds of stream. */
	LONGEST_ROOT = 1024,
	LONGEST_TABLES_HEADER = 24 + 4 * RT_METADATA_TABLES + 4,
	MODULE_TABLE = 0,
	GUID_SIZE = 16,
};

enum {
	WIDE_STRINGS = 0x01,
	WIDE_GUIDS = 0x02,
	WIDE_BLOBS = 0x04,
	EXTRA_WORD = 0x40
};

static struct rt_error *damaged(void)
{
	return rt_error_new("its metadata is damaged");
}

/* Empty if it has no end, and then `header` has failed. */
static const char *take_stream_name(struct rt_bytes *header)
{
	size_t length = header->left ? strnlen((const char *)header->at, header->left) : 0;
	struct rt_bytes padded = rt_bytes_take(header, roundup(length + 1, 4));
	return padded.failed ? "" : (const char *)padded.at;
}

static struct rt_error *find_streams(const struct rt_extent *extent, struct rt_metadata *out,
				     struct rt_extent *tables)
{
	uint8_t buffer[LONGEST_ROOT];
	struct rt_bytes root = rt_bytes_of(buffer, MIN(sizeof(buffer), extent->size));
	RT_TRY(rt_extent_read(extent, 0, buffer, root.left));
	if (rt_bytes_number(&root, 4) != SIGNATURE)
		return rt_error_new("it has no .NET metadata");
	/* The format's version and a reserved word, then the runtime's version and the flags. */
	rt_bytes_take(&root, 8);
	rt_bytes_take(&root, rt_bytes_number(&root, 4) + 2);

	for (uint32_t left = rt_bytes_number(&root, 2); left && !root.failed; left--) {
		uint32_t offset = rt_bytes_number(&root, 4);
		uint32_t size = rt_bytes_number(&root, 4);
		const char *name = take_stream_name(&root);
		struct rt_extent stream;
		RT_TRY(rt_extent_part(extent, offset, size, &stream));
		if (!strcmp(name, "#~") || !strcmp(name, "#-"))
			*tables = stream;
		else if (!strcmp(name, "#GUID"))
			out->guids = stream;
		else if (!strcmp(name, "#Blob"))
			out->blobs = stream;
		else if (!strcmp(name, "#Pdb"))
			out->pdb = stream;
	}
	return root.failed ? damaged() : NULL;
}

static struct rt_error *read_tables_header(const struct rt_extent *tables, struct rt_metadata *out)
{
	uint8_t buffer[LONGEST_TABLES_HEADER];
	size_t size = MIN(sizeof(buffer), tables->size);
	RT_TRY(rt_extent_read(tables, 0, buffer, size));
	struct rt_bytes header = rt_bytes_of(buffer, size);
	unsigned heaps = rt_bytes_number_at(header, 6, 1);
	uint64_t present = rt_bytes_number_at(header, 8, 8);
	out->string_width = heaps & WIDE_STRINGS ? 4 : 2;
	out->guid_width = heaps & WIDE_GUIDS ? 4 : 2;
	out->blob_width = heaps & WIDE_BLOBS ? 4 : 2;

	rt_bytes_take(&header, 24);
	for (unsigned table = 0; table < RT_METADATA_TABLES; table++)
		if (present >> table & 1)
			out->row_counts[table] = rt_bytes_number(&header, 4);
	if (heaps & EXTRA_WORD)
		rt_bytes_take(&header, 4);
	if (header.failed)
		return damaged();
	size_t used = size - header.left;
	return rt_extent_part(tables, used, tables->size - used, &out->rows);
}

struct rt_error *rt_metadata_read(const struct rt_extent *extent, struct rt_metadata *out)
{
	*out = (struct rt_metadata){0};
	struct rt_extent tables = {0};
	RT_TRY(find_streams(extent, out, &tables));
	return read_tables_header(&tables, out);
}

struct rt_error *rt_metadata_mvid(const struct rt_metadata *metadata, uint8_t out[16])
{
	/* The Module table comes first, and its row begins with a generation and a name. */
	uint8_t field[4] = {0};
	RT_TRY(rt_extent_read(&metadata->rows, 2 + metadata->string_width, field,
			      metadata->guid_width));
	uint64_t index = rt_bytes_number_at(rt_bytes_of(field, sizeof(field)), 0, sizeof(field));
	if (!metadata->row_counts[MODULE_TABLE] || !index)
		return damaged();
	return rt_extent_read(&metadata->guids, (index - 1) * GUID_SIZE, out, GUID_SIZE);
}
