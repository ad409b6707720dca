#include "collect/roster.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>

#include "base/cleanup.h"

enum life {
	RUNNING,
	GONE_AT_ADMISSION,
	FOUND_DEAD,
	ENDED
};

struct rt_roster_entry {
	struct rt_traced_process *process;
	uint64_t id;
	pid_t pid;
	int pidfd;
	enum life life;
	/* The files that it sent, held for as long as it may call into them. */
	RT_VECTOR(struct rt_module_file *) files;
};

struct rt_error *rt_roster_open(struct rt_roster *roster, struct rt_recording_state *recording)
{
	*roster =
		(struct rt_roster){.recording = recording, .poll_fd = epoll_create1(EPOLL_CLOEXEC)};
	return roster->poll_fd < 0 ? rt_error_system(errno, "cannot watch processes") : NULL;
}

void rt_roster_close(struct rt_roster *roster)
{
	rt_close_fd(&roster->poll_fd);
	rt_vector_free(&roster->entries);
	rt_map_free(&roster->id_by_pid);
	rt_map_free(&roster->id_by_ring);
}

static void free_entry(struct rt_roster_entry *entry)
{
	RT_VECTOR_EACH (file, &entry->files)
		rt_module_file_release(*file);
	rt_vector_free(&entry->files);
	rt_close_fd(&entry->pidfd);
	free(entry);
}
RT_DEFINE_CLEANUP(struct rt_roster_entry, free_entry)

static uint64_t id_in(const struct rt_map *map, uint64_t key)
{
	const uint64_t *id = key ? rt_map_find(map, key) : NULL;
	return id ? *id : 0;
}

static struct rt_error *remember(struct rt_map *map, uint64_t key, uint64_t id)
{
	uint64_t *value = rt_map_at(map, key ?: UINT64_MAX);
	if (!value)
		return rt_error_no_memory();
	*value = id;
	return NULL;
}

static struct rt_roster_entry *entry_of(const struct rt_roster *roster, uint64_t id)
{
	for (size_t i = roster->entries.count; id && i-- > 0;) {
		if (roster->entries.items[i]->id == id)
			return roster->entries.items[i];
	}
	return NULL;
}

static void end(struct rt_roster *roster, struct rt_roster_entry *entry, Rt__EndCause cause,
		uint64_t ticks)
{
	if (entry->pidfd >= 0)
		epoll_ctl(roster->poll_fd, EPOLL_CTL_DEL, entry->pidfd, NULL);
	rt_close_fd(&entry->pidfd);
	entry->life = ENDED;
	roster->status.ended_with_hooks += rt_traced_process_has_hooks(entry->process);
	rt_traced_process_end(entry->process, cause, ticks);
}

static struct rt_process_origin find_origin(struct rt_roster *roster,
					    const struct rt_arrival *arrival)
{
	const struct rt_greeting *greeting = &arrival->greeting;
	struct rt_process_origin origin = {.id = roster->status.processes + 1,
					   .pid = arrival->peer.pid};
	struct rt_roster_entry *same_pid = entry_of(roster, id_in(&roster->id_by_pid, origin.pid));
	if (same_pid && same_pid->life != ENDED) {
		/* A child of fork cannot be an exec: its PID has been reused. */
		bool is_exec = !greeting->parent_ring_id;
		end(roster, same_pid, is_exec ? RT__END_CAUSE__END_EXEC : RT__END_CAUSE__END_EXITED,
		    greeting->start_ticks);
		origin.parent_id = is_exec ? same_pid->id : 0;
	}
	if (greeting->parent_ring_id) {
		origin.parent_id = id_in(&roster->id_by_ring, greeting->parent_ring_id);
		const struct rt_roster_entry *parent = entry_of(roster, origin.parent_id);
		origin.forked_from = parent ? parent->process : NULL;
	} else if (!origin.parent_id && (pid_t)greeting->pid == origin.pid) {
		origin.parent_id = id_in(&roster->id_by_pid, greeting->parent_pid);
	}
	return origin;
}

static struct rt_error *watch_for_death(struct rt_roster *roster, struct rt_roster_entry *entry)
{
	entry->pidfd = pidfd_open(entry->pid, 0);
	/* EINVAL: the number is in use only as a group's or a session's. */
	if (entry->pidfd < 0 && (errno == ESRCH || errno == EINVAL || errno == ENOENT)) {
		entry->life = GONE_AT_ADMISSION;
		return NULL;
	}
	struct epoll_event death = {.events = EPOLLIN | EPOLLONESHOT, .data.ptr = entry};
	if (entry->pidfd < 0 || epoll_ctl(roster->poll_fd, EPOLL_CTL_ADD, entry->pidfd, &death) < 0)
		return rt_error_system(errno, "cannot watch it");
	return NULL;
}

static struct rt_error *check_greeting(const struct rt_arrival *arrival)
{
	const struct rt_greeting *greeting = &arrival->greeting;
	if (greeting->version != RT_RING_VERSION || greeting->features & ~RT_KNOWN_FEATURES)
		return rt_error_new("its agent is from another version of ringtrace; restart it");
	if (greeting->error)
		return rt_error_advise(
			rt_error_system((int)greeting->error, "it cannot make a ring"),
			greeting->error == EMFILE
				? "raise its limit on descriptors (ulimit -n)"
				: "raise its limits on file size and memory (ulimit -f, -v)");
	if (arrival->fd < 0)
		return rt_error_new("its ring did not arrive; raise the limit on open files");
	return NULL;
}

