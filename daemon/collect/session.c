#include "collect/session.h"

#include <stdio.h>

#include "base/units.h"
#include "collect/launch/verdict.h"

enum {
	END_BYTES = 128,
	/* What processes have to say must leave room for the verdict. */
	VERDICT_BYTES = 8 << 10
};

static void write_notice(struct rt_session *session, const char *text, uint64_t spared_bytes)
{
	RT_LOCK(&session->lock);
	if (!session->has_ended &&
	    rt_frame_writer_size(&session->recording_file) + strlen(text) + spared_bytes <=
		    session->room)
		rt_recording_file_notice(&session->recording_file, text);
	session->tell(session->context, text);
}

static void notice_from_collector(void *context, const char *text)
{
	write_notice(context, text, VERDICT_BYTES);
}

void rt_session_notice(struct rt_session *session, struct rt_error *what)
{
	if (what)
		write_notice(session, rt_error_message(what), END_BYTES);
	rt_error_free(what);
}

static struct rt_error *begin_file(struct rt_session *session, int file, char *const *command)
{
	RT_CLEANUP(rt_close_fd) int fd = file;
	RT_TRY(rt_output_new(&session->output));
	struct rt_error *err = rt_recording_file_begin(&session->recording_file, session->output,
						       rt_take_fd(&fd), command, &session->heading);
	return err ? rt_error_advise(err, "free some space, or record elsewhere with -o") : NULL;
}

struct rt_error *rt_session_open(struct rt_session *session, int file, char *const *command,
				 struct rt_collector_options options)
{
	pthread_mutex_init(&session->lock, NULL);
	session->chooser = options.chooser;
	RT_TRY(begin_file(session, file, command));
	options.sink.output = session->output;
	options.heading = &session->heading;
	options.notice = notice_from_collector;
	options.context = session;
	return rt_collector_open(&options, &session->collector);
}

static struct rt_error *count_of(uint64_t count, const char *what)
{
	return count ? rt_error_new("%s: %s", what, rt_format_count(count).text) : NULL;
}

static struct rt_collector_status finish_collector(struct rt_session *session)
{
	rt_collector_finish(session->collector);
	struct rt_collector_status status = rt_collector_status(session->collector);
	rt_session_notice(session, count_of(status.refused, "processes that were refused"));
	rt_session_notice(session, count_of(status.unlisted, "rows of processes that were lost"));
	rt_session_notice(session, rt_missing_forks(&status));
	rt_session_notice(session, rt_missing_processes(&status));
	return status;
}

static void end_file(struct rt_session *session, Rt__EndCause cause,
		     const struct rt_command_end *command)
{
	struct rt_collector_status status = rt_collector_status(session->collector);
	rt_recording_file_end(&session->recording_file, cause, command,
			      status.written.failure || status.unlisted ? &status.written : NULL);
	session->has_ended = true;
}

struct rt_written_totals rt_session_stop(struct rt_session *session)
{
	struct rt_collector_status status = finish_collector(session);
	rt_session_notice(session, rt_recording_verdict(&status));
	end_file(session, RT__END_CAUSE__END_STOPPED, NULL);
	return status.written;
}

/* It is no fault, so the trace does not keep it for every reader to repeat. */
static void tell_of_processes(struct rt_session *session, const struct rt_collector_status *status)
{
	char text[256];
	snprintf(
		text, sizeof(text),
		"timed %s processes, which 'ringtrace report' shows; none has hooks or .NET, so to "
		"record a program's calls too, name it with --module",
		rt_format_count(status->processes).text);
	RT_LOCK(&session->lock);
	session->tell(session->context, text);
}

struct rt_outcome rt_session_finish(struct rt_session *session, bool is_whole,
				    const struct rt_command_end *command)
{
	struct rt_collector_status status = finish_collector(session);
	if (!is_whole)
		rt_session_notice(session,
				  rt_error_new("some of the command's processes outlived the "
					       "recording, and what they do from here on is not in "
					       "it"));
	size_t next = 0;
	for (struct rt_error *unmatched;
	     (unmatched = rt_chooser_next_unmatched(session->chooser, &next));)
		rt_session_notice(session, unmatched);
	bool choice_failed = rt_chooser_has_failed(session->chooser);
	if (rt_recording_has_only_processes(&status))
		tell_of_processes(session, &status);
	else if (!choice_failed || status.written.failure || !status.ended_with_hooks)
		rt_session_notice(session, rt_recording_verdict(&status));
	end_file(session, is_whole ? RT__END_CAUSE__END_EXITED : RT__END_CAUSE__END_STOPPED,
		 command);
	return (struct rt_outcome){status.written, choice_failed};
}

void rt_session_close(struct rt_session *session)
{
	if (session->collector)
		rt_collector_close(RT_TAKE(session->collector));
	rt_frame_writer_close(&session->recording_file);
	rt_frames_free(&session->heading);
	if (session->output)
		rt_output_free(RT_TAKE(session->output));
}
