#include "trace/read/waits.h"

#include <sys/param.h>

#include "base/order.h"
#include "trace/read/definitions.h"
#include "trace/read/wait_layers.h"
#include "trace/spans.h"

/* Real times compress to about a half. */
enum {
	MOST_SWELLING = 64
};

/* Each takes room in every thread's line, so the last stands for all later ones too. */
enum {
	MOST_LAPSES = 64
};

/* How long after a collection a thread that waited for it may take to get a CPU. */
static const double waking_ns = 20e6;

struct rt_error *rt_trace_add_wait_sources(struct rt_trace *trace, const Rt__WaitSources *message)
{
	struct rt_wait_sources *sources = &trace->processes.items[trace->processes.count - 1].waits;
	sources->has_switches = message->has_switches;
	sources->has_pauses = message->has_pauses;
	return rt_define_text(trace, message->why_not, &sources->why_not);
}

struct rt_error *rt_trace_add_wait_part(struct rt_trace *trace, const Rt__Waits *message,
					uint64_t offset)
{
	struct rt_wait_sources *sources = &trace->processes.items[trace->processes.count - 1].waits;
	sources->lost_switches += message->lost_switches;
	sources->lost_pauses += message->lost_pauses;
	return RT_VECTOR_PUSH(
		&trace->wait_parts,
		(struct rt_trace_wait_part){trace->processes.count - 1, trace->files.count - 1,
					    offset, message->start_ticks, message->end_ticks});
}

const struct rt_trace_collection *rt_collection_after(const struct rt_waits *waits,
						      uint32_t process, uint64_t ticks)
{
	const struct rt_trace_collection *all = waits->collections.items;
	size_t at = RT_BISECT(i, waits->collections.count,
			      all[i].process < process ||
				      (all[i].process == process && all[i].end_ticks <= ticks));
	return at < waits->collections.count && all[at].process == process ? &all[at] : NULL;
}

const struct rt_trace_collection *rt_next_collection(const struct rt_waits *waits,
						     const struct rt_trace_collection *last)
{
	const struct rt_trace_collection *next = last + 1;
	return next < waits->collections.items + waits->collections.count &&
			       next->process == last->process
		       ? next
		       : NULL;
}

struct loading {
	const struct rt_trace *trace;
	struct rt_waits *waits;
	enum rt_part otherwise;
	struct rt_decoder decoder;
	rt_column column;

	/* Of the process at hand. From a TID plus one to its place in `layers`. */
	uint32_t process;
	struct rt_map places;
	RT_VECTOR(struct rt_wait_layers) layers;
	RT_VECTOR(struct rt_stored_span) stops;
	/* When its pauses were being lost. */
	struct rt_wait_span lapses[MOST_LAPSES];
	size_t lapse_count;
};

static void end_loading(struct loading *loading)
{
	rt_decoder_free(&loading->decoder);
	rt_vector_free(&loading->column);
	rt_map_free(&loading->places);
	RT_VECTOR_EACH (layers, &loading->layers)
		rt_wait_layers_free(layers);
	rt_vector_free(&loading->layers);
	rt_vector_free(&loading->stops);
}

/* NULL for a thread that made no call. */
static struct rt_wait_layers *layers_of(const struct loading *loading, uint32_t tid)
{
	const uint64_t *place = rt_map_find(&loading->places, tid + 1ULL);
	return place ? &loading->layers.items[*place] : NULL;
}

static void add_lapse(struct loading *loading, const struct rt_stored_span *span)
{
	if (span->start_ticks >= span->end_ticks || span->end_ticks >= RT_LAST_TICK)
		return;
	if (loading->lapse_count < MOST_LAPSES)
		loading->lapses[loading->lapse_count++] =
			(struct rt_wait_span){span->start_ticks, .part = RT_PART_UNKNOWN};
	struct rt_wait_span *last = &loading->lapses[loading->lapse_count - 1];
	last->end_ticks = MAX(last->end_ticks, span->end_ticks);
}

static struct rt_error *add_span(struct loading *loading, const struct rt_stored_span *span)
{
	static const enum rt_part parts[] = {
		[RT_SPAN_RUNNING] = RT_PART_ON_CPU,
		[RT_SPAN_BLOCKED] = RT_PART_BLOCKED,
		[RT_SPAN_PREEMPTED] = RT_PART_PREEMPTED,
		[RT_SPAN_STALL] = RT_PART_STALL,
		[RT_SPAN_COLLECTION] = RT_PART_GC,
		[RT_SPAN_STOPPED] = RT_PART_GC,
		[RT_SPAN_JIT] = RT_PART_JIT,
		[RT_SPAN_LOCK] = RT_PART_LOCK,
	};
	if (span->kind == RT_SPAN_COLLECTION && span->start_ticks < span->end_ticks)
		RT_TRY(RT_VECTOR_PUSH(&loading->waits->collections,
				      (struct rt_trace_collection){loading->process, span->detail,
								   span->start_ticks,
								   span->end_ticks}));
	if (span->kind == RT_SPAN_PAUSES_LOST)
		add_lapse(loading, span);
	struct rt_wait_layers *layers = layers_of(loading, span->tid);
	if (!layers || span->kind >= RT_COUNT(parts))
		return NULL;
	if (span->kind == RT_SPAN_STOPPED)
		return RT_VECTOR_PUSH(&loading->stops, *span);
	return rt_wait_layers_add(layers, (struct rt_wait_span){span->start_ticks, span->end_ticks,
								parts[span->kind]});
}

