#include "collect/roster/roster.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/units.h"
#include "proto/clock.h"

struct rt_error *rt_roster_open(struct rt_roster *roster, struct rt_recording_state *recording)
{
	*roster = (struct rt_roster){
		.recording = recording,
		.poll_fd = epoll_create1(EPOLL_CLOEXEC),
		.allowance = {UINT64_MAX, UINT64_MAX},
		.next_round = 1,
	};
	if (roster->poll_fd < 0)
		return rt_error_system(errno, "cannot watch processes");
	return rt_rows_open(recording, &roster->rows);
}

void rt_roster_close(struct rt_roster *roster)
{
	rt_close_fd(&roster->poll_fd);
	rt_vector_free(&roster->entries);
	rt_lineage_free(&roster->lineage);
}

static void notice(const struct rt_roster *roster, struct rt_error *what)
{
	if (what)
		roster->recording->notice(roster->recording->collector, what);
}

static void refuse(struct rt_roster *roster, pid_t pid, struct rt_error *why)
{
	roster->status.refused++;
	notice(roster, rt_error_wrap(why, "process %d is not traced", pid));
}

static struct rt_roster_entry *find(const struct rt_roster *roster, enum rt_lineage_key by,
				    uint64_t key)
{
	uint64_t id = rt_lineage_find(&roster->lineage, by, key);
	for (size_t i = roster->entries.count; id && i && roster->entries.items[i - 1]->id >= id;
	     i--) {
		if (roster->entries.items[i - 1]->id == id)
			return roster->entries.items[i - 1];
	}
	return NULL;
}

static void charge(struct rt_roster *roster, struct rt_roster_entry *entry, uint64_t ring_bytes)
{
	roster->status.held.ring_bytes += ring_bytes - entry->ring_bytes;
	entry->ring_bytes = ring_bytes;
}

/* Most of a build's processes have no hooks, and get no thread and no file. */
static bool drain_if_needed(struct rt_roster *roster, struct rt_roster_entry *entry)
{
	if (!rt_traced_process_needs_start(entry->process))
		return true;
	uint64_t bytes = rt_traced_process_ring_bytes(entry->process, entry->pidfd >= 0);
	struct rt_error *err =
		roster->status.held.ring_bytes + bytes > roster->allowance.ring_bytes
			? rt_error_new("its ring of %s would pass the limit on a user's mapped "
				       "memory; lower --ring-size, or have that limit raised",
				       rt_format_size(bytes).text)
			: rt_traced_process_start(entry->process);
	if (err) {
		rt_traced_process_turn_away(entry->process);
		refuse(roster, entry->pid, err);
		return false;
	}
	charge(roster, entry, bytes);
	return true;
}

static void end(struct rt_roster *roster, struct rt_roster_entry *entry, Rt__EndCause cause,
		uint64_t ticks, struct rt_usage seen)
{
	rt_roster_entry_unwatch(entry, roster->poll_fd);
	rt_life_end(&entry->life, rt_traced_process_header(entry->process), cause, seen);
	roster->status.ended_with_hooks += rt_traced_process_has_hooks(entry->process);
	drain_if_needed(roster, entry);
	rt_traced_process_end(entry->process, entry->life.cause, ticks);
}

static void stop(struct rt_roster *roster, struct rt_roster_entry *entry)
{
	end(roster, entry, RT__END_CAUSE__END_STOPPED, 0,
	    (struct rt_usage){.monotonic_ns = rt_clock_ns(CLOCK_MONOTONIC)});
}

static void note_death(struct rt_roster *roster, struct rt_roster_entry *entry)
{
	rt_roster_entry_unwatch(entry, roster->poll_fd);
	entry->death_ns = rt_clock_ns(CLOCK_MONOTONIC);
	entry->death_ticks = rt_traced_process_now(entry->process);
	entry->last_round = roster->awaited_round = roster->next_round;
	if (entry->ring_bytes)
		charge(roster, entry, rt_traced_process_ring_bytes(entry->process, false));
}

/* Ends the process that had this PID, and gives it if the newcomer is what it became by exec. */
static const struct rt_roster_entry *succeed(struct rt_roster *roster,
					     const struct rt_arrival *arrival)
{
	const struct rt_greeting *greeting = &arrival->greeting;
	struct rt_roster_entry *before = find(roster, RT_BY_PID, arrival->peer.pid);
	if (!before || before->life.has_ended)
		return NULL;
	/* A child of fork cannot be an exec: its PID has been reused. */
	bool is_fork = greeting->parent_ring_id;
	end(roster, before, is_fork ? RT__END_CAUSE__END_EXITED : RT__END_CAUSE__END_EXEC,
	    greeting->start_ticks,
	    (struct rt_usage){greeting->began.monotonic_ns, is_fork ? 0 : greeting->began.cpu_ns});
	return !is_fork && before->life.cause == RT__END_CAUSE__END_EXEC ? before : NULL;
}

