#include "base/units.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/vector.h"

#define DIGITS "0123456789"

struct unit {
	const char *name;
	double size;
};

static const struct unit duration_units[] = {
	{"ns", 1},   {"us", 1e3},   {"µs", 1e3},   {"ms", 1e6},	   {"s", 1e9},
	{"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9},
};

static const struct unit size_units[] = {
	{"", 1},	 {"B", 1},	 {"K", 0x1p10},	  {"KB", 0x1p10},  {"KiB", 0x1p10},
	{"M", 0x1p20},	 {"MB", 0x1p20}, {"MiB", 0x1p20}, {"G", 0x1p30},   {"GB", 0x1p30},
	{"GiB", 0x1p30}, {"T", 0x1p40},	 {"TB", 0x1p40},  {"TiB", 0x1p40},
};

static struct rt_error *too_large(const char *text)
{
	return rt_error_new("'%s' is too large", text);
}

static struct rt_error *parse_quantity(const char *text, const struct unit *units, size_t count,
				       const char *expected, uint64_t *out)
{
	/* strtod would also take signs, exponents, hexadecimal and "nan". */
	size_t length = strspn(text, DIGITS ".");
	char *end;
	long double number = strtold(text, &end);
	bool is_number = length && end == text + length;
	end += strspn(end, " ");

	for (size_t i = 0; is_number && i < count; i++) {
		if (strcasecmp(end, units[i].name) != 0 && (number != 0 || *end))
			continue;
		long double value = (number * units[i].size) + 0.5L;
		if (value >= 0x1p63L)
			return too_large(text);
		*out = (uint64_t)value;
		return NULL;
	}
	return rt_error_new("'%s' is not %s", text, expected);
}

struct rt_error *rt_parse_duration(const char *text, uint64_t *ns)
{
	/* To systemd it is months, and an age limit of minutes would empty a store. */
	if (strcmp(text + strspn(text, DIGITS ". "), "M") == 0)
		return rt_error_new("'%s' is minutes or months; write min, or d for days", text);
	return parse_quantity(text, duration_units, RT_COUNT(duration_units),
			      "a duration; give a number and a unit, such as 250us, 10ms or 1.5s",
			      ns);
}

struct rt_error *rt_parse_size(const char *text, uint64_t *bytes)
{
	return parse_quantity(text, size_units, RT_COUNT(size_units),
			      "a size; give a number and a unit, such as 64K, 16M or 1.5G", bytes);
}

static const struct unit percent = {"%", RT_WHOLE_SHARE / 100.0};

struct rt_error *rt_parse_growth(const char *text, double *fraction)
{
	uint64_t millionths = 0;
	RT_TRY(parse_quantity(text, &percent, 1, "a percentage, such as 10%", &millionths));
	*fraction = (double)millionths / RT_WHOLE_SHARE;
	return NULL;
}

struct rt_error *rt_parse_share(const char *text, uint64_t *millionths)
{
	*millionths = 0;
	if (strcasecmp(text, "off") == 0)
		return NULL;
	RT_TRY(parse_quantity(text, &percent, 1, "a share; give a percentage, such as 10%, or off",
			      millionths));
	if (!*millionths || *millionths >= RT_WHOLE_SHARE)
		return rt_error_new("it must be above 0%% and below 100%%, or off");
	return NULL;
}

struct rt_error *rt_parse_count(const char *text, uint64_t *count)
{
	if (!*text || text[strspn(text, DIGITS)])
		return rt_error_new("'%s' is not a whole number", text);
	errno = 0;
	*count = strtoull(text, NULL, 10);
	return errno ? too_large(text) : NULL;
}

/* Long answers hold millions of figures, and printf would take most of their time. */
static struct rt_figure format_digits(uint64_t value, int decimals, bool grouped)
{
	char digits[24];
	int count = 0;
	for (; value || count <= decimals; value /= 10)
		digits[count++] = (char)('0' + value % 10);
	struct rt_figure figure = {0};
	for (char *at = figure.text; count--;) {
		*at++ = digits[count];
		if (count && (grouped ? count % 3 == 0 : count == decimals))
			*at++ = grouped ? ',' : '.';
	}
	return figure;
}

struct rt_figure rt_format_fixed(uint64_t value, int decimals)
{
	return format_digits(value, decimals, false);
}

/* `names` are units that each hold `step` of the one before. The first has no fractions. */
static struct rt_figure format_scaled(double value, double step, const char *const *names,
				      size_t count)
{
	static const double powers_of_ten[] = {1, 10, 100};
	size_t unit = 0;
	for (; value >= 999.5 && unit + 1 < count; unit++)
		value /= step;
	int decimals = unit ? (value < 9.995) + (value < 99.95) : 0;
	double digits = fmin(fmax(value * powers_of_ten[decimals], 0), 0x1p63);
	struct rt_figure figure = rt_format_fixed((uint64_t)rint(digits), decimals);
	stpcpy(stpcpy(strchr(figure.text, '\0'), " "), names[unit]);
	return figure;
}

struct rt_figure rt_format_duration(double ns)
{
	static const char *const names[] = {"ns", "us", "ms", "s"};
	return format_scaled(ns, 1000, names, RT_COUNT(names));
}

struct rt_figure rt_format_size(uint64_t bytes)
{
	static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
	return format_scaled((double)bytes, 1024, names, RT_COUNT(names));
}

struct rt_figure rt_format_count(uint64_t count)
{
	return format_digits(count, 0, true);
}
