/* A ring and a buffer of perf records, through the collector and into a trace that must be whole.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "analyze/profile.h"
#include "collect/process.h"
#include "fuzz/ring_agent.h"
#include "fuzz/solitude.h"
#include "trace/read/waits.h"
#include "trace/write/clock_pair.h"
#include "trace/write/new_directory.h"

/* In the current directory. */
#define TRACE "ring.trace"

enum step {
	/* These hold for the whole input. */
	OPTIONS = 1,
	FEATURES,
	GEOMETRY,
	/* As in ring_agent.h. */
	RECORD,
	POKE,
	END_THREAD,
	/* The collector has its turn, so many milliseconds later. */
	ROUND,
	/* The process ends, for this cause. If more follows, that is its forked child. */
	END,
	/* The file of module 1. */
	MODULE,
	/* What the kernel would write. */
	PERF_RECORDS,
	/* The next two records come so many times more. */
	REPEAT,
};

enum {
	START_NS = 1000000000,
	MOST_PROCESSES = 2,
	MOST_RING_BYTES = 4 << 20,
	PAGE_BYTES = 4096,
};

static const struct rt_ring_geometry usual_geometry = {256, 64, 32, 4, 4, 64, 64, 32 << 10};

static struct play {
	struct rt_bytes steps;
	struct rt_recording_state recording;
	struct rt_traced_process *process;
	struct rt_fuzz_agent agent;
	struct rt_written_totals written;
	uint64_t events;
	bool is_unaccountable, has_broken_off;
	int directory;
} play;

static void add_module(struct rt_bytes bytes)
{
	if (play.agent.ring.geometry.modules < 2)
		return;
	RT_CLEANUP(rt_close_fd) int fd = rt_fuzz_file(bytes);
	struct rt_module_file *file;
	RT_REQUIRE_OK(rt_module_files_add(&play.recording.files, fd, &file));
	play.agent.ring.modules[1].file = file->identity;
	rt_module_file_release(file);
}

