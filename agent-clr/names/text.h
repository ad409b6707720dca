/* Builds a name in UTF-8. One that does not fit is cut between two characters, and ends in dots. */
#pragma once

#include <uchar.h>

#include "proto/choice.h"

struct rt_text {
	size_t length;
	char bytes[RT_MAX_NAME_BYTES];
};

/* Shortens the text, or with 0 prepares a new one. */
static inline void rt_text_cut(struct rt_text *text, size_t length)
{
	text->length = length;
	text->bytes[length] = '\0';
}

void rt_text_add(struct rt_text *text, const char *string);
void rt_text_add_part(struct rt_text *text, const char *string, size_t length);
void rt_text_add_utf16(struct rt_text *text, const char16_t *string);

/* Removes the bytes from `start` up to `end`. */
void rt_text_remove(struct rt_text *text, size_t start, size_t end);

/* Cuts the text at `start`, and gives what was cut off for the caller to free(), or NULL. */
char *rt_text_take(struct rt_text *text, size_t start);

static inline bool rt_starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}
