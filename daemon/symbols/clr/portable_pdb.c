#include "symbols/clr/portable_pdb.h"

#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "symbols/clr/bytes.h"
#include "symbols/clr/metadata.h"

enum table_number {
	METHOD_DEF = 0x06,
	DOCUMENT = 0x30,
	METHOD_DEBUG_INFORMATION = 0x31,
	LOCAL_SCOPE = 0x32,
	LOCAL_VARIABLE = 0x33,
	LOCAL_CONSTANT = 0x34,
	IMPORT_SCOPE = 0x35,
	STATE_MACHINE_METHOD = 0x36,
	TABLES_READ = 0x37,
};

enum {
	/* Of lines and of IL offsets. */
	NUMBER_LIMIT = 0x20000000,
	HIDDEN_LINE = 0xfeefee,
};

struct table {
	struct rt_bytes rows;
	uint32_t count, row_size;
};

struct rt_pdb {
	struct rt_pdb_id id;
	uint8_t *row_storage, *blob_storage;
	struct rt_bytes blobs;
	struct table documents, methods;
	uint8_t blob_width, document_width;
	/* From each async method or iterator to its MoveNext. */
	struct rt_map bodies;
	/* One for each document, put together when it is first asked for. */
	char **names;
};

RT_DEFINE_CLEANUP(struct rt_pdb, rt_pdb_close)

static struct rt_error *damaged(const char *part)
{
	return rt_error_new("its %s are damaged", part);
}

static uint8_t index_width(const struct rt_metadata *metadata, enum table_number table)
{
	return metadata->row_counts[table] > UINT16_MAX ? 4 : 2;
}

/* Adds the row counts of the assembly's own tables, on which the widths of indexes depend. */
static struct rt_error *read_pdb_stream(struct rt_metadata *metadata, struct rt_pdb_id *id)
{
	RT_TRY(rt_extent_read(&metadata->pdb, 0, id, sizeof(*id)));
	RT_CLEANUP(rt_free) uint8_t *storage = NULL;
	RT_TRY(rt_extent_load(&metadata->pdb, &storage));
	struct rt_bytes stream = rt_bytes_of(storage, metadata->pdb.size);
	/* The ID and the entry point. */
	rt_bytes_take(&stream, sizeof(*id) + 4);
	uint64_t referenced = rt_bytes_number(&stream, 8);
	for (unsigned table = 0; table < DOCUMENT; table++) {
		if (metadata->row_counts[table])
			return damaged("tables");
		if (referenced >> table & 1)
			metadata->row_counts[table] = rt_bytes_number(&stream, 4);
	}
	return stream.failed ? damaged("tables") : NULL;
}

static struct rt_error *split_tables(const struct rt_metadata *metadata, struct rt_bytes rows,
				     struct table tables[TABLES_READ])
{
	const uint32_t string = metadata->string_width, blob = metadata->blob_width;
	const uint32_t method = index_width(metadata, METHOD_DEF);
	const uint32_t imports = index_width(metadata, IMPORT_SCOPE);
	const uint32_t row_sizes[TABLES_READ] = {
		[DOCUMENT] = 2 * (blob + metadata->guid_width),
		[METHOD_DEBUG_INFORMATION] = index_width(metadata, DOCUMENT) + blob,
		[LOCAL_SCOPE] = method + imports + index_width(metadata, LOCAL_VARIABLE) +
				index_width(metadata, LOCAL_CONSTANT) + 4 + 4,
		[LOCAL_VARIABLE] = 2 + 2 + string,
		[LOCAL_CONSTANT] = string + blob,
		[IMPORT_SCOPE] = imports + blob,
		[STATE_MACHINE_METHOD] = 2 * method,
	};
	for (unsigned number = DOCUMENT; number < TABLES_READ; number++) {
		uint32_t count = metadata->row_counts[number], size = row_sizes[number];
		tables[number] =
			(struct table){rt_bytes_take(&rows, (uint64_t)count * size), count, size};
	}
	uint32_t described = tables[METHOD_DEBUG_INFORMATION].count;
	if (rows.failed || (described && described != metadata->row_counts[METHOD_DEF]))
		return damaged("tables");
	return NULL;
}

