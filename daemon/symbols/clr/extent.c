#include "symbols/clr/extent.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/cleanup.h"

enum {
	MOST_IN_MEMORY = 1 << 30,
	INFLATE_STEP = 16 << 10
};

static struct rt_error *cut_short(void)
{
	return rt_error_new("it is cut short or damaged");
}

static struct rt_error *check_fits_in_memory(uint64_t size)
{
	return size > MOST_IN_MEMORY ? rt_error_new("a part of it claims more than 1 GiB") : NULL;
}

struct rt_error *rt_extent_of_file(int fd, struct rt_extent *out)
{
	struct stat status;
	if (fstat(fd, &status))
		return rt_error_system(errno, "fstat");
	if (!S_ISREG(status.st_mode))
		return rt_error_new("it is not a regular file");
	*out = (struct rt_extent){.fd = fd, .size = status.st_size};
	return NULL;
}

struct rt_error *rt_extent_part(const struct rt_extent *whole, uint64_t offset, uint64_t size,
				struct rt_extent *out)
{
	if (offset > whole->size || size > whole->size - offset)
		return cut_short();
	*out = (struct rt_extent){whole->memory, whole->fd, whole->start + offset, size};
	return NULL;
}

struct rt_error *rt_extent_read(const struct rt_extent *extent, uint64_t offset, void *out,
				size_t size)
{
	struct rt_extent part;
	RT_TRY(rt_extent_part(extent, offset, size, &part));
	if (part.memory) {
		memcpy(out, part.memory + part.start, size);
		return NULL;
	}
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(part.fd, (uint8_t *)out + done, size - done,
						       (off_t)(part.start + done)));
		if (got <= 0)
			return got ? rt_error_system(errno, "read") : cut_short();
		done += got;
	}
	return NULL;
}

struct rt_error *rt_extent_load(const struct rt_extent *extent, uint8_t **out)
{
	RT_TRY(check_fits_in_memory(extent->size));
	*out = malloc(MAX(extent->size, 1));
	return *out ? rt_extent_read(extent, 0, *out, extent->size) : rt_error_no_memory();
}

/* The buffer follows what the stream really yields, so that a false size allocates nothing. */
static struct rt_error *make_room(z_stream *stream, uint64_t size, uint8_t **storage)
{
	size_t capacity = MIN(2 * stream->total_out + INFLATE_STEP, size + 1);
	uint8_t *grown = realloc(*storage, capacity);
	if (!grown)
		return rt_error_no_memory();
	*storage = grown;
	stream->next_out = grown + stream->total_out;
	stream->avail_out = capacity - stream->total_out;
	return NULL;
}

struct rt_error *rt_extent_inflate(const struct rt_extent *packed, uint64_t size, uint8_t **storage,
				   struct rt_extent *out)
{
	RT_TRY(check_fits_in_memory(size));
	uint8_t input[INFLATE_STEP];
	RT_CLEANUP(inflateEnd) z_stream stream = {0};
	if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
		return rt_error_no_memory();

	int status = Z_OK;
	while (status == Z_OK && stream.total_out <= size) {
		if (!stream.avail_in) {
			stream.next_in = input;
			stream.avail_in = MIN(sizeof(input), packed->size - stream.total_in);
			RT_TRY(rt_extent_read(packed, stream.total_in, input, stream.avail_in));
		}
		if (!stream.avail_out)
			RT_TRY(make_room(&stream, size, storage));
		status = inflate(&stream, Z_NO_FLUSH);
	}
	if (status == Z_MEM_ERROR)
		return rt_error_no_memory();
	if (status != Z_STREAM_END || stream.total_out != size)
		return rt_error_new("its compressed data is damaged");
	*out = (struct rt_extent){.memory = *storage, .size = size};
	return NULL;
}
