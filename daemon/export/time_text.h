/* Prints times that mostly share all but their last three digits with the one before. */
#pragma once

#include "export/buffer.h"

enum {
	RT_MOST_TIME_PREFIX = 44
};

struct rt_time_text {
	/* The prefix, and the whole microseconds. */
	char text[RT_MOST_TIME_PREFIX + 20];
	size_t prefix_size, size;
	uint64_t microsecond;
	bool in_microseconds;
};

/* `prefix` goes before each time. They are whole nanoseconds, or microseconds with a fraction. */
void rt_time_text_init(struct rt_time_text *time, const char *prefix, bool in_microseconds);

/* The slow half of rt_buffer_add_time(). False if it has added the time itself. */
bool rt_time_text_move(struct rt_time_text *time, struct rt_buffer *buffer, uint64_t ns);

RT_INLINE void rt_buffer_add_time(struct rt_buffer *buffer, struct rt_time_text *time, uint64_t ns)
{
	if (ns / 1000 != time->microsecond && !rt_time_text_move(time, buffer, ns))
		return;
	char *at = rt_buffer_room(buffer, sizeof(time->text) + 3);
	if (!at)
		return;
	/* A copy of constant size is a few instructions. */
	memcpy(at, time->text, sizeof(time->text));
	at += time->size;
	unsigned rest = ns % 1000;
	*at++ = (char)('0' + (rest / 100));
	*at++ = (char)('0' + (rest / 10 % 10));
	*at++ = (char)('0' + (rest % 10));
	rt_buffer_keep(buffer, at);
}