/* The table is sorted by MoveNext, and is asked by the other column. */
static struct rt_error *index_state_machines(struct rt_pdb *pdb, struct table machines,
					     uint32_t method_count)
{
	for (uint32_t i = 0; i < machines.count; i++) {
		uint32_t move_next = rt_bytes_number(&machines.rows, machines.row_size / 2);
		uint32_t kickoff = rt_bytes_number(&machines.rows, machines.row_size / 2);
		if (!kickoff || !move_next || kickoff > method_count || move_next > method_count)
			return damaged("state machines");
		uint64_t *body = rt_map_at(&pdb->bodies, kickoff);
		if (!body)
			return rt_error_no_memory();
		*body = move_next;
	}
	return NULL;
}

struct rt_error *rt_pdb_open(const struct rt_extent *file, struct rt_pdb **out)
{
	RT_CLEANUP(rt_pdb_close_at) struct rt_pdb *pdb = calloc(1, sizeof(*pdb));
	if (!pdb)
		return rt_error_no_memory();
	struct rt_metadata metadata;
	RT_TRY(rt_metadata_read(file, &metadata));
	RT_TRY(read_pdb_stream(&metadata, &pdb->id));
	RT_TRY(rt_extent_load(&metadata.rows, &pdb->row_storage));
	RT_TRY(rt_extent_load(&metadata.blobs, &pdb->blob_storage));
	struct table tables[TABLES_READ];
	RT_TRY(split_tables(&metadata, rt_bytes_of(pdb->row_storage, metadata.rows.size), tables));

	pdb->blobs = rt_bytes_of(pdb->blob_storage, metadata.blobs.size);
	pdb->blob_width = metadata.blob_width;
	pdb->document_width = index_width(&metadata, DOCUMENT);
	pdb->documents = tables[DOCUMENT];
	pdb->methods = tables[METHOD_DEBUG_INFORMATION];
	pdb->names = (char **)calloc((size_t)pdb->documents.count + 1, sizeof(*pdb->names));
	if (!pdb->names)
		return rt_error_no_memory();
	RT_TRY(index_state_machines(pdb, tables[STATE_MACHINE_METHOD],
				    metadata.row_counts[METHOD_DEF]));
	*out = RT_TAKE(pdb);
	return NULL;
}

void rt_pdb_close(struct rt_pdb *pdb)
{
	if (!pdb)
		return;
	for (size_t i = 0; pdb->names && i <= pdb->documents.count; i++)
		free(pdb->names[i]);
	free((void *)pdb->names);
	rt_map_free(&pdb->bodies);
	free(pdb->row_storage);
	free(pdb->blob_storage);
	free(pdb);
}

const struct rt_pdb_id *rt_pdb_id(const struct rt_pdb *pdb)
{
	return &pdb->id;
}

uint32_t rt_pdb_body_of(const struct rt_pdb *pdb, uint32_t method)
{
	const uint64_t *body = rt_map_find(&pdb->bodies, method);
	return body ? *body : method;
}

static bool has_row(const struct table *table, uint32_t row)
{
	return row && row <= table->count;
}

static struct rt_bytes row_at(const struct table *table, uint32_t row)
{
	return rt_bytes_from(table->rows, (uint64_t)(row - 1) * table->row_size);
}

static struct rt_bytes blob_at(const struct rt_pdb *pdb, uint32_t index)
{
	if (!index)
		return rt_bytes_of("", 0);
	struct rt_bytes rest = rt_bytes_from(pdb->blobs, index);
	return rt_bytes_take(&rest, rt_bytes_compressed(&rest));
}

