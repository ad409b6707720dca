/* PDBs that the format allows, and that no compiler of the SDK writes. */
#include <limits.h>

#include "base/cleanup.h"
#include "base/vector.h"
#include "support/text.h"
#include "symbols/clr/portable_pdb.h"

enum {
	METHOD_DEF = 0x06,
	DOCUMENT = 0x30,
	STATE_MACHINE_METHOD = 0x36,
	METHODS = 3,
};

struct bytes {
	uint8_t items[3 * PATH_MAX];
	size_t size;
};

RT_DEFINE_CLEANUP(struct rt_pdb, rt_pdb_close)

static void put_bytes(struct bytes *to, const void *bytes, size_t size)
{
	memcpy(to->items + to->size, bytes, size);
	to->size += size;
}

static void put(struct bytes *to, uint64_t number, size_t size)
{
	put_bytes(to, &number, size);
}

static void put_compressed(struct bytes *to, size_t number)
{
	put(to, __builtin_bswap16(0x8000 | number), 2);
}

static size_t put_blob(struct bytes *heap, const void *bytes, size_t size)
{
	size_t index = heap->size;
	put_compressed(heap, size);
	put_bytes(heap, bytes, size);
	return index;
}

/* It has one row, of `table`, and no lines. */
static struct rt_error *open_with_row(unsigned table, const uint16_t *row, size_t row_size,
				      const struct bytes *blobs, struct rt_pdb **out)
{
	struct bytes ids = {.size = sizeof(struct rt_pdb_id) + 4}, tables = {.size = 8};
	put(&ids, 1 << METHOD_DEF, 8);
	put(&ids, METHODS, 4);
	put(&tables, 1ULL << table, 8);
	put(&tables, 0, 8);
	put(&tables, 1, 4);
	put_bytes(&tables, row, row_size);

	const struct {
		char name[8];
		size_t name_size;
		const struct bytes *content;
	} streams[] = {{"#Pdb", 8, &ids}, {"#~", 4, &tables}, {"#Blob", 8, blobs}};
	struct bytes file = {"BSJB", .size = 18};
	put(&file, RT_COUNT(streams), 2);
	size_t offset = 128;
	for (size_t i = 0; i < RT_COUNT(streams); offset += streams[i++].content->size) {
		put(&file, offset, 4);
		put(&file, streams[i].content->size, 4);
		put_bytes(&file, streams[i].name, streams[i].name_size);
	}
	file.size = 128;
	for (size_t i = 0; i < RT_COUNT(streams); i++)
		put_bytes(&file, streams[i].content->items, streams[i].content->size);
	return rt_pdb_open(&(struct rt_extent){.memory = file.items, .size = file.size}, out);
}

/* Or the message of the error. */
static const char *name_of(const char *separator, const char *const *parts)
{
	struct bytes blobs = {.size = 1}, name = {0};
	put_bytes(&name, separator, strlen(separator) ?: 1);
	for (; *parts; parts++)
		put_compressed(&name, put_blob(&blobs, *parts, strlen(*parts)));
	const uint16_t row[4] = {put_blob(&blobs, name.items, name.size)};
	RT_CLEANUP(rt_pdb_close_at) struct rt_pdb *pdb = NULL;
	cr_assert_null(open_with_row(DOCUMENT, row, sizeof(row), &blobs, &pdb));
	const char *joined;
	struct rt_error *err = rt_pdb_document_name(pdb, 1, &joined);
	joined = rt_test_format("%s", err ? rt_error_message(err) : joined);
	rt_error_free(err);
	return joined;
}

Test(made_up, any_character_may_separate_the_parts_of_a_name)
{
	for (const char *const *each = RT_ARGV("", "/", "¥", "／", "𝄀"); *each; each++)
		RT_EXPECT_TEXT(name_of(*each, RT_ARGV("", "src", "A.cs")),
			       rt_test_format("%ssrc%sA.cs", *each, *each));
	RT_EXPECT_TEXT(name_of("\x80", RT_ARGV("src", "A.cs")), "its file names are damaged");
}

Test(made_up, a_name_may_be_as_long_as_a_path_and_no_longer)
{
	for (const char *const *each = RT_ARGV("", "/", "／"); *each; each++) {
		const char *rest = rt_test_format("%0*d", PATH_MAX - 2 - (int)strlen(*each), 0);
		RT_EXPECT_TEXT(name_of(*each, RT_ARGV("a", rest)),
			       rt_test_format("a%s%s", *each, rest));
		RT_EXPECT_TEXT(name_of(*each, RT_ARGV("ab", rest)),
			       "it names a file by more than 4095 bytes");
	}
}

Test(made_up, state_machines_need_no_table_of_lines)
{
	const uint16_t sound[] = {METHODS, 1}, beyond[] = {METHODS + 1, 1};
	const struct bytes blobs = {.size = 1};
	RT_CLEANUP(rt_pdb_close_at) struct rt_pdb *pdb = NULL;
	struct rt_error *err = open_with_row(STATE_MACHINE_METHOD, beyond, 4, &blobs, &pdb);
	cr_assert(err);
	RT_EXPECT_TEXT(rt_error_message(err), "its state machines are damaged");
	rt_error_free(err);

	cr_assert_null(open_with_row(STATE_MACHINE_METHOD, sound, 4, &blobs, &pdb));
	cr_expect_eq(rt_pdb_body_of(pdb, 1), METHODS);
	struct rt_pdb_points points = rt_pdb_points_of(pdb, METHODS);
	struct rt_sequence_point point;
	cr_assert_null(rt_pdb_next_point(&points, &point));
	cr_expect_eq(point.document, 0);
}