static struct rt_process_origin find_origin(struct rt_roster *roster,
					    const struct rt_arrival *arrival,
					    const struct rt_roster_entry *replaced)
{
	const struct rt_greeting *greeting = &arrival->greeting;
	struct rt_process_origin origin = {.id = roster->status.processes + 1,
					   .pid = arrival->peer.pid};
	if (replaced) {
		origin.parent_id = replaced->id;
	} else if (greeting->parent_ring_id) {
		origin.parent_id =
			rt_lineage_find(&roster->lineage, RT_BY_RING, greeting->parent_ring_id);
		struct rt_roster_entry *parent = find(roster, RT_BY_RING, greeting->parent_ring_id);
		if (parent && drain_if_needed(roster, parent))
			origin.forked_from = parent->process;
	} else if ((pid_t)greeting->pid == origin.pid) {
		origin.parent_id =
			rt_lineage_find(&roster->lineage, RT_BY_PID, greeting->parent_pid);
	}
	return origin;
}

static struct rt_error *remember(struct rt_roster *roster, const struct rt_roster_entry *newcomer)
{
	struct rt_lineage *lineage = &roster->lineage;
	if (rt_lineage_age(lineage, roster->entries.count)) {
		RT_VECTOR_EACH (at, &roster->entries)
			RT_TRY(rt_lineage_add(lineage, (*at)->id, (*at)->pid, (*at)->ring_id));
	}
	return rt_lineage_add(lineage, newcomer->id, newcomer->pid, newcomer->ring_id);
}

/* A process that has died is only waiting for a round of greetings, or for its thread. */
static bool is_at_process_limit(const struct rt_roster *roster)
{
	return roster->entries.count >= roster->allowance.processes &&
	       rt_roster_status(roster).held.processes >= roster->allowance.processes;
}

static struct rt_error *admit_process(struct rt_roster *roster, const struct rt_arrival *arrival)
{
	const struct rt_greeting *greeting = &arrival->greeting;
	const struct rt_roster_entry *replaced = succeed(roster, arrival);
	RT_TRY(rt_arrival_check(arrival));
	if (is_at_process_limit(roster))
		return rt_error_new("its user is at the limit on processes that are traced at "
				    "once; run fewer, or have that limit raised");
	const struct rt_process_origin origin = find_origin(roster, arrival, replaced);
	RT_CLEANUP(rt_roster_entry_free_at) struct rt_roster_entry *entry = malloc(sizeof(*entry));
	if (!entry)
		return rt_error_no_memory();
	*entry = (struct rt_roster_entry){
		.id = origin.id,
		.ring_id = greeting->ring_id,
		.pid = origin.pid,
		.is_attached = greeting->features & RT_FEATURE_ATTACHED,
		.life = {.start_ns = greeting->began.monotonic_ns,
			 .inherited_cpu_ns = replaced ? replaced->life.last.cpu_ns : 0},
	};
	if (entry->is_attached && !greeting->parent_ring_id)
		entry->life.inherited_cpu_ns = greeting->began.cpu_ns;
	RT_TRY(rt_roster_entry_watch(entry, roster->poll_fd));
	RT_TRY(RT_VECTOR_RESERVE(&roster->entries, roster->entries.count + 1));
	RT_TRY(rt_traced_process_open(roster->recording, greeting, arrival->fd, &origin,
				      &entry->process));
	notice(roster, remember(roster, entry));
	if (entry->pidfd < 0)
		note_death(roster, entry);
	drain_if_needed(roster, entry);
	roster->entries.items[roster->entries.count++] = RT_TAKE(entry);
	roster->status.processes++;
	return NULL;
}

static void admit_module(struct rt_roster *roster, const struct rt_arrival *arrival)
{
	struct rt_roster_entry *entry = find(roster, RT_BY_PID, arrival->peer.pid);
	if (!entry)
		return;
	struct rt_error *err =
		arrival->fd < 0
			? rt_error_new("the file of a module did not arrive; raise the limit on "
				       "open files (ulimit -H -n)")
			: rt_roster_entry_hold_file(entry, &roster->recording->files, arrival->fd);
	if (err)
		notice(roster, rt_error_wrap(err, "process %d may lack names", entry->pid));
	drain_if_needed(roster, entry);
}

