#include "cli/reading/view_data.h"

#include <math.h>
#include <sys/param.h>

#include "cli/reading/info_life.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/muted.h"
#include "cli/reading/reading.h"
#include "cli/reading/view_async.h"
#include "cli/reading/view_values.h"
#include "cli/reading/view_waits.h"

enum {
	BINS_PER_OCTAVE = 4,
	/* Of one command line. A linker's can take megabytes. */
	MOST_ARGUMENT_BYTES = 4096,
};

/* Long tables go column by column, which is several times smaller and quicker to parse. */
#define COLUMN(json, key, item, vector, write, value) \
	({                                            \
		rt_json_open(json, key, '[');         \
		RT_VECTOR_EACH (item, vector)         \
			write(json, NULL, value);     \
		rt_json_close(json, ']');             \
	})

static struct rt_error *gather_tree(struct rt_view_data *data, size_t most_paths)
{
	RT_CLEANUP(rt_tree_free) struct rt_tree tree = {0};
	RT_TRY(rt_tree_build(data->selection, RT_TREE_BY_CALLEE, &tree));
	return rt_tree_prune(&tree, most_paths, &data->tree);
}

static struct rt_error *gather_calls(struct rt_view_data *data, size_t most_calls)
{
	RT_TRY(rt_longest_calls_find(data->selection, most_calls, &data->longest));
	for (size_t i = 0; i < data->selection->trace->threads.count; i++)
		data->calls_left_out += data->longest.thread_calls[i];
	data->calls_left_out -= data->longest.calls.count;
	return NULL;
}

static struct rt_error *number_functions(struct rt_view_data *data)
{
	const struct rt_trace *trace = data->selection->trace;
	data->numbers = calloc(trace->functions.count, sizeof(*data->numbers));
	if (!data->numbers)
		return rt_error_no_memory();
	for (size_t i = 0; i < data->profile.count; i++)
		data->numbers[data->profile.items[i].subject] = i + 1;
	RT_TRY(RT_VECTOR_PUSH(&data->stand_ins, trace->functions.items[RT_UNKNOWN_CALLERS].name));
	RT_VECTOR_EACH (node, &data->tree.nodes) {
		uint32_t function = rt_callee_function(node->callee);
		if (function == RT_UNKNOWN_CALLERS || data->numbers[function])
			continue;
		data->numbers[function] = data->profile.count + data->stand_ins.count;
		RT_TRY(RT_VECTOR_PUSH(&data->stand_ins, trace->functions.items[function].name));
	}
	return NULL;
}

struct rt_error *rt_view_data_gather(struct rt_view_data *data, size_t most_calls,
				     size_t most_paths)
{
	RT_TRY(gather_tree(data, most_paths));
	RT_TRY(rt_selection_load_waits(data->selection));
	RT_TRY(rt_profile_build(data->selection, RT_BY_FUNCTION, &data->profile));
	if (!data->selection->trace->is_summary)
		RT_TRY(gather_calls(data, most_calls));
	RT_TRY(number_functions(data));
	return rt_gaps_list(data->selection, &data->gaps);
}

void rt_view_data_free(struct rt_view_data *data)
{
	rt_profile_free(&data->profile);
	rt_vector_free(&data->tree.nodes);
	rt_longest_calls_free(&data->longest);
	rt_vector_free(&data->gaps);
	rt_vector_free(&data->stand_ins);
	free(data->numbers);
	free(data->notes);
}

static void write_filter(struct rt_json *json, const struct rt_filter *filter)
{
	rt_json_open(json, "filter", '{');
	COLUMN(json, "only", pattern, &filter->only, rt_json_string, *pattern);
	COLUMN(json, "skip", pattern, &filter->skip, rt_json_string, *pattern);
	COLUMN(json, "pids", pid, &filter->pids, rt_json_count, *pid);
	COLUMN(json, "tids", tid, &filter->tids, rt_json_count, *tid);
	rt_json_count(json, "from_ns", filter->from_ns);
	rt_json_count(json, "until_ns", filter->until_ns);
	rt_json_count(json, "longer_than_ns", filter->longer_than_ns);
	rt_json_count(json, "depth", filter->depth);
	rt_json_bool(json, "no_inlined", filter->no_inlined);
	rt_json_close(json, '}');
}

