#include "collect/summarizer.h"

#include <sys/param.h>

#include "analyze/summary/summing.h"
#include "proto/clock.h"
#include "trace/read/definitions.h"
#include "trace/write/clock_pair.h"

/* A large summary is stored less often than each second, to spare the disk. */
enum {
	PAUSE_NS_FOR_EACH_BYTE = 2000
};
static const uint64_t longest_pause_ns = 9000000000;

/* A Summary and what it points to. */
struct draft {
	Rt__Summary message;
	Rt__ProbeCost probe_cost;
	Rt__Gap *gaps[RT_COUNT((struct rt_summarizer){0}.gaps)];
	struct {
		Rt__ThreadSums *sums[RT_SUMMARY_THREADS + 1];
		Rt__Thread names[RT_SUMMARY_THREADS + 1];
	} *threads;
};

static void draft_free(struct draft *draft)
{
	free(draft->message.functions.data);
	free(draft->message.paths.data);
	free(draft->threads);
}

void rt_summarizer_init(struct rt_summarizer *summarizer, const Rt__Process *process,
			struct rt_site_table *sites)
{
	struct rt_recording_state *recording = sites->functions.recording;
	*summarizer = (struct rt_summarizer){
		.recording = recording,
		.sites = sites,
		.file = {&recording->sink, process, &recording->first_clock[process->cycle_counter],
			 .file.fd = -1},
	};
	for (size_t cause = 0; cause < RT_COUNT(summarizer->gaps); cause++)
		rt__gap__init(&summarizer->gaps[cause]);
}

static void forget_sums(struct rt_summarizer *summarizer)
{
	if (summarizer->summing)
		rt_summing_free(RT_TAKE(summarizer->summing));
}

void rt_summarizer_destroy(struct rt_summarizer *summarizer)
{
	if (summarizer->recording)
		rt_summary_file_close(&summarizer->file, summarizer->events);
	forget_sums(summarizer);
	rt_vector_free(&summarizer->threads);
	free(summarizer->definitions.data);
	*summarizer = (struct rt_summarizer){0};
}

static bool is_needed(const struct rt_summarizer *summarizer)
{
	return rt_summarizer_is_kept(summarizer) || rt_watch_is_on(&summarizer->recording->watch);
}

/* The clock and the costs as they are known by now. */
static void describe_process(const struct rt_summarizer *summarizer, struct rt_fresh_block *block)
{
	const Rt__Process *process = summarizer->file.process;
	const Rt__Clock *first = summarizer->file.first_clock;
	Rt__Clock now = rt_clock_pair(process->cycle_counter);
	block->process.is_fast = process->is_fast;
	block->process.ns_per_tick = 1;
	if (process->cycle_counter && now.ticks > first->ticks)
		block->process.ns_per_tick = (double)(now.monotonic_ns - first->monotonic_ns) /
					     (double)(now.ticks - first->ticks);
	Rt__ProbeCost cost = rt_segment_writer_last_probe_cost(summarizer->sites->functions.writer);
	RT_LOCK(&summarizer->sites->lock);
	block->last_function = summarizer->sites->functions.functions.count;
	/* A ring that the program wrote over may give any cost, and then none is taken out. */
	rt_error_free(rt_define_probe_cost(&block->process, &cost));
}

static struct rt_error *need_summing(struct rt_summarizer *summarizer)
{
	RT_LOCK(&summarizer->lock);
	summarizer->has_recent = summarizer->has_unwritten = true;
	return summarizer->summing ? NULL : rt_summing_new(&summarizer->summing);
}

