#include "export/time_text.h"

#include "base/units.h"

void rt_time_text_init(struct rt_time_text *time, const char *prefix, bool in_microseconds)
{
	*time = (struct rt_time_text){
		.prefix_size = strnlen(prefix, RT_MOST_TIME_PREFIX),
		.microsecond = UINT64_MAX,
		.in_microseconds = in_microseconds,
	};
	memcpy(time->text, prefix, time->prefix_size);
}

bool rt_time_text_move(struct rt_time_text *time, struct rt_buffer *buffer, uint64_t ns)
{
	/* JSON allows no zeros in front. */
	if (ns < 1000 && !time->in_microseconds) {
		rt_buffer_add(buffer, time->text, time->prefix_size);
		rt_buffer_add_count(buffer, ns);
		return false;
	}
	time->microsecond = ns / 1000;
	char *end = stpcpy(time->text + time->prefix_size, rt_format_fixed(ns / 1000, 0).text);
	if (time->in_microseconds)
		*end++ = '.';
	time->size = (size_t)(end - time->text);
	return true;
}
