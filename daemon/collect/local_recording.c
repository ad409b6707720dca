#include "collect/local_recording.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/cleanup.h"
#include "collect/heirs.h"
#include "collect/verdict.h"
#include "proto/clock.h"
#include "proto/handshake.h"
#include "trace/new_directory.h"
#include "trace/recording_writer.h"

/* How long descendants without hooks get to start a program that has them. */
enum {
	GRACE_NS = 1000000000,
	RECHECK_MS = 20,
	MESSAGE_BYTES = 256
};

struct session {
	struct rt_local_recording *request;
	char socket_name[32];
	struct rt_environment environment;
	struct rt_output *output;
	pthread_mutex_t lock;
	struct rt_frame_writer recording_file;
	struct rt_collector *collector;
};

static void close_session(struct session *session)
{
	if (session->collector)
		rt_collector_close(session->collector);
	rt_frame_writer_close(&session->recording_file);
	if (session->output)
		rt_output_free(session->output);
	rt_environment_free(&session->environment);
}

static int create_segment(void *context, uint64_t process_id, uint32_t segment)
{
	const struct session *session = context;
	return rt_trace_create_segment_file(session->request->directory, process_id, segment);
}

static void notice(void *context, const char *text)
{
	struct session *session = context;
	RT_LOCK(&session->lock);
	rt_recording_file_notice(&session->recording_file, text);
	session->request->tell(text);
}

static void notice_and_free(struct session *session, struct rt_error *what)
{
	if (what)
		notice(session, rt_error_message(what));
	rt_error_free(what);
}

static struct rt_error *open_session(struct session *session)
{
	struct rt_local_recording *request = session->request;
	/* Anyone can see and reach an abstract socket. Only our descendants know the ticket. */
	uint64_t random[2];
	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return rt_error_system(errno, "cannot get random numbers");
	snprintf(session->socket_name, sizeof(session->socket_name), "@ringtrace-%016" PRIx64,
		 random[0]);
	request->agent.socket_name = session->socket_name;
	request->agent.ticket = random[1];
	request->agent.collector_uid = geteuid();
	request->agent.choice = rt_chooser_text(request->chooser);
	RT_TRY(rt_environment_make(&request->agent, &session->environment));

	RT_TRY(rt_output_new(&session->output));
	struct rt_error *err = rt_recording_file_begin(
		&session->recording_file, session->output,
		rt_trace_create_recording_file(request->directory), request->command);
	if (err)
		return rt_error_advise(err, "free some space, or record elsewhere with -o");
	const struct rt_collector_options options = {
		.socket_name = session->socket_name,
		.ticket = request->agent.ticket,
		.sink = {session->output, create_segment, session, request->segment_bytes},
		.chooser = request->chooser,
		.notice = notice,
		.context = session,
	};
	return rt_collector_open(&options, &session->collector);
}

static void dispatch(struct session *session, struct rt_launch *launch, int timeout_ms)
{
	struct pollfd sources[] = {
		{.fd = launch->signal_fd, .events = POLLIN},
		{.fd = rt_collector_fd(session->collector), .events = POLLIN},
	};
	poll(sources, RT_COUNT(sources), timeout_ms);
	rt_launch_dispatch(launch);
	rt_collector_dispatch(session->collector);
}

/* Looks in /proc first: a process that ends before that has greeted us, and so has its parent. */
static bool all_have_ended(struct session *session, struct rt_launch *launch)
{
	char variable[64];
	snprintf(variable, sizeof(variable), RT_SOCKET_VARIABLE "=%s", session->socket_name);
	uint64_t known = rt_collector_status(session->collector).processes;
	if (rt_count_heirs(variable))
		return false;
	dispatch(session, launch, 0);
	return rt_collector_status(session->collector).processes == known;
}

/* A build may leave a server behind. That is worth waiting for only if it has calls to record. */
static bool follow_descendants(struct session *session, struct rt_launch *launch)
{
	const uint64_t began = rt_clock_ns(CLOCK_MONOTONIC);
	uint64_t quiet_since = began;
	bool has_told = false;
	while (!launch->interrupted) {
		struct rt_collector_status status = rt_collector_status(session->collector);
		if (!status.running && all_have_ended(session, launch))
			return true;
		uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
		if (status.running_with_hooks)
			quiet_since = now;
		else if (now - quiet_since > GRACE_NS)
			break;
		if (status.running_with_hooks && now - began > GRACE_NS && !has_told) {
			char text[MESSAGE_BYTES];
			snprintf(text, sizeof(text),
				 "the command has ended, but process %d is still being recorded; "
				 "press "
				 "Ctrl-C to leave it running untraced",
				 status.running_pid);
			session->request->tell(text);
			has_told = true;
		}
		dispatch(session, launch, status.running_with_hooks ? -1 : RECHECK_MS);
	}
	return false;
}

struct rt_error *rt_record_locally(struct rt_local_recording *request, struct rt_launch *launch,
				   struct rt_written_totals *out)
{
	RT_CLEANUP(close_session)
	struct session session = {
		.request = request,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.recording_file = {.fd = -1},
	};
	RT_TRY(open_session(&session));
	RT_TRY(rt_launch_start(launch, request->command, &session.environment));
	while (!launch->has_exited)
		dispatch(&session, launch, -1);
	bool is_whole = follow_descendants(&session, launch);
	rt_collector_finish(session.collector);

	if (!is_whole)
		notice(&session, "some of the command's processes outlived the recording, and what "
				 "they do from here on is not in it");
	struct rt_collector_status status = rt_collector_status(session.collector);
	size_t next = 0;
	for (struct rt_error *unmatched;
	     (unmatched = rt_chooser_next_unmatched(request->chooser, &next));)
		notice_and_free(&session, unmatched);
	if (!rt_chooser_has_failed(request->chooser) || status.written.failure ||
	    !status.ended_with_hooks)
		notice_and_free(&session, rt_recording_verdict(&status));
	rt_recording_file_end(&session.recording_file,
			      is_whole ? RT__END_CAUSE__END_EXITED : RT__END_CAUSE__END_STOPPED,
			      &launch->wait_status);
	*out = status.written;
	return NULL;
}
