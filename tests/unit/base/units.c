#include "base/units.h"

#include "base/vector.h"
#include "support/text.h"

typedef struct rt_error *parser(const char *text, uint64_t *value);

Test(units, quantities_are_read_as_people_type_them)
{
	static const struct {
		parser *parse;
		const char *text;
		uint64_t value;
	} cases[] = {
		{rt_parse_duration, "0", 0},
		{rt_parse_duration, "250us", 250000},
		{rt_parse_duration, "1.5 S", 1500000000},
		{rt_parse_duration, ".3ms", 300000},
		{rt_parse_duration, "2min", 120000000000},
		{rt_parse_size, "4096", 4096},
		{rt_parse_size, "64k", 65536},
		{rt_parse_size, "1.5GiB", 3ULL << 29},
		{rt_parse_count, "18446744073709551615", UINT64_MAX},
	};
	for (size_t i = 0; i < RT_COUNT(cases); i++) {
		uint64_t value = 1;
		cr_expect_null(cases[i].parse(cases[i].text, &value), "%s", cases[i].text);
		cr_expect_eq(value, cases[i].value, "%s", cases[i].text);
	}
}

Test(units, what_is_no_quantity_is_refused)
{
	static const char *const texts[] = {
		"",
		".",
		"ms",
		"-1",
		"-1s",
		"1e3",
		"0x10",
		"nan",
		"1.2.3s",
		"5 parsecs",
		"99999999999999999999",
		"999999d",
	};
	parser *const parsers[] = {rt_parse_duration, rt_parse_size, rt_parse_count};
	for (size_t i = 0; i < RT_COUNT(texts) * RT_COUNT(parsers); i++) {
		const char *text = texts[i / RT_COUNT(parsers)];
		uint64_t value;
		struct rt_error *err = parsers[i % RT_COUNT(parsers)](text, &value);
		cr_assert_not_null(err, "%s", text);
		RT_EXPECT_CONTAINS(rt_error_message(err), rt_test_format("'%s' is ", text));
		rt_error_free(err);
	}
}

static void expect_figure(struct rt_figure figure, const char *expected)
{
	RT_EXPECT_TEXT(figure.text, expected);
}

Test(units, figures_have_three_digits_also_where_they_round_up)
{
	expect_figure(rt_format_duration(7), "7 ns");
	expect_figure(rt_format_duration(999.6), "1.00 us");
	expect_figure(rt_format_duration(9996), "10.0 us");
	expect_figure(rt_format_duration(123456789), "123 ms");
	expect_figure(rt_format_duration(7200e9), "7200 s");
	expect_figure(rt_format_size(4 << 20), "4.00 MiB");
	expect_figure(rt_format_fixed(1234, 6), "0.001234");
	expect_figure(rt_format_count(999), "999");
	expect_figure(rt_format_count(UINT64_MAX), "18,446,744,073,709,551,615");
}
