#include "trace/write/segment_writer.h"

#include <errno.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "proto/clock.h"
#include "trace/write/clock_pair.h"

enum {
	FLUSH_BYTES = 128 << 10,
	CLOCK_INTERVAL_NS = 1000000000,
	/* Holds a file's header or its end, with the clocks, a thread, a gap and the framing. */
	SMALL_FRAMES_BYTES = 512,
	GROWTH = 4
};

struct rt_segment_writer {
	pthread_mutex_t lock, turnstile;
	const struct rt_segment_sink *sink;
	Rt__Process process;
	Rt__Clock first_clock;
	uint64_t last_clock_ns;
	Rt__ProbeCost probe_cost;
	struct rt_frames definitions;
	/* NULL unless it is diverted. The probe cost then waits for the next chunk that is stored.
	 */
	struct rt_history *history;
	bool owes_probe_cost, is_discarded;

	struct rt_frame_writer file;
	struct rt_segment_file granted;
	uint64_t begun_ns;
	uint32_t files_begun;
	/* The file's dropped events that are in `totals` already. */
	uint64_t dropped_counted;
	/* What the last segment dropped, if it had no room even to say so. */
	uint64_t untold;
	/* The size of what the segment had to repeat, which does not count against it. */
	uint64_t preamble_bytes;
	struct rt_written_totals totals;
};

/* A mutex lets its last holder take it again, so the saving of a window would starve the draining.
 */
static pthread_mutex_t *take_turn(struct rt_segment_writer *writer)
{
	RT_LOCK(&writer->turnstile);
	return rt_lock(&writer->lock);
}

#define TAKE_TURN(writer) \
	RT_CLEANUP(rt_unlock) __attribute__((unused)) pthread_mutex_t *held = take_turn(writer)

void rt_written_totals_add(struct rt_written_totals *sum, struct rt_written_totals more)
{
	sum->events += more.events;
	sum->lost_events += more.lost_events;
	sum->expired_events += more.expired_events;
	sum->bytes += more.bytes;
	sum->compilations += more.compilations;
	sum->lost_compilations += more.lost_compilations;
	sum->failure = sum->failure ?: more.failure;
}

static struct rt_error *add(struct rt_segment_writer *writer, Rt__MessageType type,
			    const ProtobufCMessage *message)
{
	return writer->process.is_summary ? NULL
					  : rt_frames_add(&writer->file.filling, type, message);
}

static struct rt_error *add_clock(struct rt_segment_writer *writer, uint64_t least_interval_ns)
{
	Rt__Clock clock = rt_clock_pair(writer->process.cycle_counter);
	if (clock.monotonic_ns - writer->last_clock_ns < least_interval_ns)
		return NULL;
	writer->last_clock_ns = clock.monotonic_ns;
	return writer->process.id ? add(writer, RT__MESSAGE_TYPE__MESSAGE_CLOCK, &clock.base)
				  : NULL;
}

static void count(struct rt_segment_writer *writer, uint64_t events, uint64_t lost_events)
{
	writer->totals.events += events;
	writer->totals.lost_events += lost_events;
	if (writer->sink->progress) {
		writer->sink->progress->events += events;
		writer->sink->progress->lost_events += lost_events;
	}
}

static void count_dropped(struct rt_segment_writer *writer)
{
	uint64_t dropped = writer->file.dropped_events - writer->dropped_counted;
	writer->dropped_counted += dropped;
	count(writer, -dropped, dropped);
}

static uint64_t content_bytes(const struct rt_segment_writer *writer)
{
	uint64_t size = rt_frame_writer_size(&writer->file);
	return size - MIN(size, writer->preamble_bytes);
}

/* For the segment after the present one, if that was ever made. */
static int create_file(const struct rt_segment_writer *writer, uint64_t coming_bytes,
		       struct rt_segment_file *out)
{
	const struct rt_segment_sink *sink = writer->sink;
	uint64_t repeated = protobuf_c_message_get_packed_size(&writer->process.base) +
			    writer->definitions.bytes.count + 2UL * SMALL_FRAMES_BYTES;
	uint64_t wanted =
		MIN(MAX(GROWTH * content_bytes(writer), sink->first_bytes), sink->segment_bytes);
	*out = (struct rt_segment_file){
		.process_id = writer->process.id,
		.segment = writer->process.segment + (writer->file.fd >= 0),
		.least_bytes = repeated + coming_bytes,
		.bytes = sink->first_bytes ? repeated + MAX(wanted, coming_bytes) : UINT64_MAX,
		.previous_grant = writer->file.failure ? 0 : writer->granted.grant,
	};
	return sink->create(sink->context, out);
}

