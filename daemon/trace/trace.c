#include "trace/trace.h"

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/order.h"
#include "base/units.h"
#include "trace/read/definitions.h"
#include "trace/read/listing.h"
#include "trace/read/values.h"
#include "trace/read/waits.h"

enum {
	MOST_OPENING_ATTEMPTS = 5
};

static int compare_blocks(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_trace_block *a = left;
	const struct rt_trace_block *b = right;
	return RT_COMPARE(a->thread, b->thread) ?: RT_COMPARE(a->rank, b->rank)
		       ?: RT_COMPARE(a->file, b->file)
		       ?: RT_COMPARE(a->columns_offset, b->columns_offset);
}

/* Without a `recording` file, the trace starts when its first process does. */
static uint64_t earliest_start(const struct rt_trace *trace)
{
	uint64_t earliest = 0;
	RT_VECTOR_EACH (process, &trace->processes) {
		uint64_t start = rt_trace_time(trace, process, process->start_ticks);
		if ((process->first_clock.ticks || process->life.start_ns) &&
		    (!earliest || start < earliest))
			earliest = start;
	}
	return earliest;
}

static void measure(struct rt_trace *trace, uint64_t end_ns)
{
	/* A service's first process runs before its recording is made. */
	RT_VECTOR_EACH (process, &trace->processes) {
		if (!process->life.start_ns || process->life.start_ns >= trace->start_ns)
			continue;
		uint64_t lead_ns = trace->start_ns - process->life.start_ns;
		trace->start_unix_ns -= MIN(trace->start_unix_ns, lead_ns);
		trace->start_ns -= lead_ns;
	}
	if (!trace->start_ns)
		trace->start_ns = earliest_start(trace);
	if (trace->start_ns && end_ns > trace->start_ns)
		trace->duration_ns = end_ns - trace->start_ns;
	RT_VECTOR_EACH (block, &trace->blocks) {
		uint64_t end = rt_trace_time(trace, rt_trace_process_of(trace, block->thread),
					     block->end_ticks);
		trace->duration_ns = MAX(trace->duration_ns, end);
	}
}

typedef struct rt_error *file_adder(struct rt_loader *loader, void *context);

static struct rt_error *load(const char *path, file_adder *add_files, void *context,
			     struct rt_trace **out)
{
	RT_CLEANUP(rt_trace_close_at) struct rt_trace *trace = calloc(1, sizeof(*trace));
	if (!trace)
		return rt_error_no_memory();
	RT_TRY(rt_define_string(trace, path, &trace->path));

	RT_CLEANUP(rt_loader_free) struct rt_loader loader = {0};
	RT_TRY(rt_loader_begin(&loader, trace));
	RT_TRY(add_files(&loader, context));
	RT_TRY(rt_loader_end(&loader));
	if (!loader.recognized_files)
		return rt_error_new("%s is not a trace; give a directory that 'ringtrace record' "
				    "made, or one of its " RT_SEGMENT_SUFFIX " files",
				    path);

	RT_VECTOR_SORT(&trace->blocks, compare_blocks, NULL);
	measure(trace, loader.end_ns);
	*out = RT_TAKE(trace);
	return NULL;
}

static bool has_gone(const char *path)
{
	return access(path, F_OK) != 0 && errno == ENOENT;
}

static struct rt_error *add_listed(struct rt_loader *loader, void *context)
{
	rt_paths *files = context;
	for (size_t i = 0; i < files->count; i++) {
		bool is_needed;
		RT_TRY(rt_refresh_trace_file(files, i, &is_needed));
		/* A flight recording deletes that of a process which ends with nothing saved. */
		if (is_needed && !(loader->trace->flight.keep_ns && has_gone(files->items[i])))
			RT_TRY(rt_loader_add_file(loader, files->items[i]));
	}
	return NULL;
}

/* A file of a running recording may go even in the moment before it is opened. */
struct rt_error *rt_trace_open(const char *path, struct rt_trace **out)
{
	for (int attempt = 1;; attempt++) {
		RT_CLEANUP(rt_paths_free) rt_paths files = {0};
		RT_TRY(rt_list_trace_files(path, &files));
		struct rt_error *err = load(path, add_listed, &files, out);
		if (!err || rt_error_code(err) != ENOENT || attempt == MOST_OPENING_ATTEMPTS)
			return err;
		rt_error_free(err);
	}
}

