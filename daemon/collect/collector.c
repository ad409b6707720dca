#include "collect/collector.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/timerfd.h>

#include "base/cleanup.h"
#include "collect/live/desk.h"
#include "collect/roster/roster.h"
#include "trace/read/intern.h"
#include "trace/write/clock_pair.h"

enum {
	HEARTBEAT_NS = 500000000,
	BEATS_BETWEEN_TRIMS = 20,
	MOST_NOTICES = 100
};

struct rt_collector {
	struct rt_collector_options options;
	struct rt_recording_state recording;
	struct rt_intake intake;
	struct rt_roster roster;
	struct rt_patch_requests patch_requests;
	struct rt_desk desk;
	int poll_fd, wake_fd, heartbeat_fd;
	unsigned beats;
	bool intake_failed, is_finishing;

	/* Guards the rest, which the draining threads use too. */
	pthread_mutex_t lock;
	pthread_cond_t round_ended;
	uint64_t round_wanted, rounds_begun, rounds_ended;
	struct rt_intern_pool notices;
};

static void wake(void *argument)
{
	const struct rt_collector *collector = argument;
	eventfd_write(collector->wake_fd, 1);
}

static void notice(void *argument, struct rt_error *what)
{
	struct rt_collector *collector = argument;
	RT_LOCK(&collector->lock);
	/* Many processes may have the same to say. */
	uint32_t number = UINT32_MAX;
	size_t told = collector->notices.copies.count;
	const char *text = rt_error_message(what);
	if (told <= MOST_NOTICES)
		rt_error_free(rt_intern(&collector->notices, text, strlen(text), &number));
	if (told <= MOST_NOTICES && number >= told)
		collector->options.notice(
			collector->options.context,
			told < MOST_NOTICES ? text : "there are more notices than can be kept");
	rt_error_free(what);
}

static uint64_t want_round(struct rt_collector *collector)
{
	RT_LOCK(&collector->lock);
	wake(collector);
	return collector->round_wanted = collector->rounds_begun + 1;
}

static void catch_up(void *argument)
{
	struct rt_collector *collector = argument;
	uint64_t round = want_round(collector);
	RT_LOCK(&collector->lock);
	while (collector->rounds_ended < round)
		pthread_cond_wait(&collector->round_ended, &collector->lock);
}

static void take_patch_request(struct rt_collector *collector, struct rt_arrival *arrival)
{
	struct rt_error *err =
		rt_patch_requests_take(&collector->patch_requests, &collector->recording, arrival);
	if (err)
		notice(collector, rt_error_wrap(err, "a module of process %d is not patched",
						arrival->peer.pid));
}

static struct rt_error *admit_arrivals(struct rt_collector *collector)
{
	const struct rt_collector_host *host = collector->options.host;
	for (;;) {
		struct rt_arrival arrival;
		bool arrived;
		RT_TRY(rt_intake_next(&collector->intake, &arrival, &arrived));
		if (!arrived)
			return NULL;
		bool is_ours = arrival.greeting.ticket == collector->options.ticket &&
			       !collector->is_finishing;
		if (is_ours && arrival.greeting.type == RT_GREETING_SWITCHES)
			rt_switches_admit(&collector->recording.switches, &arrival);
		else if (is_ours && arrival.greeting.type == RT_GREETING_PATCH)
			take_patch_request(collector, &arrival);
		else if (is_ours && arrival.greeting.type != RT_GREETING_LAUNCHER)
			rt_roster_admit(&collector->roster, &arrival);
		else if (is_ours && host && arrival.fd >= 0)
			host->take_launcher(host->context, rt_take_fd(&arrival.fd));
		rt_close_fd(&arrival.fd);
		rt_close_fd(&arrival.connection);
	}
}

/* A socket whose caller cannot be taken stays readable. The heartbeat then tries again. */
static void heed(const struct rt_collector *collector, int source, bool is_heeded)
{
	epoll_ctl(collector->poll_fd, EPOLL_CTL_MOD, source,
		  &(struct epoll_event){.events = is_heeded ? EPOLLIN : 0});
}

