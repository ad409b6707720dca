#include "collect/waits/states.h"

#include <sys/param.h>

#include "base/cleanup.h"

enum {
	/* Beside the first three of rt_span_kind. Its time is in no span. */
	UNKNOWN = 3,
	/* Of one process, whose drainer may be waiting for a disk. */
	MOST_CHANGES = 1 << 20,
	/* Of the whole recording. Further ones stay unknown. */
	MOST_THREADS = 1 << 18,
};

struct change {
	uint64_t ticks : 62, state : 2;
};

struct thread_states {
	uint32_t tid;
	/* The last is its present state. With none, that is unknown. */
	RT_VECTOR(struct change) changes;
};

struct rt_process_states {
	pid_t pid;
	unsigned claims;
	size_t change_count;
	uint64_t lost;
	RT_VECTOR(struct thread_states) threads;
	struct rt_map places;
};

static void free_process(struct rt_process_states *process)
{
	RT_VECTOR_EACH (thread, &process->threads)
		rt_vector_free(&thread->changes);
	rt_vector_free(&process->threads);
	rt_map_free(&process->places);
	free(process);
}

/* An id may be 0, which a map cannot hold. */
static struct rt_error *note_place(struct rt_map *places, uint32_t id, size_t place)
{
	uint64_t *value = rt_map_add(places, id + 1ULL);
	if (!value)
		return rt_error_no_memory();
	*value = place;
	return NULL;
}

static struct rt_process_states *find_process(const struct rt_states *states, uint32_t pid)
{
	const uint64_t *place = rt_map_find(&states->places, pid + 1ULL);
	return place ? states->processes.items[*place] : NULL;
}

static struct rt_error *find_or_add_process(struct rt_states *states, uint32_t pid,
					    struct rt_process_states **out)
{
	*out = find_process(states, pid);
	if (*out)
		return NULL;
	RT_TRY(RT_VECTOR_RESERVE(&states->processes, states->processes.count + 1));
	RT_CLEANUP(rt_free) struct rt_process_states *process = calloc(1, sizeof(*process));
	if (!process)
		return rt_error_no_memory();
	process->pid = (pid_t)pid;
	RT_TRY(note_place(&states->places, pid, states->processes.count));
	*out = states->processes.items[states->processes.count++] = RT_TAKE(process);
	return NULL;
}

static struct rt_error *find_or_add_thread(struct rt_process_states *process, uint32_t tid,
					   struct thread_states **out)
{
	const uint64_t *known = rt_map_find(&process->places, tid + 1ULL);
	size_t place = known ? *known : process->threads.count;
	if (!known) {
		RT_TRY(RT_VECTOR_RESERVE(&process->threads, place + 1));
		RT_TRY(note_place(&process->places, tid, place));
		process->threads.items[process->threads.count++] =
			(struct thread_states){.tid = tid};
	}
	*out = &process->threads.items[place];
	return NULL;
}

static struct change present(const struct thread_states *thread)
{
	return thread->changes.count ? thread->changes.items[thread->changes.count - 1]
				     : (struct change){0, UNKNOWN};
}

static struct rt_error *become(struct rt_process_states *process, struct thread_states *thread,
			       unsigned state, uint64_t ticks)
{
	struct change last = present(thread);
	if (last.state == state)
		return NULL;
	process->change_count++;
	return RT_VECTOR_PUSH(&thread->changes, (struct change){MAX(ticks, last.ticks), state});
}

static bool is_known(const struct rt_states *states, struct rt_switch_stamp stamp)
{
	const struct rt_process_states *process = find_process(states, stamp.pid);
	return process && rt_map_find(&process->places, stamp.tid + 1ULL);
}

struct rt_error *rt_states_apply(struct rt_states *states, const struct rt_switch *record,
				 uint64_t ticks)
{
	static const uint8_t next_states[] = {
		[RT_SWITCH_IN] = RT_SPAN_RUNNING,
		[RT_SWITCH_BLOCKS] = RT_SPAN_BLOCKED,
		[RT_SWITCH_PREEMPTED] = RT_SPAN_PREEMPTED,
		[RT_SWITCH_RUNS] = RT_SPAN_RUNNING,
		[RT_SWITCH_EXITS] = UNKNOWN,
	};
	struct rt_process_states *process;
	struct thread_states *thread;
	if (states->thread_count >= MOST_THREADS && !is_known(states, record->stamp)) {
		states->whole_from_ticks = MAX(states->whole_from_ticks, ticks);
		return NULL;
	}
	RT_TRY(find_or_add_process(states, record->stamp.pid, &process));
	size_t before = process->threads.count;
	RT_TRY(find_or_add_thread(process, record->stamp.tid, &thread));
	states->thread_count += process->threads.count - before;
	if (process->change_count >= MOST_CHANGES) {
		process->lost++;
		return become(process, thread, UNKNOWN, ticks);
	}
	if (present(thread).state == UNKNOWN && record->kind != RT_SWITCH_IN && !process->lost)
		RT_TRY(become(process, thread, RT_SPAN_RUNNING,
			      MIN(states->whole_from_ticks, ticks)));
	return become(process, thread, next_states[record->kind], ticks);
}