struct rt_pdb_points rt_pdb_points_of(const struct rt_pdb *pdb, uint32_t method)
{
	struct rt_pdb_points points = {.pdb = pdb};
	if (!has_row(&pdb->methods, method))
		return points;
	struct rt_bytes row = row_at(&pdb->methods, method);
	points.last.document = rt_bytes_number(&row, pdb->document_width);
	points.records = blob_at(pdb, rt_bytes_number(&row, pdb->blob_width));
	if (points.records.left) {
		/* The signature of the locals. A method in several files then names its first. */
		rt_bytes_compressed(&points.records);
		if (!points.last.document && points.records.left)
			points.last.document = rt_bytes_compressed(&points.records);
	}
	return points;
}

/* False if the record is a change of document, a hidden point, or one on no line. */
static bool take_record(struct rt_pdb_points *points)
{
	struct rt_bytes *records = &points->records;
	uint32_t distance = rt_bytes_compressed(records);
	/* Only the first point may lie no further into the IL than the one before it. */
	if (!distance && points->begun) {
		points->last.document = rt_bytes_compressed(records);
		return false;
	}
	points->begun = true;
	points->last.il_offset += distance;
	if (points->last.il_offset >= NUMBER_LIMIT)
		rt_bytes_fail(records);
	uint32_t lines = rt_bytes_compressed(records), columns = rt_bytes_compressed(records);
	if (!lines && !columns)
		return false;
	/* The first line is given whole, and each later one as a difference. */
	points->last.line += points->has_line ? (uint32_t)rt_bytes_signed_compressed(records)
					      : rt_bytes_compressed(records);
	points->has_line = true;
	if (points->last.line >= NUMBER_LIMIT || points->last.line == HIDDEN_LINE)
		rt_bytes_fail(records);
	/* The column. */
	rt_bytes_compressed(records);
	return points->last.line;
}

struct rt_error *rt_pdb_next_point(struct rt_pdb_points *points, struct rt_sequence_point *out)
{
	bool found = false;
	while (!found && points->records.left)
		found = take_record(points);
	if (points->records.failed ||
	    (found && !has_row(&points->pdb->documents, points->last.document)))
		return damaged("sequence points");
	*out = found ? points->last : (struct rt_sequence_point){0};
	return NULL;
}

/* One character in UTF-8, or a 0 for none. */
static struct rt_bytes take_separator(struct rt_bytes *bytes)
{
	/* By the high half of its first byte. */
	static const uint8_t sizes[16] = {[0 ... 7] = 1, [0xc ... 0xd] = 2, [0xe] = 3, [0xf] = 4};
	uint8_t first = rt_bytes_number_at(*bytes, 0, 1), size = sizes[first >> 4];
	struct rt_bytes taken = size ? rt_bytes_take(bytes, size) : rt_bytes_fail(bytes);
	return first ? taken : rt_bytes_of("", 0);
}

/* A name is a separator, and then the blobs that it stands between. */
static struct rt_error *join_name(const struct rt_pdb *pdb, struct rt_bytes parts, char **out)
{
	char name[PATH_MAX];
	size_t length = 0;
	const struct rt_bytes separator = take_separator(&parts);
	/* Empty parts add nothing to the length, and each document could name the same million. */
	for (size_t count = 0; parts.left; count++) {
		struct rt_bytes part = blob_at(pdb, rt_bytes_compressed(&parts));
		if (part.failed || count == PATH_MAX || memchr(part.at, 0, part.left))
			return damaged("file names");
		size_t gap = count ? separator.left : 0;
		if (length + gap + part.left >= sizeof(name))
			return rt_error_new("it names a file by more than %d bytes", PATH_MAX - 1);
		memcpy(mempcpy(name + length, separator.at, gap), part.at, part.left);
		length += gap + part.left;
	}
	if (parts.failed)
		return damaged("file names");
	*out = strndup(name, length);
	return *out ? NULL : rt_error_no_memory();
}

struct rt_error *rt_pdb_document_name(struct rt_pdb *pdb, uint32_t document, const char **out)
{
	char **name = &pdb->names[document];
	if (!*name) {
		struct rt_bytes row = row_at(&pdb->documents, document);
		RT_TRY(join_name(pdb, blob_at(pdb, rt_bytes_number(&row, pdb->blob_width)), name));
	}
	*out = *name;
	return NULL;
}
