#include "instrument/attachment.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>

#include "base/file_limit.h"
#include "base/units.h"
#include "collect/launch/local_recording.h"
#include "instrument/dotnet/dotnet.h"
#include "instrument/guardian.h"
#include "instrument/namespaces.h"
#include "instrument/patch/service.h"
#include "proto/clock.h"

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
	int signals;
	/* Used unless the collector `is_elsewhere`. */
	struct rt_local_session local;
	struct rt_patch_service patching;
	const struct rt_recorder *recorder;
	bool is_elsewhere, has_begun;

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
	rt_guardian_end(&attachment->guardian);
	rt_local_session_close(&attachment->local);
	rt_guardian_close(&attachment->guardian);
	rt_patch_service_free(&attachment->patching);
	rt_close_fd(&attachment->signals);
}

static void notice(struct attachment *attachment, struct rt_error *what)
{
	if (!attachment->is_elsewhere) {
		rt_session_notice(&attachment->local.session, what);
		return;
	}
	attachment->request.tell(rt_error_message(what));
	rt_error_free(what);
}

static struct rt_error *open_door(void *door)
{
	return rt_door_open(door);
}

static struct rt_error *open_session(struct attachment *attachment)
{
	struct rt_attach_request *request = &attachment->request;
	RT_TRY(rt_in_network_of(request->targets->items[0].pid, open_door,
				&attachment->local.door));
	struct rlimit files;
	if (prlimit(request->targets->items[0].pid, RLIMIT_NOFILE, NULL, &files) == 0)
		rt_door_fit(&attachment->local.door, files.rlim_cur);
	attachment->local.patcher = rt_patch_service_patcher(&attachment->patching);
	attachment->local.patcher.unpatch_muted = rt_guardian_unpatch_muted;
	attachment->local.patcher.guardian = &attachment->guardian;
	return rt_local_session_open(&attachment->local, request->command, request->chooser,
				     &request->agent);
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
	const struct rt_recorder *recorder = attachment->recorder;
	RT_TRY(rt_dotnet_start(pid, attachment->request.agent, recorder));
	rt_recorder_take_greetings(recorder);
	return rt_dotnet_instrument(pid, attachment->request.agent.choice, recorder);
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
	attach_profilers(attachment);
	(attachment->failure ? rt_guardian_end : rt_guardian_begin)(&attachment->guardian);
}

static void announce(struct attachment *attachment)
{
	const struct rt_attach_request *request = &attachment->request;
	attachment->has_begun = true;
	if (request->begun) {
		request->begun();
		return;
	}
	char text[128];
	size_t count = request->targets->count - attachment->refused;
	const char *open_end = attachment->is_elsewhere ? "until `ringtrace stop`" : "until Ctrl-C";
	snprintf(text, sizeof(text), "attached to %zu process%s; recording %s%s", count,
		 count == 1 ? "" : "es", request->duration_ns ? "for " : open_end,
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
	case RT_GUARDIAN_BEGUN:
		announce(attachment);
		break;
	case RT_GUARDIAN_ENDING:
		attachment->ending_at_ns = rt_clock_ns(CLOCK_MONOTONIC);
		break;
	case RT_GUARDIAN_NOTICE:
		notice(attachment, rt_error_new("%s", message.text));
		break;
	case RT_GUARDIAN_GONE:
		if (!attachment->ending_at_ns)
			notice(attachment,
			       rt_error_new(
				       "the guardian and its heir were killed, so the recording "
				       "ends here; the hooks record nothing now, "
				       "and the next attach will put them back"));
		break;
	}
}

/* Until the guardian has gone. A second signal leaves it to finish alone. */
static void follow_guardian(struct attachment *attachment)
{
	struct rt_collector *collector = attachment->local.session.collector;
	while (attachment->guardian.fd >= 0 && attachment->interruptions < 2) {
		struct pollfd sources[] = {
			{.fd = attachment->guardian.fd, .events = POLLIN},
			{.fd = attachment->signals, .events = POLLIN},
			{.fd = rt_collector_fd(collector), .events = POLLIN},
		};
		poll(sources, RT_COUNT(sources), attachment->ending_at_ns ? MOST_DETACHING_MS : -1);
		rt_collector_dispatch(collector);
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
			rt_collector_finish(collector);
	}
}

struct rt_error *rt_attach_locally(struct rt_attach_request request, int directory,
				   uint64_t segment_bytes, struct rt_written_totals *out)
{
	RT_CLEANUP(close_attachment)
	struct attachment attachment = {
		.request = request,
		.signals = -1,
		.local = RT_LOCAL_SESSION(directory, segment_bytes, request.tell),
		.guardian = {.fd = -1, .shared_fd = -1},
	};
	rt_raise_file_limit();
	RT_TRY(take_signals(&attachment));
	RT_TRY(open_session(&attachment));
	const struct rt_recorder recorder = rt_local_recorder(&attachment.local);
	attachment.recorder = &recorder;
	const struct rt_guardian_plan plan = {request.targets,	   &attachment.request.agent,
					      request.duration_ns, -1,
					      request.chooser,	   request.patches_by_default};
	RT_TRY(rt_guardian_start(&plan, &attachment.guardian));
	follow_guardian(&attachment);
	RT_TRY(attachment.failure);

	*out = rt_session_stop(&attachment.local.session);
	await_profilers(request.targets);
	return NULL;
}

struct rt_error *rt_attach_elsewhere(struct rt_attach_request request,
				     const struct rt_recorder *recorder)
{
	RT_VECTOR_EACH (target, request.targets) {
		if (!rt_proc_shares_namespace(target->pid, "net"))
			return rt_error_new("process %d has a network of its own, and cannot reach "
					    "ringtraced; attach without --daemon",
					    target->pid);
	}
	struct attachment attachment = {
		.request = request, .recorder = recorder, .is_elsewhere = true};
	const struct rt_guardian_plan plan = {request.targets,	   &request.agent,
					      request.duration_ns, recorder->fd,
					      request.chooser,	   request.patches_by_default};
	RT_TRY(rt_guardian_start(&plan, &attachment.guardian));
	while (attachment.guardian.fd >= 0 && !attachment.has_begun)
		hear_guardian(&attachment);
	rt_guardian_close(&attachment.guardian);
	RT_TRY(attachment.failure);
	return attachment.has_begun ? NULL : rt_error_new("nothing was attached to");
}