static struct rt_error *add_preamble(const struct rt_segment_writer *writer,
				     const Rt__Process *process, struct rt_frames *out)
{
	const Rt__Clock clock = rt_clock_pair(process->cycle_counter);
	RT_TRY(rt_frames_add(out, RT__MESSAGE_TYPE__MESSAGE_PROCESS, &process->base));
	RT_TRY(rt_frames_add(out, RT__MESSAGE_TYPE__MESSAGE_CLOCK, &writer->first_clock.base));
	RT_TRY(rt_frames_add(out, RT__MESSAGE_TYPE__MESSAGE_CLOCK, &clock.base));
	if (writer->probe_cost.ticks > 0)
		RT_TRY(rt_frames_add(out, RT__MESSAGE_TYPE__MESSAGE_PROBE_COST,
				     &writer->probe_cost.base));
	return rt_frames_append(out, &writer->definitions);
}

static struct rt_error *begin_segment(struct rt_segment_writer *writer,
				      const struct rt_segment_file *granted, int fd)
{
	writer->granted = *granted;
	writer->process.segment = granted->segment;
	writer->begun_ns = writer->last_clock_ns = rt_clock_ns(CLOCK_MONOTONIC);
	writer->files_begun++;
	RT_TRY(rt_frame_writer_open(&writer->file, writer->sink->output, fd,
				    rt_required_features(&writer->process)));
	if (writer->process.id)
		RT_TRY(add_preamble(writer, &writer->process, &writer->file.filling));
	writer->preamble_bytes = rt_frame_writer_size(&writer->file);
	/* By itself, so that a file on a disk that fills has somewhere to say what was lost. */
	rt_frame_writer_flush(&writer->file);
	return NULL;
}

static void close_file(struct rt_segment_writer *writer)
{
	bool was_made = writer->file.fd >= 0;
	rt_frame_writer_close(&writer->file);
	writer->granted.is_obsolete |= !writer->file.stored_bytes;
	if (was_made && writer->sink->settle)
		writer->sink->settle(writer->sink->context, &writer->granted);
}

static struct rt_error *add_dropped(struct rt_segment_writer *writer, uint64_t events,
				    uint64_t ticks)
{
	Rt__Gap gap = RT__GAP__INIT;
	gap.cause = RT__GAP_CAUSE__GAP_WRITE_FAILED;
	gap.lost_events = events;
	gap.start_ticks = writer->file.dropped_from_ticks ?: ticks;
	gap.end_ticks = ticks;
	return writer->process.id ? add(writer, RT__MESSAGE_TYPE__MESSAGE_GAP, &gap.base) : NULL;
}

static struct rt_error *end_segment(struct rt_segment_writer *writer, Rt__EndCause cause,
				    uint64_t ticks)
{
	struct rt_frame_writer *file = &writer->file;
	rt_frame_writer_sync(file);
	const uint64_t dropped = file->dropped_events + file->dropped_losses;
	const uint64_t stored_before = file->stored_bytes;
	if (file->failure)
		RT_TRY(add_dropped(writer, dropped, ticks));
	RT_TRY(add_clock(writer, 0));
	Rt__End end = RT__END__INIT;
	end.cause = file->failure ? RT__END_CAUSE__END_WRITE_FAILED : cause;
	end.ticks = ticks;
	end.monotonic_ns = writer->last_clock_ns;
	RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_END, &end.base));
	rt_frame_writer_sync_last(file);
	writer->untold = file->stored_bytes == stored_before ? dropped : 0;
	writer->totals.bytes += file->stored_bytes;
	writer->totals.failure = writer->totals.failure ?: file->failure;
	count_dropped(writer);
	close_file(writer);
	return NULL;
}

