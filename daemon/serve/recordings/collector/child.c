#include "serve/recordings/collector/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "base/units.h"
#include "instrument/patch/service.h"
#include "proto/clock.h"
#include "serve/log.h"
#include "serve/recordings/collector/confinement.h"
#include "serve/recordings/collector/launcher.h"
#include "serve/recordings/collector/supply.h"

enum {
	TICK_NS = 500000000,
	/* With no process left: a child of the last may be about to greet us. */
	LINGER_TICKS = 2,
	LAUNCHER_TICKS = 20,
	/* A restart takes less. Past it, no program waits for a full ring, nor does a shutdown. */
	RESTART_NS = 2000000000,
	MOST_REPORTED_PIDS = 1 << 15
};

struct child {
	const char *id;
	const Rt__Start *start;
	int poll_fd, timer_fd, signal_fd;
	struct rt_collector_host host;
	struct rt_link link;
	struct rt_supply supply;
	struct rt_launcher launcher;
	struct rt_session session;
	struct rt_patch_service patching;

	uint64_t grace_ns, agents, idle_ticks, processes_at_tick;
	bool must_stop, has_given_up, has_told_of_absence;
};

/* It counts against the user's limit as rings do. */
static uint64_t flight_bytes(const struct child *child)
{
	const struct rt_flight_plan *plan = rt_chooser_flight(child->session.chooser);
	return plan ? plan->memory_bytes : 0;
}

static struct rt_error *post_report(struct child *child, bool is_last)
{
	struct rt_collector_status status = rt_collector_status(child->session.collector);
	RT_CLEANUP(rt_vector_free) rt_numbers pids = {0};
	if (!child->start->ticket)
		RT_TRY(rt_collector_list_pids(child->session.collector, &pids));
	Rt__Share held = RT__SHARE__INIT;
	held.processes = status.held.processes;
	held.ring_bytes = status.held.ring_bytes + flight_bytes(child);
	Rt__Report report = RT__REPORT__INIT;
	report.is_service = !child->start->ticket && !child->must_stop;
	report.uid = child->start->uid;
	report.unit = child->start->unit;
	report.processes = status.processes;
	report.refused = status.refused;
	report.events = child->supply.progress.events;
	report.lost_events = child->supply.progress.lost_events;
	report.held = &held;
	report.pids = pids.items;
	report.n_pids = MIN(pids.count, MOST_REPORTED_PIDS);
	report.is_idle = child->idle_ticks >= LINGER_TICKS;
	report.agents = child->agents;
	report.is_last = is_last;
	Rt__Ask ask = RT__ASK__INIT;
	ask.kind = RT__ASK__KIND__REPORT;
	ask.report = &report;
	return rt_link_post(&child->link, &ask);
}

static void reconnected(void *context)
{
	struct child *child = context;
	child->agents = child->idle_ticks = 0;
	rt_log_error(LOG_ERR, post_report(child, false));
}

static void obey(void *context, const Rt__Order *order, Rt__Ask__Kind asked, int *fd)
{
	struct child *child = context;
	struct rt_collector *collector = child->session.collector;
	child->must_stop |= order->kind == RT__ORDER__KIND__STOP;
	if (order->allowance)
		rt_collector_allow(collector,
				   (struct rt_allowance){order->allowance->processes,
							 order->allowance->ring_bytes -
								 MIN(order->allowance->ring_bytes,
								     flight_bytes(child))});
	if (order->kind == RT__ORDER__KIND__AGENT) {
		child->agents++;
		child->idle_ticks = 0;
		rt_collector_adopt(collector, rt_take_fd(fd));
	} else if (order->kind == RT__ORDER__KIND__CLIENT) {
		rt_collector_adopt_client(collector, rt_take_fd(fd));
	} else if (asked == RT__ASK__KIND__ROUND) {
		rt_collector_end_round(collector);
	} else if (asked == RT__ASK__KIND__GRANT) {
		rt_supply_keep(&child->supply,
			       (struct rt_link_answer){rt_take_fd(fd), order->grant, order->bytes});
	}
}

static void begin_round(void *context)
{
	struct child *child = context;
	Rt__Ask ask = RT__ASK__INIT;
	ask.kind = RT__ASK__KIND__ROUND;
	struct rt_error *err = child->has_given_up ? NULL : rt_link_post(&child->link, &ask);
	if (err || child->has_given_up)
		rt_collector_end_round(child->session.collector);
	rt_log_error(LOG_ERR, err);
}

static void take_launcher(void *context, int fd)
{
	struct child *child = context;
	if (child->start->ticket)
		rt_launcher_take(&child->launcher, fd, child->poll_fd);
	else
		close(fd);
}

