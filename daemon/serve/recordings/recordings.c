#include "serve/recordings/recordings.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "proto/clock.h"
#include "serve/log.h"
#include "serve/recordings/answers.h"
#include "serve/recordings/spawn.h"

enum {
	/* For all the collectors together, as the daemon starts or stops. */
	PATIENCE_NS = 1000000000,
	COMPLAINT_GAP_NS = 1000000000
};

static void let_go(struct rt_running *running)
{
	TAILQ_REMOVE(&running->table->running, running, link);
	rt_channel_close(&running->channel);
	rt_map_free(&running->members);
	free(running);
}

void rt_running_end(struct rt_running *running)
{
	struct rt_store *store = running->table->service->store;
	rt_log(LOG_INFO, "ended the recording %s: %s processes, %s events stored, %s lost",
	       rt_stored_id(running->trace), rt_format_count(running->figures.processes).text,
	       rt_format_count(running->figures.events).text,
	       rt_format_count(running->figures.lost_events).text);
	rt_forget_collector(store, running->trace);
	rt_store_end(store, running->trace);
	let_go(running);
}

static void broken(void *context, struct rt_error *why)
{
	struct rt_running *running = context;
	rt_log(LOG_WARNING, "lost the collector of %s, whose trace may be cut short%s%s",
	       rt_stored_id(running->trace), rt_error_code(why) == EPIPE ? "" : ": ",
	       rt_error_code(why) == EPIPE ? "" : rt_error_message(why));
	rt_error_free(why);
	rt_recordings_stop(running->table, running->trace);
	rt_running_end(running);
}

struct rt_error *rt_running_add(struct rt_recordings *table, struct rt_stored_trace *trace,
				int control, struct rt_running **out)
{
	struct rt_running *running = malloc(sizeof(*running));
	if (!running) {
		close(control);
		return rt_error_no_memory();
	}
	*running = (struct rt_running){
		.table = table,
		.trace = trace,
		.channel = {.loop = table->service->loop,
			    .asked = rt_answer_collector,
			    .broken = broken,
			    .context = running},
	};
	TAILQ_INSERT_TAIL(&table->running, running, link);
	struct rt_error *err = rt_channel_open(&running->channel, control);
	if (err)
		let_go(running);
	else
		*out = running;
	return err;
}

static struct rt_error *take_up(struct rt_recordings *table, struct rt_stored_trace *trace)
{
	struct rt_store *store = table->service->store;
	int control;
	struct rt_error *err = rt_find_collector(store, trace, &control);
	if (!err)
		return rt_running_add(table, trace, control, &(struct rt_running *){NULL});
	if (rt_error_code(err) != ESRCH)
		return err;
	rt_error_free(err);
	rt_log(LOG_INFO, "the recording %s ended while no daemon ran", rt_stored_id(trace));
	rt_forget_collector(store, trace);
	rt_store_end(store, trace);
	return NULL;
}

static void find_own_unit(struct rt_recordings *table)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return;
	struct rt_caller self = {0};
	RT_CLEANUP(rt_map_free) struct rt_map dynamic_users = {0};
	rt_error_free(rt_caller_of_socket(ends[0], (gid_t)-1, &dynamic_users, &self));
	memcpy(table->own_unit, self.unit, sizeof(self.unit));
	close(ends[0]);
	close(ends[1]);
}

RT_DEFINE_CLEANUP(struct rt_recordings, rt_recordings_close)

struct rt_error *rt_recordings_open(struct rt_service *service, struct rt_recordings **out)
{
	RT_CLEANUP(rt_recordings_close_at) struct rt_recordings *table = calloc(1, sizeof(*table));
	if (!table)
		return rt_error_no_memory();
	table->service = service;
	TAILQ_INIT(&table->running);
	find_own_unit(table);
	/* A collector's end is seen on its socket, whether or not it is our child. */
	signal(SIGCHLD, SIG_IGN);
	for (struct rt_stored_trace *trace = rt_store_next_running(service->store, NULL), *next;
	     trace; trace = next) {
		next = rt_store_next_running(service->store, trace);
		RT_TRY(take_up(table, trace));
	}
	/* Each begins with a report of its processes, without which no agent can be routed. */
	uint64_t deadline_ns = rt_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	for (struct rt_running *at = TAILQ_FIRST(&table->running), *next; at; at = next) {
		next = TAILQ_NEXT(at, link);
		rt_channel_take_one(&at->channel, deadline_ns);
	}
	*out = RT_TAKE(table);
	return NULL;
}

