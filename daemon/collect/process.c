#include "collect/process.h"

#include <limits.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "collect/choice/budget.h"
#include "collect/flight/flight.h"
#include "proto/clock.h"
#include "proto/futex.h"

enum {
	POLL_NS = 250000000,
	/* Beyond this many, quiet processes are polled less often, down to this many times less. */
	PROMPTLY_POLLED = 4,
	MOST_POLL_STRETCH = 32,
	BACKLOG_BUDGET_BYTES = 96 << 20,
	LEAST_BACKLOG_BYTES = 512 << 10,
	BUDGET_CHECK_NS = 20000000,
	/* For a new site's first event to be written, and for more sites to gather. */
	NEW_SITE_PAUSE_US = 500,
	WRITE_INTERVAL_NS = 1000000000,
	/* A backlog that no round reduces is false, or will be sealed in a moment. */
	FRUITLESS_ROUND_PAUSE_US = 100,
};

struct rt_traced_process {
	/* Guards the drainer, which a forked child runs too, to learn the stack that it began with.
	 */
	pthread_mutex_t lock;
	struct rt_drainer drainer;
	struct rt_budget budget;
	pthread_cond_t changed;
	/* Those who wait for the lock go first, or a drainer that is behind would starve them. */
	_Atomic unsigned visitors;
	bool has_begun, can_drain;
	struct rt_error *failure;

	_Atomic enum {
		DORMANT,
		STARTED,
		TURNED_AWAY
	} stage;
	pthread_t thread;
	_Atomic unsigned holders;
	struct rt_traced_process *forked_from;
	struct rt_greeting greeting;

	Rt__Process message;
	char *executable, *argument_text;
	RT_VECTOR(ProtobufCBinaryData) arguments;

	_Atomic bool ending, finished;
	Rt__EndCause end_cause;
	uint64_t end_ticks;
	struct rt_written_totals totals;
};

/* All but the ring, whose header the collector reads until it closes the process. */
static void free_drainer(struct rt_traced_process *process)
{
	struct rt_process_state *state = &process->drainer.process;
	process->can_drain = false;
	if (state->flight)
		rt_flight_destroy(state->flight);
	rt_drainer_destroy(&process->drainer);
	rt_stack_table_destroy(&state->stacks);
	rt_parking_destroy(&state->parking);
	free(RT_TAKE(state->load.sites));
	rt_summarizer_destroy(&state->summarizer);
	rt_wait_log_destroy(&state->waits);
	rt_tiny_destroy(&state->tiny);
	rt_value_sites_destroy(&state->values);
	rt_site_table_destroy(&state->sites);
	if (state->writer)
		rt_segment_writer_free(RT_TAKE(state->writer));
}

static void release(struct rt_traced_process *process)
{
	if (--process->holders)
		return;
	free_drainer(process);
	free(process->drainer.process.flight);
	rt_ring_unmap(&process->drainer.process.ring);
	rt_vector_free(&process->arguments);
	free(process->executable);
	free(process->argument_text);
	free(process);
}
RT_DEFINE_CLEANUP(struct rt_traced_process, release)

/* False once the process cannot be drained any more. */
static bool run_round(struct rt_traced_process *process, enum rt_drain extent, bool then_write,
		      bool *progressed)
{
	RT_LOCK(&process->lock);
	while (!process->has_begun || process->visitors)
		pthread_cond_wait(&process->changed, &process->lock);
	if (!process->can_drain)
		return false;
	process->failure = rt_drainer_round(&process->drainer, extent, progressed);
	if (!process->failure)
		process->failure = rt_budget_keep(&process->budget, &process->drainer);
	if (!process->failure && process->drainer.process.flight)
		process->failure = rt_flight_keep(&process->drainer);
	if (!process->failure && then_write)
		process->failure = rt_drainer_write(&process->drainer);
	process->can_drain = !process->failure;
	return process->can_drain;
}

/* The note of the fork is in the parent's ring by now, or has been taken from it. */
static void learn_forked_stack(struct rt_traced_process *process)
{
	RT_CLEANUP(release_at) struct rt_traced_process *parent = RT_TAKE(process->forked_from);
	struct rt_forks *forks = &process->drainer.process.recording->forks;
	const struct rt_greeting *greeting = &process->greeting;
	if (!greeting->fork_serial)
		return;
	/* A sibling's round may have found it, and a queue for the parent's lock is slow to clear.
	 */
	struct rt_fork *fork =
		rt_forks_take(forks, greeting->parent_ring_id, greeting->fork_serial);
	if (!fork && parent)
		run_round(parent, RT_DRAIN_ALL, false, &(bool){false});
	process->drainer.fork =
		fork ?: rt_forks_take(forks, greeting->parent_ring_id, greeting->fork_serial);
}