static struct rt_error *add_to_thread(struct rt_summarizer *summarizer,
				      const struct rt_written_thread *thread,
				      const Rt__Events *events, const Rt__ThreadSums *more)
{
	RT_LOCK(&summarizer->lock);
	uint32_t row = MIN(thread->id - 1, RT_SUMMARY_THREADS);
	while (summarizer->threads.count <= row)
		RT_TRY(RT_VECTOR_PUSH(&summarizer->threads,
				      (struct rt_summed_thread){.sums = RT__THREAD_SUMS__INIT}));
	struct rt_summed_thread *summed = &summarizer->threads.items[row];
	Rt__ThreadSums *sums = &summed->sums;
	summed->thread =
		row < RT_SUMMARY_THREADS ? *thread : (struct rt_written_thread){.id = row + 1};
	sums->merged += row == RT_SUMMARY_THREADS && !events->events_before && events->event_count;
	sums->start_ticks = MIN(sums->start_ticks ?: UINT64_MAX, events->start_ticks);
	sums->end_ticks = MAX(sums->end_ticks, events->end_ticks);
	sums->events += events->event_count;
	sums->untimed_events += events->untimed_count;
	sums->stalled_ticks += events->stalled_ticks;
	sums->calls += more->calls;
	sums->inlined_calls += more->inlined_calls;
	sums->untimed_calls += more->untimed_calls;
	sums->self_ns += more->self_ns;
	sums->error_ns += more->error_ns;
	summarizer->events += events->event_count;
	return NULL;
}

struct rt_error *rt_summarizer_block(struct rt_summarizer *summarizer,
				     const struct rt_written_thread *thread,
				     const Rt__Events *events, const Rt__Columns *columns)
{
	if (!is_needed(summarizer))
		return NULL;
	struct rt_fresh_block block = {events, columns,
				       .is_plain = rt_summarizer_is_kept(summarizer)};
	describe_process(summarizer, &block);
	RT_TRY(need_summing(summarizer));
	Rt__ThreadSums sums = RT__THREAD_SUMS__INIT;
	RT_TRY(rt_summing_add(summarizer->summing, &block, &sums));
	return rt_summarizer_is_kept(summarizer) ? add_to_thread(summarizer, thread, events, &sums)
						 : NULL;
}

void rt_summarizer_gap(struct rt_summarizer *summarizer, const Rt__Gap *gap)
{
	RT_LOCK(&summarizer->lock);
	summarizer->recent_lost_events += gap->lost_events;
	if (!rt_summarizer_is_kept(summarizer))
		return;
	Rt__Gap *sum = &summarizer->gaps[gap->cause];
	sum->cause = gap->cause;
	sum->start_ticks = MIN(sum->start_ticks ?: UINT64_MAX, gap->start_ticks);
	sum->end_ticks = MAX(sum->end_ticks, gap->end_ticks);
	sum->lost_events += gap->lost_events;
	summarizer->events += gap->lost_events;
	summarizer->has_unwritten = true;
}

void rt_summarizer_rename(struct rt_summarizer *summarizer, const struct rt_written_thread *thread)
{
	RT_LOCK(&summarizer->lock);
	if (thread->id <= MIN(summarizer->threads.count, RT_SUMMARY_THREADS) &&
	    summarizer->threads.items[thread->id - 1].thread.id)
		summarizer->threads.items[thread->id - 1].thread = *thread;
}

static struct rt_error *pack_definitions(void *context, const struct rt_frames *definitions)
{
	struct rt_summarizer *summarizer = context;
	if (summarizer->definition_bytes == definitions->bytes.count)
		return NULL;
	free(summarizer->definitions.data);
	summarizer->definitions = (ProtobufCBinaryData){0};
	summarizer->definition_bytes = 0;
	RT_TRY(rt_summary_pack_definitions(definitions, &summarizer->definitions));
	summarizer->definition_bytes = definitions->bytes.count;
	return NULL;
}

static struct rt_error *begin_draft(struct rt_summarizer *summarizer, struct draft *draft)
{
	struct rt_segment_writer *writer = summarizer->sites->functions.writer;
	rt__summary__init(&draft->message);
	RT_TRY(rt_segment_writer_read_definitions(writer, pack_definitions, summarizer));
	draft->probe_cost = rt_segment_writer_last_probe_cost(writer);
	draft->message.definitions = summarizer->definitions;
	draft->message.gaps = draft->gaps;
	return NULL;
}

/* Each bulletin is a process of its own, so that a reader adds them up. */
static struct rt_error *publish_recent(struct rt_summarizer *summarizer)
{
	RT_CLEANUP(draft_free) struct draft draft = {0};
	RT_TRY(begin_draft(summarizer, &draft));
	RT_TRY(rt_summing_encode_recent(summarizer->summing, &draft.message));
	Rt__Gap gap = RT__GAP__INIT;
	gap.lost_events = summarizer->recent_lost_events;
	draft.gaps[draft.message.n_gaps++] = &gap;

