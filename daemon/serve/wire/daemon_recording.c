#include "serve/wire/daemon_recording.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>

#include "base/fd_passing.h"
#include "proto/control.pb-c.h"
#include "proto/handshake.h"
#include "serve/wire/client.h"
#include "serve/wire/flight_text.h"
#include "serve/wire/packet.h"

enum {
	MOST_COMMAND_BYTES = 32 << 10
};

struct line {
	struct rt_recorder recorder;
	/* One of the two. */
	struct rt_launch *launch;
	const struct rt_attacher *attacher;
	void (*tell)(const char *text);
	bool has_status;
	struct rt_collector_status status;
	struct rt_daemon_outcome *out;
};

static void hang_up(struct line *line)
{
	rt_close_fd(&line->recorder.fd);
}

static void take_news(struct line *line, const Rt__LauncherNews *news)
{
	if (news->kind == RT__LAUNCHER_NEWS__KIND__NOTICE) {
		line->tell(news->notice);
	} else if (news->kind == RT__LAUNCHER_NEWS__KIND__STATUS) {
		line->has_status = true;
		line->status = (struct rt_collector_status){
			.processes = news->processes,
			.running = news->running,
			.running_with_hooks = news->running_with_hooks,
			.running_pid = (pid_t)news->running_pid,
		};
	} else if (news->kind == RT__LAUNCHER_NEWS__KIND__OUTCOME) {
		line->out->is_known = true;
		line->out->outcome = (struct rt_outcome){
			{.events = news->events,
			 .lost_events = news->lost_events,
			 .expired_events = news->expired_events,
			 .compilations = news->compilations,
			 .lost_compilations = news->lost_compilations,
			 .bytes = news->bytes},
			news->choice_failed,
		};
		hang_up(line);
	}
}

static void dispatch(void *context)
{
	struct line *line = context;
	while (line->recorder.fd >= 0) {
		RT_CLEANUP(rt_wire_free) Rt__LauncherNews *news = NULL;
		RT_CLEANUP(rt_close_fd) int unwanted = -1;
		struct rt_error *err = rt_packet_receive(
			line->recorder.fd, &rt__launcher_news__descriptor, &news, &unwanted);
		if (err)
			hang_up(line);
		rt_error_free(err);
		if (!news)
			return;
		take_news(line, news);
	}
}

/* If it cannot be sent, the collector hangs up, or has. */
static void ask_and_wait(struct line *line, const Rt__LauncherAsk *ask, const bool *answered)
{
	struct rt_error *err = rt_packet_send(line->recorder.fd, &ask->base, -1);
	if (err)
		shutdown(line->recorder.fd, SHUT_RDWR);
	rt_error_free(err);
	while (line->recorder.fd >= 0 && !*answered &&
	       !(line->launch && line->launch->interrupted)) {
		if (line->launch)
			rt_recorder_wait(&line->recorder, line->launch, -1);
		else if (poll(&(struct pollfd){.fd = line->recorder.fd, .events = POLLIN}, 1, -1) >
			 0)
			dispatch(line);
	}
}

static bool status(void *context, struct rt_collector_status *out)
{
	struct line *line = context;
	Rt__LauncherAsk ask = RT__LAUNCHER_ASK__INIT;
	ask.kind = RT__LAUNCHER_ASK__KIND__STATUS;
	line->has_status = false;
	ask_and_wait(line, &ask, &line->has_status);
	*out = line->status;
	return line->has_status;
}

static struct rt_error *call(Rt__Request *request, Rt__Response **response)
{
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_TRY(rt_client_open(NULL, &client));
	return rt_client_call(client, request, response);
}

static struct rt_error *begin(char *const *command, const struct rt_choice_options *choice,
			      bool is_attached, Rt__Response **response)
{
	Rt__BeginRequest request = RT__BEGIN_REQUEST__INIT;
	RT_CLEANUP(rt_vector_free) RT_VECTOR(char *) words = {0};
	for (size_t bytes = 0; *command && (bytes += strlen(*command) + 1) <= MOST_COMMAND_BYTES;
	     command++)
		RT_TRY(RT_VECTOR_PUSH(&words, *command));
	if (*command)
		RT_TRY(RT_VECTOR_PUSH(&words, "..."));
	request.command = words.items;
	request.n_command = words.count;
	request.only = (char **)choice->only.items;
	request.n_only = choice->only.count;
	request.skip = (char **)choice->skip.items;
	request.n_skip = choice->skip.count;
	request.modules = (char **)choice->modules.items;
	request.n_modules = choice->modules.count;
	request.stacks = (char **)choice->stacks.items;
	request.n_stacks = choice->stacks.count;
	request.args = (char **)choice->args.items;
	request.n_args = choice->args.count;
	request.patches = (char **)choice->patches.items;
	request.n_patches = choice->patches.count;
	Rt__FlightOptions flight = rt_flight_options_message(&choice->flight);
	request.flight = flight.keep_ns || flight.n_triggers ? &flight : NULL;
	request.budget = choice->budget;
	request.is_attached = is_attached;
	request.jit = choice->jit;
	request.fast = choice->fast;
	request.summary = choice->summary;
	return call(RT_REQUEST(BEGIN, begin, &request), response);
}