static uint32_t bin_of(struct rt_histogram_bar bar)
{
	return bar.length.ns ? 1 + (uint32_t)(BINS_PER_OCTAVE * log2((double)bar.length.ns)) : 0;
}

static void write_histogram(struct rt_json *json, const char *key,
			    const struct rt_histogram *histogram)
{
	rt_json_open(json, key, '[');
	for (uint32_t i = 0; i < histogram->count;) {
		uint32_t bin = bin_of(rt_histogram_bar(histogram, i));
		uint64_t calls = 0;
		for (; i < histogram->count && bin_of(rt_histogram_bar(histogram, i)) == bin; i++)
			calls += rt_histogram_bar(histogram, i).calls;
		rt_json_count(json, NULL, bin);
		rt_json_count(json, NULL, calls);
	}
	rt_json_close(json, ']');
}

/* One number holds a time and its marks. */
static uint64_t figure(struct rt_estimate estimate, bool is_partial)
{
	return estimate.ns << 2 | is_partial << 1 | estimate.below_error;
}

static void write_functions(struct rt_json *json, const struct rt_view_data *data)
{
	static const char *const measures[RT_MEASURE_COUNT] = {"self", "total", "min",
							       "p50",  "p99",	"max"};
	const struct rt_trace_function *all = data->selection->trace->functions.items;
	const rt_profile *rows = &data->profile;
	rt_json_open(json, "functions", '{');
	COLUMN(json, "stand_ins", name, &data->stand_ins, rt_json_string, *name);
	COLUMN(json, "name", row, rows, rt_json_string, all[row->subject].name);
	COLUMN(json, "signature", row, rows, rt_json_string,
	       all[row->subject].has_namesakes ? all[row->subject].signature : "");
	COLUMN(json, "has_namesakes", row, rows, rt_json_count, all[row->subject].has_namesakes);
	COLUMN(json, "module", row, rows, rt_json_count, all[row->subject].module);
	COLUMN(json, "file", row, rows, rt_json_string, all[row->subject].file);
	COLUMN(json, "line", row, rows, rt_json_count, all[row->subject].line);
	COLUMN(json, "calls", row, rows, rt_json_count, row->calls);
	COLUMN(json, "inlined_calls", row, rows, rt_json_count, row->inlined_calls);
	COLUMN(json, "thrown_calls", row, rows, rt_json_count, row->thrown_calls);
	COLUMN(json, "wall", row, rows, rt_json_count,
	       all[row->subject].async_kind ? rt_profile_sum_of_samples(row) : 0);
	COLUMN(json, "untimed_calls", row, rows, rt_json_count, row->untimed_calls);
	COLUMN(json, "is_muted", row, rows, rt_json_count, row->is_muted);
	for (int i = 0; i < RT_MEASURE_COUNT; i++)
		COLUMN(json, measures[i], row, rows, rt_json_count,
		       figure(row->measures[i], i < RT_MEASURE_MIN && row->untimed_calls));
	rt_json_count(json, "bins_per_octave", BINS_PER_OCTAVE);
	COLUMN(json, "histogram", row, rows, write_histogram, &row->histogram);
	rt_json_close(json, '}');
}

static void write_modules(struct rt_json *json, const struct rt_trace *trace)
{
	rt_json_open(json, "modules", '{');
	COLUMN(json, "name", module, &trace->modules, rt_json_string, module->name);
	COLUMN(json, "runtime", module, &trace->modules, rt_json_string,
	       rt_runtime_name(module->runtime));
	rt_json_close(json, '}');
}

static uint32_t callee_in_page(const struct rt_view_data *data, uint32_t callee)
{
	return rt_callee(data->numbers[rt_callee_function(callee)], rt_callee_inlined(callee));
}