/* Each passes through one file in memory, as nothing of a summary is read later. */
static struct rt_error *add_segments(struct rt_loader *loader, void *segments)
{
	RT_CLEANUP(rt_close_fd) int fd = memfd_create("summary", MFD_CLOEXEC);
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	RT_VECTOR_EACH (segment, (const rt_segments *)segments) {
		if (fd < 0 || ftruncate(fd, 0) < 0 ||
		    pwrite(fd, segment->data, segment->len, 0) != (ssize_t)segment->len)
			return rt_error_system(errno, "cannot hold a summary in memory");
		RT_TRY(rt_loader_add_file(loader, path));
	}
	return NULL;
}

struct rt_error *rt_trace_open_segments(const rt_segments *segments, struct rt_trace **out)
{
	return load("what the recording sent", add_segments, (void *)segments, out);
}

void rt_trace_process_free(struct rt_trace_process *process)
{
	if (process->summary)
		rt_message_free(&RT_TAKE(process->summary)->base);
	rt_vector_free(&process->arguments);
	rt_vector_free(&process->modules);
	rt_vector_free(&process->functions);
	rt_vector_free(&process->labels);
	rt_vector_free(&process->frames);
	rt_vector_free(&process->stacks);
}

void rt_trace_close(struct rt_trace *trace)
{
	RT_VECTOR_EACH (process, &trace->processes)
		rt_trace_process_free(process);
	rt_vector_free(&trace->command);
	rt_vector_free(&trace->files);
	rt_vector_free(&trace->modules);
	rt_vector_free(&trace->functions);
	rt_vector_free(&trace->processes);
	rt_vector_free(&trace->threads);
	rt_vector_free(&trace->blocks);
	rt_vector_free(&trace->gaps);
	rt_vector_free(&trace->frames);
	rt_vector_free(&trace->notices);
	rt_vector_free(&trace->skipped);
	rt_vector_free(&trace->muted);
	rt_vector_free(&trace->jit_parts);
	rt_vector_free(&trace->wait_parts);
	if (trace->waits)
		rt_waits_free(trace->waits);
	rt_vector_free(&trace->flight.windows);
	rt_vector_free(&trace->flight.reasons);
	rt_vector_free(&trace->flight.triggers);
	RT_VECTOR_EACH (signature, &trace->signatures)
		rt_signature_free(signature);
	rt_vector_free(&trace->signatures);
	rt_value_cache_free(trace->value_cache);
	rt_intern_pool_free(&trace->strings);
	free(trace);
}

struct rt_trace_block rt_block_of(const Rt__Events *events)
{
	return (struct rt_trace_block){
		.start_ticks = events->start_ticks,
		.end_ticks = events->end_ticks,
		.events_before = events->events_before,
		.stalled_before = events->stalled_before,
		.stalled_ticks = events->stalled_ticks,
		.op_count = events->op_count,
		.event_count = events->event_count,
		.untimed_count = events->untimed_count,
		.depth = events->depth,
		.is_snapshot = events->is_snapshot,
	};
}

struct rt_error *rt_trace_give_up_block(struct rt_trace *trace, size_t block)
{
	struct rt_trace_block *lost = &trace->blocks.items[block];
	lost->damaged = true;
	struct rt_trace_gap gap = {
		.process = trace->threads.items[lost->thread].process,
		.thread = lost->thread,
		.start_ticks = lost->start_ticks,
		.end_ticks = lost->end_ticks,
		.lost_events = lost->event_count,
		.cause = RT_LOSS_DAMAGED,
	};
	return RT_VECTOR_PUSH(&trace->gaps, gap);
}

bool rt_trace_is_cut(const struct rt_trace *trace)
{
	RT_VECTOR_EACH (file, &trace->files) {
		if (file->state != RT_FILE_WHOLE)
			return true;
	}
	return false;
}

static double difference(uint64_t a, uint64_t b)
{
	return a >= b ? (double)(a - b) : -(double)(b - a);
}

static double first_clock_time(const struct rt_trace *trace, const struct rt_trace_process *process)
{
	return difference(process->first_clock.monotonic_ns, trace->start_ns);
}

uint64_t rt_trace_time(const struct rt_trace *trace, const struct rt_trace_process *process,
		       uint64_t ticks)
{
	double since_clock = difference(ticks, process->first_clock.ticks) * process->ns_per_tick;
	return rt_to_unsigned(rint(first_clock_time(trace, process) + since_clock));
}

uint64_t rt_trace_ticks(const struct rt_trace *trace, const struct rt_trace_process *process,
			uint64_t time_ns)
{
	uint64_t base = process->first_clock.ticks;
	double ticks =
		ceil(((double)time_ns - first_clock_time(trace, process)) / process->ns_per_tick);
	uint64_t distance = rt_to_unsigned(fabs(ticks));
	return ticks < 0 ? base - MIN(distance, base) : base + MIN(distance, UINT64_MAX - base);
}
