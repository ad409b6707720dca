#include <inttypes.h>

#include "analyze/tree.h"
#include "base/text.h"
#include "export/export.h"

/* The current stack as text. Moving to a sibling or a caller only seeks back in it. */
struct line {
	FILE *stream;
	char *text;
	size_t size;
	/* Where the text of each level begins. */
	RT_VECTOR(long) starts;
};

static void line_free(struct line *line)
{
	if (line->stream)
		fclose(line->stream);
	free(line->text);
	rt_vector_free(&line->starts);
}

static struct rt_error *push_name(struct line *line, const char *name)
{
	RT_TRY(RT_VECTOR_PUSH(&line->starts, ftell(line->stream)));
	if (line->starts.count > 1)
		fputc(';', line->stream);
	rt_write_escaped(line->stream, *name ? name : "?", ";");
	return fflush(line->stream) != 0 || ferror(line->stream) ? rt_error_no_memory() : NULL;
}

struct rt_error *rt_export_folded(const struct rt_export *job, FILE *out)
{
	struct rt_selection *selection = job->selection;
	RT_CLEANUP(rt_tree_free) struct rt_tree tree = {0};
	RT_TRY(rt_tree_build(selection, RT_TREE_BY_NAME, &tree));
	job->warn(selection);
	RT_CLEANUP(line_free) struct line line = {0};
	line.stream = open_memstream(&line.text, &line.size);
	if (!line.stream)
		return rt_error_no_memory();

	const struct rt_trace_function *functions = selection->trace->functions.items;
	for (struct rt_tree_tour tour = {0}; !ferror(out) && rt_tree_step(&tree, &tour);) {
		if (tour.leaving) {
			fseek(line.stream, line.starts.items[--line.starts.count], SEEK_SET);
			continue;
		}
		const struct rt_call_path *node = &tree.paths.all.items[tour.node];
		RT_TRY(push_name(&line, functions[rt_callee_function(node->callee)].name));
		uint64_t value = job->weight == RT_WEIGHT_CALLS ? node->calls
								: rt_estimate_of(node->self).ns;
		if (value) {
			fwrite(line.text, 1, line.size, out);
			fprintf(out, " %" PRIu64 "\n", value);
		}
	}
	return NULL;
}
