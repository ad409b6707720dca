#include "analyze/summary/summary_answers.h"

#include "analyze/summary/path_tallies.h"
#include "analyze/summary/summary_codec.h"

/* What the filter does to the paths of one function. */
struct sifted {
	/* From callees that it leaves out. */
	rt_time gained;
	bool has_lost_paths;
};

/* Where a stored path has gone. */
struct fate {
	/* Among those that are left: itself, or else its nearest caller. */
	uint32_t host, depth;
};

/* A process's summary, one after another. */
struct reading {
	const struct rt_selection *selection;
	const struct rt_trace_process *process;
	struct rt_decoder decoder;
	struct rt_summary summary;
	RT_VECTOR(struct fate) fates;
	/* By the process's function ids. */
	RT_VECTOR(struct sifted) functions;
	RT_VECTOR(uint32_t) subjects;
	/* Of the paths that the filter leaves. Their self times hold what they `gained`. */
	rt_tally_list left;
	/* For each of the trace's functions: some of its calls are in no histogram. */
	bool *lacks_samples;
};

static void reading_free(struct reading *reading)
{
	rt_decoder_free(&reading->decoder);
	rt_summary_free(&reading->summary);
	rt_vector_free(&reading->fates);
	rt_vector_free(&reading->functions);
	rt_vector_free(&reading->subjects);
	rt_vector_free(&reading->left);
	free(reading->lacks_samples);
}

/* The last function of a process that reached the limit stands for the calls beyond it. */
static bool is_beyond(const struct reading *reading, uint32_t id)
{
	return reading->summary.paths.limit && id == reading->process->functions.count - 1;
}

/* Leaves the paths that pass, in their order. The time of the others goes to their callers. */
static struct rt_error *sift(struct reading *reading)
{
	struct rt_call_paths *paths = &reading->summary.paths;
	const size_t function_count = reading->process->functions.count;
	RT_TRY(RT_VECTOR_RESERVE(&reading->fates, paths->all.count));
	RT_TRY(RT_VECTOR_RESERVE(&reading->functions, function_count));
	struct sifted *functions =
		memset(reading->functions.items, 0, function_count * sizeof(*functions));
	struct rt_call_path *all = paths->all.items;
	struct fate *fates = reading->fates.items;
	fates[0] = (struct fate){0};
	uint32_t count = 1;
	for (size_t i = 1; i < paths->all.count; i++) {
		struct rt_call_path path = all[i];
		uint32_t id = rt_callee_function(path.callee);
		struct fate above = fates[i] = fates[path.parent];
		if (rt_selection_has_call(reading->selection, reading->process->functions.items[id],
					  rt_callee_inlined(path.callee), above.depth)) {
			fates[i] = (struct fate){count, above.depth + 1};
			path.parent = above.host;
			all[count++] = path;
			continue;
		}
		functions[id].has_lost_paths = true;
		all[above.host].self += path.self;
		/* That time is in the tallies of the functions that spent it. */
		if (!is_beyond(reading, id))
			functions[rt_callee_function(all[above.host].callee)].gained += path.self;
	}
	paths->all.count = count;
	return NULL;
}

/* The threads of a process share one tree. */
static struct rt_error *check_threads(const struct reading *reading)
{
	const struct rt_trace_process *process = reading->process;
	for (uint32_t i = 0; i < process->thread_count; i++) {
		if (!rt_selection_has_thread(reading->selection, process->first_thread + i))
			return rt_error_needs_events("--tid, in a process with several threads,");
	}
	return NULL;
}

static struct rt_error *read_process(struct reading *reading)
{
	RT_TRY(check_threads(reading));
	struct rt_error *err =
		rt_summary_decode(&reading->decoder, reading->process, &reading->summary);
	if (err)
		return rt_error_wrap(err, "cannot read the summary of process %u",
				     reading->process->pid);
	return sift(reading);
}

/* Moves to the next chosen process that has a summary. */
static bool next_process(struct reading *reading)
{
	const struct rt_trace *trace = reading->selection->trace;
	size_t at = reading->process ? reading->process - trace->processes.items + 1 : 0;
	for (; at < trace->processes.count; at++) {
		reading->process = &trace->processes.items[at];
		if (reading->process->summary && rt_selection_has_process(reading->selection, at))
			return true;
	}
	return false;
}

struct rt_error *rt_summary_add_paths(const struct rt_selection *selection,
				      const struct rt_trace *names, struct rt_call_paths *out)
{
	RT_CLEANUP(reading_free) struct reading reading = {.selection = selection};
	while (next_process(&reading)) {
		RT_TRY(read_process(&reading));
		const uint32_t *places = reading.process->functions.items;
		RT_VECTOR_EACH (path, &reading.summary.paths.all)
			path->callee = rt_callee(places[rt_callee_function(path->callee)],
						 rt_callee_inlined(path->callee));
		RT_TRY(rt_call_paths_move(out, &reading.summary.paths, names));
	}
	return NULL;
}

