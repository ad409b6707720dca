#include "base/text.h"

#include "base/vector.h"
#include "support/text.h"

static const char *written(void (*write)(FILE *out, const char *text), const char *text)
{
	char *result;
	size_t size;
	FILE *out = open_memstream(&result, &size);
	write(out, text);
	fclose(out);
	return rt_test_keep(result);
}

Test(text, only_what_could_do_harm_is_escaped)
{
	static const struct {
		const char *text, *terminal, *json;
	} cases[] = {
		{"", "", "\"\""},
		{"größe<🙂>", "größe<🙂>", "\"größe<🙂>\""},
		{"\"\\", "\"\\", "\"\\\"\\\\\""},
		{"\033\t\x7f", "\\x1b\\x09\\x7f", "\"\\u001b\\u0009\\u007f\""},
		/* A C1 control, and a line separator. */
		{"\xc2\x9b", "\\xc2\\x9b", "\"\\u009b\""},
		{"\xe2\x80\xa8", "\\xe2\\x80\\xa8", "\"\\u2028\""},
		/* Cut short, overlong, a surrogate, and past the last code point. */
		{"\xe2\x82", "\\xe2\\x82", "\"\\ufffd\\ufffd\""},
		{"\xc0\xaf", "\\xc0\\xaf", "\"\\ufffd\\ufffd\""},
		{"\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\ufffd\\ufffd\\ufffd\""},
		{"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""},
	};
	for (size_t i = 0; i < RT_COUNT(cases); i++) {
		RT_EXPECT_TEXT(written(rt_write_text, cases[i].text), cases[i].terminal);
		RT_EXPECT_TEXT(written(rt_write_json_string, cases[i].text), cases[i].json);
	}
}