static void write_tree(struct rt_json *json, const struct rt_view_data *data)
{
	const struct rt_pruned_tree *tree = &data->tree;
	rt_json_open(json, "tree", '{');
	rt_json_count(json, "paths", tree->paths);
	rt_json_count(json, "left_out", tree->left_out);
	rt_json_count(json, "cutoff_ns", tree->cutoff_ns);
	COLUMN(json, "parent", node, &tree->nodes, rt_json_count, node->parent);
	COLUMN(json, "callee", node, &tree->nodes, rt_json_count,
	       callee_in_page(data, node->callee));
	COLUMN(json, "folded", node, &tree->nodes, rt_json_count, node->folded);
	COLUMN(json, "calls", node, &tree->nodes, rt_json_count, node->calls);
	COLUMN(json, "total", node, &tree->nodes, rt_json_count,
	       figure(node->total, node->untimed_calls));
	COLUMN(json, "self", node, &tree->nodes, rt_json_count,
	       figure(node->self, node->untimed_calls));
	rt_json_close(json, '}');
}

static bool begins_row(const struct rt_kept_call *kept, const struct rt_kept_call *first)
{
	return kept == first || kept->call.thread != kept[-1].call.thread ||
	       kept->call.depth != kept[-1].call.depth;
}

static void write_rows(struct rt_json *json, const struct rt_longest_calls *longest)
{
	const struct rt_kept_call *first = longest->calls.items;
	rt_json_open(json, "rows", '[');
	RT_VECTOR_EACH (kept, &longest->calls) {
		if (!begins_row(kept, first))
			continue;
		rt_json_count(json, NULL, kept->call.thread);
		rt_json_count(json, NULL, (size_t)(kept - first));
	}
	rt_json_close(json, ']');
}

/* Times alone do not tell whose a call is, as it may take none. */
static void write_callers(struct rt_json *json, const struct rt_longest_calls *longest)
{
	const struct rt_kept_call *first = longest->calls.items, *row = first, *caller = first;
	rt_json_open(json, "caller_step", '[');
	RT_VECTOR_EACH (kept, &longest->calls) {
		if (begins_row(kept, first)) {
			caller = row;
			row = kept;
		}
		size_t step = 0;
		for (; kept->call.depth && caller + 1 < row && caller->order < kept->order;
		     caller++)
			step++;
		rt_json_count(json, NULL, step);
	}
	rt_json_close(json, ']');
}

static void write_marked_calls(struct rt_json *json, const struct rt_view_data *data)
{
	rt_json_open(json, "marked", '[');
	RT_VECTOR_EACH (kept, &data->longest.calls) {
		const struct rt_call *call = &kept->call;
		if (rt_begins_whole(call->origin) && call->end == RT_END_RETURNED)
			continue;
		rt_json_open(json, NULL, '[');
		rt_json_count(json, NULL, (size_t)(kept - data->longest.calls.items));
		rt_json_string(json, NULL, rt_origin_names[call->origin].text);
		rt_json_string(json, NULL, rt_end_names[call->end].text);
		rt_json_string(json, NULL, rt_call_exception(data->selection->trace, call));
		rt_json_close(json, ']');
	}
	rt_json_close(json, ']');
}

static struct rt_error *write_calls(struct rt_json *json, const struct rt_view_data *data)
{
	const struct rt_longest_calls *longest = &data->longest;
	const struct rt_kept_call *first = longest->calls.items;
	rt_json_open(json, "calls", '{');
	rt_json_count(json, "left_out", data->calls_left_out);
	rt_json_count(json, "cutoff_ns", longest->cutoff_ns);
	write_rows(json, longest);
	write_callers(json, longest);
	COLUMN(json, "callee", kept, &longest->calls, rt_json_count,
	       callee_in_page(data, kept->call.callee));
	COLUMN(json, "step_ns", kept, &longest->calls, rt_json_count,
	       kept->call.start_ns - (begins_row(kept, first) ? 0 : kept[-1].call.start_ns));
	COLUMN(json, "duration_ns", kept, &longest->calls, rt_json_count, kept->call.duration_ns);
	COLUMN(json, "untimed", kept, &longest->calls, rt_json_count, kept->call.untimed);
	write_marked_calls(json, data);
	RT_TRY(rt_view_values_write(json, data));
	rt_json_close(json, '}');
	return NULL;
}