static void take_clients(struct rt_collector *collector)
{
	bool was_stuck = collector->desk.is_stuck;
	rt_desk_dispatch(&collector->desk);
	if (was_stuck != collector->desk.is_stuck)
		heed(collector, collector->desk.listener, was_stuck);
}

static void take_greetings(struct rt_collector *collector)
{
	struct rt_error *err = admit_arrivals(collector);
	if (collector->intake_failed != (err != NULL))
		heed(collector, collector->intake.poll_fd, !err);
	/* The greeting stays in the queue, and is tried again. */
	if (err && !collector->intake_failed)
		notice(collector, err);
	else
		rt_error_free(err);
	collector->intake_failed = err != NULL;
}

void rt_collector_adopt(struct rt_collector *collector, int connection)
{
	struct rt_error *err = rt_intake_adopt(&collector->intake, connection);
	if (err)
		notice(collector, err);
	take_greetings(collector);
}

void rt_collector_adopt_client(struct rt_collector *collector, int connection)
{
	rt_desk_adopt(&collector->desk, connection);
}

/* A round takes in every greeting that was sent before it began. One is open at a time. */
static bool begin_round_if_wanted(struct rt_collector *collector)
{
	RT_LOCK(&collector->lock);
	if (collector->rounds_ended < collector->rounds_begun ||
	    MAX(collector->round_wanted, collector->roster.awaited_round) <=
		    collector->rounds_begun)
		return false;
	collector->roster.next_round = ++collector->rounds_begun + 1;
	return true;
}

void rt_collector_end_round(struct rt_collector *collector)
{
	take_greetings(collector);
	RT_LOCK(&collector->lock);
	collector->rounds_ended = collector->rounds_begun;
	pthread_cond_broadcast(&collector->round_ended);
}

void rt_collector_dispatch(struct rt_collector *collector)
{
	const struct rt_collector_host *host = collector->options.host;
	uint64_t count;
	eventfd_read(collector->wake_fd, &count);
	if (host)
		host->dispatch(host->context);
	take_greetings(collector);
	take_clients(collector);
	rt_patch_requests_tidy(&collector->patch_requests);
	rt_roster_find_deaths(&collector->roster);
	bool beats = read(collector->heartbeat_fd, &count, sizeof(count)) > 0;
	rt_switches_dispatch(&collector->recording.switches, beats);
	if (beats) {
		rt_roster_beat(&collector->roster);
		rt_watch_expire(&collector->recording.watch);
	}
	/* Or each thread's heap would keep the most that any burst ever made it hold. */
	if (beats && ++collector->beats % BEATS_BETWEEN_TRIMS == 0)
		malloc_trim(0);

	if (begin_round_if_wanted(collector)) {
		if (host && host->begin_round)
			host->begin_round(host->context);
		else
			rt_collector_end_round(collector);
	}
	rt_roster_bury(&collector->roster, collector->rounds_ended);
	if (collector->roster.awaited_round > collector->rounds_begun &&
	    collector->rounds_ended == collector->rounds_begun)
		wake(collector);
}

static struct rt_error *open_descriptors(struct rt_collector *collector)
{
	collector->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	collector->wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	collector->heartbeat_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	RT_TRY(rt_intake_open(&collector->intake, collector->options.listener,
			      collector->options.uid));
	RT_TRY(rt_roster_open(&collector->roster, &collector->recording));
	const struct rt_collector_host *host = collector->options.host;
	if (!host)
		RT_TRY(rt_desk_listen(&collector->desk));

	const struct itimerspec beat = {{0, HEARTBEAT_NS}, {0, HEARTBEAT_NS}};
	const int sources[] = {collector->wake_fd,
			       collector->heartbeat_fd,
			       collector->roster.poll_fd,
			       collector->intake.poll_fd,
			       collector->recording.switches.poll_fd,
			       host ? host->fd : collector->desk.listener};
	for (size_t i = 0; i < RT_COUNT(sources); i++) {
		if (epoll_ctl(collector->poll_fd, EPOLL_CTL_ADD, sources[i],
			      &(struct epoll_event){.events = EPOLLIN}) < 0)
			return rt_error_system(errno, "cannot set up the collector");
	}
	timerfd_settime(collector->heartbeat_fd, 0, &beat, NULL);
	return NULL;
}

