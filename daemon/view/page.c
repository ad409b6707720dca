#include "view/page.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio_ext.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/cleanup.h"

enum {
	/* Base64 makes four letters of three bytes. */
	GROUPS = 4096
};

struct packer {
	FILE *out;
	z_stream stream;
	uint8_t deflated[3 * GROUPS];
};

static void packer_free(struct packer *packer)
{
	deflateEnd(&packer->stream);
}

static void write_base64(FILE *out, const uint8_t *bytes, size_t size)
{
	static const char letters[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < size; at += 3) {
		size_t count = MIN(size - at, 3);
		uint32_t group = 0;
		for (size_t i = 0; i < count; i++)
			group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			putc_unlocked(i <= count ? letters[group >> (18 - 6 * i) & 63] : '=', out);
	}
}

/* Only the last bytes are written before the buffer is full, so only they are padded. */
static void pack(struct packer *packer, int flush)
{
	z_stream *stream = &packer->stream;
	for (bool is_full = true; is_full;) {
		deflate(stream, flush);
		is_full = !stream->avail_out;
		if (!is_full && flush != Z_FINISH)
			return;
		write_base64(packer->out, packer->deflated,
			     sizeof(packer->deflated) - stream->avail_out);
		stream->next_out = packer->deflated;
		stream->avail_out = sizeof(packer->deflated);
	}
}

static ssize_t take_text(void *cookie, const char *text, size_t size)
{
	struct packer *packer = cookie;
	packer->stream.next_in = (const uint8_t *)text;
	packer->stream.avail_in = size;
	pack(packer, Z_NO_FLUSH);
	return (ssize_t)size;
}

struct rt_error *rt_write_page(FILE *out, rt_file_filler *write_data, void *context)
{
	RT_CLEANUP(packer_free) struct packer packer = {.out = out};
	packer.stream.next_out = packer.deflated;
	packer.stream.avail_out = sizeof(packer.deflated);
	if (deflateInit(&packer.stream, Z_BEST_SPEED) != Z_OK)
		return rt_error_no_memory();
	FILE *data = fopencookie(&packer, "w", (cookie_io_functions_t){.write = take_text});
	if (!data)
		return rt_error_no_memory();
	__fsetlocking(data, FSETLOCKING_BYCALLER);

	fputs((const char *)rt_page_start, out);
	struct rt_error *err = write_data(data, context);
	fclose(data);
	pack(&packer, Z_FINISH);
	fputs("</script>\n", out);
	return err;
}