void rt_roster_admit(struct rt_roster *roster, const struct rt_arrival *arrival)
{
	if (arrival->greeting.type == RT_GREETING_MODULE) {
		admit_module(roster, arrival);
		return;
	}
	roster->status.forks_greeted += arrival->greeting.parent_ring_id != 0;
	struct rt_error *err = admit_process(roster, arrival);
	if (err)
		refuse(roster, arrival->peer.pid, err);
}

void rt_roster_find_deaths(struct rt_roster *roster)
{
	struct epoll_event death;
	while (epoll_wait(roster->poll_fd, &death, 1, 0) == 1)
		note_death(roster, death.data.ptr);
}

static void end_dead(struct rt_roster *roster, struct rt_roster_entry *entry)
{
	end(roster, entry, RT__END_CAUSE__END_EXITED, entry->death_ticks,
	    (struct rt_usage){.monotonic_ns = entry->death_ns});
	/* An attach never follows an exec. */
	if (entry->life.cause != RT__END_CAUSE__END_EXEC || entry->is_attached)
		return;
	roster->status.execs_missed++;
	notice(roster,
	       rt_error_new("what '%s' became by exec is not traced, as happens to a static "
			    "or setuid program, with a cleared environment, or when hundreds "
			    "at once fill the collector's queue",
			    basename(rt_traced_process_executable(entry->process))));
}

static void close_entry(struct rt_roster *roster, struct rt_roster_entry *entry)
{
	notice(roster, rt_roster_entry_write_row(entry, roster->rows));
	roster->status.forks_begun += rt_traced_process_header(entry->process)->forked_children;
	rt_written_totals_add(&roster->status.written, rt_traced_process_close(entry->process));
	charge(roster, entry, 0);
	rt_roster_entry_free(entry);
}

void rt_roster_bury(struct rt_roster *roster, uint64_t ended_round)
{
	size_t kept = 0;
	RT_VECTOR_EACH (at, &roster->entries) {
		struct rt_roster_entry *entry = *at;
		if (!entry->life.has_ended && entry->last_round && entry->last_round <= ended_round)
			end_dead(roster, entry);
		if (entry->life.has_ended && rt_traced_process_is_finished(entry->process))
			close_entry(roster, entry);
		else
			roster->entries.items[kept++] = entry;
	}
	roster->entries.count = kept;
}

void rt_roster_beat(struct rt_roster *roster)
{
	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC), repeat_ns = roster->recording->sink.segment_ns;
	RT_VECTOR_EACH (at, &roster->entries) {
		struct rt_roster_entry *entry = *at;
		if (!roster->holds_heartbeat)
			rt_traced_process_beat(entry->process);
		if (entry->pidfd < 0)
			continue;
		drain_if_needed(roster, entry);
		rt_life_sample(&entry->life, entry->pid, entry->pidfd);
		/* For whoever reads the trace before it ends, or after its start has expired. */
		if (!entry->row_written_ns ||
		    (repeat_ns && now - entry->row_written_ns >= repeat_ns)) {
			entry->row_written_ns = now;
			notice(roster, rt_roster_entry_write_row(entry, roster->rows));
		}
	}
}

bool rt_roster_finish(struct rt_roster *roster)
{
	RT_VECTOR_EACH (entry, &roster->entries) {
		if ((*entry)->pidfd >= 0)
			stop(roster, *entry);
	}
	rt_roster_bury(roster, UINT64_MAX);
	if (roster->entries.count || (roster->rows && !rt_rows_finish(roster->rows)))
		return false;
	if (roster->rows) {
		struct rt_written_totals rows = rt_rows_close(RT_TAKE(roster->rows));
		roster->status.unlisted = rows.lost_events;
		rows.events = rows.lost_events = 0;
		rt_written_totals_add(&roster->status.written, rows);
	}
	return true;
}

struct rt_collector_status rt_roster_status(const struct rt_roster *roster)
{
	struct rt_collector_status status = roster->status;
	status.profiled = roster->recording->profiled;
	status.unprofiled = roster->recording->unprofiled;
	status.watches_jit = rt_chooser_watches_jit(roster->recording->chooser);
	RT_VECTOR_EACH (entry, &roster->entries) {
		if ((*entry)->life.has_ended)
			continue;
		status.running++;
		status.held.processes += (*entry)->pidfd >= 0;
		if (rt_traced_process_has_hooks((*entry)->process)) {
			status.running_with_hooks++;
			status.running_pid = (*entry)->pid;
		}
	}
	return status;
}
