#include "e2e/harness/tree.h"

#include <stdio.h>
#include <stdlib.h>

#include "e2e/harness/recording.h"

static void print_call(FILE *out, json_object *call)
{
	fprintf(out, "%*s%s", 2 * (int)rt_test_json_int(call, "depth"), "",
		rt_test_json_string(call, "name"));
	const char *origin = rt_test_json_string(call, "origin");
	const char *end = rt_test_json_string(call, "end");
	const char *marks = rt_test_json_bool(call, "inlined") ? ", inlined" : "";
	if (strcmp(origin, "called") != 0)
		marks = rt_test_format("%s, %s", marks, origin);
	if (strcmp(end, "returned") != 0)
		marks = rt_test_format("%s, %s", marks, end);
	if (*marks)
		fprintf(out, " (%s)", marks + strlen(", "));
	fputc('\n', out);
}

static bool share(json_object *a, json_object *b, const char *key)
{
	return rt_test_json_int(a, key) == rt_test_json_int(b, key);
}

/* Prints the calls on the thread of calls[first], and clears their slots. */
static void take_thread(FILE *out, json_object **calls, size_t first, size_t count)
{
	json_object *leader = calls[first];
	for (size_t i = first; i < count; i++) {
		if (calls[i] && share(calls[i], leader, "process") &&
		    share(calls[i], leader, "thread")) {
			print_call(out, calls[i]);
			calls[i] = NULL;
		}
	}
}

static void take_process(FILE *out, json_object **calls, size_t first, size_t count)
{
	json_object *leader = calls[first];
	for (size_t i = first; i < count; i++) {
		if (calls[i] && share(calls[i], leader, "process")) {
			fputs(i == first ? "" : "-- thread\n", out);
			take_thread(out, calls, i, count);
		}
	}
}

const char *rt_tree_text(const char *trace)
{
	json_object *replay = rt_ask("replay", trace, NULL);
	json_object **calls = rt_test_json_elements(replay, "calls");
	size_t count = rt_test_json_count(replay, "calls"), size;
	char *text;
	FILE *out = open_memstream(&text, &size);
	for (size_t i = 0; i < count; i++) {
		if (calls[i]) {
			fputs(i ? "-- process\n" : "", out);
			take_process(out, calls, i, count);
		}
	}
	fclose(out);
	return rt_test_keep(text);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the JSON, which its parser limits. */
static const char *paths_below(json_object *parent, const char *key, const char *prefix)
{
	const char *lines = "";
	RT_JSON_EACH (node, parent, key) {
		const char *path =
			rt_test_format("%s%s", prefix, rt_test_json_string(node, "name"));
		lines = rt_test_format("%s%s %ld\n%s", lines, path,
				       (long)rt_test_json_int(node, "calls"),
				       paths_below(node, "children", rt_test_format("%s;", path)));
	}
	return lines;
}

const char *rt_merged_paths(const char *trace)
{
	return rt_test_sort_lines(paths_below(rt_ask("tree", trace, NULL), "roots", ""));
}

void rt_expect_lines(const char *what, const char *actual, const char *expected)
{
	enum {
		SHOWN = 1500
	};
	size_t same = 0;
	while (actual[same] && actual[same] == expected[same])
		same++;
	size_t from = same < SHOWN ? 0 : same - SHOWN / 2;
	cr_expect(actual[same] == expected[same], "%s: expected:\n%.*s\ngot:\n%.*s", what, SHOWN,
		  expected + from, SHOWN, actual + from);
}

static void expect_answer(const char *what, const char *const *command,
			  const char *(*answer)(const char *trace), const char *expected)
{
	const char *trace = rt_record_unharmed(NULL, command).trace;
	rt_expect_lines(what, answer(trace), expected);
	rt_expect_nothing_lost(trace);
}

void rt_expect_command_tree(const char *const *command, const char *expected)
{
	expect_answer(command[0], command, rt_tree_text, expected);
}

static const char *resolve_throws(const char *tree, const struct rt_toolchain *toolchain)
{
	const char *const mark = "thrown)";
	for (const char *at; (at = strstr(tree, mark));) {
		int before = (int)(at - tree);
		const char *after = at + strlen(mark);
		/* The mark follows either " (" or ", ". */
		if (rt_leaves_on_throw(toolchain))
			tree = rt_test_format("%.*s%s%s", before - 2, tree,
					      at[-1] == '(' ? "" : ")", after);
		else
			tree = rt_test_format("%.*sunwound)%s", before, tree, after);
	}
	return tree;
}

const char *rt_without_inlined(const char *tree)
{
	char *text, *lines = rt_test_format("%s", tree);
	size_t size, open = 0;
	/* The indents of the inlined copies that enclose the line. */
	size_t *indents = rt_test_keep(calloc(strlen(tree) + 1, sizeof(*indents)));
	FILE *out = open_memstream(&text, &size);
	for (char *line; (line = strsep(&lines, "\n")) && *line;) {
		size_t indent = strspn(line, " ");
		while (open && indents[open - 1] >= indent)
			open--;
		if (strstr(line, " (inlined"))
			indents[open++] = indent;
		else
			fprintf(out, "%s\n", line + 2 * open);
	}
	fclose(out);
	return rt_test_keep(text);
}

void rt_expect_toolchain_tree(const struct rt_toolchain *toolchain, const char *const *command,
			      const char *expected)
{
	if (toolchain->hooks == RT_DEFAULT_HOOKS)
		expected = rt_without_inlined(expected);
	expect_answer(toolchain->name, command, rt_tree_text, resolve_throws(expected, toolchain));
}

void rt_expect_built_tree(const char *source, const char *const *flags,
			  const char *const *arguments, const char *expected)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *binary = rt_compile(toolchain, source, flags);
		rt_expect_toolchain_tree(toolchain, rt_test_join(RT_ARGV(binary), arguments),
					 expected);
	}
}

void rt_expect_tree(const char *source, const char *expected)
{
	const char *scenario = rt_test_format("%.*s", (int)strcspn(expected, " \n"), expected);
	rt_expect_built_tree(source, NULL, RT_ARGV(scenario), expected);
}

void rt_expect_paths(const char *source, const char *scenario, const char *expected)
{
	RT_EACH_TOOLCHAIN (toolchain)
		expect_answer(toolchain->name,
			      RT_ARGV(rt_compile(toolchain, source, NULL), scenario),
			      rt_merged_paths, expected);
}
