#include "instrument/attachment.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "base/units.h"
#include "collect/verdict.h"
#include "instrument/dotnet.h"
#include "instrument/guardian.h"
#include "instrument/namespaces.h"
#include "proto/clock.h"
#include "trace/new_directory.h"
#include "trace/recording_writer.h"

/*
 * The guardian detaches first, as whoever unmaps a ring last pays for freeing it. If it finds no
 * safe point in this time, the collector stops the recording.
 */
enum {
	MOST_DETACHING_MS = 100,
	NS_PER_MS = 1000000
};

struct attachment {
	struct rt_attach_request request;
	int directory, signals;
	uint64_t segment_bytes;
	char socket_name[32];
	struct rt_output *output;
	pthread_mutex_t lock;
	struct rt_frame_writer recording_file;
	struct rt_collector *collector;

	struct rt_guardian guardian;
	size_t refused;
	/* Why the last of the targets was refused, if all were. */
	struct rt_error *failure;
	unsigned interruptions;
	/* 0 until the guardian is detaching. */
	uint64_t ending_at_ns;
};

static void close_attachment(struct attachment *attachment)
{
	rt_guardian_close(&attachment->guardian);
	if (attachment->collector)
		rt_collector_close(attachment->collector);
	rt_frame_writer_close(&attachment->recording_file);
	if (attachment->output)
		rt_output_free(attachment->output);
	rt_close_fd(&attachment->signals);
}

static int create_segment(void *context, uint64_t process_id, uint32_t segment)
{
	const struct attachment *attachment = context;
	return rt_trace_create_segment_file(attachment->directory, process_id, segment);
}

static void notice_text(void *context, const char *text)
{
	struct attachment *attachment = context;
	RT_LOCK(&attachment->lock);
	rt_recording_file_notice(&attachment->recording_file, text);
	attachment->request.tell(text);
}

static void notice(struct attachment *attachment, struct rt_error *what)
{
	if (what)
		notice_text(attachment, rt_error_message(what));
	rt_error_free(what);
}

static struct rt_error *open_collector(void *context)
{
	struct attachment *attachment = context;
	const struct rt_collector_options options = {
		.socket_name = attachment->socket_name,
		.ticket = attachment->request.agent.ticket,
		.sink = {attachment->output, create_segment, attachment, attachment->segment_bytes},
		.chooser = attachment->request.chooser,
		.notice = notice_text,
		.context = attachment,
	};
	return rt_collector_open(&options, &attachment->collector);
}

static struct rt_error *open_session(struct attachment *attachment)
{
	struct rt_attach_request *request = &attachment->request;
	uint64_t random[2];
	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return rt_error_system(errno, "cannot get random numbers");
	snprintf(attachment->socket_name, sizeof(attachment->socket_name), "@ringtrace-%016" PRIx64,
		 random[0]);
	request->agent.socket_name = attachment->socket_name;
	request->agent.ticket = random[1];
	request->agent.collector_uid = geteuid();
	RT_TRY(rt_output_new(&attachment->output));
	RT_TRY(rt_recording_file_begin(&attachment->recording_file, attachment->output,
				       rt_trace_create_recording_file(attachment->directory),
				       request->command));
	return rt_in_network_of(request->targets->items[0].pid, open_collector, attachment);
}

static struct rt_error *take_signals(struct attachment *attachment)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	attachment->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	if (attachment->signals < 0)
		return rt_error_system(errno, "cannot watch for signals");
	/* These become errors of the write that caused them. */
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return NULL;
}

static void refuse(struct attachment *attachment, pid_t pid, struct rt_error *why)
{
	why = rt_error_wrap(why, "cannot attach to process %d", pid);
	if (++attachment->refused == attachment->request.targets->count)
		attachment->failure = why;
	else
		notice(attachment, why);
}

static struct rt_error *attach_profiler(struct attachment *attachment, pid_t pid)
{
	RT_TRY(rt_dotnet_start(pid, attachment->request.agent));
	rt_collector_dispatch(attachment->collector);
	return rt_dotnet_instrument(pid, attachment->request.agent.choice);
}

static void attach_profilers(struct attachment *attachment)
{
	RT_VECTOR_EACH (target, attachment->request.targets) {
		struct rt_error *err = rt_target_admits_profiler(target)
					       ? attach_profiler(attachment, target->pid)
					       : NULL;
		if (err)
			refuse(attachment, target->pid, err);
		if (target->dotnet_obstacle)
			notice(attachment,
			       rt_error_new("the .NET methods of process %d are not traced: %s",
					    target->pid, target->dotnet_obstacle));
	}
}