static struct rt_error *add_part(struct loading *loading, const struct rt_trace_wait_part *part)
{
	struct rt_frame_reader *reader = &loading->decoder.reader;
	const char *path = loading->trace->files.items[part->file].path;
	if (reader->path != path)
		RT_TRY(rt_frame_reader_open(reader, path));
	struct rt_frame_header header;
	RT_CLEANUP(rt_message_free_at) ProtobufCMessage *message = NULL;
	RT_TRY(rt_read_frame_header(reader, part->offset, &header));
	RT_TRY(rt_read_message(reader, part->offset, &header, &rt__waits__descriptor, &message));
	RT_TRY(rt_decode_kept_column(&loading->decoder, ((const Rt__Waits *)message)->spans,
				     MOST_SWELLING, &loading->column));
	struct rt_varints varints = rt_varints_of(&loading->column);
	for (struct rt_stored_span span = {0}; rt_next_span(&varints, &span);)
		RT_TRY(add_span(loading, &span));
	return NULL;
}

static struct rt_error *begin_process(struct loading *loading, uint32_t place)
{
	const struct rt_trace_process *process = &loading->trace->processes.items[place];
	struct rt_waits *waits = loading->waits;
	loading->process = place;
	loading->layers.count = loading->stops.count = loading->lapse_count = 0;
	rt_map_free(&loading->places);
	for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count;
	     i++) {
		uint32_t tid = loading->trace->threads.items[i].tid;
		if (!layers_of(loading, tid)) {
			uint64_t *number = rt_map_add(&loading->places, tid + 1ULL);
			if (!number)
				return rt_error_no_memory();
			*number = loading->layers.count;
			RT_TRY(RT_VECTOR_PUSH(
				&loading->layers,
				(struct rt_wait_layers){.otherwise = loading->otherwise}));
		}
		waits->line_numbers.items[i] =
			waits->lines.count + (layers_of(loading, tid) - loading->layers.items);
	}
	return NULL;
}

/* Another thread tells of the one that asked for a collection, and cannot see it wake. */
static uint64_t waking_ticks(const struct rt_wait_line *line, uint64_t ticks)
{
	const struct rt_wait_span then = rt_wait_line_at(line, ticks).now;
	return then.part == RT_PART_BLOCKED ? then.end_ticks : ticks;
}

/* The runtime stops its threads for other things too. */
static struct rt_error *add_stops(struct loading *loading)
{
	RT_VECTOR_EACH (stop, &loading->stops) {
		const struct rt_trace_collection *collection =
			rt_collection_after(loading->waits, loading->process, stop->start_ticks);
		if (!collection || collection->start_ticks >= stop->end_ticks)
			continue;
		struct rt_wait_layers *layers = layers_of(loading, stop->tid);
		const struct rt_wait_span cover = {stop->start_ticks,
						   waking_ticks(&layers->kernel, stop->end_ticks),
						   RT_PART_GC};
		RT_TRY(rt_wait_layers_add(layers, cover));
	}
	return NULL;
}

static bool has_run_managed_code(const struct rt_wait_layers *layers)
{
	RT_VECTOR_EACH (cover, &layers->covers) {
		if (cover->part != RT_PART_STALL)
			return true;
	}
	return false;
}

/*
 * The runtime does not tell of a thread that meets a collection in the allocator. Such a one blocks
 * during the collection, and is woken by its end.
 */
static struct rt_error *add_allocator_waits(const struct loading *loading,
					    struct rt_wait_layers *layers)
{
	double ns_per_tick = loading->trace->processes.items[loading->process].ns_per_tick;
	RT_EACH_WAIT_SPAN (cursor, &layers->kernel, 0, RT_LAST_TICK) {
		const struct rt_wait_span wait = cursor.now;
		const struct rt_trace_collection *collection =
			wait.part == RT_PART_BLOCKED
				? rt_collection_after(loading->waits, loading->process,
						      wait.start_ticks)
				: NULL;
		if (collection && collection->start_ticks <= wait.start_ticks &&
		    collection->end_ticks <= wait.end_ticks &&
		    (double)(wait.end_ticks - collection->end_ticks) * ns_per_tick < waking_ns)
			RT_TRY(rt_wait_layers_add(
				layers, (struct rt_wait_span){wait.start_ticks,
							      collection->end_ticks, RT_PART_GC}));
	}
	return NULL;
}

