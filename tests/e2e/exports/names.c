/* Whatever a function is called, each reader sees one function, whose name is only text. */
#include "e2e/exports/messages.h"
#include "e2e/exports/readers.h"

#define HOSTILE "\"\n\033[2J\xff,</script>"

/* As a reader shows each name, where that differs from the column before. */
static const struct {
	const char *name, *json, *escaped, *csv, *folded;
} names[] = {
	{"</script><b>", .folded = "(/script)(b)"},
	{"=1+1", .csv = "'=1+1"},
	{" @SUM(A1)", .csv = "' @SUM(A1)"},
	{"a;b", .folded = "a\\x3bb"},
	{"say \"x\", 'y' \\", .json = NULL},
	{"two\r\nlines", .escaped = "two\\x0d\\x0alines"},
	{"\033[2Jclear", .escaped = "\\x1b[2Jclear"},
	{"bad\xff", "bad\xef\xbf\xbd", .escaped = "bad\\xff"},
	{"worker 12", .folded = "worker\\x2012"},
	{"Box<größe>::operator()", .folded = "Box(größe)::operator()"},
};

static const char *shown_name(enum rt_reader reader, size_t i)
{
	const char *escaped = names[i].escaped ?: names[i].name;
	if (reader == RT_READ_CHROME || reader == RT_READ_SPEEDSCOPE)
		return names[i].json ?: names[i].name;
	if (reader == RT_READ_CSV || reader == RT_READ_CSV_CALLS)
		return names[i].csv ?: escaped;
	return reader == RT_READ_FOLDED && names[i].folded ? names[i].folded : escaped;
}

/* The thread and an exception have hostile names too. */
static const char *write_trace(void)
{
	const char *list[RT_COUNT(names) + 1] = {0};
	for (size_t i = 0; i < RT_COUNT(names); i++)
		list[i] = names[i].name;
	RT_SCRIPT script = {.names = list};
	rt_script_begin(&script);
	rt_script_name_thread(&script, HOSTILE);
	rt_script_add_label(&script, 1, HOSTILE);
	for (size_t i = 0; i < RT_COUNT(names); i++) {
		rt_script_enter(&script, 1, i + 1);
		RT_SCRIPT_OP(&script, RT_OP_THROWN_LEAVE, 10 + i, 1);
	}
	return rt_script_finish(&script);
}

Test(names, hostile_ones_stay_text_in_every_reader)
{
	const char *trace = write_trace();
	for (enum rt_reader reader = 0; reader < RT_READER_COUNT; reader++) {
		const char *expected = "";
		for (size_t i = 0; i < RT_COUNT(names); i++)
			expected = rt_test_format("%s%s: 1 calls, %zu self, %zu total\n", expected,
						  shown_name(reader, i), 10 + i, 10 + i);
		const char *file = rt_export_for(reader, trace, NULL);
		RT_EXPECT_TEXT(
			rt_function_lines(rt_read_functions(reader, RT_ARGV(file))[0], "rows"),
			rt_test_sort_lines(expected));
		if (reader != RT_READ_PERFETTO && reader != RT_READ_PPROF)
			cr_expect_null(strpbrk(rt_test_read_file(file, NULL), "\033\xff"));
	}
}
