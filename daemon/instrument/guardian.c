#include "instrument/guardian.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/file_limit.h"
#include "instrument/patch/undoing.h"
#include "instrument/thread_taps.h"
#include "instrument/wards.h"
#include "proto/clock.h"

enum {
	/* Nothing tells us of an exec. */
	RECHECK_MS = 50,
	NS_PER_MS = 1000000,
	/* For the kernel to free a large process. */
	MOST_DYING_MS = 30000,
	CHANNEL = 3,
	LINE = 4,
};

/* Consumes `what`, which may be NULL. */
static void tell(enum rt_guardian_news news, pid_t pid, struct rt_error *what)
{
	struct rt_guardian_message message = {.news = news, .pid = pid};
	snprintf(message.text, sizeof(message.text), "%s", what ? rt_error_message(what) : "");
	rt_error_free(what);
	send(CHANNEL, &message, sizeof(message), MSG_NOSIGNAL);
}

/* Consumes `what`, which may be NULL. The end of a process is no news. */
static void tell_notice(struct rt_error *what)
{
	if (what && rt_error_code(what) != ESRCH)
		tell(RT_GUARDIAN_NOTICE, 0, what);
	else
		rt_error_free(what);
}

/* If this fails, the function's hooks stay, and record nothing. */
static void unpatch_muted(pid_t pid)
{
	RT_CLEANUP(rt_address_space_close) struct rt_address_space space = {.memory = -1};
	rt_error_free(rt_address_space_open(pid, &space) ?: rt_unpatch_muted(&space));
}

static bool has_living_ward(const struct rt_wards *wards)
{
	RT_VECTOR_EACH (ward, &wards->list) {
		if (!rt_ward_is_gone(ward))
			return true;
	}
	return false;
}

/* Another process's collector cannot tell us of what it mutes. */
static void look_for_muted(struct rt_wards *wards)
{
	RT_VECTOR_EACH (ward, &wards->list) {
		if (ward->space.memory >= 0)
			rt_error_free(rt_unpatch_muted(&ward->space));
	}
}

static void wait_for_end(const struct rt_guardian_plan *plan, struct rt_wards *wards, int signals)
{
	uint64_t deadline = UINT64_MAX;
	int channel = CHANNEL, line = plan->line < 0 ? -1 : LINE;
	/* There is usually one, whose exit then need not wait for a recheck. */
	RT_CLEANUP(rt_close_fd)
	int first = plan->targets->count ? pidfd_open(plan->targets->items[0].pid, 0) : -1;
	for (uint64_t now; (now = rt_clock_ns(CLOCK_MONOTONIC)) < deadline &&
			   (!plan->targets->count || has_living_ward(wards));) {
		struct pollfd sources[] = {{.fd = signals, .events = POLLIN},
					   {.fd = line, .events = POLLRDHUP},
					   {.fd = channel, .events = POLLIN},
					   {.fd = first, .events = POLLIN}};
		if (line >= 0)
			look_for_muted(wards);
		if (poll(sources, RT_COUNT(sources),
			 (int)MIN((deadline - now) / NS_PER_MS + 1, RECHECK_MS)) <= 0)
			continue;
		if (sources[3].revents) {
			rt_close_fd(&first);
			continue;
		}
		/* 0 is for the beginning. */
		pid_t muted;
		if (sources[0].revents || sources[1].revents ||
		    recv(CHANNEL, &muted, sizeof(muted), 0) <= 0)
			return;
		if (muted) {
			unpatch_muted(muted);
			continue;
		}
		rt_wards_patch_profiled(wards);
		tell(RT_GUARDIAN_BEGUN, 0, NULL);
		channel = line < 0 ? channel : -1;
		now = rt_clock_ns(CLOCK_MONOTONIC);
		if (plan->duration_ns)
			deadline = now + MIN(plan->duration_ns, UINT64_MAX - now);
	}
}

/* It has no memory, which it would after an exec. Anyone may read that, whoever it has become. */
static bool is_dying(pid_t pid)
{
	RT_CLEANUP(rt_free) char *sizes = NULL;
	rt_error_free(rt_proc_read(pid, "statm", &sizes, NULL));
	return sizes && sizes[0] == '0';
}

/*
 * A process loses its memory before it has ended. Were the recording to stop in between, the
 * collector would take it to run on, and save no window for its crash.
 */
static void wait_for_dying(const struct rt_wards *wards, int signals)
{
	RT_VECTOR_EACH (ward, &wards->list) {
		RT_CLEANUP(rt_close_fd) int pidfd = pidfd_open(ward->target->pid, 0);
		struct pollfd sources[] = {{.fd = pidfd, .events = POLLIN},
					   {.fd = signals, .events = POLLIN}};
		if (pidfd >= 0 && rt_ward_is_gone(ward) && is_dying(ward->target->pid))
			poll(sources, RT_COUNT(sources), MOST_DYING_MS);
	}
}