static void tell(void *context, const char *text)
{
	const struct child *child = context;
	if (child->start->ticket)
		rt_launcher_tell(&child->launcher, text);
	else
		rt_log(LOG_INFO, "recording %s: %s", child->id, text);
}

static void give_up(struct child *child)
{
	child->must_stop = child->has_given_up = true;
	rt_link_give_up(&child->link);
	rt_collector_end_round(child->session.collector);
	rt_session_notice(&child->session,
			  rt_error_new("ringtraced was away for more than %s, which ended the "
				       "recording; what was recorded meanwhile may be missing",
				       rt_format_duration((double)child->grace_ns).text));
}

static void mind_the_daemon(struct child *child)
{
	uint64_t silence_ns = rt_link_silence_ns(&child->link);
	bool is_away = silence_ns > RESTART_NS;
	rt_collector_hold_heartbeat(child->session.collector, is_away);
	if (is_away && child->launcher.wants_finish && !child->has_told_of_absence) {
		child->has_told_of_absence = true;
		tell(child, "waiting for ringtraced to come back and store the trace; press Ctrl-C "
			    "to leave that to the collector");
	}
	if (silence_ns > child->grace_ns && !child->has_given_up)
		give_up(child);
	if (!rt_link_awaits(&child->link, RT__ASK__KIND__REPORT))
		rt_log_error(LOG_ERR, post_report(child, false));
}

static void tick(struct child *child)
{
	struct rt_collector_status status = rt_collector_status(child->session.collector);
	bool is_idle = !status.running && status.processes == child->processes_at_tick;
	child->processes_at_tick = status.processes;
	child->idle_ticks = is_idle ? child->idle_ticks + 1 : 0;
	/* A service's end is the daemon's to decide, as it may be sending us an agent. */
	if (child->start->ticket && (child->launcher.fd < 0 || child->launcher.has_left))
		child->must_stop |= child->idle_ticks >=
				    (child->launcher.has_left ? LINGER_TICKS : LAUNCHER_TICKS);
	mind_the_daemon(child);
}

static void dispatch(void *context)
{
	struct child *child = context;
	if (epoll_wait(child->poll_fd, &(struct epoll_event){0}, 1, 0) <= 0)
		return;
	rt_link_dispatch(&child->link);
	rt_launcher_dispatch(&child->launcher, child->poll_fd);
	child->must_stop |= child->start->begin->is_attached && child->launcher.has_left;
	if (read(child->signal_fd, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) >
	    0) {
		child->must_stop = true;
		child->grace_ns = MIN(child->grace_ns, RESTART_NS);
	}
	if (read(child->timer_fd, &(uint64_t){0}, sizeof(uint64_t)) > 0)
		tick(child);
}

static struct rt_error *open_descriptors(struct child *child)
{
	sigset_t signals;
	sigfillset(&signals);
	sigdelset(&signals, SIGSEGV);
	sigdelset(&signals, SIGBUS);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	child->poll_fd = child->link.poll_fd = child->host.fd = epoll_create1(0);
	child->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK);
	child->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
	struct epoll_event readable = {.events = EPOLLIN};
	const struct itimerspec ticking = {{0, TICK_NS}, {0, TICK_NS}};
	if (epoll_ctl(child->poll_fd, EPOLL_CTL_ADD, child->signal_fd, &readable) < 0 ||
	    epoll_ctl(child->poll_fd, EPOLL_CTL_ADD, child->timer_fd, &readable) < 0 ||
	    timerfd_settime(child->timer_fd, 0, &ticking, NULL) < 0)
		return rt_error_system(errno, "cannot watch for signals and the time");
	return rt_link_open(&child->link);
}

static rt_texts texts_of(char **items, size_t count)
{
	return (rt_texts){.items = (const char **)items, .count = count};
}

static struct rt_error *open_session(struct child *child, struct rt_chooser **chooser)
{
	const Rt__Start *start = child->start;
	const Rt__BeginRequest *begin = start->begin;
	const Rt__FlightOptions *flight = begin->flight ?: &(Rt__FlightOptions){0};
	const struct rt_choice_options choice = {
		.only = texts_of(begin->only, begin->n_only),
		.skip = texts_of(begin->skip, begin->n_skip),
		.modules = texts_of(begin->modules, begin->n_modules),
		.budget = begin->budget,
		.stacks = texts_of(begin->stacks, begin->n_stacks),
		.args = texts_of(begin->args, begin->n_args),
		.patches = texts_of(begin->patches, begin->n_patches),
		.flight = {flight->keep_ns, flight->memory_bytes, flight->hourly_bytes,
			   texts_of(flight->triggers, flight->n_triggers)},
		.jit = begin->jit,
		.fast = begin->fast,
		.summary = begin->summary,
	};
	RT_TRY(rt_chooser_new(&choice, chooser));
	RT_CLEANUP(rt_free) char **command = (char **)calloc(begin->n_command + 1, sizeof(char *));
	if (!command)
		return rt_error_no_memory();
	for (size_t i = 0; i < begin->n_command; i++)
		command[i] = begin->command[i];

