#include "agent-clr/names/text.h"

#include <stdint.h>
#include <sys/param.h>

void rt_text_add_part(struct rt_text *text, const char *string, size_t length)
{
	const size_t most = sizeof(text->bytes) - 1, room = most - text->length;
	memcpy(text->bytes + text->length, string, MIN(length, room));
	rt_text_cut(text, text->length + MIN(length, room));
	if (length <= room)
		return;
	/* It stays full, as callers hold places in it. */
	size_t kept = most - strlen("...");
	while (kept && (text->bytes[kept] & 0xc0) == 0x80)
		kept--;
	memset(text->bytes + kept, '.', most - kept);
}

void rt_text_add(struct rt_text *text, const char *string)
{
	rt_text_add_part(text, string, strlen(string));
}

/* The C library's converters follow the locale, which belongs to the traced program. */
static void add_character(struct rt_text *text, uint32_t code)
{
	static const uint8_t first_bits[] = {0x00, 0xc0, 0xe0, 0xf0};
	size_t more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	char bytes[4];
	for (size_t i = more; i; i--, code >>= 6)
		bytes[i] = (char)(0x80 | (code & 0x3f));
	bytes[0] = (char)(first_bits[more] | code);
	rt_text_add_part(text, bytes, more + 1);
}

void rt_text_add_utf16(struct rt_text *text, const char16_t *string)
{
	for (uint32_t code; (code = *string++);) {
		if ((code & 0xfc00) == 0xd800 && (*string & 0xfc00) == 0xdc00)
			code = 0x10000 + ((code & 0x3ff) << 10 | (*string++ & 0x3ff));
		else if ((code & 0xf800) == 0xd800)
			code = 0xfffd;
		add_character(text, code);
	}
}

void rt_text_remove(struct rt_text *text, size_t start, size_t end)
{
	memmove(text->bytes + start, text->bytes + end, text->length - end);
	rt_text_cut(text, text->length - (end - start));
}

char *rt_text_take(struct rt_text *text, size_t start)
{
	char *taken = strdup(text->bytes + start);
	rt_text_cut(text, start);
	return taken;
}