/* Whoever waits for ringtrace to close a descriptor must not wait for us. Gives a signalfd. */
static int stand_apart(int channel, int line)
{
	setsid();
	rt_raise_file_limit();
	/* It must keep no file system busy. */
	(void)!chdir("/");
	/* Out of the way first, as it may have the channel's number. */
	line = line < 0 ? line : fcntl(line, F_DUPFD_CLOEXEC, LINE);
	dup2(channel, CHANNEL);
	if (line >= 0)
		dup2(line, LINE);
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = 0; nothing >= 0 && fd < CHANNEL; fd++)
		dup2(nothing, fd);
	closefrom(line < 0 ? LINE : LINE + 1);

	signal(SIGCHLD, SIG_DFL);
	sigset_t signals;
	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool was_told_to_end(void)
{
	char byte;
	return recv(CHANNEL, &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

static void guard(const struct rt_guardian_plan *plan, struct rt_wards *wards, int signals)
{
	struct rt_switch_tap tap = {0};
	if (plan->targets->count)
		tell_notice(rt_tap_targets(plan->targets, plan->agent, &tap));
	RT_VECTOR_EACH (target, plan->targets) {
		struct rt_error *err = was_told_to_end() ? NULL : rt_wards_take(wards, target);
		if (err)
			tell(RT_GUARDIAN_REFUSED, target->pid, err);
	}
	tell(RT_GUARDIAN_READY, 0, NULL);
	wait_for_end(plan, wards, signals);
	wait_for_dying(wards, signals);
	tell(RT_GUARDIAN_ENDING, 0, NULL);
	rt_wards_leave(wards);
}

/* Waits for its end, and passes a SIGTERM on. */
static bool is_killed(pid_t guardian)
{
	sigset_t awaited;
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGTERM);
	int status = 0;
	while (!waitpid(guardian, &status, WNOHANG)) {
		if (sigwaitinfo(&awaited, NULL) == SIGTERM)
			kill(guardian, SIGTERM);
	}
	return WIFSIGNALED(status);
}

static void take_over(const struct rt_guardian_plan *plan, struct rt_wards *wards)
{
	/* While the recording lasts, and so the rings by which they are known. */
	RT_VECTOR_EACH (target, plan->targets)
		rt_wards_inherit(wards, target);
	tell(RT_GUARDIAN_ENDING, 0, NULL);
	rt_wards_leave(wards);
	tell_notice(rt_error_new("the guardian was killed, so the recording ends here"));
}

/* The heir is the parent, as whoever traces must have no children. */
static __attribute__((noreturn)) void live(const struct rt_guardian_plan *plan, int channel)
{
	int signals = stand_apart(channel, plan->line);
	struct rt_wards wards = {.agent = plan->agent,
				 .applier = {.chooser = plan->chooser,
					     .patches_by_default = plan->patches_by_default,
					     .notice = tell_notice}};
	pid_t guardian = plan->targets->count ? fork() : 0;
	prctl(PR_SET_NAME, guardian > 0 ? "ringtrace-heir" : "ringtrace-guard");
	if (guardian <= 0)
		guard(plan, &wards, signals);
	else if (is_killed(guardian))
		take_over(plan, &wards);
	_exit(0);
}

struct rt_error *rt_guardian_start(const struct rt_guardian_plan *plan, struct rt_guardian *out)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return rt_error_system(errno, "cannot start the guardian");
	out->fd = ends[0];
	out->shared_fd = fcntl(ends[0], F_DUPFD_CLOEXEC, 0);
	RT_CLEANUP(rt_close_fd) int far_end = ends[1];
	out->pid = fork();
	if (out->pid == 0)
		live(plan, far_end);
	return out->pid < 0 ? rt_error_system(errno, "cannot start the guardian") : NULL;
}

void rt_guardian_receive(struct rt_guardian *guardian, struct rt_guardian_message *out)
{
	ssize_t size;
	/* If it ended without reading all that we sent, that error comes before its messages. */
	do {
		size = recv(guardian->fd, out, sizeof(*out), 0);
	} while (size < 0 && (errno == EINTR || errno == ECONNRESET));
	if (size == sizeof(*out))
		return;
	*out = (struct rt_guardian_message){.news = RT_GUARDIAN_GONE};
	rt_close_fd(&guardian->fd);
	waitpid(guardian->pid, NULL, 0);
}

void rt_guardian_begin(const struct rt_guardian *guardian)
{
	send(guardian->fd, &(pid_t){0}, sizeof(pid_t), MSG_NOSIGNAL);
}

void rt_guardian_unpatch_muted(void *guardian, pid_t pid)
{
	if (pid)
		send(((struct rt_guardian *)guardian)->shared_fd, &pid, sizeof(pid),
		     MSG_NOSIGNAL | MSG_DONTWAIT);
}

void rt_guardian_end(const struct rt_guardian *guardian)
{
	shutdown(guardian->fd, SHUT_WR);
}

void rt_guardian_close(struct rt_guardian *guardian)
{
	rt_close_fd(&guardian->shared_fd);
	rt_close_fd(&guardian->fd);
}
