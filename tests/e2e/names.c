/* Names, files and lines, from every kind of binary. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

Test(names, cxx_names_are_as_the_programmer_wrote_them)
{
	rt_expect_built_tree("names.cpp", NULL, NULL,
			     "main\n"
			     "  net::Socket::Socket\n"
			     "  net::Socket::read\n"
			     "  net::Socket::operator[]\n"
			     "  Box<int>::get\n"
			     "  twice<int>\n"
			     "  parse\n"
			     "  parse\n"
			     "  parse\n");
}

/* One sorted line for each of the report's rows of this name. */
static const char *describe_rows(const char *trace, const char *name,
				 const char *(*describe)(json_object *row))
{
	json_object *report = rt_ask("report", trace, NULL);
	const char *lines = "";
	RT_JSON_EACH (row, report, "functions")
		if (!strcmp(rt_test_json_string(row, "name"), name))
			lines = rt_test_format("%s%s %ld\n", lines, describe(row),
					       (long)rt_test_json_int(row, "calls"));
	return rt_test_sort_lines(lines);
}

static const char *signature(json_object *row)
{
	return rt_test_json_string(row, "signature");
}

static const char *place(json_object *row)
{
	return rt_test_format("%s:%ld", rt_test_json_string(row, "file"),
			      (long)rt_test_json_int(row, "line"));
}

Test(names, overloads_are_rows_that_a_signature_tells_apart)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *trace =
			rt_record(NULL, RT_ARGV(rt_compile(toolchain, "names.cpp", NULL))).trace;
		RT_EXPECT_TEXT(describe_rows(trace, "parse", signature), "parse(char const*) 2\n"
									 "parse(int) 1\n");
	}
}

Test(names, static_functions_of_one_name_are_rows_that_file_and_line_tell_apart)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program = rt_compile(toolchain, "twin_first.c",
						 RT_ARGV(rt_source_path("twin_second.c")));
		struct rt_recording recording = rt_record_unharmed(NULL, RT_ARGV(program));
		RT_EXPECT_TEXT(describe_rows(recording.trace, "twin", place), recording.result.out);
	}
}

Test(names, a_program_at_a_fixed_address_is_named)
{
	rt_expect_built_tree("plain.c", RT_ARGV("-fno-pie", "-no-pie"), NULL, RT_PLAIN_TREE);
}

Test(names, link_time_optimization_leaves_no_suffix)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		rt_expect_command_tree(
			RT_ARGV(rt_compile(toolchain, "plain.c",
					   rt_is_gcc(toolchain)
						   ? RT_ARGV("-flto", "-flto-partition=max")
						   : RT_ARGV("-flto"))),
			RT_PLAIN_TREE);
	}
}

Test(names, a_path_may_hold_spaces)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program = rt_copy_binary(rt_compile(toolchain, "plain.c", NULL),
						     "a folder/a program");
		const char *trace = rt_test_path("a trace of %s", toolchain->name);
		rt_test_output(rt_record_command(trace, NULL, RT_ARGV(program)));
		RT_EXPECT_TEXT(rt_tree_text(trace), RT_PLAIN_TREE);
		json_object *process = rt_test_json_at(rt_ask("info", trace, NULL), "processes", 0);
		RT_EXPECT_TEXT(rt_test_json_string(process, "executable"), program);
		rt_test_json_find(process, "modules", "path", program);
	}
}

static const char *changed(const char *program, const char *const *objcopy_options)
{
	const char *copy = rt_test_path("plain");
	rt_test_output(rt_test_join(RT_ARGV("objcopy", program, copy), objcopy_options));
	return copy;
}

Test(names, functions_of_a_stripped_program_stay_apart)
{
	const char *trace =
		rt_record_unharmed(NULL,
				   RT_ARGV(changed(rt_program("plain.c"), RT_ARGV("--strip-all"))))
			.trace;
	json_object *report = rt_ask("report", trace, NULL);
	const char *counts = "";
	RT_JSON_EACH (row, report, "functions") {
		cr_expect_eq(rt_function(report, rt_test_json_string(row, "name")), row);
		counts = rt_test_format("%s%ld\n", counts, (long)rt_test_json_int(row, "calls"));
	}
	RT_EXPECT_TEXT(rt_test_sort_lines(counts), "1\n1\n1\n2\n");
}