static void await_profilers(const rt_targets *targets)
{
	RT_VECTOR_EACH (target, targets) {
		if (rt_target_admits_profiler(target))
			rt_dotnet_await_detach(target->pid);
	}
}

static void begin(struct attachment *attachment)
{
	const struct rt_attach_request *request = &attachment->request;
	attach_profilers(attachment);
	if (attachment->failure) {
		rt_guardian_end(&attachment->guardian);
		return;
	}
	rt_guardian_begin(&attachment->guardian);
	char text[128];
	size_t count = request->targets->count - attachment->refused;
	snprintf(text, sizeof(text), "attached to %zu process%s; recording %s%s", count,
		 count == 1 ? "" : "es", request->duration_ns ? "for " : "until Ctrl-C",
		 request->duration_ns ? rt_format_duration((double)request->duration_ns).text : "");
	request->tell(text);
}

static void hear_guardian(struct attachment *attachment)
{
	struct rt_guardian_message message;
	rt_guardian_receive(&attachment->guardian, &message);
	switch (message.news) {
	case RT_GUARDIAN_REFUSED:
		refuse(attachment, message.pid, rt_error_new("%s", message.text));
		break;
	case RT_GUARDIAN_READY:
		begin(attachment);
		break;
	case RT_GUARDIAN_ENDING:
		attachment->ending_at_ns = rt_clock_ns(CLOCK_MONOTONIC);
		break;
	case RT_GUARDIAN_NOTICE:
		notice(attachment, rt_error_new("%s", message.text));
		break;
	case RT_GUARDIAN_GONE:
		if (!attachment->ending_at_ns)
			notice(attachment, rt_error_new("the guardian was killed, so the recording "
							"ends here; the hooks record nothing now, "
							"and the next attach will put them back"));
		break;
	}
}

/* Until the guardian has gone. A second signal leaves it to finish alone. */
static void follow_guardian(struct attachment *attachment)
{
	while (attachment->guardian.fd >= 0 && attachment->interruptions < 2) {
		struct pollfd sources[] = {
			{.fd = attachment->guardian.fd, .events = POLLIN},
			{.fd = attachment->signals, .events = POLLIN},
			{.fd = rt_collector_fd(attachment->collector), .events = POLLIN},
		};
		poll(sources, RT_COUNT(sources), attachment->ending_at_ns ? MOST_DETACHING_MS : -1);
		rt_collector_dispatch(attachment->collector);
		if (sources[0].revents)
			hear_guardian(attachment);
		struct signalfd_siginfo signal;
		if (read(attachment->signals, &signal, sizeof(signal)) > 0) {
			attachment->interruptions++;
			rt_guardian_end(&attachment->guardian);
		}
		if (attachment->ending_at_ns &&
		    rt_clock_ns(CLOCK_MONOTONIC) - attachment->ending_at_ns >=
			    (uint64_t)MOST_DETACHING_MS * NS_PER_MS)
			rt_collector_finish(attachment->collector);
	}
}

struct rt_error *rt_attach_locally(struct rt_attach_request request, int directory,
				   uint64_t segment_bytes, struct rt_written_totals *out)
{
	RT_CLEANUP(close_attachment)
	struct attachment attachment = {
		.request = request,
		.directory = directory,
		.segment_bytes = segment_bytes,
		.signals = -1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.recording_file.fd = -1,
		.guardian.fd = -1,
	};
	RT_TRY(take_signals(&attachment));
	RT_TRY(open_session(&attachment));
	const struct rt_guardian_plan plan = {request.targets, &attachment.request.agent,
					      request.duration_ns};
	RT_TRY(rt_guardian_start(&plan, &attachment.guardian));
	follow_guardian(&attachment);
	RT_TRY(attachment.failure);

	rt_collector_finish(attachment.collector);
	await_profilers(request.targets);
	struct rt_collector_status status = rt_collector_status(attachment.collector);
	notice(&attachment, rt_recording_verdict(&status));
	rt_recording_file_end(&attachment.recording_file, RT__END_CAUSE__END_STOPPED, NULL);
	*out = status.written;
	return NULL;
}
