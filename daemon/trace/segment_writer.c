#include "trace/segment_writer.h"

#include "base/cleanup.h"
#include "trace/clock_pair.h"

enum {
	FLUSH_BYTES = 128 << 10,
	CLOCK_INTERVAL_NS = 1000000000
};

struct rt_segment_writer {
	pthread_mutex_t lock;
	const struct rt_segment_sink *sink;
	Rt__Process process;
	Rt__Clock first_clock;
	uint64_t last_clock_ns;
	Rt__ProbeCost probe_cost;
	struct rt_frames definitions;

	struct rt_frame_writer file;
	/* The size of what the segment had to repeat, which does not count against it. */
	uint64_t preamble_bytes;
	struct rt_written_totals totals;
};

static struct rt_error *add(struct rt_segment_writer *writer, Rt__MessageType type,
			    const ProtobufCMessage *message)
{
	return rt_frames_add(&writer->file.filling, type, message);
}

static struct rt_error *add_clock(struct rt_segment_writer *writer, uint64_t least_interval_ns)
{
	Rt__Clock clock = rt_clock_pair(writer->process.cycle_counter);
	if (clock.monotonic_ns - writer->last_clock_ns < least_interval_ns)
		return NULL;
	writer->last_clock_ns = clock.monotonic_ns;
	return add(writer, RT__MESSAGE_TYPE__MESSAGE_CLOCK, &clock.base);
}

static struct rt_error *begin_segment(struct rt_segment_writer *writer)
{
	const struct rt_segment_sink *sink = writer->sink;
	int fd = sink->create(sink->context, writer->process.id, writer->process.segment);
	RT_TRY(rt_frame_writer_open(&writer->file, sink->output, fd));
	RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_PROCESS, &writer->process.base));
	RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_CLOCK, &writer->first_clock.base));
	RT_TRY(add_clock(writer, 0));
	if (writer->probe_cost.ticks > 0)
		RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_PROBE_COST, &writer->probe_cost.base));
	RT_TRY(rt_frames_append(&writer->file.filling, &writer->definitions));
	writer->preamble_bytes = rt_frame_writer_size(&writer->file);
	/* By itself, so that a file on a disk that fills has somewhere to say what was lost. */
	rt_frame_writer_flush(&writer->file);
	return NULL;
}

static struct rt_error *end_segment(struct rt_segment_writer *writer, Rt__EndCause cause,
				    uint64_t ticks)
{
	struct rt_frame_writer *file = &writer->file;
	rt_frame_writer_sync(file);
	if (file->failure) {
		Rt__Gap gap = RT__GAP__INIT;
		gap.cause = RT__GAP_CAUSE__GAP_WRITE_FAILED;
		gap.lost_events = file->dropped_events + file->dropped_losses;
		gap.start_ticks = gap.end_ticks = ticks;
		RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_GAP, &gap.base));
	}
	RT_TRY(add_clock(writer, 0));
	Rt__End end = RT__END__INIT;
	end.cause = file->failure ? RT__END_CAUSE__END_WRITE_FAILED : cause;
	end.ticks = ticks;
	end.monotonic_ns = writer->last_clock_ns;
	RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_END, &end.base));
	rt_frame_writer_sync_last(file);
	writer->totals.bytes += file->stored_bytes;
	writer->totals.failure = writer->totals.failure ?: file->failure;
	writer->totals.events -= file->dropped_events;
	writer->totals.lost_events += file->dropped_events;
	rt_frame_writer_close(file);
	return NULL;
}

struct rt_error *rt_segment_writer_open(const struct rt_segment_sink *sink,
					const Rt__Process *process, const Rt__Clock *first_clock,
					struct rt_segment_writer **out)
{
	struct rt_segment_writer *writer = malloc(sizeof(*writer));
	if (!writer)
		return rt_error_no_memory();
	*writer = (struct rt_segment_writer){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.sink = sink,
		.process = *process,
		.first_clock = *first_clock,
		.probe_cost = RT__PROBE_COST__INIT,
	};
	struct rt_error *err = begin_segment(writer);
	if (err)
		rt_segment_writer_free(writer);
	else
		*out = writer;
	return err;
}

