/*
 * Writes one process's run of segments, and repeats in each what it needs to open alone. Any
 * thread may call it. Errors are for want of memory: a failed write is only counted, as the
 * traced program must go on. For a process that `is_summary` it makes no file, and only keeps the
 * definitions and the probe cost: see summary_file.h.
 */
#pragma once

#include "trace/write/history.h"

struct rt_segment_writer;

/* A file that a writer asks for. */
struct rt_segment_file {
	uint64_t process_id;
	uint32_t segment;
	/* It needs the first and would like the second, which the sink sets to what it may hold. */
	uint64_t least_bytes, bytes;
	/* The sink's own. */
	uint64_t grant;
	/* That of the file before it, if this has all but its end written; or 0. */
	uint64_t previous_grant;
	/* As it is settled: nothing in it is needed any more, and it is to be deleted. */
	bool is_obsolete;
};

/* The sums over all writers, so far. */
struct rt_segment_progress {
	_Atomic uint64_t events, lost_events;
};

/* Where segments go. It must outlive its writers. */
struct rt_segment_sink {
	struct rt_output *output;
	/* Gives a new, empty file, or a negative errno value. */
	int (*create)(void *context, struct rt_segment_file *file);
	/* Gets each file that has been closed. May be NULL. */
	void (*settle)(void *context, const struct rt_segment_file *file);
	void *context;
	/* A segment ends with the block that takes it past this size. */
	uint64_t segment_bytes;
	/*
	 * 0 if a file may grow freely. Else room is rationed: a process begins with this much, asks
	 * for more as it proves busy, and after a refusal asks again at each sync.
	 */
	uint64_t first_bytes;
	/* Unless 0, a segment that holds anything also ends at this age. */
	uint64_t segment_ns;
	/* May be NULL. */
	struct rt_segment_progress *progress;
};

/* What the writer keeps for each thread. Zero `described_in` when the name changes. */
struct rt_written_thread {
	uint32_t id, tid;
	char name[16];
	uint32_t described_in;
};

/* It borrows the name. */
Rt__Thread rt_written_thread_message(const struct rt_written_thread *thread);

struct rt_written_totals {
	uint64_t events, lost_events, bytes;
	/* Those of a flight recording that are in no window. */
	uint64_t expired_events;
	uint64_t compilations, lost_compilations;
	/* The errno value of a failed write. */
	int failure;
};

void rt_written_totals_add(struct rt_written_totals *sum, struct rt_written_totals more);

/*
 * `process` must outlive the writer; with the id 0, the segments are for rows. `first_clock` was
 * read before the process began.
 */
RT_MUST_CHECK struct rt_error *rt_segment_writer_open(const struct rt_segment_sink *sink,
						      const Rt__Process *process,
						      const Rt__Clock *first_clock,
						      struct rt_segment_writer **out);

/* A Module or Functions, which every later segment repeats. */
RT_MUST_CHECK struct rt_error *rt_segment_writer_define(struct rt_segment_writer *writer,
							Rt__MessageType type,
							const ProtobufCMessage *message);

/* Calls `read` with all the definitions so far, while no more can come. */
typedef struct rt_error *rt_definitions_reader(void *context, const struct rt_frames *definitions);
RT_MUST_CHECK struct rt_error *rt_segment_writer_read_definitions(struct rt_segment_writer *writer,
								  rt_definitions_reader *read,
								  void *context);
Rt__ProbeCost rt_segment_writer_last_probe_cost(struct rt_segment_writer *writer);

RT_MUST_CHECK struct rt_error *rt_segment_writer_describe(struct rt_segment_writer *writer,
							  struct rt_written_thread *thread);
RT_MUST_CHECK struct rt_error *rt_segment_writer_block(struct rt_segment_writer *writer,
						       struct rt_written_thread *thread,
						       Rt__Events *events,
						       const Rt__Columns *columns);

RT_MUST_CHECK struct rt_error *rt_segment_writer_jit(struct rt_segment_writer *writer,
						     const Rt__Jit *jit);

/*
 * For any message but a block that is about a time, so that a flight recording keeps it only within
 * a window. It may come late. `thread` may be NULL, here and for a gap.
 */
RT_MUST_CHECK struct rt_error *rt_segment_writer_timed(struct rt_segment_writer *writer,
						       struct rt_written_thread *thread,
						       Rt__MessageType type,
						       const ProtobufCMessage *message,
						       struct rt_timing timing);
RT_MUST_CHECK struct rt_error *rt_segment_writer_gap(struct rt_segment_writer *writer,
						     struct rt_written_thread *thread,
						     Rt__Gap *gap);

RT_MUST_CHECK struct rt_error *rt_segment_writer_probe_cost(struct rt_segment_writer *writer,
							    const Rt__ProbeCost *cost);

/* From here on, blocks and timed messages go to `history`, which must outlast the writer's end. */
void rt_segment_writer_divert(struct rt_segment_writer *writer, struct rt_history *history);

/* Writes what has been taken from there. */
RT_MUST_CHECK struct rt_error *rt_segment_writer_store(struct rt_segment_writer *writer,
						       const struct rt_chunk *chunk);

/* Appends what a first segment would begin with now, and gives the process's id. */
RT_MUST_CHECK struct rt_error *rt_segment_writer_copy_head(struct rt_segment_writer *writer,
							   uint64_t *process_id,
							   struct rt_frames *out);

/* The errno value that keeps it from writing now, or 0. */
int rt_segment_writer_failure(struct rt_segment_writer *writer);

/* Frames of Rows, each counted as an event. They go into the file at once. */
RT_MUST_CHECK struct rt_error *rt_segment_writer_rows(struct rt_segment_writer *writer,
						      const struct rt_frames *rows);

/* Puts all that was added so far in the file. */
RT_MUST_CHECK struct rt_error *rt_segment_writer_sync(struct rt_segment_writer *writer);

RT_MUST_CHECK struct rt_error *rt_segment_writer_end(struct rt_segment_writer *writer,
						     Rt__EndCause cause, uint64_t ticks,
						     struct rt_written_totals *out);

/* Has its file deleted as it ends, if that is the only one. */
void rt_segment_writer_discard(struct rt_segment_writer *writer);

/* Without rt_segment_writer_end(), the last segment reads as cut. */
void rt_segment_writer_free(struct rt_segment_writer *writer);
