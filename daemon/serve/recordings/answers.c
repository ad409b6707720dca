#include "serve/recordings/answers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "proto/clock.h"
#include "serve/log.h"
#include "serve/recordings/routing.h"
#include "symbols/debug_opener.h"

enum {
	NS_PER_SECOND = 1000000000,
	/* A quiet process is written once a second, so a shorter window would flicker. */
	RATE_WINDOW_NS = 2000000000
};

/* Past any grant, and short of any overflow. */
static const uint64_t most_grant_bytes = 1ULL << 48;

static void note_figures(struct rt_running *running, const Rt__Report *report)
{
	struct rt_recording_figures *figures = &running->figures;
	figures->processes = report->processes;
	figures->events = report->events;
	figures->lost_events = report->lost_events;
	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC), elapsed = now - running->marked_ns;
	if (running->marked_ns && elapsed < RATE_WINDOW_NS && figures->events_per_second)
		return;
	uint64_t added = report->events - MIN(running->marked_events, report->events);
	if (running->marked_ns)
		figures->events_per_second =
			(uint64_t)((unsigned __int128)added * NS_PER_SECOND / MAX(elapsed, 1));
	running->marked_ns = now;
	running->marked_events = report->events;
}

static void take_report(struct rt_running *running, const Rt__Report *report)
{
	note_figures(running, report);
	running->held_processes = report->held ? report->held->processes : 0;
	running->held_ring_bytes = report->held ? report->held->ring_bytes : 0;
	if (report->refused > running->refused)
		rt_recordings_refuse(running->table, rt_stored_owner(running->trace),
				     report->refused - running->refused, NULL);
	running->refused = MAX(running->refused, report->refused);
	rt_routing_update(running, report);
}

static int grant(struct rt_running *running, const Rt__Ask *ask, Rt__Order *answer)
{
	struct rt_store *store = running->table->service->store;
	uint64_t least = MAX(MIN(ask->least_bytes, most_grant_bytes), 1);
	rt_store_make_way(store, running->trace, ask->grant, least);
	for (answer->bytes = MAX(MIN(ask->bytes, most_grant_bytes), least);;
	     answer->bytes = MAX(answer->bytes / 4, least)) {
		int fd;
		struct rt_error *err =
			rt_store_grant(store, running->trace, answer->bytes, &answer->grant, &fd);
		if (!err)
			return fd;
		if (answer->bytes == least) {
			answer->error = rt_error_code(err) ?: EIO;
			rt_recordings_refuse(running->table, rt_stored_owner(running->trace), 0,
					     rt_error_wrap(err, "the recording %s gets no file",
							   rt_stored_id(running->trace)));
			return -1;
		}
		rt_error_free(err);
	}
}

static bool is_debug_path(const char *path)
{
	return strncmp(path, RT_DEBUG_ROOT "/", strlen(RT_DEBUG_ROOT "/")) == 0 &&
	       !strstr(path, "/../");
}

/* Only what any user could open. */
static int open_debug_file(const char *asked)
{
	char path[PATH_MAX];
	struct stat file;
	if (!is_debug_path(asked) || !realpath(asked, path) || !is_debug_path(path))
		return -1;
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (stat(path, &file) < 0 || !(file.st_mode & S_IXOTH))
			return -1;
		*slash = '/';
	}
	if (stat(path, &file) < 0 || !S_ISREG(file.st_mode) || !(file.st_mode & S_IROTH))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
}

/* Gives the answer's descriptor, or -1. */
static int act_on(struct rt_running *running, const Rt__Ask *ask, Rt__Order *answer)
{
	struct rt_service *service = running->table->service;
	switch (ask->kind) {
	case RT__ASK__KIND__GRANT:
		return grant(running, ask, answer);
	case RT__ASK__KIND__DEBUG_FILE:
		return open_debug_file(ask->path);
	case RT__ASK__KIND__NAME:
		rt_recordings_refuse(running->table, rt_stored_owner(running->trace), 0,
				     rt_store_name(service->store, running->trace, ask->grant,
						   ask->process_id, ask->segment));
		return -1;
	case RT__ASK__KIND__SETTLE:
		(ask->is_obsolete ? rt_store_discard : rt_store_settle)(service->store,
									running->trace, ask->grant);
		return -1;
	case RT__ASK__KIND__ROUND:
		service->catch_up(service);
		return -1;
	default:
		return -1;
	}
}

bool rt_answer_collector(void *context, const Rt__Ask *ask)
{
	struct rt_running *running = context;
	Rt__Order answer = RT__ORDER__INIT;
	answer.kind = RT__ORDER__KIND__ANSWER;
	Rt__Share allowance;
	if (ask->report) {
		take_report(running, ask->report);
		if (ask->report->is_last) {
			rt_running_end(running);
			return false;
		}
		allowance = rt_recordings_allowance(running->table, rt_stored_owner(running->trace),
						    running);
		answer.allowance = &allowance;
	}
	int fd = act_on(running, ask, &answer);
	struct rt_error *err = rt_channel_send(&running->channel, &answer, fd);
	if (err)
		running->channel.broken(running, err);
	return !err;
}
