#include "collect/launch/recorded_run.h"

#include <poll.h>
#include <stdio.h>

#include "collect/launch/heirs.h"
#include "collect/launch/tap.h"
#include "proto/clock.h"
#include "proto/handshake.h"

/* How long descendants without hooks get to start a program that has them. */
enum {
	GRACE_NS = 1000000000,
	RECHECK_MS = 20,
	/* Too short for the ids of processes to go round. */
	BRIEF_RUN_NS = 200000000,
	MESSAGE_BYTES = 256
};

void rt_recorder_wait(const struct rt_recorder *recorder, struct rt_launch *launch, int timeout_ms)
{
	struct pollfd sources[] = {
		{.fd = launch->signal_fd, .events = POLLIN},
		{.fd = recorder->fd, .events = POLLIN},
	};
	poll(sources, RT_COUNT(sources), timeout_ms);
	if (sources[0].revents)
		rt_launch_dispatch(launch);
	recorder->dispatch(recorder->context);
}

/* Looks in /proc first: a process that ends before that has greeted us, and so has its parent. */
static bool all_have_ended(const struct rt_run_request *request, const struct rt_recorder *recorder,
			   const struct rt_launch *launch, uint64_t known)
{
	char variable[MESSAGE_BYTES];
	snprintf(variable, sizeof(variable), RT_SOCKET_VARIABLE "=%s", request->agent.socket_name);
	struct rt_collector_status status;
	bool is_alone = rt_clock_ns(CLOCK_MONOTONIC) - launch->started_ns < BRIEF_RUN_NS &&
			!rt_may_have_heirs(launch->pid);
	return (is_alone || !rt_count_heirs(variable)) &&
	       recorder->status(recorder->context, &status) && status.processes == known;
}

void rt_recorder_take_greetings(const struct rt_recorder *recorder)
{
	recorder->status(recorder->context, &(struct rt_collector_status){0});
}

static void tell_of_survivor(const struct rt_run_request *request, pid_t pid)
{
	char text[MESSAGE_BYTES];
	snprintf(text, sizeof(text),
		 "the command has ended, but process %d is still being recorded; press Ctrl-C to "
		 "leave it running untraced",
		 pid);
	request->tell(text);
}

/* A build may leave a server behind. That is worth waiting for only if it has calls to record. */
static bool follow_descendants(const struct rt_run_request *request,
			       const struct rt_recorder *recorder, struct rt_launch *launch)
{
	const uint64_t began = rt_clock_ns(CLOCK_MONOTONIC);
	uint64_t quiet_since = began;
	bool has_told = false;
	struct rt_collector_status status;
	while (!launch->interrupted && recorder->status(recorder->context, &status)) {
		if (!status.running && all_have_ended(request, recorder, launch, status.processes))
			return true;
		uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
		if (status.running_with_hooks)
			quiet_since = now;
		else if (now - quiet_since > GRACE_NS)
			break;
		if (status.running_with_hooks && now - began > GRACE_NS && !has_told) {
			tell_of_survivor(request, status.running_pid);
			has_told = true;
		}
		rt_recorder_wait(recorder, launch, RECHECK_MS);
	}
	return false;
}

struct rt_error *rt_run_recorded(const struct rt_run_request *request,
				 const struct rt_recorder *recorder, struct rt_launch *launch,
				 bool *is_whole)
{
	RT_CLEANUP(rt_environment_free) struct rt_environment environment = {0};
	RT_TRY(rt_environment_make(&request->agent, &environment));
	RT_CLEANUP(rt_switch_tap_close) struct rt_switch_tap tap = {0};
	RT_TRY(rt_switch_tap_open(&tap, &request->agent));
	rt_switch_tap_send(&tap, &request->agent, false);
	/* Until the collector has mapped them, the events have nowhere to write. */
	rt_recorder_take_greetings(recorder);
	RT_TRY(rt_launch_start(launch, request->command, &environment));
	while (!launch->has_exited)
		rt_recorder_wait(recorder, launch, -1);
	*is_whole = follow_descendants(request, recorder, launch);
	return NULL;
}