/* The tally of a function's calls, or 0. Rows are threads only in a process that has just one. */
static uint32_t subject_of(const struct reading *reading, enum rt_grouping grouping, uint32_t id)
{
	const struct rt_trace *trace = reading->selection->trace;
	uint32_t function = reading->process->functions.items[id];
	if (function == RT_UNKNOWN_CALLERS || is_beyond(reading, id))
		return 0;
	const uint32_t subjects[] = {
		[RT_BY_FUNCTION] = function,
		[RT_BY_MODULE] = 1 + trace->functions.items[function].module,
		[RT_BY_THREAD] = 1 + reading->process->first_thread,
		[RT_BY_PROCESS] = 1 + (uint32_t)(reading->process - trace->processes.items),
	};
	return subjects[grouping];
}

static struct rt_error *tally_paths(struct reading *reading, enum rt_grouping grouping,
				    struct rt_tallies *out)
{
	reading->subjects.count = reading->left.count = 0;
	for (uint32_t id = 0; id < reading->process->functions.count; id++) {
		RT_TRY(RT_VECTOR_PUSH(&reading->subjects, subject_of(reading, grouping, id)));
		RT_TRY(RT_VECTOR_PUSH(&reading->left, rt_empty_tally));
	}
	const struct rt_function_groups groups = {reading->subjects.items, out->sums.items};
	return rt_tally_paths(&reading->summary.paths, grouping == RT_BY_FUNCTION ? NULL : &groups,
			      reading->left.items);
}

/* The stored tally counts the calls beyond the limit too, so it is preferred. */
static bool leaves_every_call(const struct reading *reading, uint32_t id)
{
	const struct rt_filter *filter = &reading->selection->filter;
	const struct sifted *sifted = &reading->functions.items[id];
	const struct rt_tally *left = &reading->left.items[id];
	const struct rt_tally *stored = &reading->summary.functions.sums.items[id];
	if (!filter->depth && !filter->within)
		return rt_selection_has_call(reading->selection,
					     reading->process->functions.items[id],
					     stored->calls[1] || sifted->has_lost_paths, 0);
	return !sifted->has_lost_paths && left->seen_without_call &&
	       left->calls[0] == stored->calls[0] && left->calls[1] == stored->calls[1];
}

static struct rt_error *add_function(struct reading *reading, enum rt_grouping grouping,
				     uint32_t id, struct rt_tallies *out)
{
	uint32_t subject = reading->subjects.items[id];
	const struct sifted *sifted = &reading->functions.items[id];
	const struct rt_tally *left = &reading->left.items[id];
	struct rt_tally tally = *left;
	bool is_whole = leaves_every_call(reading, id);
	if (is_whole) {
		tally = reading->summary.functions.sums.items[id];
		tally.self += sifted->gained;
	}
	if (grouping != RT_BY_FUNCTION) {
		tally.total = left->total;
		tally.untimed = left->untimed;
		tally.thrown = 0;
	}
	rt_tally_add(&out->sums.items[subject], &tally);
	if (grouping != RT_BY_FUNCTION)
		return NULL;
	reading->lacks_samples[subject] |= !is_whole && rt_tally_was_seen(&tally);
	return is_whole ? rt_histogram_move(&out->histograms.items[subject],
					    &reading->summary.functions.histograms.items[id])
			: NULL;
}

static void add_threads(const struct reading *reading, struct rt_tallies *out)
{
	const struct rt_trace_process *process = reading->process;
	for (uint32_t i = 0; i < process->thread_count; i++) {
		const Rt__ThreadSums *sums = process->summary->threads[i];
		if (!rt_selection_has_thread(reading->selection, process->first_thread + i))
			continue;
		struct rt_tally *tally = &out->sums.items[1 + process->first_thread + i];
		tally->calls[0] = sums->calls;
		tally->calls[1] = sums->inlined_calls;
		tally->untimed = sums->untimed_calls;
		tally->self = tally->total = (rt_time){sums->self_ns, sums->error_ns};
		tally->seen_without_call = sums->self_ns != 0;
	}
}

static struct rt_error *add_process(struct reading *reading, enum rt_grouping grouping,
				    struct rt_tallies *out)
{
	if (grouping == RT_BY_THREAD &&
	    (!reading->selection->sifts || !reading->process->thread_count)) {
		add_threads(reading, out);
		return NULL;
	}
	if (grouping == RT_BY_THREAD && reading->process->thread_count > 1)
		return rt_error_needs_events("--by thread with a filter on calls");
	RT_TRY(read_process(reading));
	RT_TRY(tally_paths(reading, grouping, out));
	for (uint32_t id = 1; id < reading->process->functions.count; id++)
		RT_TRY(add_function(reading, grouping, id, out));
	return NULL;
}

struct rt_error *rt_summary_add_tallies(const struct rt_selection *selection,
					enum rt_grouping grouping, struct rt_tallies *out)
{
	const size_t function_count = selection->trace->functions.count;
	RT_CLEANUP(reading_free)
	struct reading reading = {selection, .lacks_samples = calloc(function_count, sizeof(bool))};
	if (!reading.lacks_samples)
		return rt_error_no_memory();
	while (next_process(&reading))
		RT_TRY(add_process(&reading, grouping, out));
	for (size_t i = 0; i < function_count; i++) {
		if (reading.lacks_samples[i])
			rt_histogram_free(&out->histograms.items[i]);
	}
	return NULL;
}