	struct rt_watch *watch = &summarizer->recording->watch;
	Rt__Process process = *summarizer->file.process;
	process.id = ++watch->last_process_id;
	process.is_summary = true;
	process.n_arguments = 0;
	const struct rt_snapshot snapshot = {&draft.message, &draft.probe_cost,
					     &(Rt__End)RT__END__INIT};
	RT_CLEANUP(rt_frames_free) struct rt_frames segment = {0};
	RT_TRY(rt_snapshot_as_segment(&process, summarizer->file.first_clock, &snapshot, &segment));
	return rt_watch_publish(watch, process.pid, &segment);
}

struct rt_error *rt_summarizer_publish(struct rt_summarizer *summarizer)
{
	if (summarizer->has_recent && rt_watch_is_on(&summarizer->recording->watch))
		RT_TRY(publish_recent(summarizer));
	if (summarizer->has_recent)
		RT_TRY(rt_summing_turn(summarizer->summing, rt_summarizer_is_kept(summarizer)));
	if (!is_needed(summarizer))
		forget_sums(summarizer);
	summarizer->has_recent = false;
	summarizer->recent_lost_events = 0;
	return NULL;
}

static struct rt_error *list_threads(struct rt_summarizer *summarizer, struct draft *draft)
{
	draft->threads = malloc(sizeof(*draft->threads));
	if (!draft->threads)
		return rt_error_no_memory();
	draft->message.threads = draft->threads->sums;
	RT_VECTOR_EACH (summed, &summarizer->threads) {
		if (!summed->thread.id)
			continue;
		Rt__Thread *named = &draft->threads->names[draft->message.n_threads];
		*named = rt_written_thread_message(&summed->thread);
		summed->sums.thread = named;
		draft->threads->sums[draft->message.n_threads++] = &summed->sums;
	}
	return NULL;
}

static struct rt_error *store(struct rt_summarizer *summarizer, Rt__End *end)
{
	RT_CLEANUP(draft_free) struct draft draft = {0};
	RT_TRY(begin_draft(summarizer, &draft));
	RT_TRY(list_threads(summarizer, &draft));
	if (summarizer->summing)
		RT_TRY(rt_summing_encode_whole(summarizer->summing, &draft.message));
	for (size_t cause = 0; cause < RT_COUNT(summarizer->gaps); cause++) {
		if (summarizer->gaps[cause].end_ticks)
			draft.gaps[draft.message.n_gaps++] = &summarizer->gaps[cause];
	}
	RT_TRY(rt_summary_file_write(
		&summarizer->file, &(struct rt_snapshot){&draft.message, &draft.probe_cost, end}));
	uint64_t bytes = protobuf_c_message_get_packed_size(&draft.message.base);
	summarizer->next_write_ns = rt_clock_ns(CLOCK_MONOTONIC) +
				    MIN(bytes * PAUSE_NS_FOR_EACH_BYTE, longest_pause_ns);
	summarizer->has_unwritten = summarizer->file.stored.failure;
	return NULL;
}

struct rt_error *rt_summarizer_write(struct rt_summarizer *summarizer)
{
	RT_TRY(rt_summarizer_publish(summarizer));
	bool is_due = rt_summarizer_is_kept(summarizer) && summarizer->has_unwritten &&
		      rt_clock_ns(CLOCK_MONOTONIC) >= summarizer->next_write_ns;
	return is_due ? store(summarizer, NULL) : NULL;
}

struct rt_error *rt_summarizer_end(struct rt_summarizer *summarizer, Rt__EndCause cause,
				   uint64_t ticks, struct rt_written_totals *totals)
{
	RT_TRY(rt_summarizer_publish(summarizer));
	if (!rt_summarizer_is_kept(summarizer))
		return NULL;
	Rt__End end = RT__END__INIT;
	end.cause = cause;
	end.ticks = ticks;
	RT_TRY(store(summarizer, &end));
	rt_written_totals_add(totals, rt_summary_file_close(&summarizer->file, summarizer->events));
	return NULL;
}