static int compare_collections(const void *left, const void *right)
{
	return RT_COMPARE(((const struct rt_trace_collection *)left)->end_ticks,
			  ((const struct rt_trace_collection *)right)->end_ticks);
}

static struct rt_error *end_process(struct loading *loading, size_t first_collection)
{
	struct rt_waits *waits = loading->waits;
	size_t collections = waits->collections.count - first_collection;
	if (collections)
		qsort(waits->collections.items + first_collection, collections,
		      sizeof(*waits->collections.items), compare_collections);
	RT_VECTOR_EACH (layers, &loading->layers)
		RT_TRY(rt_wait_line_close(&layers->kernel, loading->otherwise));
	RT_TRY(add_stops(loading));
	RT_VECTOR_EACH (layers, &loading->layers) {
		if (collections && has_run_managed_code(layers))
			RT_TRY(add_allocator_waits(loading, layers));
		for (size_t lapse = 0; lapse < loading->lapse_count; lapse++)
			RT_TRY(RT_VECTOR_PUSH(&layers->covers, loading->lapses[lapse]));
		RT_TRY(RT_VECTOR_PUSH(&waits->lines, (struct rt_wait_line){0}));
		RT_TRY(rt_wait_layers_flatten(layers, &waits->lines.items[waits->lines.count - 1]));
		rt_wait_layers_free(layers);
	}
	return NULL;
}

static bool is_wanted(const struct rt_trace *trace, const struct rt_trace_wait_part *part,
		      uint64_t from_ns, uint64_t until_ns)
{
	const struct rt_trace_process *process = &trace->processes.items[part->process];
	return rt_trace_time(trace, process, part->end_ticks) >= from_ns &&
	       (!until_ns || rt_trace_time(trace, process, part->start_ticks) <= until_ns);
}

/* The time of a damaged part is unknown. */
static struct rt_error *unless_damaged(struct rt_error *err)
{
	if (!err || rt_error_code(err) != RT_BYTES_DAMAGED)
		return err;
	rt_error_free(err);
	return NULL;
}

static int compare_parts(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_trace_wait_part *a = left, *b = right;
	return RT_COMPARE(a->process, b->process) ?: RT_COMPARE(a->end_ticks, b->end_ticks)
		       ?: RT_COMPARE(a->file, b->file) ?: RT_COMPARE(a->offset, b->offset);
}

struct rt_error *rt_trace_load_waits(struct rt_trace *trace, uint64_t from_ns, uint64_t until_ns)
{
	struct rt_waits found = {0};
	RT_VECTOR_EACH (process, &trace->processes) {
		found.has_switches |= process->waits.has_switches;
		found.has_pauses |= process->waits.has_pauses;
	}
	if (trace->waits || trace->is_summary || (!found.has_switches && !found.has_pauses))
		return NULL;
	struct rt_waits *waits = trace->waits = malloc(sizeof(*waits));
	if (!waits)
		return rt_error_no_memory();
	*waits = found;
	/* A window may have been saved that reaches back past an earlier one. */
	if (trace->flight.keep_ns)
		RT_VECTOR_SORT(&trace->wait_parts, compare_parts, NULL);
	RT_TRY(RT_VECTOR_RESERVE(&waits->line_numbers, trace->threads.count));
	RT_CLEANUP(end_loading)
	struct loading loading = {
		trace, waits, .otherwise = found.has_switches ? RT_PART_UNKNOWN : RT_PART_ON_CPU};
	size_t next = 0;
	for (uint32_t place = 0; place < trace->processes.count; place++) {
		size_t first_collection = waits->collections.count;
		RT_TRY(begin_process(&loading, place));
		for (; next < trace->wait_parts.count &&
		       trace->wait_parts.items[next].process == place;
		     next++) {
			if (is_wanted(trace, &trace->wait_parts.items[next], from_ns, until_ns))
				RT_TRY(unless_damaged(
					add_part(&loading, &trace->wait_parts.items[next])));
		}
		RT_TRY(end_process(&loading, first_collection));
	}
	return NULL;
}

void rt_waits_free(struct rt_waits *waits)
{
	RT_VECTOR_EACH (line, &waits->lines)
		rt_wait_line_free(line);
	rt_vector_free(&waits->lines);
	rt_vector_free(&waits->line_numbers);
	rt_vector_free(&waits->collections);
	free(waits);
}