void rt_recordings_close(struct rt_recordings *recordings)
{
	uint64_t deadline_ns = rt_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	for (struct rt_running *at = TAILQ_FIRST(&recordings->running), *next; at; at = next) {
		next = TAILQ_NEXT(at, link);
		rt_channel_drain(&at->channel, deadline_ns);
		let_go(at);
	}
	rt_vector_free(&recordings->refusals);
	free(recordings);
}

static struct rt_running *find(const struct rt_recordings *table,
			       const struct rt_stored_trace *trace)
{
	struct rt_running *at = TAILQ_FIRST(&table->running);
	while (at->trace != trace)
		at = TAILQ_NEXT(at, link);
	return at;
}

struct rt_recording_figures rt_recordings_figures(const struct rt_recordings *recordings,
						  const struct rt_stored_trace *trace)
{
	return find(recordings, trace)->figures;
}

void rt_recordings_stop(struct rt_recordings *recordings, struct rt_stored_trace *trace)
{
	struct rt_running *running = find(recordings, trace);
	running->is_known = true;
	running->takes_agents = false;
	Rt__Order order = RT__ORDER__INIT;
	order.kind = RT__ORDER__KIND__STOP;
	rt_log_error(LOG_ERR, rt_channel_send(&running->channel, &order, -1));
}

void rt_recordings_send_client(struct rt_recordings *recordings,
			       const struct rt_stored_trace *trace, int fd)
{
	struct rt_channel *channel = &find(recordings, trace)->channel;
	Rt__Order order = RT__ORDER__INIT;
	order.kind = RT__ORDER__KIND__CLIENT;
	/* A collector that is not reading must not cost the daemon a descriptor for each try. */
	if (channel->queue.count)
		close(fd);
	else
		rt_log_error(LOG_ERR, rt_channel_send(channel, &order, fd));
}

Rt__Share rt_recordings_allowance(const struct rt_recordings *table, const struct rt_owner *owner,
				  const struct rt_running *running)
{
	Rt__Share left = RT__SHARE__INIT;
	left.processes = table->service->config.max_processes;
	left.ring_bytes = table->service->config.max_mapped_bytes;
	for (struct rt_running *at = TAILQ_FIRST(&table->running); at; at = TAILQ_NEXT(at, link)) {
		if (at == running || !rt_owner_equal(rt_stored_owner(at->trace), owner))
			continue;
		left.processes -= MIN(left.processes, at->held_processes);
		left.ring_bytes -= MIN(left.ring_bytes, at->held_ring_bytes);
	}
	return left;
}

static struct rt_error *count_refusals(struct rt_recordings *table, const struct rt_owner *owner,
				       uint64_t count)
{
	RT_VECTOR_EACH (refusals, &table->refusals) {
		if (rt_owner_equal(&refusals->owner, owner)) {
			refusals->count += count;
			return NULL;
		}
	}
	return RT_VECTOR_PUSH(&table->refusals, (struct rt_refusals){*owner, count});
}

void rt_recordings_refuse(struct rt_recordings *table, const struct rt_owner *owner, uint64_t count,
			  struct rt_error *why)
{
	if (count)
		rt_log_error(LOG_ERR, count_refusals(table, owner, count));
	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
	if (why && now - table->complained_ns >= COMPLAINT_GAP_NS) {
		table->complained_ns = now;
		rt_log(LOG_WARNING, "%s", rt_error_message(why));
	}
	rt_error_free(why);
}

uint64_t rt_recordings_refused(const struct rt_recordings *recordings,
			       const struct rt_caller *caller)
{
	uint64_t count = 0;
	RT_VECTOR_EACH (refusals, &recordings->refusals)
		count += rt_caller_sees(caller, &refusals->owner) ? refusals->count : 0;
	return count;
}
