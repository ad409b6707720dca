/*
 * The real writer against the real reader, under ThreadSanitizer, which Criterion cannot run under.
 * Both use one mapping of the ring, as the sanitizer knows memory by its address.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "agent-native/hooks_cyg.h"
#include "agent-native/process.h"
#include "agent-native/section.h"
#include "collect/drain.h"
#include "collect/roster/intake.h"
#include "proto/clock.h"
#include "trace/write/clock_pair.h"

enum {
	WAVES = 12,
	THREADS = 6,
	CALLS = 3000,
	FUNCTIONS = 16,
	DEPTH = 3
};

static void check(struct rt_error *err)
{
	if (err) {
		fprintf(stderr, "%s\n", rt_error_message(err));
		abort();
	}
}

static const char functions[FUNCTIONS][16];

static __attribute__((noinline)) void call(unsigned number, int depth)
{
	void *function = (void *)functions[number % FUNCTIONS];
	__cyg_profile_func_enter(function, NULL);
	if (depth > 1)
		call(number + 1, depth - 1);
	__cyg_profile_func_exit(function, NULL);
	__asm__ volatile("");
}

static void *make_calls(void *unused)
{
	for (unsigned i = 0; i < CALLS; i++)
		call(i, DEPTH);
	return unused;
}

static void *run_waves(void *done)
{
	for (int wave = 0; wave < WAVES; wave++) {
		pthread_t threads[THREADS];
		for (int i = 0; i < THREADS; i++)
			pthread_create(&threads[i], NULL, make_calls, NULL);
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);
	}
	*(_Atomic bool *)done = true;
	return NULL;
}

static int create_segment(void *context, struct rt_segment_file *file)
{
	(void)context, (void)file;
	return open("/dev/null", O_WRONLY | O_CLOEXEC);
}

static void drop_notice(void *collector, struct rt_error *what)
{
	(void)collector;
	rt_error_free(what);
}

static void do_nothing(void *collector)
{
	(void)collector;
}

static void start_agent(struct rt_door *door)
{
	check(rt_door_open(door));
	setenv(RT_SOCKET_VARIABLE, door->name, 1);
	setenv(RT_SETTINGS_VARIABLE, "ring=2048,wait=1,cycles=1", 1);
	struct rt_section section;
	rt_section_enter(&section);
	check(rt_process_start() ? NULL : rt_error_new("the agent did not start"));
	rt_section_leave(&section);
}

static struct rt_written_totals drain_while_threads_run(struct rt_drainer *drainer)
{
	const struct rt_ring *ring = &drainer->process.ring;
	_Atomic bool done = false;
	pthread_t program;
	pthread_create(&program, NULL, run_waves, &done);
	for (unsigned round = 0; !done; round++) {
		ring->header->heartbeat++;
		rt_ring_sleep(ring, &done, 1000000);
		check(rt_drainer_round(drainer, round % 2 ? RT_DRAIN_ALL : RT_DRAIN_SEALED,
				       &(bool){false}));
	}
	pthread_join(program, NULL);
	struct rt_written_totals totals;
	check(rt_drainer_end(drainer, rt_cycles()));
	check(rt_segment_writer_end(drainer->process.writer, RT__END_CAUSE__END_EXITED, rt_cycles(),
				    &totals));
	return totals;
}

int main(void)
{
	static struct rt_door door;
	start_agent(&door);

	static struct rt_recording_state recording = {
		.sink = {.create = create_segment, .segment_bytes = UINT64_MAX},
		.notice = drop_notice,
		.catch_up = do_nothing,
	};
	check(rt_output_new(&recording.sink.output));
	check(rt_chooser_new(&(struct rt_choice_options){0}, &recording.chooser));
	rt_encoders_init(&recording.encoders);
	rt_module_files_init(&recording.files, &rt_debug_opener_direct);

	static struct rt_drainer drainer = {
		.process = {.recording = &recording, .cycle_counter = true}};
	struct rt_process_state *process = &drainer.process;
	process->ring = rt_agent.ring;
	rt_parking_init(&process->parking);
	static Rt__Process message = RT__PROCESS__INIT;
	message.id = 1;
	Rt__Clock clock = rt_clock_pair(true);
	check(rt_segment_writer_open(&recording.sink, &message, &clock, &process->writer));
	check(rt_site_table_init(&process->sites, &process->ring, &recording, process->writer));
	rt_summarizer_init(&process->summarizer, &message, &process->sites);

	struct rt_written_totals totals = drain_while_threads_run(&drainer);
	const uint64_t emitted = 2ULL * WAVES * THREADS * CALLS * DEPTH;
	printf("emitted %" PRIu64 ", stored %" PRIu64 ", lost %" PRIu64
	       "; %u threads in %zu slots\n",
	       emitted, totals.events, totals.lost_events, drainer.last_thread_id,
	       drainer.slots.count);
	bool slots_were_reused = drainer.slots.count < drainer.last_thread_id;
	return totals.events == emitted && !totals.lost_events && slots_were_reused ? 0 : 1;
}
