#include "symbols/clr/bundle.h"

#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "symbols/clr/bytes.h"
#include "symbols/elf_file.h"

enum {
	/* Of the manifest, since .NET 6. */
	FORMAT_VERSION = 6,
	/* Where deps.json and runtimeconfig.json lie, and the flags. */
	HEADER_TAIL_SIZE = 40,
	/* Enough for 100,000 files. Whatever was appended to the program is no part of it. */
	LONGEST_MANIFEST = 16 << 20,
	OFFSET_SIZE = 8,
};

/* In the host's writable data, this follows the offset of the manifest. */
static const uint8_t marker[] = {
	0x8b, 0x12, 0x02, 0xb9, 0x6a, 0x61, 0x20, 0x38, 0x72, 0x7b, 0x93,
	0x02, 0x14, 0xd7, 0xa0, 0x32, 0x13, 0xf5, 0xb9, 0xe6, 0xef, 0xae,
	0x33, 0x18, 0xee, 0x3b, 0x2d, 0xce, 0x24, 0xb3, 0x6a, 0xae,
};

struct entry {
	uint64_t offset, size;
	/* 0 if the file is stored as it is. */
	uint64_t packed_size;
	struct rt_bytes path;
};

static struct rt_error *damaged(void)
{
	return rt_error_new("the manifest of its bundle is damaged");
}

/* Leaves *offset alone if the marker is not there. */
static struct rt_error *search_segment(const struct rt_extent *segment, uint64_t *offset)
{
	uint8_t window[16 << 10];
	const size_t overlap = OFFSET_SIZE + sizeof(marker) - 1;
	for (uint64_t at = 0; at + overlap < segment->size; at += sizeof(window) - overlap) {
		size_t size = MIN(sizeof(window), segment->size - at);
		RT_TRY(rt_extent_read(segment, at, window, size));
		const uint8_t *found =
			memmem(window + OFFSET_SIZE, size - OFFSET_SIZE, marker, sizeof(marker));
		if (found) {
			struct rt_bytes field = rt_bytes_of(found - OFFSET_SIZE, OFFSET_SIZE);
			*offset = rt_bytes_number(&field, OFFSET_SIZE);
			break;
		}
	}
	return NULL;
}

static struct rt_error *find_manifest(const struct rt_extent *file, struct rt_extent *out)
{
	RT_CLEANUP(rt_elf_file_close) struct rt_elf_file host = {0};
	RT_TRY(rt_elf_file_open(file->fd, &host));
	uint64_t offset = 0;
	GElf_Phdr header;
	for (int i = 0; !offset && gelf_getphdr(host.elf, i, &header); i++) {
		if (header.p_type != PT_LOAD || !(header.p_flags & PF_W))
			continue;
		struct rt_extent segment;
		RT_TRY(rt_extent_part(file, header.p_offset, header.p_filesz, &segment));
		RT_TRY(search_segment(&segment, &offset));
	}
	if (!offset)
		return rt_error_new("it is neither an assembly nor a single-file program");
	return rt_extent_part(file, offset, MIN(file->size - offset, LONGEST_MANIFEST), out);
}

/* Its length comes first, seven bits to a byte and low bits first. The host allows two bytes. */
static struct rt_bytes take_text(struct rt_bytes *bytes)
{
	uint64_t length = rt_bytes_number(bytes, 1);
	if (length & 0x80)
		length = (length & 0x7f) | rt_bytes_number(bytes, 1) << 7;
	return rt_bytes_take(bytes, length);
}

static struct entry take_entry(struct rt_bytes *bytes)
{
	struct entry entry;
	entry.offset = rt_bytes_number(bytes, 8);
	entry.size = rt_bytes_number(bytes, 8);
	entry.packed_size = rt_bytes_number(bytes, 8);
	/* The kind of file. */
	rt_bytes_take(bytes, 1);
	entry.path = take_text(bytes);
	return entry;
}

struct rt_error *rt_bundle_open(const struct rt_extent *file, struct rt_bundle *out)
{
	*out = (struct rt_bundle){.file = *file};
	struct rt_extent manifest = {0};
	RT_TRY(find_manifest(file, &manifest));
	RT_TRY(rt_extent_load(&manifest, &out->manifest));

	struct rt_bytes bytes = rt_bytes_of(out->manifest, manifest.size);
	uint32_t version = rt_bytes_number(&bytes, 4);
	/* The minor version, the number of files and the bundle's ID. */
	rt_bytes_take(&bytes, 4);
	out->entry_count = rt_bytes_number(&bytes, 4);
	take_text(&bytes);
	rt_bytes_take(&bytes, HEADER_TAIL_SIZE);
	if (bytes.failed)
		return damaged();
	if (version != FORMAT_VERSION)
		return rt_error_new("its bundle has format %u, not %d", version, FORMAT_VERSION);
	out->entries = bytes;
	return NULL;
}

void rt_bundle_close(struct rt_bundle *bundle)
{
	free(bundle->manifest);
	*bundle = (struct rt_bundle){0};
}

static bool ends_in(const char *path, struct rt_bytes tail)
{
	size_t length = strlen(path);
	if (tail.left > length)
		return false;
	const char *start = path + length - tail.left;
	return (start == path || start[-1] == '/') && !memcmp(start, tail.at, tail.left);
}

struct rt_error *rt_bundle_find(const struct rt_bundle *bundle, const char *path, uint8_t **storage,
				struct rt_extent *out)
{
	struct rt_bytes bytes = bundle->entries;
	struct entry best = {0};
	for (uint32_t i = 0; i < bundle->entry_count; i++) {
		struct entry entry = take_entry(&bytes);
		if (bytes.failed)
			return damaged();
		if (entry.path.left > best.path.left && ends_in(path, entry.path))
			best = entry;
	}
	if (!best.packed_size)
		return rt_extent_part(&bundle->file, best.offset, best.size, out);
	struct rt_extent packed;
	RT_TRY(rt_extent_part(&bundle->file, best.offset, best.packed_size, &packed));
	return rt_extent_inflate(&packed, best.size, storage, out);
}
