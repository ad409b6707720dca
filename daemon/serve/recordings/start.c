#include "serve/recordings/start.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "collect/choice/flight_plan.h"
#include "collect/roster/intake.h"
#include "proto/clock.h"
#include "serve/connection.h"
#include "serve/log.h"
#include "serve/recordings/spawn.h"
#include "serve/store/expiry.h"

enum {
	MOST_BEGIN_BYTES = 128 << 10,
	TITLE_BYTES = 512,
	NOTICES_BYTES = 32 << 10,
	/* So that a quota, or an age limit, costs a recording only a small part at a time. */
	SEGMENTS_IN_A_QUOTA = 16,
	SEGMENTS_IN_AN_AGE = 8,
	/* What a segment may need beyond its size: the functions that it repeats, and one block. */
	LEAST_OVERHEAD_BYTES = 4 << 20,
	MOST_OVERHEAD_BYTES = 1 << 30,
	OVERHEADS_IN_A_QUOTA = 4,
};
static const uint64_t longest_segment_ns = 3600ULL * 1000000000;

static struct rt_error *check_limit(const struct rt_recordings *table, const struct rt_owner *owner)
{
	uint64_t count = 0, limit = table->service->config.max_recordings;
	for (struct rt_running *at = TAILQ_FIRST(&table->running); at; at = TAILQ_NEXT(at, link))
		count += rt_owner_equal(rt_stored_owner(at->trace), owner);
	if (count < limit)
		return NULL;
	return rt_error_coded(EAGAIN,
			      "%s has %" PRIu64 " recordings running, which is the limit; end one, "
			      "or have 'max_recordings' raised",
			      rt_owner_name(owner).text, count);
}

static struct rt_error *check_flight_memory(const struct rt_recordings *table,
					    const struct rt_owner *owner, uint64_t bytes)
{
	uint64_t left = rt_recordings_allowance(table, owner, NULL).ring_bytes;
	if (bytes <= left)
		return NULL;
	return rt_error_coded(EAGAIN,
			      "a flight recording's %s would pass the %s that %s has left; lower "
			      "--flight-memory, or have 'max_mapped' raised",
			      rt_format_size(bytes).text, rt_format_size(left).text,
			      rt_owner_name(owner).text);
}

static struct rt_error *choose_sizes(const struct rt_service *service, Rt__Start *start)
{
	const struct rt_config *config = &service->config;
	struct rt_disk_room room;
	RT_TRY(rt_measure_room(service->store, &room));
	start->recording_file_bytes =
		2 * protobuf_c_message_get_packed_size(&start->begin->base) + NOTICES_BYTES;
	start->segment_bytes = MIN(config->segment_bytes, room.quota / SEGMENTS_IN_A_QUOTA);
	uint64_t overhead = MIN(room.quota / OVERHEADS_IN_A_QUOTA, MOST_OVERHEAD_BYTES);
	start->largest_grant = start->segment_bytes + MAX(overhead, LEAST_OVERHEAD_BYTES);
	start->segment_ns =
		MIN(config->max_age_ns / SEGMENTS_IN_AN_AGE ?: UINT64_MAX, longest_segment_ns);
	start->grace_ns = config->grace_ns;
	return NULL;
}

static struct rt_error *create_trace(struct rt_store *store, const struct rt_owner *owner,
				     const Rt__BeginRequest *begin, struct rt_stored_trace **out)
{
	char title[TITLE_BYTES] = "";
	for (size_t i = 0; i < begin->n_command; i++) {
		size_t used = strlen(title);
		snprintf(title + used, sizeof(title) - used, "%s%s", i ? " " : "",
			 begin->command[i]);
	}
	return rt_store_create(store, owner, title, out);
}