struct rt_error *rt_states_forget(struct rt_states *states, uint64_t ticks)
{
	RT_VECTOR_EACH (process, &states->processes) {
		RT_VECTOR_EACH (thread, &(*process)->threads)
			RT_TRY(become(*process, thread, UNKNOWN, ticks));
	}
	return NULL;
}

void rt_states_clear(struct rt_states *states)
{
	RT_VECTOR_EACH (process, &states->processes) {
		RT_VECTOR_EACH (thread, &(*process)->threads)
			thread->changes.count = 0;
		(*process)->change_count = 0;
	}
}

struct rt_error *rt_states_claim(struct rt_states *states, pid_t pid)
{
	struct rt_process_states *process;
	RT_TRY(find_or_add_process(states, (uint32_t)pid, &process));
	process->claims++;
	return NULL;
}

void rt_states_release(struct rt_states *states, pid_t pid)
{
	find_process(states, (uint32_t)pid)->claims--;
}

size_t rt_states_count(const struct rt_states *states, pid_t pid)
{
	return find_process(states, (uint32_t)pid)->change_count;
}

static struct rt_error *copy_thread(const struct thread_states *thread, uint64_t ticks,
				    struct rt_span_column *out)
{
	const struct change *changes = thread->changes.items;
	for (size_t i = 0; i < thread->changes.count && changes[i].ticks < ticks; i++) {
		uint64_t end = i + 1 < thread->changes.count ? changes[i + 1].ticks : ticks;
		const struct rt_stored_span span = {changes[i].ticks, MIN(end, ticks), thread->tid,
						    changes[i].state, 0};
		if (changes[i].state != UNKNOWN)
			RT_TRY(rt_span_column_add(out, &span));
	}
	return NULL;
}

static void drop_before(struct rt_process_states *process, struct thread_states *thread,
			uint64_t ticks)
{
	struct change *changes = thread->changes.items;
	size_t dropped = RT_BISECT(i, thread->changes.count, changes[i].ticks <= ticks);
	if (dropped && changes[dropped - 1].state != UNKNOWN)
		changes[--dropped].ticks = ticks;
	if (!dropped)
		return;
	process->change_count -= dropped;
	RT_VECTOR_REMOVE(&thread->changes, 0, dropped);
}

struct rt_error *rt_states_take(struct rt_states *states, pid_t pid, uint64_t ticks, bool is_all,
				struct rt_span_column *out, uint64_t *lost)
{
	struct rt_process_states *process = find_process(states, (uint32_t)pid);
	/* The programs before and after an exec are drained side by side. */
	bool is_shared = process->claims > 1;
	RT_VECTOR_EACH (thread, &process->threads) {
		const struct change last = present(thread);
		bool may_rest = !is_all && !is_shared && last.state != RT_SPAN_RUNNING;
		uint64_t until = may_rest ? MIN(ticks, (uint64_t)last.ticks) : ticks;
		RT_TRY(copy_thread(thread, until, out));
		if (!is_shared)
			drop_before(process, thread, until);
	}
	if (is_shared)
		out->floor_ticks = MAX(out->floor_ticks, ticks);
	if (process->lost)
		states->whole_from_ticks = MAX(states->whole_from_ticks, ticks);
	*lost += process->lost;
	process->lost = 0;
	return NULL;
}

static struct rt_error *sweep_process(struct rt_process_states *process, uint64_t ticks)
{
	size_t kept = 0, before = process->threads.count;
	RT_VECTOR_EACH (thread, &process->threads) {
		if (!process->claims)
			drop_before(process, thread, ticks);
		if (thread->changes.count)
			process->threads.items[kept++] = *thread;
		else
			rt_vector_free(&thread->changes);
	}
	process->threads.count = kept;
	if (kept == before)
		return NULL;
	rt_map_free(&process->places);
	for (size_t i = 0; i < kept; i++)
		RT_TRY(note_place(&process->places, process->threads.items[i].tid, i));
	return NULL;
}

struct rt_error *rt_states_sweep(struct rt_states *states, uint64_t ticks)
{
	states->thread_count = 0;
	RT_VECTOR_EACH (process, &states->processes) {
		RT_TRY(sweep_process(*process, ticks));
		states->thread_count += (*process)->threads.count;
	}
	/* The new map is made first, as a claimed process must be found whatever fails. */
	RT_CLEANUP(rt_map_free) struct rt_map places = {0};
	RT_VECTOR_EACH (process, &states->processes) {
		if ((*process)->claims || (*process)->threads.count)
			RT_TRY(note_place(&places, (uint32_t)(*process)->pid, places.count));
	}
	const struct rt_map old = states->places;
	states->places = places;
	places = old;
	size_t kept = 0;
	RT_VECTOR_EACH (process, &states->processes) {
		if ((*process)->claims || (*process)->threads.count)
			states->processes.items[kept++] = *process;
		else
			free_process(*process);
	}
	states->processes.count = kept;
	return NULL;
}

void rt_states_free(struct rt_states *states)
{
	RT_VECTOR_EACH (process, &states->processes)
		free_process(*process);
	rt_vector_free(&states->processes);
	rt_map_free(&states->places);
}
