#include "e2e/exports/readers.h"

#include <stdlib.h>

#include "support/files.h"

#define BROWSER_SCRIPT(name) (RT_SOURCE_ROOT "/tests/browser/" name)

static const struct {
	const char *options[4];
	/* For read_profile.py. */
	const char *kind;
	bool reads_one_weight;
} readers[RT_READER_COUNT] = {
	[RT_READ_PERFETTO] = {.options = {"--to", "perfetto"}},
	[RT_READ_CHROME] = {.options = {"--to", "chrome"}},
	[RT_READ_SPEEDSCOPE] = {{"--to", "speedscope"}, .reads_one_weight = true},
	[RT_READ_PPROF] = {{"--to", "pprof"}, "pprof", true},
	[RT_READ_FOLDED] = {{"--to", "folded"}, "folded", true},
	[RT_READ_CSV] = {{"--to", "csv"}, .kind = "csv"},
	[RT_READ_CSV_CALLS] = {{"--to", "csv", "--rows=calls"}, .kind = "calls"},
};

/* Perfetto prefixes an argument's name by the format that it came in. */
static const char functions_sql[] =
	"with calls as materialized (select id, parent_id, name,"
	"  coalesce(extract_arg(arg_set_id, 'debug.corrected_ns'),"
	"           extract_arg(arg_set_id, 'args.corrected_ns')) as ns,"
	"  coalesce(extract_arg(arg_set_id, 'debug.origin'),"
	"           extract_arg(arg_set_id, 'args.origin')) as origin"
	"  from slice where category not in ('gap', 'muted', 'wait')),"
	" callees as (select parent_id as id, sum(ns) as inner_ns from calls group by parent_id)"
	" select name, sum(origin is null) as calls, sum(ns - ifnull(inner_ns, 0)) as self_ns,"
	"  sum(iif(exists (select 1 from ancestor_slice(calls.id) as caller"
	"                  where caller.name = calls.name), 0, ns)) as total_ns"
	" from calls left join callees using (id) group by name";

const char *const *rt_format_options(enum rt_reader reader)
{
	return readers[reader].options;
}

const char *rt_export_for(enum rt_reader reader, const char *trace, const char *const *filter)
{
	static unsigned count;
	const char *path = rt_test_path("export-%u", count++);
	const char *const *command = rt_test_join(
		rt_test_join(RT_ARGV(RT_RINGTRACE, "export", trace), readers[reader].options),
		filter);
	rt_test_output(rt_test_join(command, RT_ARGV("-o", path)));
	if (readers[reader].reads_one_weight)
		rt_test_output(rt_test_join(command, RT_ARGV("--weight=calls", "-o",
							     rt_test_format("%s.calls", path))));
	return path;
}

static json_object **answers_of(const char *const *command, const char *const *files)
{
	char *lines = rt_test_format("%s", rt_test_output(rt_test_join(command, files)));
	size_t count = 0;
	while (files[count])
		count++;
	json_object **answers = rt_test_keep(calloc(count + 1, sizeof(json_object *)));
	for (size_t i = 0; i < count; i++)
		answers[i] = rt_test_json_parse(strsep(&lines, "\n"));
	return answers;
}

json_object **rt_query_timelines(const char *sql, const char *const *files)
{
	const char *line = rt_test_output(RT_ARGV(RT_SOURCE_ROOT "/deploy/find-perfetto"));
	const char *folder = rt_test_format("%.*s", (int)strcspn(line, "\n"), line);
	/* Optimizing the WebAssembly would take longer than these small files do. */
	return answers_of(RT_ARGV("node", "--liftoff-only", "--wasm-lazy-compilation",
				  BROWSER_SCRIPT("query_perfetto.js"), folder, sql),
			  files);
}

json_object **rt_read_functions(enum rt_reader reader, const char *const *files)
{
	if (readers[reader].kind)
		return answers_of(RT_ARGV(RT_SOURCE_ROOT "/tests/e2e/exports/read_profile.py",
					  readers[reader].kind),
				  files);
	if (reader == RT_READ_SPEEDSCOPE)
		return answers_of(RT_ARGV("node", BROWSER_SCRIPT("read_speedscope.js")), files);
	return rt_query_timelines(functions_sql, files);
}

const char *rt_function_lines(json_object *answer, const char *key)
{
	const char *lines = "";
	RT_JSON_EACH (row, answer, key) {
		const char *name = rt_test_json_string(row, "name");
		long calls = rt_test_json_int(row, "calls");
		long self = rt_test_json_int(row, "self_ns");
		long total = rt_test_json_int(row, "total_ns");
		/* `report` has no row for these. */
		if ((calls || self || total) && strcmp(name, "[unknown callers]") != 0)
			lines = rt_test_format("%s%s: %ld calls, %ld self, %ld total\n", lines,
					       name, calls, self, total);
	}
	return rt_test_sort_lines(lines);
}