static struct rt_error *start_collector(struct rt_recordings *table, struct rt_stored_trace *trace,
					Rt__Start *start, int door, struct rt_running **out)
{
	struct rt_store *store = table->service->store;
	uint64_t grant;
	RT_CLEANUP(rt_close_fd) int file = -1;
	RT_TRY(rt_store_grant(store, trace, start->recording_file_bytes, &grant, &file));
	RT_TRY(rt_store_name(store, trace, grant, 0, 0));
	Rt__Share allowance = rt_recordings_allowance(table, rt_stored_owner(trace), NULL);
	Rt__Order order = RT__ORDER__INIT;
	order.kind = RT__ORDER__KIND__START;
	order.start = start;
	order.allowance = &allowance;
	int control;
	RT_TRY(rt_spawn_collector(store, trace, &order, file, door, &control));
	return rt_running_add(table, trace, control, out);
}

/* `door` is NULL for a service. */
static struct rt_error *start_recording(struct rt_recordings *table, const struct rt_caller *caller,
					Rt__BeginRequest *begin, const struct rt_door *door,
					struct rt_running **out)
{
	struct rt_store *store = table->service->store;
	RT_TRY(check_limit(table, &caller->owner));
	uint64_t flight_bytes =
		begin->flight ? begin->flight->memory_bytes ?: RT_USUAL_FLIGHT_BYTES : 0;
	RT_TRY(check_flight_memory(table, &caller->owner, flight_bytes));
	Rt__Start start = RT__START__INIT;
	start.begin = begin;
	start.ticket = door ? door->ticket : 0;
	start.uid = caller->owner.uid;
	start.unit = (char *)caller->unit;
	RT_TRY(choose_sizes(table->service, &start));

	struct rt_stored_trace *trace;
	RT_TRY(create_trace(store, &caller->owner, begin, &trace));
	struct rt_error *err =
		start_collector(table, trace, &start, door ? door->listener : -1, out);
	if (err) {
		rt_forget_collector(store, trace);
		rt_store_end(store, trace);
		return err;
	}
	(*out)->is_known = true;
	(*out)->held_ring_bytes = flight_bytes;
	(*out)->takes_agents = !door;
	(*out)->uid = caller->owner.uid;
	memcpy((*out)->unit, caller->unit, sizeof(caller->unit));
	(*out)->marked_ns = rt_clock_ns(CLOCK_MONOTONIC);
	rt_log(LOG_INFO, "began the recording %s of %s", rt_stored_id(trace),
	       rt_owner_name(&caller->owner).text);
	return NULL;
}

struct rt_error *rt_start_service_recording(struct rt_recordings *table,
					    const struct rt_caller *caller, const char *title,
					    Rt__FlightOptions *flight, struct rt_running **out)
{
	Rt__BeginRequest begin = RT__BEGIN_REQUEST__INIT;
	begin.command = (char **)&title;
	begin.n_command = 1;
	begin.flight = flight;
	return start_recording(table, caller, &begin, NULL, out);
}

struct rt_error *rt_answer_begin(const struct rt_exchange *exchange)
{
	struct rt_recordings *table = exchange->service->recordings;
	const struct rt_caller *caller = exchange->caller;
	Rt__BeginRequest *begin = exchange->request->begin;
	if (!caller->pid)
		return rt_error_coded(EPERM, "only a process on this host can begin a recording");
	if (protobuf_c_message_get_packed_size(&begin->base) > MOST_BEGIN_BYTES)
		return rt_error_coded(E2BIG, "the command and patterns pass the limit of %d bytes",
				      MOST_BEGIN_BYTES);
	RT_CLEANUP(rt_door_close) struct rt_door door = {.listener = -1};
	RT_TRY(rt_door_open(&door));
	struct rt_running *running;
	struct rt_error *err = start_recording(table, caller, begin, &door, &running);
	if (err) {
		rt_recordings_refuse(table, &caller->owner, 1, NULL);
		return err;
	}
	Rt__BeginResponse begun = RT__BEGIN_RESPONSE__INIT;
	begun.id = (char *)rt_stored_id(running->trace);
	begun.socket = door.name;
	begun.ticket = door.ticket;
	begun.collector_uid = geteuid();
	rt_connection_reply(exchange->connection, RT_RESPONSE(BEGIN, begin, &begun));
	return NULL;
}