/* Not for a service: there a smaller ring would cost events, and ringtraced limits its memory. */
static void share_backlog_budget(const struct rt_traced_process *process)
{
	const struct rt_process_state *state = &process->drainer.process;
	uint32_t bytes =
		MAX(BACKLOG_BUDGET_BYTES / state->recording->draining, LEAST_BACKLOG_BYTES);
	uint32_t blocks =
		state->recording->draining > 1 ? bytes / state->ring.geometry.block_bytes : 0;
	if (process->greeting.features & RT_FEATURE_WAITS &&
	    state->ring.header->backlog_share != blocks)
		state->ring.header->backlog_share = blocks;
}

static long sleep_ns(const struct rt_traced_process *process, bool is_quiet)
{
	long usual = process->budget.share ? BUDGET_CHECK_NS : POLL_NS;
	uint32_t stretch = process->drainer.process.recording->draining / PROMPTLY_POLLED;
	return is_quiet ? usual * MIN(MAX(stretch, 1), MOST_POLL_STRETCH) : usual;
}

static void drain_until_end(void *argument)
{
	struct rt_traced_process *process = argument;
	const struct rt_ring *ring = &process->drainer.process.ring;
	uint64_t polled = rt_clock_ns(CLOCK_MONOTONIC), written = polled;
	for (bool progressed = true; !process->ending;) {
		if (!progressed && ring->header->backlog >= rt_ring_wake_backlog(ring))
			usleep(FRUITLESS_ROUND_PAUSE_US);
		share_backlog_budget(process);
		rt_ring_sleep(ring, &process->ending, sleep_ns(process, !progressed));
		bool judges = rt_ring_has_sites_to_judge(ring);
		if (judges && !rt_value_sites_are_asked(&process->drainer.process.values))
			usleep(NEW_SITE_PAUSE_US);
		if (judges)
			ring->header->has_new_sites = 0;
		uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
		bool polls = now - polled >= POLL_NS,
		     writes = polls && now - written >= WRITE_INTERVAL_NS;
		polled = polls ? now : polled;
		written = writes ? now : written;
		progressed = false;
		if (!run_round(process, polls || judges ? RT_DRAIN_ALL : RT_DRAIN_SEALED, writes,
			       &progressed))
			return;
	}
}

static struct rt_error *write_to_end(struct rt_traced_process *process)
{
	RT_TRY(RT_TAKE(process->failure));
	process->drainer.process.runs_on = process->end_cause == RT__END_CAUSE__END_STOPPED;
	if (process->end_cause == RT__END_CAUSE__END_EXEC)
		process->drainer.process.waits.exec_ticks = process->end_ticks;
	RT_TRY(rt_drainer_end(&process->drainer, process->end_ticks));
	bool has_crashed = process->end_cause == RT__END_CAUSE__END_EXITED &&
			   !rt_traced_process_header(process)->parting;
	if (process->drainer.process.flight)
		RT_TRY(rt_flight_end(&process->drainer, process->end_ticks, has_crashed));
	RT_TRY(rt_segment_writer_end(process->drainer.process.writer, process->end_cause,
				     process->end_ticks, &process->totals));
	return rt_summarizer_end(&process->drainer.process.summarizer, process->end_cause,
				 process->end_ticks, &process->totals);
}

static void finish(struct rt_traced_process *process)
{
	RT_LOCK(&process->lock);
	struct rt_recording_state *recording = process->drainer.process.recording;
	struct rt_error *err = write_to_end(process);
	if (err)
		recording->notice(recording->collector,
				  rt_error_wrap(err, "the recording of process %u (%s) broke off",
						process->message.pid, process->executable));
	free_drainer(process);
}