static void add_perf_records(struct rt_bytes bytes)
{
	struct rt_switches *switches = &play.recording.switches;
	if (!switches->has_set) {
		void *page = mmap(NULL, 2UL * PAGE_BYTES, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		const struct rt_switch_buffer buffer = {
			.fd = -1, .page = page, .page_bytes = PAGE_BYTES, .data_bytes = PAGE_BYTES};
		RT_REQUIRE_OK(RT_VECTOR_PUSH(&switches->buffers, buffer));
		switches->anchors[0] = switches->anchors[1] = play.recording.first_clock[0];
		switches->has_set = true;
	}
	struct perf_event_mmap_page *page = switches->buffers.items->page;
	for (size_t i = 0; i < bytes.left; i++)
		((uint8_t *)page)[PAGE_BYTES + page->data_head++ % PAGE_BYTES] = bytes.at[i];
}

static void repeat_records(uint8_t times)
{
	struct rt_bytes ahead = play.steps;
	struct rt_field first, second;
	if (!rt_field_take(&ahead, &first) || !rt_field_take(&ahead, &second))
		return;
	while (times--) {
		rt_fuzz_agent_record(&play.agent, first.bytes);
		rt_fuzz_agent_record(&play.agent, second.bytes);
	}
}

__typeof__(rt_ring_sleep) __wrap_rt_ring_sleep;

/* The program runs while the collector sleeps. */
void __wrap_rt_ring_sleep(const struct rt_ring *ring, const _Atomic bool *interrupt,
			  long nanoseconds)
{
	(void)ring, (void)interrupt, (void)nanoseconds;
	struct rt_field step;
	bool goes_on;
	while ((goes_on = rt_field_take(&play.steps, &step)) && step.number != ROUND &&
	       step.number != END) {
		if (step.number == RECORD)
			rt_fuzz_agent_record(&play.agent, step.bytes);
		else if (step.number == POKE)
			rt_fuzz_agent_poke(&play.agent, step.bytes);
		else if (step.number == END_THREAD)
			rt_fuzz_agent_end_thread(&play.agent, step.value);
		else if (step.number == MODULE)
			add_module(step.bytes);
		else if (step.number == PERF_RECORDS)
			add_perf_records(step.bytes);
		else if (step.number == REPEAT)
			repeat_records(step.value);
	}
	rt_fuzz_now = MAX(rt_fuzz_now, play.agent.ticks);
	if (goes_on && step.number == ROUND)
		play.agent.ticks = rt_fuzz_now += (uint16_t)step.value * 1000000ULL;
	else
		rt_traced_process_end(play.process, step.value % 3, 0);
}

__typeof__(rt_module_files_seek) __real_rt_module_files_seek, __wrap_rt_module_files_seek;

/* No input may name a file of this machine. */
struct rt_error *__wrap_rt_module_files_seek(struct rt_module_files *cache,
					     const struct rt_file_identity *identity,
					     const char *path, struct rt_module_file **out)
{
	rt_fuzz_read_text(path);
	return __real_rt_module_files_seek(cache, identity, TRACE "/missing.so", out);
}

static int make_ring(const struct rt_ring_geometry *geometry)
{
	struct rt_ring ring = {.geometry = *geometry};
	int fd = memfd_create("ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	size_t size = MIN(rt_ring_lay_out(&ring, NULL), MOST_RING_BYTES);
	RT_REQUIRE(ftruncate(fd, (off_t)size) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
	return fd;
}

static void trace_process(struct rt_greeting greeting, uint64_t id)
{
	RT_CLEANUP(rt_close_fd) int fd = make_ring(&greeting.geometry);
	play.agent = (struct rt_fuzz_agent){.ticks = rt_fuzz_now};
	if (rt_fuzz_refused(rt_ring_map(fd, &greeting.geometry, &play.agent.ring)))
		return;
	play.agent.ring.header->has_hooks = true;
	greeting.start_ticks = rt_fuzz_now;
	greeting.ring_id = id;
	greeting.parent_ring_id = greeting.fork_serial = id - 1;
	const struct rt_process_origin origin = {id, id - 1, RT_FUZZ_PID, NULL};
	RT_REQUIRE_OK(
		rt_traced_process_open(&play.recording, &greeting, fd, &origin, &play.process));
	RT_REQUIRE_OK(rt_traced_process_start(play.process));
	struct rt_written_totals written = rt_traced_process_close(play.process);
	RT_REQUIRE(!written.failure);
	play.written.events += written.events;
	play.written.lost_events += written.lost_events;
	play.events += play.agent.events;
	play.is_unaccountable |= play.agent.is_unaccountable;
	rt_ring_unmap(&play.agent.ring);
}

static int create_segment(void *context, struct rt_segment_file *file)
{
	(void)context;
	return rt_trace_create_segment_file(play.directory, file->process_id, file->segment);
}

static void settle_segment(void *context, const struct rt_segment_file *file)
{
	(void)context;
	if (file->is_obsolete)
		rt_trace_remove_segment_file(play.directory, file->process_id, file->segment);
}

/* Only a geometry that cannot serve may end a recording early. */
static void take_notice(void *collector, struct rt_error *what)
{
	(void)collector;
	play.has_broken_off |= strstr(rt_error_message(what), "has no room for the plans") != NULL;
	RT_REQUIRE(play.has_broken_off || !strstr(rt_error_message(what), ") broke off: "));
	rt_error_free(what);
}

static void do_nothing(void *collector)
{
	(void)collector;
}

#define PATTERN(text) ((rt_texts){(const char *[]){text}, 1, 1})

/* NULL if the options do not go together. */
static struct rt_chooser *choose(uint64_t bits)
{
	const rt_texts none = {0};
	const struct rt_choice_options options = {
		.fast = bits & 1,
		.summary = bits & 2,
		.jit = bits & 4,
		.stacks = bits & 8 ? PATTERN("*") : none,
		.args = bits & 16 ? PATTERN("*") : none,
		.skip = bits & 32 ? PATTERN("*t*") : none,
		.budget = bits & 64 ? 1 : 0,
		.flight = {.keep_ns = bits & 128 ? 300000000 : 0,
			   .triggers = bits & 256 ? PATTERN("*>1ms") : none},
	};
	struct rt_chooser *chooser = NULL;
	rt_fuzz_refused(rt_chooser_new(&options, &chooser));
	return chooser;
}

static void record(struct rt_bytes input, struct rt_chooser *chooser, uint64_t segment_bytes)
{
	struct rt_recording_state *recording = &play.recording;
	*recording = (struct rt_recording_state){
		.sink = {.create = create_segment,
			 .settle = settle_segment,
			 .segment_bytes = segment_bytes},
		.first_clock = {rt_clock_pair(false)},
		.chooser = chooser,
		.notice = take_notice,
		.catch_up = do_nothing,
		.wake = do_nothing,
	};
	RT_REQUIRE_OK(rt_output_new(&recording->sink.output));
	rt_encoders_init(&recording->encoders);
	rt_module_files_init(&recording->files, &rt_fuzz_no_debug_files);
	rt_forks_init(&recording->forks);
	rt_switches_open(&recording->switches, recording->first_clock);

	struct rt_greeting greeting = {
		.features = rt_field_value(input, FEATURES) & ~RT_FEATURE_CYCLE_COUNTER,
		.pid = RT_FUZZ_PID,
		.geometry = usual_geometry,
	};
	for (struct rt_field field; rt_field_take(&input, &field);) {
		if (field.number == GEOMETRY && field.bytes.left == sizeof(greeting.geometry))
			memcpy(&greeting.geometry, field.bytes.at, field.bytes.left);
	}
	for (uint64_t id = 1; id <= MOST_PROCESSES && play.steps.left; id++)
		trace_process(greeting, id);

	rt_vector_free(&recording->processes);
	rt_switches_close(&recording->switches);
	rt_watch_destroy(&recording->watch);
	rt_forks_destroy(&recording->forks);
	rt_module_files_destroy(&recording->files);
	rt_encoders_destroy(&recording->encoders);
	rt_output_free(recording->sink.output);
}

/* Whatever the ring held, every file and block is sound, and holds what the collector counted. */
static void check_trace(void)
{
	RT_CLEANUP(rt_trace_close_at) struct rt_trace *trace = NULL;
	if (rt_fuzz_refused(rt_trace_open(TRACE, &trace))) {
		RT_REQUIRE(!play.written.events);
		return;
	}
	RT_REQUIRE(!rt_trace_is_cut(trace));
	RT_CLEANUP(rt_selection_free) struct rt_selection selection = {0};
	RT_CLEANUP(rt_profile_free) rt_profile profile = {0};
	RT_REQUIRE_OK(rt_select(trace, &(struct rt_filter){0}, &selection));
	RT_REQUIRE_OK(rt_trace_load_waits(trace, 0, UINT64_MAX));
	RT_REQUIRE_OK(rt_profile_build(&selection, RT_BY_FUNCTION, &profile));
	struct rt_event_counts counts = rt_selection_count(&selection);
	RT_VECTOR_EACH (block, &trace->blocks)
		RT_REQUIRE(!block->damaged);
	RT_REQUIRE(counts.stored == play.written.events);
	uint64_t calls = 0;
	RT_VECTOR_EACH (row, &profile)
		calls += row->calls;
	RT_REQUIRE(calls <= counts.stored);
}

static void fuzz_ring(struct rt_bytes input)
{
	enum {
		MAY_LEAVE_OUT = 4 | 32 | 64 | 128 | 256,
		SMALL_SEGMENTS = 512,
	};
	uint64_t options = rt_field_value(input, OPTIONS);
	play = (struct play){.steps = input};
	rt_fuzz_now = START_NS;
	RT_CLEANUP(rt_chooser_free_at) struct rt_chooser *chooser = choose(options);
	if (chooser) {
		RT_REQUIRE_OK(rt_trace_directory_create(TRACE, true, &play.directory));
		record(input, chooser, options & SMALL_SEGMENTS ? 400 : UINT64_MAX);
		close(play.directory);
		if (!play.has_broken_off)
			check_trace();
	}
	rt_fuzz_now = 0;
	if (!play.is_unaccountable && !play.has_broken_off && !(options & MAY_LEAVE_OUT))
		RT_REQUIRE(play.written.events + play.written.lost_events == play.events);
}

const struct rt_fuzz_parser rt_fuzz_parsers[] = {{'r', fuzz_ring}, {0}};