/* Gives the errno value in `*refusal` if there is no next segment; the present one stays open. */
static struct rt_error *roll_over(struct rt_segment_writer *writer, uint64_t coming_bytes,
				  int *refusal)
{
	/* A file that took no byte goes first, so that the next has its number. */
	if (writer->file.failure && !writer->file.stored_bytes) {
		rt_frame_writer_sync(&writer->file);
		close_file(writer);
	}
	struct rt_segment_file next;
	RT_CLEANUP(rt_close_fd) int fd = create_file(writer, coming_bytes, &next);
	*refusal = MAX(-fd, 0);
	if (*refusal)
		return NULL;
	uint64_t ticks = rt_ticks(writer->process.cycle_counter);
	RT_TRY(end_segment(writer, RT__END_CAUSE__END_NEXT_SEGMENT, ticks));
	writer->dropped_counted = 0;
	RT_TRY(begin_segment(writer, &next, rt_take_fd(&fd)));
	writer->file.filling.losses += writer->untold;
	return writer->untold ? add_dropped(writer, writer->untold, ticks) : NULL;
}

/* After a failure there is no next segment: this one must count all that is dropped. */
static struct rt_error *roll_over_or_fail(struct rt_segment_writer *writer, uint64_t coming_bytes)
{
	struct rt_frame_writer *file = &writer->file;
	rt_frame_writer_sync(file);
	int refusal = 0;
	if (!file->failure)
		RT_TRY(roll_over(writer, coming_bytes, &refusal));
	file->failure = file->failure ?: refusal;
	return NULL;
}

static struct rt_error *make_room(struct rt_segment_writer *writer, uint64_t bytes)
{
	uint64_t size = rt_frame_writer_size(&writer->file) + bytes + SMALL_FRAMES_BYTES;
	return size > writer->granted.bytes ? roll_over_or_fail(writer, bytes) : NULL;
}

static struct rt_error *make_room_for_content(struct rt_segment_writer *writer, uint64_t bytes)
{
	return content_bytes(writer) >= writer->sink->segment_bytes
		       ? roll_over_or_fail(writer, bytes)
		       : make_room(writer, bytes);
}

static struct rt_error *roll_over_if_due(struct rt_segment_writer *writer, uint64_t coming_bytes)
{
	const struct rt_segment_sink *sink = writer->sink;
	bool is_old = sink->segment_ns && content_bytes(writer) &&
		      rt_clock_ns(CLOCK_MONOTONIC) - writer->begun_ns >= sink->segment_ns;
	int failure = writer->file.failure;
	bool may_recover = failure == ENOSPC || failure == EDQUOT || (failure && sink->first_bytes);
	return is_old || may_recover ? roll_over(writer, coming_bytes, &(int){0}) : NULL;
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
		.turnstile = PTHREAD_MUTEX_INITIALIZER,
		.sink = sink,
		.process = *process,
		.first_clock = *first_clock,
		.probe_cost = RT__PROBE_COST__INIT,
		.file.fd = -1,
		.granted.bytes = UINT64_MAX,
	};
	if (process->is_summary) {
		*out = writer;
		return NULL;
	}
	struct rt_segment_file first;
	int fd = create_file(writer, 0, &first);
	struct rt_error *err = begin_segment(writer, &first, fd);
	if (err)
		rt_segment_writer_free(writer);
	else
		*out = writer;
	return err;
}

struct rt_error *rt_segment_writer_define(struct rt_segment_writer *writer, Rt__MessageType type,
					  const ProtobufCMessage *message)
{
	TAKE_TURN(writer);
	RT_TRY(make_room(writer, protobuf_c_message_get_packed_size(message)));
	RT_TRY(rt_frames_add(&writer->definitions, type, message));
	return add(writer, type, message);
}

struct rt_error *rt_segment_writer_read_definitions(struct rt_segment_writer *writer,
						    rt_definitions_reader *read, void *context)
{
	TAKE_TURN(writer);
	return read(context, &writer->definitions);
}

Rt__ProbeCost rt_segment_writer_last_probe_cost(struct rt_segment_writer *writer)
{
	TAKE_TURN(writer);
	return writer->probe_cost;
}

