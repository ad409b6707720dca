#include "trace/write/summary_file.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "trace/format.h"
#include "trace/write/clock_pair.h"
#include "trace/write/packed_column.h"

/* A new file costs more than a write, and under ringtraced it waits for the daemon. */
enum {
	SUMMARIES_IN_A_FILE = 4,
	LEAST_FILE_BYTES = 32 << 10
};

static struct rt_error *add_preamble(struct rt_frames *frames, const Rt__Process *process,
				     const Rt__Clock *first_clock)
{
	RT_TRY(rt_frames_add_file_header(frames, rt_required_features(process)));
	RT_TRY(rt_frames_add(frames, RT__MESSAGE_TYPE__MESSAGE_PROCESS, &process->base));
	return rt_frames_add(frames, RT__MESSAGE_TYPE__MESSAGE_CLOCK, &first_clock->base);
}

static struct rt_error *add_snapshot(struct rt_frames *frames, const Rt__Process *process,
				     const struct rt_snapshot *snapshot)
{
	Rt__Clock clock = rt_clock_pair(process->cycle_counter);
	RT_TRY(rt_frames_add(frames, RT__MESSAGE_TYPE__MESSAGE_CLOCK, &clock.base));
	RT_TRY(rt_frames_add(frames, RT__MESSAGE_TYPE__MESSAGE_PROBE_COST,
			     &snapshot->probe_cost->base));
	RT_TRY(rt_frames_add(frames, RT__MESSAGE_TYPE__MESSAGE_SUMMARY, &snapshot->summary->base));
	if (!snapshot->end)
		return NULL;
	snapshot->end->monotonic_ns = clock.monotonic_ns;
	return rt_frames_add(frames, RT__MESSAGE_TYPE__MESSAGE_END, &snapshot->end->base);
}

struct rt_error *rt_snapshot_as_segment(const Rt__Process *process, const Rt__Clock *first_clock,
					const struct rt_snapshot *snapshot, struct rt_frames *out)
{
	RT_TRY(add_preamble(out, process, first_clock));
	return add_snapshot(out, process, snapshot);
}

static void close_file(const struct rt_segment_sink *sink, struct rt_frame_writer *writer,
		       struct rt_segment_file granted, bool is_obsolete)
{
	bool was_made = writer->fd >= 0;
	rt_frame_writer_close(writer);
	granted.is_obsolete = is_obsolete;
	if (was_made && sink->settle)
		sink->settle(sink->context, &granted);
}

/* Empties `frames`, and gives an errno value or 0. */
static int write_frames(struct rt_frame_writer *writer, struct rt_frames *frames)
{
	writer->filling = *frames;
	*frames = (struct rt_frames){0};
	rt_frame_writer_sync(writer);
	rt_frames_free(&writer->filling);
	rt_frames_free(&writer->writing);
	return writer->failure;
}

static struct rt_error *replace_file(struct rt_summary_file *file,
				     const struct rt_snapshot *snapshot)
{
	const struct rt_segment_sink *sink = file->sink;
	Rt__Process process = *file->process;
	process.segment = file->next_segment;
	RT_CLEANUP(rt_frames_free) struct rt_frames frames = {0};
	RT_TRY(rt_snapshot_as_segment(&process, file->first_clock, snapshot, &frames));
	uint64_t bytes = frames.bytes.count;
	struct rt_segment_file granted = {
		.process_id = process.id,
		.segment = process.segment,
		.least_bytes = bytes,
		.bytes = snapshot->end ? bytes : MAX(bytes * SUMMARIES_IN_A_FILE, LEAST_FILE_BYTES),
	};
	int fd = sink->create(sink->context, &granted);
	struct rt_frame_writer next = {.output = sink->output, .fd = fd, .failure = MAX(-fd, 0)};
	file->stored.failure = write_frames(&next, &frames);
	if (file->stored.failure) {
		close_file(sink, &next, granted, true);
		return NULL;
	}
	close_file(sink, &file->file, file->granted, true);
	file->file = next;
	file->granted = granted;
	file->next_segment++;
	return NULL;
}

static struct rt_error *append(struct rt_summary_file *file, const struct rt_snapshot *snapshot,
			       bool *is_stored)
{
	RT_CLEANUP(rt_frames_free) struct rt_frames frames = {0};
	RT_TRY(add_snapshot(&frames, file->process, snapshot));
	*is_stored = file->file.stored_bytes + frames.bytes.count <= file->granted.bytes &&
		     !write_frames(&file->file, &frames);
	return NULL;
}

static void count_stored(struct rt_summary_file *file, const Rt__Summary *summary)
{
	struct rt_written_totals now = {.bytes = file->file.stored_bytes};
	for (size_t i = 0; i < summary->n_threads; i++)
		now.events += summary->threads[i]->events;
	for (size_t i = 0; i < summary->n_gaps; i++)
		now.lost_events += summary->gaps[i]->lost_events;
	if (file->sink->progress) {
		file->sink->progress->events += now.events - file->stored.events;
		file->sink->progress->lost_events += now.lost_events - file->stored.lost_events;
	}
	file->stored = now;
}

struct rt_error *rt_summary_file_write(struct rt_summary_file *file,
				       const struct rt_snapshot *snapshot)
{
	bool is_stored = false;
	/* The last goes in a file of its own, unless the disk has no room for another. */
	if (!snapshot->end && file->file.fd >= 0)
		RT_TRY(append(file, snapshot, &is_stored));
	if (!is_stored) {
		RT_TRY(replace_file(file, snapshot));
		is_stored = !file->stored.failure;
	}
	if (!is_stored && snapshot->end && file->file.fd >= 0)
		RT_TRY(append(file, snapshot, &is_stored));
	if (is_stored)
		count_stored(file, snapshot->summary);
	return NULL;
}

struct rt_written_totals rt_summary_file_close(struct rt_summary_file *file, uint64_t all_events)
{
	close_file(file->sink, &file->file, file->granted, false);
	uint64_t unstored = all_events - file->stored.events - file->stored.lost_events;
	file->stored.lost_events += unstored;
	if (file->sink->progress)
		file->sink->progress->lost_events += unstored;
	return file->stored;
}

struct rt_error *rt_summary_pack_definitions(const struct rt_frames *definitions,
					     ProtobufCBinaryData *out)
{
	RT_CLEANUP(rt_vector_free) rt_byte_column column = {0};
	struct rt_frame_header header;
	for (size_t at = 0; at < definitions->bytes.count; at += sizeof(header) + header.size) {
		const uint8_t *frame = definitions->bytes.items + at;
		memcpy(&header, frame, sizeof(header));
		RT_TRY(rt_column_add_varints(&column, (uint64_t[]){header.type, header.size}, 2));
		RT_TRY(RT_VECTOR_RESERVE(&column, column.count + header.size));
		memcpy(column.items + column.count, frame + sizeof(header), header.size);
		column.count += header.size;
	}
	return rt_column_compress(&column, out);
}