static struct rt_error *begin_waits(struct rt_traced_process *process)
{
	struct rt_process_state *state = &process->drainer.process;
	state->waits = (struct rt_wait_log){
		.claim = {&state->recording->switches, state->pid,
			  .cycle_counter = state->cycle_counter},
		.ring = &state->ring,
		.writer = state->writer,
		.is_in_namespace = (pid_t)process->greeting.pid != state->pid,
		.start_ticks = process->greeting.start_ticks,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	return rt_wait_log_begin(&state->waits);
}

static void begin(struct rt_traced_process *process)
{
	struct rt_process_state *state = &process->drainer.process;
	struct rt_recording_state *recording = state->recording;
	learn_forked_stack(process);
	struct rt_error *err = rt_segment_writer_open(&recording->sink, &process->message,
						      &recording->first_clock[state->cycle_counter],
						      &state->writer);
	if (!err)
		err = rt_flight_open(state, process->drainer.start_ticks);
	if (!err)
		err = rt_site_table_init(&state->sites, &state->ring, recording, state->writer);
	if (!err && process->greeting.features & RT_FEATURE_PLANS)
		err = rt_value_sites_init(&state->values, &state->sites);
	if (!err)
		rt_summarizer_init(&state->summarizer, &process->message, &state->sites);
	if (!err && !process->message.is_summary)
		err = begin_waits(process);
	if (!err)
		err = rt_budget_begin(&process->budget, state, (pid_t)process->message.pid);

	RT_LOCK(&process->lock);
	process->failure = err;
	process->can_drain = !err;
	process->has_begun = true;
	pthread_cond_broadcast(&process->changed);
}

static void *run(void *argument)
{
	struct rt_traced_process *process = argument;
	struct rt_process_state *state = &process->drainer.process;
	struct rt_recording_state *recording = state->recording;
	begin(process);
	recording->draining++;
	rt_ring_attend(&state->ring, drain_until_end, process);
	recording->draining--;
	finish(process);
	process->finished = true;
	recording->wake(recording->collector);
	return NULL;
}

static struct rt_error *describe(struct rt_traced_process *process,
				 const struct rt_process_origin *origin)
{
	const struct rt_ring *ring = &process->drainer.process.ring;
	size_t size;
	process->executable = rt_ring_copy_text(ring, &ring->header->executable, PATH_MAX, NULL);
	process->argument_text =
		rt_ring_copy_text(ring, &ring->header->arguments, RT_MAX_ARGUMENT_BYTES + 1, &size);
	if (!process->executable || !process->argument_text)
		return rt_error_no_memory();
	for (const char *text = process->argument_text; text < process->argument_text + size;
	     text += strlen(text) + 1) {
		bool is_cut = size > RT_MAX_ARGUMENT_BYTES &&
			      strchr(text, '\0') >= process->argument_text + RT_MAX_ARGUMENT_BYTES;
		RT_TRY(RT_VECTOR_PUSH(&process->arguments, rt_text_field(is_cut ? "..." : text)));
	}

	Rt__Process *message = &process->message;
	rt__process__init(message);
	message->id = origin->id;
	message->parent_id = origin->parent_id;
	message->pid = origin->pid;
	message->parent_pid = process->greeting.parent_pid;
	message->executable = rt_text_field(process->executable);
	message->arguments = process->arguments.items;
	message->n_arguments = process->arguments.count;
	message->start_ticks = process->greeting.start_ticks;
	message->cycle_counter = process->drainer.process.cycle_counter;
	message->is_summary = rt_chooser_is_summary(process->drainer.process.recording->chooser);
	message->is_fast = process->drainer.process.is_fast;
	return NULL;
}

struct rt_error *rt_traced_process_open(struct rt_recording_state *recording,
					const struct rt_greeting *greeting, int ring_fd,
					const struct rt_process_origin *origin,
					struct rt_traced_process **out)
{
	RT_CLEANUP(release_at) struct rt_traced_process *process = calloc(1, sizeof(*process));
	if (!process)
		return rt_error_no_memory();
	process->holders = 1;
	process->greeting = *greeting;
	process->drainer.start_ticks = greeting->start_ticks;
	struct rt_process_state *state = &process->drainer.process;
	state->recording = recording;
	state->ring_id = greeting->ring_id;
	state->pid = origin->pid;
	state->cycle_counter = greeting->features & RT_FEATURE_CYCLE_COUNTER;
	state->is_attached = greeting->features & RT_FEATURE_ATTACHED;
	state->is_fast = rt_chooser_is_fast(recording->chooser);
	rt_parking_init(&state->parking);
	RT_TRY(rt_ring_map(ring_fd, &greeting->geometry, &state->ring));
	RT_TRY(describe(process, origin));
	RT_LOCK(&recording->processes_lock);
	RT_TRY(RT_VECTOR_PUSH(&recording->processes, process));