static void write_arguments(struct rt_json *json, const rt_texts *arguments)
{
	size_t count = 0;
	rt_json_open(json, "arguments", '[');
	for (size_t bytes = 0; count < arguments->count; count++) {
		bytes += strlen(arguments->items[count]) + 1;
		if (bytes > MOST_ARGUMENT_BYTES)
			break;
		rt_json_string(json, NULL, arguments->items[count]);
	}
	rt_json_close(json, ']');
	rt_json_count(json, "more_arguments", arguments->count - count);
}

static void write_threads(struct rt_json *json, const struct rt_view_data *data,
			  const struct rt_trace_process *process)
{
	const struct rt_trace *trace = data->selection->trace;
	rt_json_open(json, "threads", '[');
	for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count;
	     i++) {
		if (trace->is_summary || !rt_selection_has_thread(data->selection, i))
			continue;
		rt_json_open(json, NULL, '{');
		rt_json_count(json, "number", i);
		rt_json_count(json, "tid", trace->threads.items[i].tid);
		rt_json_string(json, "name", trace->threads.items[i].name);
		rt_json_count(json, "calls", data->longest.thread_calls[i]);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}

static void write_processes(struct rt_json *json, const struct rt_view_data *data)
{
	const struct rt_trace *trace = data->selection->trace;
	rt_json_open(json, "processes", '[');
	for (uint32_t i = 0; i < trace->processes.count; i++) {
		const struct rt_trace_process *process = &trace->processes.items[i];
		if (!rt_selection_has_process(data->selection, i))
			continue;
		rt_json_open(json, NULL, '{');
		rt_json_count(json, "id", process->id);
		rt_json_count(json, "parent_id", process->parent_id);
		rt_json_count(json, "pid", process->pid);
		rt_json_string(json, "name", rt_process_name(process));
		rt_json_string(json, "executable", process->executable);
		write_arguments(json, &process->arguments);
		rt_json_life(json, trace, process);
		write_threads(json, data, process);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}

static void write_gaps(struct rt_json *json, const struct rt_view_data *data)
{
	const struct rt_trace *trace = data->selection->trace;
	rt_json_open(json, "gaps", '[');
	RT_VECTOR_EACH (timed, &data->gaps) {
		const struct rt_trace_gap *gap = timed->gap;
		rt_json_open(json, NULL, '{');
		if (gap->process != RT_NONE)
			rt_json_count(json, "pid", trace->processes.items[gap->process].pid);
		if (gap->thread != RT_NONE)
			rt_json_count(json, "thread", gap->thread);
		rt_json_count(json, "start_ns", timed->start_ns);
		rt_json_count(json, "duration_ns", timed->duration_ns);
		rt_json_count(json, "lost_events", gap->lost_events);
		rt_json_string(json, "cause", rt_loss_names[gap->cause].text);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}

struct rt_error *rt_view_data_write(FILE *out, void *context)
{
	const struct rt_view_data *data = context;
	const struct rt_trace *trace = data->selection->trace;
	struct rt_json json = {.out = out};
	rt_json_open(&json, NULL, '{');
	rt_json_string(&json, "trace", data->trace_name);
	rt_json_string(&json, "source", data->source);
	COLUMN(&json, "command", word, &trace->command, rt_json_string, *word);
	rt_json_string(&json, "host", trace->host);
	rt_json_count(&json, "start_unix_ns", trace->start_unix_ns);
	rt_json_count(&json, "duration_ns", trace->duration_ns);
	rt_json_bool(&json, "is_summary", trace->is_summary);
	rt_json_event_counts(&json, data->selection);
	rt_json_string(&json, "notes", data->notes);
	write_filter(&json, &data->selection->filter);
	write_modules(&json, trace);
	write_functions(&json, data);
	write_tree(&json, data);
	RT_TRY(write_calls(&json, data));
	write_processes(&json, data);
	write_gaps(&json, data);
	rt_view_write_waits(&json, data);
	RT_TRY(rt_view_write_async(&json, data->selection));
	rt_json_close(&json, '}');
	return NULL;
}