static struct rt_error *greet(const Rt__BeginResponse *begun, int *out)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return rt_error_system(errno, "cannot make a socket");
	*out = ends[0];
	RT_CLEANUP(rt_close_fd) int theirs = ends[1];
	RT_CLEANUP(rt_close_fd) int door = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(begun->socket, &address);
	const struct rt_greeting greeting = {
		.magic = RT_HANDSHAKE_MAGIC,
		.version = RT_RING_VERSION,
		.type = RT_GREETING_LAUNCHER,
		.ticket = begun->ticket,
	};
	if (door < 0 || connect(door, (struct sockaddr *)&address, length) < 0 ||
	    rt_send_with_fd(door, &greeting, sizeof(greeting), theirs) < 0)
		return rt_error_advise(rt_error_system(errno, "cannot reach the collector"),
				       "run the command on ringtraced's own host, and in its "
				       "network namespace");
	return NULL;
}

static struct rt_error *run(struct rt_run_request request, const Rt__BeginResponse *begun,
			    struct line *line)
{
	RT_TRY(greet(begun, &line->recorder.fd));
	if (!status(line, &(struct rt_collector_status){0}))
		return rt_error_new("the collector did not start; see ringtraced's log");
	request.agent.socket_name = begun->socket;
	request.agent.ticket = begun->ticket;
	request.agent.collector_uid = begun->collector_uid;
	if (line->attacher)
		return line->attacher->attach(line->attacher->context, &request.agent,
					      &line->recorder);
	bool is_whole;
	RT_TRY(rt_run_recorded(&request, &line->recorder, line->launch, &is_whole));

	Rt__LauncherAsk finish = RT__LAUNCHER_ASK__INIT;
	finish.kind = RT__LAUNCHER_ASK__KIND__FINISH;
	finish.is_whole = is_whole;
	finish.wait_status = line->launch->end.wait_status;
	finish.mean_queued_ns = line->launch->end.mean_queued_ns;
	/* One interrupt gives up on the descendants; it takes another to give up on the trace. */
	line->launch->interrupted = false;
	ask_and_wait(line, &finish, &line->out->is_known);
	return NULL;
}

static void ignore(const char *text)
{
	(void)text;
}

static void discard(char *id)
{
	Rt__RemoveRequest request = RT__REMOVE_REQUEST__INIT;
	request.id = id;
	RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
	rt_error_free(call(RT_REQUEST(REMOVE, remove, &request), &response));
}

static struct rt_error *record(struct rt_run_request request,
			       const struct rt_choice_options *choice, struct rt_launch *launch,
			       const struct rt_attacher *attacher, struct rt_daemon_outcome *out)
{
	RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
	RT_TRY(begin(request.command, choice, attacher, &response));
	*out = (struct rt_daemon_outcome){0};
	snprintf(out->id, sizeof(out->id), "%s", response->begin->id);
	RT_CLEANUP(hang_up)
	struct line line = {
		.recorder = {-1, dispatch, status, &line},
		.launch = launch,
		.attacher = attacher,
		.tell = request.tell,
		.out = out,
	};
	struct rt_error *err = run(request, response->begin, &line);
	if (err) {
		discard(out->id);
		/* It is gone once its collector is. */
		Rt__LauncherAsk finish = RT__LAUNCHER_ASK__INIT;
		finish.kind = RT__LAUNCHER_ASK__KIND__FINISH;
		line.tell = ignore;
		ask_and_wait(&line, &finish, &out->is_known);
	}
	return err;
}

struct rt_error *rt_record_by_daemon(struct rt_run_request request,
				     const struct rt_choice_options *choice,
				     struct rt_launch *launch, struct rt_daemon_outcome *out)
{
	return record(request, choice, launch, NULL, out);
}

struct rt_error *rt_attach_by_daemon(struct rt_run_request request,
				     const struct rt_choice_options *choice,
				     const struct rt_attacher *attacher,
				     struct rt_daemon_outcome *out)
{
	return record(request, choice, NULL, attacher, out);
}
