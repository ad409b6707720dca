#include "serve/recordings/routing.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "instrument/procfs.h"
#include "proto/clock.h"
#include "proto/handshake.h"
#include "serve/recordings/start.h"
#include "serve/wire/flight_text.h"
#include "serve/wire/framing.h"

enum {
	/* A child may greet us after its parent has ended. */
	REMEMBERED_NS = 2000000000,
	MOST_WAITING_AGENTS = 1024,
	MOST_ANCESTORS = 16
};

/* Without memory, a relative of the process may begin a recording of its own. */
static void note_member(struct rt_map *members, uint64_t pid, uint64_t seen_ns)
{
	uint64_t *seen = pid ? rt_map_at(members, pid) : NULL;
	if (seen)
		*seen = seen_ns;
}

void rt_routing_update(struct rt_running *running, const Rt__Report *report)
{
	/* After a restart, only the collector knows. Its agents must still be its owner's. */
	if (!running->is_known) {
		running->is_known = true;
		running->takes_agents = report->is_service;
		running->uid = report->uid;
		snprintf(running->unit, sizeof(running->unit), "%s", report->unit);
	}
	running->takes_agents &= report->is_service;

	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
	struct rt_map members = {0};
	for (size_t i = 0; i < running->members.capacity; i++) {
		const struct rt_map_entry *member = &running->members.entries[i];
		if (now - member->value < REMEMBERED_NS)
			note_member(&members, member->key, member->value);
	}
	for (size_t i = 0; i < report->n_pids; i++)
		note_member(&members, report->pids[i], now);
	rt_map_free(&running->members);
	running->members = members;
	if (running->takes_agents && report->is_idle && report->agents == running->agents)
		rt_recordings_stop(running->table, running->trace);
}

static bool is_owned_by(const struct rt_running *running, const struct rt_caller *caller)
{
	return running->uid == caller->owner.uid &&
	       (caller->is_stray ||
		rt_owner_equal(rt_stored_owner(running->trace), &caller->owner));
}

static bool is_roots(const struct rt_running *running)
{
	return rt_owner_equal(rt_stored_owner(running->trace), &(struct rt_owner){.uid = 0});
}

/* `or_roots` is for a process that began as root, and has become another user. */
static struct rt_running *find_by_member(const struct rt_recordings *table,
					 const struct rt_caller *caller, uint64_t pid,
					 bool or_roots)
{
	struct rt_running *found = NULL;
	uint64_t latest = 0;
	for (struct rt_running *at = TAILQ_FIRST(&table->running); at; at = TAILQ_NEXT(at, link)) {
		const uint64_t *seen = at->takes_agents ? rt_map_find(&at->members, pid) : NULL;
		if (seen && *seen > latest &&
		    (is_owned_by(at, caller) || (or_roots && is_roots(at)))) {
			found = at;
			latest = *seen;
		}
	}
	return found;
}

static struct rt_running *find_by_unit(const struct rt_recordings *table,
				       const struct rt_caller *caller)
{
	for (struct rt_running *at = TAILQ_FIRST(&table->running); at; at = TAILQ_NEXT(at, link)) {
		if (at->takes_agents && is_owned_by(at, caller) && !strcmp(at->unit, caller->unit))
			return at;
	}
	return NULL;
}

static pid_t parent_of(pid_t pid)
{
	struct rt_proc_status status = {0};
	rt_error_free(rt_proc_status(pid, &status));
	return status.parent;
}

/* What the greeting says of parents holds even if they have gone, but only in our namespace. */
static struct rt_running *find_by_descent(const struct rt_recordings *table,
					  const struct rt_caller *caller,
					  const struct rt_greeting *greeting)
{
	bool is_beside_us = (pid_t)greeting->pid == caller->pid;
	struct rt_running *found = find_by_member(table, caller, caller->pid, false);
	if (!found && is_beside_us && greeting->parent_ring_id)
		found = find_by_member(table, caller,
				       greeting->parent_ring_id % (1U << RT_RING_ID_PID_BITS),
				       false);
	pid_t pid = is_beside_us ? (pid_t)greeting->parent_pid : parent_of(caller->pid);
	for (int i = 0; !found && pid > 0 && i <= MOST_ANCESTORS; i++) {
		found = find_by_member(table, caller, pid, false);
		pid = found ? 0 : parent_of(pid);
	}
	return found;
}

static struct rt_error *find_or_start(struct rt_recordings *table, struct rt_caller caller,
				      const struct rt_service_greeting *whole,
				      struct rt_running **out)
{
	const struct rt_greeting *greeting = &whole->greeting;
	/* Run by hand, the daemon shares a service with all else that its user starts there. */
	if (!strcmp(caller.unit, table->own_unit))
		*caller.unit = '\0';
	*out = *caller.unit ? find_by_unit(table, &caller)
			    : find_by_descent(table, &caller, greeting);
	if (*out)
		return NULL;
	if (caller.is_stray)
		return rt_stray_refusal(&caller);
	char program[sizeof(greeting->program) + 1] = "";
	memcpy(program, greeting->program, sizeof(greeting->program));
	RT_CLEANUP(rt_wire_free) Rt__FlightOptions *flight = NULL;
	RT_TRY(rt_flight_text_read(whole->flight, &flight));
	return rt_start_service_recording(table, &caller, *caller.unit ? caller.unit : program,
					  flight, out);
}

static struct rt_error *route(struct rt_recordings *table, const struct rt_caller *caller,
			      const struct rt_service_greeting *whole, int *fd)
{
	const struct rt_greeting *greeting = &whole->greeting;
	struct rt_running *running = NULL;
	if (greeting->type == RT_GREETING_PROCESS)
		RT_TRY(find_or_start(table, *caller, whole, &running));
	else if (greeting->type == RT_GREETING_MODULE || greeting->type == RT_GREETING_PATCH ||
		 greeting->type == RT_GREETING_SWITCHES)
		running = find_by_member(table, caller, caller->pid, true);
	if (!running)
		return NULL;
	if (running->channel.queue.count >= MOST_WAITING_AGENTS)
		return rt_error_new("the collector of %s does not keep up",
				    rt_stored_id(running->trace));
	Rt__Order order = RT__ORDER__INIT;
	order.kind = RT__ORDER__KIND__AGENT;
	RT_TRY(rt_channel_send(&running->channel, &order, rt_take_fd(fd)));
	running->agents++;
	note_member(&running->members, caller->pid, rt_clock_ns(CLOCK_MONOTONIC));
	return NULL;
}

void rt_recordings_take_agent(struct rt_recordings *recordings, int fd,
			      const struct rt_caller *caller)
{
	RT_CLEANUP(rt_close_fd) int connection = fd;
	struct rt_service_greeting whole = {0};
	/* A ticket is for some collector's own socket. */
	if (recv(connection, &whole, sizeof(whole), MSG_PEEK) < 0 || whole.greeting.ticket)
		return;
	struct rt_error *err = route(recordings, caller, &whole, &connection);
	if (err)
		rt_recordings_refuse(recordings, &caller->owner,
				     whole.greeting.type == RT_GREETING_PROCESS,
				     rt_error_wrap(err, "process %d is not traced", caller->pid));
}