struct rt_error *rt_collector_open(const struct rt_collector_options *options,
				   struct rt_collector **out)
{
	struct rt_collector *collector = malloc(sizeof(*collector));
	if (!collector)
		return rt_error_no_memory();
	*collector = (struct rt_collector){
		.options = *options,
		.recording = {.sink = options->sink,
			      .first_clock = {rt_clock_pair(false), rt_clock_pair(true)},
			      .chooser = options->chooser,
			      .heading = options->heading,
			      .path = options->path,
			      .patcher = options->patcher,
			      .collector = collector,
			      .notice = notice,
			      .catch_up = catch_up,
			      .wake = wake},
		.roster.poll_fd = -1,
		.desk = {&collector->recording, .listener = -1},
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.round_ended = PTHREAD_COND_INITIALIZER,
	};
	rt_encoders_init(&collector->recording.encoders);
	rt_module_files_init(&collector->recording.files, options->host
								  ? &options->host->debug_opener
								  : &rt_debug_opener_direct);
	rt_forks_init(&collector->recording.forks);
	rt_switches_open(&collector->recording.switches, collector->recording.first_clock);
	struct rt_error *err = open_descriptors(collector);
	collector->is_finishing = err != NULL;
	if (err)
		rt_collector_close(collector);
	else
		*out = collector;
	return err;
}

int rt_collector_fd(const struct rt_collector *collector)
{
	return collector->poll_fd;
}

struct rt_collector_status rt_collector_status(const struct rt_collector *collector)
{
	return rt_roster_status(&collector->roster);
}

void rt_collector_hold_heartbeat(struct rt_collector *collector, bool is_held)
{
	collector->roster.holds_heartbeat = is_held;
}

void rt_collector_allow(struct rt_collector *collector, struct rt_allowance allowance)
{
	collector->roster.allowance = allowance;
}

struct rt_error *rt_collector_list_pids(const struct rt_collector *collector, rt_numbers *out)
{
	RT_VECTOR_EACH (entry, &collector->roster.entries)
		RT_TRY(RT_VECTOR_PUSH(out, (uint64_t)(*entry)->pid));
	return NULL;
}

static void wait_and_dispatch(struct rt_collector *collector)
{
	poll(&(struct pollfd){.fd = collector->poll_fd, .events = POLLIN}, 1, -1);
	rt_collector_dispatch(collector);
}

void rt_collector_finish(struct rt_collector *collector)
{
	if (!collector->is_finishing) {
		rt_intake_refuse_more(&collector->intake);
		for (uint64_t last = want_round(collector); collector->rounds_ended < last;)
			wait_and_dispatch(collector);
		collector->is_finishing = true;
	}
	while (!rt_patch_requests_finish(&collector->patch_requests) ||
	       !rt_roster_finish(&collector->roster) || !rt_desk_finish(&collector->desk))
		wait_and_dispatch(collector);
}

void rt_collector_close(struct rt_collector *collector)
{
	rt_collector_finish(collector);
	rt_roster_close(&collector->roster);
	rt_intake_close(&collector->intake);
	rt_close_fd(&collector->desk.listener);
	rt_vector_free(&collector->recording.processes);
	rt_close_fd(&collector->poll_fd);
	rt_close_fd(&collector->wake_fd);
	rt_close_fd(&collector->heartbeat_fd);
	rt_switches_close(&collector->recording.switches);
	rt_watch_destroy(&collector->recording.watch);
	rt_forks_destroy(&collector->recording.forks);
	rt_module_files_destroy(&collector->recording.files);
	rt_encoders_destroy(&collector->recording.encoders);
	rt_intern_pool_free(&collector->notices);
	free(collector);
}
