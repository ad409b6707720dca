/* Durations, sizes and counts, as people type and read them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Returned by value, so that `rt_format_size(n).text` can be an argument of printf. */
struct rt_figure {
	char text[32];
};

/* Unlike a cast, it is defined for the figures of a damaged trace too. */
static inline uint64_t rt_to_unsigned(double value)
{
	if (value <= 0)
		return 0;
	return value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
}

/* A number and a unit from ns to d, in either case: "250us", "1.5s". Only 0 needs no unit. */
RT_MUST_CHECK struct rt_error *rt_parse_duration(const char *text, uint64_t *ns);

/* Bytes, or a number and K, M, G or T, perhaps with B or iB. All are powers of 1024. */
RT_MUST_CHECK struct rt_error *rt_parse_size(const char *text, uint64_t *bytes);

/* A percentage above 0 and below 100, such as "2.5%", in millionths. "off" gives 0. */
RT_MUST_CHECK struct rt_error *rt_parse_share(const char *text, uint64_t *millionths);
enum {
	RT_WHOLE_SHARE = 1000000
};

/* Any percentage, such as "150%", as a fraction. */
RT_MUST_CHECK struct rt_error *rt_parse_growth(const char *text, double *fraction);

/* Digits alone. */
RT_MUST_CHECK struct rt_error *rt_parse_count(const char *text, uint64_t *count);

/* Three significant digits: "12.3 ms". */
struct rt_figure rt_format_duration(double ns);

/* Three significant digits: "4.00 MiB". */
struct rt_figure rt_format_size(uint64_t bytes);

/* Every digit: "1,234,567". */
struct rt_figure rt_format_count(uint64_t count);

/* `value` with its last 0 to 19 digits after a point: "1234", "0.001234". */
struct rt_figure rt_format_fixed(uint64_t value, int decimals);