	rt_supply_open(&child->supply, &child->link, start);
	child->host.debug_opener = rt_supply_debug_opener(&child->supply);
	const struct rt_collector_options options = {
		.listener = start->ticket ? RT_CHILD_DOOR_FD : -1,
		.ticket = start->ticket,
		.uid = start->uid,
		.host = &child->host,
		.sink = rt_supply_sink(&child->supply),
		.chooser = *chooser,
		.patcher = rt_patch_service_patcher(&child->patching),
	};
	return rt_session_open(&child->session, RT_CHILD_RECORDING_FILE_FD, command, options);
}

static void await(int fd)
{
	poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
}

/* The daemon ends the trace, and hangs up, at the last report. */
static void take_leave(struct child *child)
{
	while (!child->has_given_up && rt_link_awaits(&child->link, RT__ASK__KIND__NAME)) {
		await(child->poll_fd);
		dispatch(child);
	}
	rt_log_error(LOG_ERR, post_report(child, true));
	const uint64_t deadline_ns = rt_clock_ns(CLOCK_MONOTONIC) + RESTART_NS;
	while (child->link.control >= 0 && rt_clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		await(child->poll_fd);
		dispatch(child);
	}
}

static void collect(struct child *child)
{
	struct rt_collector *collector = child->session.collector;
	struct rt_launcher *launcher = &child->launcher;
	while (!child->must_stop && !launcher->wants_finish) {
		await(rt_collector_fd(collector));
		rt_collector_dispatch(collector);
		if (launcher->wants_status)
			rt_launcher_send_status(launcher, rt_collector_status(collector));
	}
	bool is_whole = launcher->wants_finish ? launcher->is_whole
					       : !rt_collector_status(collector).running;
	struct rt_outcome outcome =
		child->start->begin->is_attached
			? (struct rt_outcome){.written = rt_session_stop(&child->session)}
			: rt_session_finish(&child->session, is_whole,
					    launcher->wants_finish ? &launcher->command_end : NULL);
	take_leave(child);
	rt_launcher_send_outcome(launcher, outcome);
}

static void close_child(struct child *child)
{
	if (child->session.collector)
		rt_link_give_up(&child->link);
	child->has_given_up = true;
	rt_session_close(&child->session);
	rt_patch_service_free(&child->patching);
	rt_link_close(&child->link);
}

struct rt_error *rt_collector_child_run(const char *id)
{
	prctl(PR_SET_NAME, "ringtraced-rec");
	RT_CLEANUP(rt_wire_free) Rt__Order *order = NULL;
	RT_CLEANUP(rt_close_fd) int unwanted = -1;
	rt_error_free(
		rt_packet_receive(RT_CHILD_CONTROL_FD, &rt__order__descriptor, &order, &unwanted));
	if (!order || !order->start || !order->start->begin)
		return rt_error_new("--" RT_COLLECTOR_OPTION " is for ringtraced's own use");
	const Rt__Start *start = order->start;
	RT_TRY(rt_give_up_rights(start->largest_grant));

	RT_CLEANUP(rt_chooser_free_at) struct rt_chooser *chooser = NULL;
	RT_CLEANUP(close_child)
	struct child child = {
		.id = id,
		.start = start,
		.host = {.dispatch = dispatch,
			 .begin_round = start->ticket ? NULL : begin_round,
			 .take_launcher = take_launcher,
			 .context = &child},
		.link = {.control = RT_CHILD_CONTROL_FD,
			 .listener = RT_CHILD_LISTENER_FD,
			 .obey = obey,
			 .reconnected = reconnected,
			 .context = &child},
		.launcher.fd = -1,
		.session = {.tell = tell,
			    .context = &child,
			    .room = start->recording_file_bytes,
			    .recording_file.fd = -1},
		.grace_ns = start->grace_ns,
	};
	RT_TRY(open_descriptors(&child));
	RT_TRY(open_session(&child, &chooser));
	RT_TRY(rt_confine(rt_output_uring_fd(child.session.output)));
	obey(&child, order, RT__ASK__KIND__NONE, &unwanted);
	collect(&child);
	return NULL;
}
