#include "export/gzip.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
	GZIP_WINDOW_BITS = 16 + MAX_WBITS,
	MEMORY_LEVEL = 8,
};

struct gzip {
	z_stream stream;
	FILE *out;
	Bytef packed[1 << 16];
};

static void pack(struct gzip *gzip, int flush)
{
	do {
		gzip->stream.next_out = gzip->packed;
		gzip->stream.avail_out = sizeof(gzip->packed);
		deflate(&gzip->stream, flush);
		fwrite(gzip->packed, 1, sizeof(gzip->packed) - gzip->stream.avail_out, gzip->out);
	} while (!gzip->stream.avail_out);
}

static ssize_t write_gzip(void *cookie, const char *bytes, size_t size)
{
	struct gzip *gzip = cookie;
	size = MIN(size, UINT_MAX);
	gzip->stream.next_in = (const Bytef *)bytes;
	gzip->stream.avail_in = size;
	pack(gzip, Z_NO_FLUSH);
	return (ssize_t)size;
}

static int close_gzip(void *cookie)
{
	struct gzip *gzip = cookie;
	pack(gzip, Z_FINISH);
	deflateEnd(&gzip->stream);
	free(gzip);
	return 0;
}

FILE *rt_gzip_open(FILE *out)
{
	struct gzip *gzip = calloc(1, sizeof(*gzip));
	if (!gzip)
		return NULL;
	gzip->out = out;
	FILE *stream = NULL;
	if (deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) == Z_OK)
		stream = fopencookie(
			gzip, "w",
			(cookie_io_functions_t){.write = write_gzip, .close = close_gzip});
	if (!stream) {
		deflateEnd(&gzip->stream);
		free(gzip);
	}
	return stream;
}