static const char *debug_file_of(const char *program)
{
	const char *debug = rt_test_path("plain.debug");
	rt_test_output(RT_ARGV("objcopy", "--only-keep-debug", program, debug));
	return debug;
}

Test(names, a_stripped_program_is_named_from_its_debuglink)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program = rt_compile(toolchain, "plain.c", NULL);
		program = changed(program, RT_ARGV("--strip-all", "--add-gnu-debuglink",
						   debug_file_of(program)));
		rt_expect_toolchain_tree(toolchain, RT_ARGV(program), RT_PLAIN_TREE);
	}
}

Test(names, a_stripped_program_is_named_from_the_debug_file_of_its_build_id)
{
	/* In a mount namespace, so that the host's debug files stay as they are. */
	const char *script = "mount -t tmpfs none /usr/lib/debug;"
			     "install -D \"$0\" /usr/lib/debug/.build-id/ab/cdef01.debug;"
			     "exec \"$@\"";
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program =
			rt_compile(toolchain, "plain.c", RT_ARGV("-Wl,--build-id=0xabcdef01"));
		const char *trace = rt_new_trace_path();
		const char *const *record = rt_record_command(
			trace, NULL, RT_ARGV(changed(program, RT_ARGV("--strip-all"))));
		RT_EXPECT_TEXT(rt_test_output(rt_test_join(RT_ARGV("unshare", "-rm", "sh", "-ec",
								   script, debug_file_of(program)),
							   record)),
			       "25\n");
		rt_expect_lines(toolchain->name, rt_tree_text(trace), RT_PLAIN_TREE);
	}
}

Test(names, the_clones_of_a_function_are_one_row)
{
	const char *symbols =
		rt_test_output(RT_ARGV("nm", rt_compile(&rt_hookless_toolchain, "clones.c", NULL)));
	for (const char *const *clone =
		     RT_ARGV("field_of.isra", "scaled.constprop.1", "split.part", "checked.cold");
	     *clone; clone++)
		RT_EXPECT_CONTAINS(symbols, *clone);

	const char *counts = "field_of 1\nscaled 3\nchecked 2\ncomplain 1\nheavy 24\n";
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program = rt_compile(toolchain, "clones.c", NULL);
		const char *trace = rt_record_unharmed(NULL, RT_ARGV(program, "clones")).trace;
		rt_expect_counts(trace, counts);
		rt_expect_lines(toolchain->name, rt_merged_paths(trace),
				"clones 1\n"
				"clones;checked 2\n"
				"clones;checked;complain 1\n"
				"clones;field_of 1\n"
				"clones;scaled 3\n"
				"clones;split 3\n"
				"clones;split;heavy 24\n");
	}
}

static int count_bytes(const char *text, char byte)
{
	int count = 0;
	for (; *text; text++)
		count += *text == byte;
	return count;
}

Test(names, a_hostile_name_stays_text)
{
	const char *rename = "square=odd\033[2J\a\"\\;%s\r\nname\xff";
	const char *program =
		changed(rt_program("plain.c"), RT_ARGV("--strip-debug", "--redefine-sym", rename));
	const char *trace = rt_record_unharmed(NULL, RT_ARGV(program)).trace;

	for (const char *const *command = RT_ARGV("report", "tree", "replay"); *command;
	     command++) {
		const char *text = rt_test_output(RT_ARGV(RT_RINGTRACE, *command, trace));
		RT_EXPECT_CONTAINS(text, "odd");
		cr_expect(!strpbrk(text, "\033\a\r\xff") && !strstr(text, "\nname"), "%s:\n%s",
			  *command, text);
		RT_EXPECT_CONTAINS(json_object_to_json_string(rt_ask(*command, trace, NULL)),
				   "odd");
	}

	const char *folded = rt_test_output(
		RT_ARGV(RT_RINGTRACE, "export", trace, "--to", "folded", "--weight", "calls"));
	cr_expect(count_bytes(folded, '\n') == 4 && count_bytes(folded, ';') == 4 &&
			  !strpbrk(folded, "\033\a\r"),
		  "%s", folded);
}
