/*
 * Appends framed messages to one file of a trace, for one thread at a time. Once a write fails the
 * file is cut back to its last whole frame, and further messages are counted and dropped.
 */
#pragma once

#include <string.h>

#include "base/vector.h"
#include "proto/trace.pb-c.h"
#include "trace/text_field.h"
#include "trace/write/output.h"

/* Whole frames, the events that they store, and those that they report as lost. */
struct rt_frames {
	RT_VECTOR(uint8_t) bytes;
	uint64_t events, losses;
	/* The start of the first block among them; 0 if there is none. */
	uint64_t first_ticks;
};

struct rt_frame_writer {
	struct rt_output *output;
	int fd;
	struct rt_frames filling, writing;
	struct rt_write write;
	/* What is known to be in the file. */
	uint64_t stored_bytes;
	/* The errno value of the first failure, and the counts of the frames dropped since. */
	int failure;
	uint64_t dropped_events, dropped_losses, dropped_from_ticks;
};

RT_MUST_CHECK struct rt_error *rt_frames_add(struct rt_frames *frames, Rt__MessageType type,
					     const ProtobufCMessage *message);
RT_MUST_CHECK struct rt_error *rt_frames_append(struct rt_frames *frames,
						const struct rt_frames *more);
RT_MUST_CHECK struct rt_error *rt_frames_add_file_header(struct rt_frames *frames,
							 uint32_t required_features);

static inline void rt_frames_free(struct rt_frames *frames)
{
	rt_vector_free(&frames->bytes);
}

/* Those of the process's segments. */
uint32_t rt_required_features(const Rt__Process *process);

/* Takes `fd`, an empty file; or a negative errno value, which counts as a failed write. */
RT_MUST_CHECK struct rt_error *rt_frame_writer_open(struct rt_frame_writer *writer,
						    struct rt_output *output, int fd,
						    uint32_t required_features);

/* The file's size once all is written. */
uint64_t rt_frame_writer_size(const struct rt_frame_writer *writer);

/* Starts to write what has been added to `filling`. */
void rt_frame_writer_flush(struct rt_frame_writer *writer);

/* Writes what has been added, and waits for it. */
void rt_frame_writer_sync(struct rt_frame_writer *writer);

/* As sync, but tries even after a failure: the last few frames may fit where a block did not. */
void rt_frame_writer_sync_last(struct rt_frame_writer *writer);

/* Waits for the write under way, if any, and drops the rest. */
void rt_frame_writer_close(struct rt_frame_writer *writer);
