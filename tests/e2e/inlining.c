/* Inlined copies have no hooks, or else are marked wherever they are shown. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

/* `copied` is inlined twice and called once. */
static const char whole_tree[] = "inlining\n"
				 "  host\n"
				 "    copied (inlined)\n"
				 "      innermost (inlined)\n"
				 "        leaf\n"
				 "    copied (inlined)\n"
				 "      innermost (inlined)\n"
				 "        leaf\n"
				 "  copied\n"
				 "    innermost (inlined)\n"
				 "      leaf\n";

Test(inlining, a_function_is_right_where_it_is_inlined_and_where_it_is_called)
{
	rt_expect_tree("inlining.c", whole_tree);
}

Test(inlining, the_marks_need_no_debug_information)
{
	rt_expect_built_tree("inlining.c", RT_ARGV("-g0"), RT_ARGV("inlining"), whole_tree);
}

static const char *record(const struct rt_toolchain *toolchain)
{
	return rt_record(NULL, RT_ARGV(rt_compile(toolchain, "inlining.c", NULL), "inlining"))
		.trace;
}

/* The ends of the view's lines, from a function's name on, sorted. */
static const char *shown(const char *trace, const char *view)
{
	const char *text = rt_test_output(
		RT_ARGV(RT_RINGTRACE, view, trace, strcmp(view, "replay") ? NULL : "--all"));
	rt_test_write_text(rt_test_path("view"), text);
	/* A busy machine adds a mark of its own. */
	rt_test_output(RT_ARGV("sed", "-Ei", "s/  \\[[^]]* [mu]?s]$//", rt_test_path("view")));
	return rt_test_sort_lines(rt_test_output(
		RT_ARGV("grep", "-oE", "(host|copied|innermost|leaf).*", rt_test_path("view"))));
}

Test(inlining, every_view_has_the_mark)
{
	const char *trace = record(rt_usual_toolchain);
	RT_EXPECT_TEXT(shown(trace, "report"), "copied  [2 inlined]\n"
					       "host\n"
					       "innermost  [inlined]\n"
					       "leaf\n");
	RT_EXPECT_TEXT(shown(trace, "tree"), "copied\ncopied  [inlined]\n"
					     "host\n"
					     "innermost  [inlined]\ninnermost  [inlined]\n"
					     "leaf\nleaf\n");
	RT_EXPECT_TEXT(shown(trace, "replay"),
		       "copied\ncopied  [inlined]\ncopied  [inlined]\n"
		       "host\n"
		       "innermost  [inlined]\ninnermost  [inlined]\ninnermost  [inlined]\n"
		       "leaf\nleaf\nleaf\n");
}

static const char *folded_real_calls(const char *trace)
{
	return rt_test_sort_lines(
		rt_test_output(RT_ARGV(RT_RINGTRACE, "export", trace, "--to", "folded", "--weight",
				       "calls", "--no-inlined")));
}

static const char *report_rows(const char *trace, const char *const *options)
{
	json_object *report = rt_ask("report", trace, options);
	const char *rows = "";
	RT_JSON_EACH (row, report, "functions")
		rows = rt_test_format("%s%s %ld %ld\n", rows, rt_test_json_string(row, "name"),
				      rt_test_json_int(row, "calls"),
				      rt_test_json_int(row, "inlined_calls"));
	return rt_test_sort_lines(rows);
}

Test(inlining, json_has_the_mark)
{
	const char *trace = record(rt_usual_toolchain);
	RT_EXPECT_TEXT(report_rows(trace, NULL),
		       "copied 3 2\nhost 1 0\ninlining 1 0\ninnermost 3 3\nleaf 3 0\n");
	json_object *root = rt_test_json_at(rt_ask("tree", trace, NULL), "roots", 0);
	json_object *host = rt_test_json_find(root, "children", "name", "host");
	cr_expect(rt_test_json_bool(rt_test_json_at(host, "children", 0), "inlined"));
	cr_expect_not(rt_test_json_bool(rt_test_json_find(root, "children", "name", "copied"),
					"inlined"));
}

Test(inlining, no_inlined_gives_what_hooks_after_inlining_give)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *trace = record(toolchain);
		RT_EXPECT_TEXT(folded_real_calls(trace), "inlining 1\n"
							 "inlining;copied 1\n"
							 "inlining;copied;leaf 1\n"
							 "inlining;host 1\n"
							 "inlining;host;leaf 2\n");
		RT_EXPECT_TEXT(report_rows(trace, RT_ARGV("--no-inlined")),
			       "copied 1 0\nhost 1 0\ninlining 1 0\nleaf 3 0\n");
		cr_expect_eq(rt_test_json_count(rt_ask("replay", trace, RT_ARGV("--no-inlined")),
						"calls"),
			     6);
	}
}