Rt__Thread rt_written_thread_message(const struct rt_written_thread *thread)
{
	Rt__Thread message = RT__THREAD__INIT;
	message.id = thread->id;
	message.tid = thread->tid;
	message.name = rt_text_field(thread->name);
	return message;
}

static struct rt_error *describe(struct rt_segment_writer *writer, struct rt_written_thread *thread)
{
	if (thread->described_in == writer->files_begun)
		return NULL;
	thread->described_in = writer->files_begun;
	Rt__Thread message = rt_written_thread_message(thread);
	return add(writer, RT__MESSAGE_TYPE__MESSAGE_THREAD, &message.base);
}

struct rt_error *rt_segment_writer_describe(struct rt_segment_writer *writer,
					    struct rt_written_thread *thread)
{
	TAKE_TURN(writer);
	RT_TRY(make_room(writer, 0));
	return describe(writer, thread);
}

/* For frames that have just been added. */
static struct rt_error *note_added(struct rt_segment_writer *writer, uint64_t events,
				   struct rt_timing timing)
{
	struct rt_frames *filling = &writer->file.filling;
	filling->events += events;
	filling->losses += timing.losses;
	if (events && !filling->first_ticks)
		filling->first_ticks = timing.start_ticks;
	count(writer, events, timing.losses);
	if (filling->bytes.count >= FLUSH_BYTES) {
		RT_TRY(add_clock(writer, CLOCK_INTERVAL_NS));
		rt_frame_writer_flush(&writer->file);
	}
	return NULL;
}

struct rt_error *rt_segment_writer_block(struct rt_segment_writer *writer,
					 struct rt_written_thread *thread, Rt__Events *events,
					 const Rt__Columns *columns)
{
	if (writer->history) {
		struct rt_chunk *chunk;
		RT_TRY(rt_chunk_of_block(thread, events, columns, &chunk));
		rt_history_add(writer->history, chunk);
		return NULL;
	}
	TAKE_TURN(writer);
	uint64_t bytes = protobuf_c_message_get_packed_size(&events->base) +
			 protobuf_c_message_get_packed_size(&columns->base);
	RT_TRY(make_room_for_content(writer, bytes));
	RT_TRY(describe(writer, thread));
	events->thread = thread->id;
	RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_EVENTS, &events->base));
	RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_COLUMNS, &columns->base));
	return note_added(writer, events->event_count,
			  (struct rt_timing){.start_ticks = events->start_ticks});
}

void rt_segment_writer_divert(struct rt_segment_writer *writer, struct rt_history *history)
{
	writer->history = history;
}

struct rt_error *rt_segment_writer_store(struct rt_segment_writer *writer,
					 const struct rt_chunk *chunk)
{
	TAKE_TURN(writer);
	RT_TRY(make_room_for_content(writer, chunk->size));
	if (writer->owes_probe_cost)
		RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_PROBE_COST, &writer->probe_cost.base));
	writer->owes_probe_cost = false;
	const struct rt_frames frames = {.bytes = {(uint8_t *)chunk->frames, chunk->size, 0}};
	RT_TRY(rt_frames_append(&writer->file.filling, &frames));
	return note_added(writer, chunk->events, chunk->timing);
}

struct rt_error *rt_segment_writer_copy_head(struct rt_segment_writer *writer, uint64_t *process_id,
					     struct rt_frames *out)
{
	TAKE_TURN(writer);
	Rt__Process first = writer->process;
	first.segment = 0;
	*process_id = first.id;
	RT_TRY(rt_frames_add_file_header(out, rt_required_features(&first)));
	return add_preamble(writer, &first, out);
}

int rt_segment_writer_failure(struct rt_segment_writer *writer)
{
	TAKE_TURN(writer);
	return writer->file.failure;
}

struct rt_error *rt_segment_writer_jit(struct rt_segment_writer *writer, const Rt__Jit *jit)
{
	TAKE_TURN(writer);
	RT_TRY(make_room_for_content(writer, protobuf_c_message_get_packed_size(&jit->base)));
	*(writer->file.failure ? &writer->totals.lost_compilations
			       : &writer->totals.compilations) += jit->n_compilations;
	writer->totals.lost_compilations += jit->lost_compilations;
	RT_TRY(add(writer, RT__MESSAGE_TYPE__MESSAGE_JIT, &jit->base));
	rt_frame_writer_flush(&writer->file);
	return NULL;
}

