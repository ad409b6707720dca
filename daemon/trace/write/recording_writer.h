/* Writes a trace's `recording` file: what was run, what its reader should know, and how it ended.
 */
#pragma once

#include "trace/write/segment_writer.h"

struct rt_command_end {
	/* As waitpid gave it. */
	int wait_status;
	/* See End in trace.proto. */
	uint64_t mean_queued_ns;
};

/* Takes `fd`, as rt_frame_writer_open() does. Fails if nothing can be written; close it anyway. */
/* `copy` gets what is written. */
RT_MUST_CHECK struct rt_error *rt_recording_file_begin(struct rt_frame_writer *file,
						       struct rt_output *output, int fd,
						       char *const *command,
						       struct rt_frames *copy);

/* These do what they can on a full disk, and without memory. */
void rt_recording_file_notice(struct rt_frame_writer *file, const char *text);
/*
 * `command` is NULL if there was no command, or it has not ended. `written` is NULL if the
 * other files are whole.
 */
void rt_recording_file_end(struct rt_frame_writer *file, Rt__EndCause cause,
			   const struct rt_command_end *command,
			   const struct rt_written_totals *written);
