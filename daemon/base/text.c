#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
	NOT_UTF8 = 0x110000
};

struct character {
	uint32_t code;
	size_t size;
};

/* The C library decodes by the locale; this must hold in every locale. */
static struct character decode(const char *text)
{
	static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
	const struct character invalid = {NOT_UTF8, 1};
	const unsigned char *bytes = (const unsigned char *)text;
	if (bytes[0] < 0x80)
		return (struct character){bytes[0], 1};
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return invalid;

	size_t size = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t code = bytes[0] & (0x7f >> size);
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return invalid;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < lowest[size] || code >= NOT_UTF8 || (code >= 0xd800 && code <= 0xdfff))
		return invalid;
	return (struct character){code, size};
}

static bool is_harmless(uint32_t code, const char *reserved)
{
	if (code < 0x7f)
		return code >= ' ' && !(*reserved && strchr(reserved, (int)code));
	bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	return code >= 0xa0 && code != NOT_UTF8 && !moves_text;
}

/* Writes the harmless start of `*text`, and returns the character after it: code 0 at the end. */
static struct character write_harmless(FILE *out, const char **text, const char *reserved)
{
	const char *start = *text;
	/* Nearly all of a name is these, and no caller reserves them. */
	while ((**text >= 'a' && **text <= 'z') || **text == '_')
		++*text;
	struct character next = decode(*text);
	while (is_harmless(next.code, reserved)) {
		*text += next.size;
		next = decode(*text);
	}
	fwrite(start, 1, (size_t)(*text - start), out);
	return next;
}

static void write_hex(FILE *out, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		fprintf(out, "\\x%02x", (unsigned char)bytes[i]);
}

void rt_write_escaped(FILE *out, const char *text, const char *reserved)
{
	for (struct character next; (next = write_harmless(out, &text, reserved)).code;
	     text += next.size)
		write_hex(out, text, next.size);
}

void rt_write_csv_string(FILE *out, const char *text)
{
	char first = text[strspn(text, " ")];
	fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
	for (struct character next; (next = write_harmless(out, &text, "\"")).code;
	     text += next.size) {
		if (next.code == '"')
			fputs("\"\"", out);
		else
			write_hex(out, text, next.size);
	}
	fputc('"', out);
}

void rt_write_json_string(FILE *out, const char *text)
{
	fputc('"', out);
	for (struct character next; (next = write_harmless(out, &text, "\"\\")).code;) {
		if (next.code == '"' || next.code == '\\')
			fprintf(out, "\\%c", (int)next.code);
		else
			fprintf(out, "\\u%04x", next.code == NOT_UTF8 ? 0xfffd : next.code);
		text += next.size;
	}
	fputc('"', out);
}
