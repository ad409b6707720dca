/* A collector, and the trace's `recording` file, which says what was run and how that went. */
#pragma once

#include "collect/collector.h"
#include "trace/write/recording_writer.h"

/* Zero it, set `recording_file.fd` to -1, and then the first three fields. */
struct rt_session {
	/* Gets each thing that the user should know, one at a time, on any thread. */
	void (*tell)(void *context, const char *text);
	void *context;
	/* The most that the `recording` file may hold. */
	uint64_t room;

	struct rt_collector *collector;
	struct rt_chooser *chooser;
	struct rt_output *output;
	pthread_mutex_t lock;
	struct rt_frame_writer recording_file;
	struct rt_frames heading;
	/* Later notices are only told. */
	bool has_ended;
};

struct rt_outcome {
	struct rt_written_totals written;
	/* See rt_chooser_has_failed(). */
	bool choice_failed;
};

/*
 * Takes `file`, the `recording` file or a negative errno value. Fills in the options' output,
 * heading and notice. Close the session even if this fails.
 */
RT_MUST_CHECK struct rt_error *rt_session_open(struct rt_session *session, int file,
					       char *const *command,
					       struct rt_collector_options options);

/* Consumes `what`, and accepts NULL. It goes into the trace, and is told. */
void rt_session_notice(struct rt_session *session, struct rt_error *what);

/* `is_whole`: every process has ended. `command` is NULL if the command's end is not known. */
struct rt_outcome rt_session_finish(struct rt_session *session, bool is_whole,
				    const struct rt_command_end *command);

/* Instead, for processes that run on, and whose patterns were checked beforehand. */
struct rt_written_totals rt_session_stop(struct rt_session *session);

void rt_session_close(struct rt_session *session);