	if (greeting->parent_ring_id && rt_traced_process_has_hooks(process)) {
		process->drainer.forked_tid = greeting->pid;
		if (origin->forked_from && origin->forked_from->stage == STARTED) {
			process->forked_from = origin->forked_from;
			origin->forked_from->holders++;
		}
	}
	*out = RT_TAKE(process);
	return NULL;
}

bool rt_traced_process_needs_start(const struct rt_traced_process *process)
{
	const struct rt_ring_header *header = rt_traced_process_header(process);
	return process->stage == DORMANT && !process->ending &&
	       (header->has_hooks || header->dotnet != RT_DOTNET_ABSENT || header->remark_count ||
		header->has_mcount || header->lost_without_thread);
}

struct rt_error *rt_traced_process_start(struct rt_traced_process *process)
{
	int code = pthread_create(&process->thread, NULL, run, process);
	if (code)
		return rt_error_system(code, "cannot start a thread for it");
	process->stage = STARTED;
	return NULL;
}

void rt_traced_process_turn_away(struct rt_traced_process *process)
{
	process->stage = TURNED_AWAY;
	rt_ring_tell_agent_to_stop(&process->drainer.process.ring);
}

uint64_t rt_traced_process_ring_bytes(const struct rt_traced_process *process, bool is_alive)
{
	const struct rt_ring *ring = &process->drainer.process.ring;
	uint64_t most = ring->geometry.backlog_limit, filled = ring->header->backlog + 1ULL;
	return (is_alive ? most : MIN(most, filled)) * ring->geometry.block_bytes;
}

const struct rt_ring_header *rt_traced_process_header(const struct rt_traced_process *process)
{
	return process->drainer.process.ring.header;
}

const char *rt_traced_process_executable(const struct rt_traced_process *process)
{
	return process->executable;
}

uint64_t rt_traced_process_now(const struct rt_traced_process *process)
{
	return rt_ticks(process->drainer.process.cycle_counter);
}

void rt_traced_process_describe(struct rt_traced_process *process, Rt__Row *row)
{
	row->process = &process->message;
	if (!process->finished)
		return;
	row->events = process->totals.events;
	row->lost_events = process->totals.lost_events;
	row->expired_events = process->totals.expired_events;
	row->write_failed = process->totals.failure != 0;
}

void rt_traced_process_beat(struct rt_traced_process *process)
{
	atomic_fetch_add_explicit(&process->drainer.process.ring.header->heartbeat, 1,
				  memory_order_relaxed);
}

bool rt_traced_process_has_hooks(const struct rt_traced_process *process)
{
	return process->drainer.process.ring.header->has_hooks;
}

void rt_traced_process_end(struct rt_traced_process *process, Rt__EndCause cause, uint64_t ticks)
{
	if (process->ending)
		return;
	process->end_cause = cause;
	process->end_ticks = ticks ?: rt_traced_process_now(process);
	/* Or the calls that it ended in would be charged for the time that we took to notice. */
	const struct rt_ring_header *header = rt_traced_process_header(process);
	uint64_t parted = header->parting ? *(const volatile uint64_t *)&header->parted_ticks : 0;
	process->end_ticks = MIN(parted ?: UINT64_MAX, process->end_ticks);
	process->ending = true;
	rt_ring_doorbell(process->drainer.process.ring.header);
}

bool rt_traced_process_is_finished(const struct rt_traced_process *process)
{
	return process->stage == STARTED ? process->finished : process->ending;
}

static void unlist(const struct rt_traced_process *process)
{
	struct rt_recording_state *recording = process->drainer.process.recording;
	RT_LOCK(&recording->processes_lock);
	rt_traced_processes *listed = &recording->processes;
	size_t at = listed->count - 1;
	while (listed->items[at] != process)
		at--;
	listed->items[at] = listed->items[--listed->count];
}

struct rt_written_totals rt_traced_process_close(struct rt_traced_process *process)
{
	unlist(process);
	if (process->stage == STARTED)
		pthread_join(process->thread, NULL);
	release_at(&process->forked_from);
	struct rt_written_totals totals = process->totals;
	release(process);
	return totals;
}

uint32_t rt_traced_process_pid(const struct rt_traced_process *process)
{
	return process->message.pid;
}

void rt_traced_processes_release(rt_traced_processes *held)
{
	RT_VECTOR_EACH (process, held)
		release(*process);
	rt_vector_free(held);
}

struct rt_error *rt_traced_processes_hold(struct rt_recording_state *recording,
					  rt_traced_processes *out)
{
	recording->catch_up(recording->collector);
	RT_LOCK(&recording->processes_lock);
	RT_VECTOR_EACH (process, &recording->processes) {
		RT_TRY(RT_VECTOR_PUSH(out, *process));
		(*process)->holders++;
	}
	return NULL;
}

struct rt_error *rt_traced_process_visit(struct rt_traced_process *process,
					 struct rt_error *(*visit)(void *context,
								   struct rt_drainer *drainer),
					 void *context)
{
	if (process->stage != STARTED)
		return NULL;
	process->visitors++;
	RT_LOCK(&process->lock);
	while (!process->has_begun)
		pthread_cond_wait(&process->changed, &process->lock);
	process->visitors--;
	pthread_cond_broadcast(&process->changed);
	if (!process->can_drain)
		return NULL;
	process->failure = rt_drainer_round(&process->drainer, RT_DRAIN_ALL, &(bool){false});
	process->can_drain = !process->failure;
	return process->can_drain ? visit(context, &process->drainer) : NULL;
}
