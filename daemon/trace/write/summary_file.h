/*
 * Keeps one process's latest summary on disk. Each supersedes those before it, so a file is deleted
 * once a later one holds a whole summary. A failed write is only counted.
 */
#pragma once

#include "trace/write/segment_writer.h"

/* Zero it, set the first three fields, which it borrows, and `file.fd` to -1. */
struct rt_summary_file {
	const struct rt_segment_sink *sink;
	const Rt__Process *process;
	const Rt__Clock *first_clock;

	struct rt_frame_writer file;
	struct rt_segment_file granted;
	uint32_t next_segment;
	/* What the last summary that was stored holds; and how the last write went. */
	struct rt_written_totals stored;
};

/* A summary with what it needs beside it. It borrows all. */
struct rt_snapshot {
	const Rt__Summary *summary;
	const Rt__ProbeCost *probe_cost;
	/* For the process's last. Else NULL. */
	Rt__End *end;
};

RT_MUST_CHECK struct rt_error *rt_summary_file_write(struct rt_summary_file *file,
						     const struct rt_snapshot *snapshot);

/* Gives the totals, where events that are not in the last stored summary count as lost. */
struct rt_written_totals rt_summary_file_close(struct rt_summary_file *file, uint64_t all_events);

/* The same bytes that a file with just this summary would hold. */
RT_MUST_CHECK struct rt_error *rt_snapshot_as_segment(const Rt__Process *process,
						      const Rt__Clock *first_clock,
						      const struct rt_snapshot *snapshot,
						      struct rt_frames *out);

/* Makes the `definitions` column, which the caller frees. */
RT_MUST_CHECK struct rt_error *rt_summary_pack_definitions(const struct rt_frames *definitions,
							   ProtobufCBinaryData *out);