static struct rt_error *admit_process(struct rt_roster *roster, const struct rt_arrival *arrival)
{
	const struct rt_process_origin origin = find_origin(roster, arrival);
	RT_TRY(check_greeting(arrival));
	RT_CLEANUP(free_entry_at) struct rt_roster_entry *entry = malloc(sizeof(*entry));
	if (!entry)
		return rt_error_no_memory();
	*entry = (struct rt_roster_entry){.id = origin.id, .pid = origin.pid, .pidfd = -1};
	RT_TRY(watch_for_death(roster, entry));
	RT_TRY(remember(&roster->id_by_pid, origin.pid, origin.id));
	RT_TRY(remember(&roster->id_by_ring, arrival->greeting.ring_id, origin.id));
	RT_TRY(RT_VECTOR_RESERVE(&roster->entries, roster->entries.count + 1));
	RT_TRY(rt_traced_process_open(roster->recording, &arrival->greeting, arrival->fd, &origin,
				      &entry->process));
	roster->entries.items[roster->entries.count++] = RT_TAKE(entry);
	roster->status.processes++;
	return NULL;
}

static struct rt_error *admit_module(struct rt_roster *roster, const struct rt_arrival *arrival)
{
	struct rt_roster_entry *entry =
		entry_of(roster, id_in(&roster->id_by_pid, arrival->peer.pid));
	if (!entry || arrival->fd < 0)
		return NULL;
	RT_TRY(RT_VECTOR_RESERVE(&entry->files, entry->files.count + 1));
	struct rt_module_file *file;
	RT_TRY(rt_module_files_add(&roster->recording->files, arrival->fd, &file));
	RT_VECTOR_EACH (held, &entry->files) {
		if (*held == file) {
			rt_module_file_release(file);
			return NULL;
		}
	}
	entry->files.items[entry->files.count++] = file;
	return NULL;
}

struct rt_error *rt_roster_admit(struct rt_roster *roster, const struct rt_arrival *arrival)
{
	if (arrival->greeting.type == RT_GREETING_MODULE) {
		struct rt_error *err = admit_module(roster, arrival);
		return err ? rt_error_wrap(err, "process %d may lack names", arrival->peer.pid)
			   : NULL;
	}
	struct rt_error *err = admit_process(roster, arrival);
	roster->status.refused += !!err;
	return err ? rt_error_wrap(err, "process %d is not traced", arrival->peer.pid) : NULL;
}

void rt_roster_find_deaths(struct rt_roster *roster)
{
	RT_VECTOR_EACH (entry, &roster->entries) {
		if ((*entry)->life == GONE_AT_ADMISSION)
			(*entry)->life = FOUND_DEAD;
	}
	struct epoll_event death;
	while (epoll_wait(roster->poll_fd, &death, 1, 0) == 1)
		((struct rt_roster_entry *)death.data.ptr)->life = FOUND_DEAD;
}

static void close_entry(struct rt_roster *roster, struct rt_roster_entry *entry)
{
	struct rt_written_totals written = rt_traced_process_close(entry->process);
	struct rt_written_totals *sum = &roster->status.written;
	sum->events += written.events;
	sum->lost_events += written.lost_events;
	sum->bytes += written.bytes;
	sum->failure = sum->failure ?: written.failure;
	free_entry(entry);
}

void rt_roster_bury(struct rt_roster *roster)
{
	size_t kept = 0;
	RT_VECTOR_EACH (at, &roster->entries) {
		struct rt_roster_entry *entry = *at;
		bool is_finished = rt_traced_process_is_finished(entry->process);
		if (entry->life == FOUND_DEAD || (is_finished && entry->life != ENDED))
			end(roster, entry, RT__END_CAUSE__END_EXITED, 0);
		if (entry->life == GONE_AT_ADMISSION)
			roster->recording->wake(roster->recording->collector);
		if (is_finished)
			close_entry(roster, entry);
		else
			roster->entries.items[kept++] = entry;
	}
	roster->entries.count = kept;
}

void rt_roster_beat(struct rt_roster *roster)
{
	RT_VECTOR_EACH (entry, &roster->entries)
		rt_traced_process_beat((*entry)->process);
}

void rt_roster_stop_all(struct rt_roster *roster)
{
	RT_VECTOR_EACH (entry, &roster->entries) {
		if ((*entry)->life == RUNNING)
			end(roster, *entry, RT__END_CAUSE__END_STOPPED, 0);
	}
}

struct rt_collector_status rt_roster_status(const struct rt_roster *roster)
{
	struct rt_collector_status status = roster->status;
	status.profiled = roster->recording->profiled;
	status.refused += roster->recording->unprofiled;
	RT_VECTOR_EACH (entry, &roster->entries) {
		if ((*entry)->life == ENDED)
			continue;
		status.running++;
		if (rt_traced_process_has_hooks((*entry)->process)) {
			status.running_with_hooks++;
			status.running_pid = (*entry)->pid;
		}
	}
	return status;
}