struct rt_error *rt_segment_writer_define(struct rt_segment_writer *writer, Rt__MessageType type,
					  const ProtobufCMessage *message)
{
	RT_LOCK(&writer->lock);
	RT_TRY(rt_frames_add(&writer->definitions, type, message));
	return add(writer, type, message);
}

static struct rt_error *describe(struct rt_segment_writer *writer, struct rt_written_thread *thread)
{
	if (thread->described_in == writer->process.segment + 1)
		return NULL;
	thread->described_in = writer->process.segment + 1;
	Rt__Thread message = RT__THREAD__INIT;
	message.id = thread->id;
	message.tid = thread->tid;
	message.name = rt_text_field(thread->name);
	return add(writer, RT__MESSAGE_TYPE__MESSAGE_THREAD, &message.base);
}

struct rt_error *rt_segment_writer_describe(struct rt_segment_writer *writer,
					    struct rt_written_thread *thread)
{
	RT_LOCK(&writer->lock);
	return describe(writer, thread);
}

static struct rt_error *roll_over_if_full(struct rt_segment_writer *writer, uint64_t ticks)
{
	struct rt_frame_writer *file = &writer->file;
	if (rt_frame_writer_size(file) - writer->preamble_bytes < writer->sink->segment_bytes)
		return NULL;
	/* After a failure there is no next segment: this one must count all that is dropped. */
	rt_frame_writer_sync(file);
	if (file->failure)
		return NULL;
	RT_TRY(end_segment(writer, RT__END_CAUSE__END_NEXT_SEGMENT, ticks));
	writer->process.segment++;
	return begin_segment(writer);
}

struct rt_error *rt_segment_writer_block(struct rt_segment_writer *writer,
					 struct rt_written_thread *thread, Rt__Events *events,
					 const Rt__Columns *columns)
{
	RT_LOCK(&writer->lock);
	RT_TRY(roll_over_if_full(writer, events->start_ticks));
	RT_TRY(describe(writer, thread));
	events->thread = thread->id;
	RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_EVENTS, &events->base));
	RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_COLUMNS, &columns->base));
	writer->file.filling.events += events->event_count;
	writer->totals.events += events->event_count;
	if (writer->file.filling.bytes.count >= FLUSH_BYTES) {
		RT_TRY(add_clock(writer, CLOCK_INTERVAL_NS));
		rt_frame_writer_flush(&writer->file);
	}
	return NULL;
}

struct rt_error *rt_segment_writer_gap(struct rt_segment_writer *writer,
				       struct rt_written_thread *thread, Rt__Gap *gap)
{
	RT_LOCK(&writer->lock);
	if (thread) {
		RT_TRY(describe(writer, thread));
		gap->thread = thread->id;
	}
	writer->file.filling.losses += gap->lost_events;
	writer->totals.lost_events += gap->lost_events;
	return add(writer, RT__MESSAGE_TYPE__MESSAGE_GAP, &gap->base);
}

struct rt_error *rt_segment_writer_probe_cost(struct rt_segment_writer *writer, double ticks,
					      double error_ticks)
{
	RT_LOCK(&writer->lock);
	if (ticks == writer->probe_cost.ticks && error_ticks == writer->probe_cost.error_ticks)
		return NULL;
	writer->probe_cost.ticks = ticks;
	writer->probe_cost.error_ticks = error_ticks;
	return add(writer, RT__MESSAGE_TYPE__MESSAGE_PROBE_COST, &writer->probe_cost.base);
}

struct rt_error *rt_segment_writer_sync(struct rt_segment_writer *writer)
{
	RT_LOCK(&writer->lock);
	if (writer->file.filling.bytes.count)
		RT_TRY(add_clock(writer, CLOCK_INTERVAL_NS));
	rt_frame_writer_sync(&writer->file);
	return NULL;
}

struct rt_error *rt_segment_writer_end(struct rt_segment_writer *writer, Rt__EndCause cause,
				       uint64_t ticks, struct rt_written_totals *out)
{
	RT_LOCK(&writer->lock);
	RT_TRY(end_segment(writer, cause, ticks));
	*out = writer->totals;
	return NULL;
}

void rt_segment_writer_free(struct rt_segment_writer *writer)
{
	rt_frame_writer_close(&writer->file);
	rt_vector_free(&writer->definitions.bytes);
	free(writer);
}
