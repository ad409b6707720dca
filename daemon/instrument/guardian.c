#include "instrument/guardian.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "instrument/injection.h"
#include "instrument/namespaces.h"
#include "instrument/patch/applying.h"
#include "instrument/patch/undoing.h"
#include "instrument/thread_taps.h"
#include "proto/clock.h"
#include "proto/handshake.h"

enum {
	/* Nothing tells us of an exec. */
	RECHECK_MS = 50,
	NS_PER_MS = 1000000,
	/* For the kernel to free a large process. */
	MOST_DYING_MS = 30000,
	/* Each finds those that were forked during the one before. */
	MOST_SEARCHES = 8,
	CHANNEL = 3,
	LINE = 4,
};

struct ward {
	struct rt_address_space space;
	/* Without ptrace's rights, this tells when the program has gone: it then reads as empty. */
	int maps;
	bool is_entered;
	const struct rt_target *target;
};

struct watch {
	const struct rt_guardian_plan *plan;
	RT_VECTOR(struct ward) wards;
	struct rt_applier applier;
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

static bool is_gone(const struct ward *ward)
{
	char byte;
	return pread(ward->maps, &byte, 1, 0) <= 0;
}

/* Again afterwards, for a library that the agent was patching meanwhile. */
static struct rt_error *detach(struct rt_address_space *space, uint64_t ticket)
{
	RT_TRY(rt_unpatch_all(space));
	RT_TRY(rt_inject_detach(space, ticket));
	return rt_unpatch_all(space);
}

static struct rt_error *enter(struct watch *watch, struct ward *ward, pid_t pid)
{
	RT_TRY(rt_address_space_open(pid, &ward->space));
	RT_TRY(rt_applier_plan(&watch->applier, ward->target));
	struct rt_agent_settings settings = *watch->plan->agent;
	settings.collector_uid = rt_uid_within(pid, settings.collector_uid);
	/* What a recording that was killed has left. */
	RT_TRY(rt_unpatch_all(&ward->space));
	RT_TRY(rt_inject_attach(&ward->space, &settings));
	struct rt_error *err = rt_applier_patch(&watch->applier, ward->target, &ward->space);
	if (err)
		rt_error_free(detach(&ward->space, settings.ticket));
	ward->is_entered = !err;
	return err;
}

/* Once the profiler has brought the agent in. */
static void patch_profiled(struct watch *watch)
{
	RT_VECTOR_EACH (ward, &watch->wards) {
		const pid_t pid = ward->target->pid;
		if (ward->is_entered || !rt_chooser_may_patch(watch->plan->chooser))
			continue;
		/* A --module may give assemblies alone, which takes no debugger's rights. */
		struct rt_error *err = rt_address_space_open(pid, &ward->space);
		if (err && !rt_chooser_has(watch->plan->chooser, RT_PATTERN_PATCH)) {
			rt_error_free(err);
			continue;
		}
		if (!err)
			err = rt_unpatch_all(&ward->space)
				      ?: rt_applier_patch(&watch->applier, ward->target,
							  &ward->space);
		tell_notice(
			err ? rt_error_wrap(err, "the native code of process %d is not traced", pid)
			    : NULL);
	}
}

/* If this fails, the function's hooks stay, and record nothing. */
static void unpatch_muted(pid_t pid)
{
	RT_CLEANUP(rt_address_space_close) struct rt_address_space space = {.memory = -1};
	rt_error_free(rt_address_space_open(pid, &space) ?: rt_unpatch_muted(&space));
}

static struct rt_error *take_ward(struct watch *watch, const struct rt_target *target)
{
	RT_TRY(RT_VECTOR_RESERVE(&watch->wards, watch->wards.count + 1));
	struct ward ward = {.space.memory = -1,
			    .maps = rt_proc_open(target->pid, "maps", O_RDONLY),
			    .target = target};
	struct rt_error *err =
		!rt_target_admits_profiler(target) ? enter(watch, &ward, target->pid) : NULL;
	if (!err) {
		watch->wards.items[watch->wards.count++] = ward;
		return NULL;
	}
	if (is_gone(&ward)) {
		rt_error_free(err);
		err = rt_address_space_gone();
	}
	rt_address_space_close(&ward.space);
	rt_close_fd(&ward.maps);
	return err;
}

static bool has_living_ward(const struct watch *watch)
{
	RT_VECTOR_EACH (ward, &watch->wards) {
		if (!is_gone(ward))
			return true;
	}
	return !watch->plan->targets->count;
}

/* Another process's collector cannot tell us of what it mutes. */
static void look_for_muted(struct watch *watch)
{
	RT_VECTOR_EACH (ward, &watch->wards) {
		if (ward->space.memory >= 0)
			rt_error_free(rt_unpatch_muted(&ward->space));
	}
}

static void wait_for_end(struct watch *watch, int signals)
{
	uint64_t deadline = UINT64_MAX;
	int channel = CHANNEL, line = watch->plan->line < 0 ? -1 : LINE;
	for (uint64_t now;
	     (now = rt_clock_ns(CLOCK_MONOTONIC)) < deadline && has_living_ward(watch);) {
		struct pollfd sources[] = {{.fd = signals, .events = POLLIN},
					   {.fd = line, .events = POLLRDHUP},
					   {.fd = channel, .events = POLLIN}};
		if (line >= 0)
			look_for_muted(watch);
		if (poll(sources, RT_COUNT(sources),
			 (int)MIN((deadline - now) / NS_PER_MS + 1, RECHECK_MS)) <= 0)
			continue;
		/* 0 is for the beginning. */
		pid_t muted;
		if (sources[0].revents || sources[1].revents ||
		    recv(CHANNEL, &muted, sizeof(muted), 0) <= 0)
			return;
		if (muted) {
			unpatch_muted(muted);
			continue;
		}
		patch_profiled(watch);
		tell(RT_GUARDIAN_BEGUN, 0, NULL);
		channel = line < 0 ? channel : -1;
		now = rt_clock_ns(CLOCK_MONOTONIC);
		if (watch->plan->duration_ns)
			deadline = now + MIN(watch->plan->duration_ns, UINT64_MAX - now);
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
static void wait_for_dying(const struct watch *watch, int signals)
{
	RT_VECTOR_EACH (ward, &watch->wards) {
		RT_CLEANUP(rt_close_fd) int pidfd = pidfd_open(ward->target->pid, 0);
		struct pollfd sources[] = {{.fd = pidfd, .events = POLLIN},
					   {.fd = signals, .events = POLLIN}};
		if (pidfd >= 0 && is_gone(ward) && is_dying(ward->target->pid))
			poll(sources, RT_COUNT(sources), MOST_DYING_MS);
	}
}

static void leave(struct rt_address_space *space, uint64_t ticket)
{
	struct rt_error *err = detach(space, ticket);
	if (err && !rt_address_space_is_gone(space) && rt_error_code(err) != ESRCH)
		tell(RT_GUARDIAN_NOTICE, 0,
		     rt_error_wrap(err,
				   "the hooks of process %d record nothing now, and the next "
				   "attach will put them back; this one could not",
				   space->pid));
	else
		rt_error_free(err);
}

/* In clock ticks since the boot; 0 if it has gone. */
static uint64_t start_time_of(pid_t pid)
{
	enum {
		FIELDS_AFTER_NAME = 20
	};
	RT_CLEANUP(rt_free) char *text = NULL;
	rt_error_free(rt_proc_read(pid, "stat", &text, NULL));
	const char *field = text ? strrchr(text, ')') : NULL;
	for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

/* A child may have left its family. It is known by the ring's name. False if there were none. */
static bool leave_forked(uint64_t ticket, struct rt_map *seen)
{
	char ring[64];
	snprintf(ring, sizeof(ring), "memfd:" RT_RING_NAME "-%016" PRIx64, ticket);
	RT_CLEANUP(rt_vector_free) rt_numbers processes = {0};
	rt_error_free(rt_proc_list("/proc", &processes));
	const uint64_t since = start_time_of(getpid());
	bool found = false;
	RT_VECTOR_EACH (pid, &processes) {
		uint64_t *was_seen = rt_map_at(seen, *pid);
		if (!was_seen || (*was_seen)++ || start_time_of((pid_t)*pid) < since)
			continue;
		RT_CLEANUP(rt_address_space_close) struct rt_address_space space = {.memory = -1};
		rt_error_free(rt_mappings_read((pid_t)*pid, &space.mappings));
		/* The collector has the ring too. */
		if (!rt_mappings_find(&space.mappings, ring) ||
		    !rt_mappings_find(&space.mappings, RT_AGENT_GLOB))
			continue;
		found = true;
		rt_error_free(rt_address_space_open((pid_t)*pid, &space));
		if (space.memory >= 0 && rt_mappings_find(&space.mappings, ring))
			leave(&space, ticket);
	}
	return found;
}

static void leave_all(struct watch *watch)
{
	const uint64_t ticket = watch->plan->agent->ticket;
	struct rt_map seen = {0};
	RT_VECTOR_EACH (ward, &watch->wards) {
		if (!ward->is_entered && ward->space.memory >= 0)
			tell_notice(rt_unpatch_all(&ward->space));
		if (!ward->is_entered)
			continue;
		leave(&ward->space, ticket);
		uint64_t *was_seen = rt_map_at(&seen, ward->space.pid);
		if (was_seen)
			*was_seen = 1;
	}
	for (int i = 0; seen.count && i < MOST_SEARCHES && leave_forked(ticket, &seen); i++)
		continue;
}

/* Whoever waits for ringtrace to close a descriptor must not wait for us. Gives a signalfd. */
static int stand_apart(int channel, int line)
{
	setsid();
	/* It must keep no file system busy. */
	(void)!chdir("/");
	prctl(PR_SET_NAME, "ringtrace-guard");
	/* Out of the way first, as it may have the channel's number. */
	line = line < 0 ? line : fcntl(line, F_DUPFD_CLOEXEC, LINE);
	dup2(channel, CHANNEL);
	if (line >= 0)
		dup2(line, LINE);
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = 0; nothing >= 0 && fd < CHANNEL; fd++)
		dup2(nothing, fd);
	closefrom(line < 0 ? LINE : LINE + 1);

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

static __attribute__((noreturn)) void guard(const struct rt_guardian_plan *plan, int channel)
{
	int signals = stand_apart(channel, plan->line);
	struct watch watch = {.plan = plan,
			      .applier = {.chooser = plan->chooser,
					  .patches_by_default = plan->patches_by_default,
					  .notice = tell_notice}};
	struct rt_switch_tap tap = {0};
	if (plan->targets->count)
		tell_notice(rt_tap_targets(plan->targets, plan->agent, &tap));
	RT_VECTOR_EACH (target, plan->targets) {
		struct rt_error *err = was_told_to_end() ? NULL : take_ward(&watch, target);
		if (err)
			tell(RT_GUARDIAN_REFUSED, target->pid, err);
	}
	tell(RT_GUARDIAN_READY, 0, NULL);
	wait_for_end(&watch, signals);
	wait_for_dying(&watch, signals);
	tell(RT_GUARDIAN_ENDING, 0, NULL);
	leave_all(&watch);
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
		guard(plan, far_end);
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