struct rt_error *rt_segment_writer_timed(struct rt_segment_writer *writer,
					 struct rt_written_thread *thread, Rt__MessageType type,
					 const ProtobufCMessage *message, struct rt_timing timing)
{
	if (writer->history) {
		struct rt_chunk *chunk;
		RT_TRY(rt_chunk_of_message(thread, type, message, timing, &chunk));
		rt_history_add(writer->history, chunk);
		return NULL;
	}
	TAKE_TURN(writer);
	RT_TRY(make_room(writer, protobuf_c_message_get_packed_size(message)));
	if (thread)
		RT_TRY(describe(writer, thread));
	RT_TRY(add(writer, type, message));
	return note_added(writer, 0, timing);
}

struct rt_error *rt_segment_writer_gap(struct rt_segment_writer *writer,
				       struct rt_written_thread *thread, Rt__Gap *gap)
{
	gap->thread = thread ? thread->id : 0;
	return rt_segment_writer_timed(writer, thread, RT__MESSAGE_TYPE__MESSAGE_GAP, &gap->base,
				       (struct rt_timing){gap->start_ticks,
							  MAX(gap->start_ticks, gap->end_ticks),
							  gap->lost_events});
}

struct rt_error *rt_segment_writer_probe_cost(struct rt_segment_writer *writer,
					      const Rt__ProbeCost *cost)
{
	TAKE_TURN(writer);
	const Rt__ProbeCost *last = &writer->probe_cost;
	if (cost->ticks == last->ticks && cost->error_ticks == last->error_ticks &&
	    cost->untimed_ticks == last->untimed_ticks &&
	    cost->untimed_error_ticks == last->untimed_error_ticks)
		return NULL;
	writer->probe_cost = *cost;
	writer->owes_probe_cost = writer->history != NULL;
	if (writer->owes_probe_cost)
		return NULL;
	RT_TRY(make_room(writer, 0));
	return add(writer, RT__MESSAGE_TYPE__MESSAGE_PROBE_COST, &writer->probe_cost.base);
}

struct rt_error *rt_segment_writer_rows(struct rt_segment_writer *writer,
					const struct rt_frames *rows)
{
	TAKE_TURN(writer);
	RT_TRY(roll_over_if_due(writer, rows->bytes.count));
	RT_TRY(make_room(writer, rows->bytes.count));
	RT_TRY(rt_frames_append(&writer->file.filling, rows));
	writer->file.filling.events += rows->events;
	count(writer, rows->events, 0);
	rt_frame_writer_sync(&writer->file);
	return NULL;
}

struct rt_error *rt_segment_writer_sync(struct rt_segment_writer *writer)
{
	TAKE_TURN(writer);
	if (writer->file.filling.bytes.count)
		RT_TRY(add_clock(writer, CLOCK_INTERVAL_NS));
	rt_frame_writer_sync(&writer->file);
	count_dropped(writer);
	return roll_over_if_due(writer, writer->file.failure ? writer->sink->first_bytes : 0);
}

struct rt_error *rt_segment_writer_end(struct rt_segment_writer *writer, Rt__EndCause cause,
				       uint64_t ticks, struct rt_written_totals *out)
{
	TAKE_TURN(writer);
	writer->granted.is_obsolete = writer->is_discarded && writer->files_begun == 1;
	RT_TRY(end_segment(writer, cause, ticks));
	*out = writer->totals;
	if (writer->granted.is_obsolete)
		out->bytes = 0;
	if (writer->history)
		out->expired_events = rt_history_unsaved(writer->history);
	return NULL;
}

void rt_segment_writer_discard(struct rt_segment_writer *writer)
{
	TAKE_TURN(writer);
	writer->is_discarded = true;
}

void rt_segment_writer_free(struct rt_segment_writer *writer)
{
	close_file(writer);
	rt_vector_free(&writer->definitions.bytes);
	free(writer);
}
