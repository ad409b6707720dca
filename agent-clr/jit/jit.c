#include "agent-clr/jit/jit.h"

#include <pthread.h>
#include <stdlib.h>

#include "agent-clr/events.h"
#include "agent-clr/jit/jit_entry.h"
#include "agent-clr/patterns.h"
#include "agent-native/managed/managed.h"
#include "proto/clock.h"

/* From the runtime's event manifest. */
enum {
	KEYWORD_JIT = 0x10,
	KEYWORD_JIT_TRACING = 0x1000,
	LEVEL_VERBOSE = 5,

	METHOD_LOADED = 143,
	JITTING_STARTED = 145,
	INLINING_SUCCEEDED = 185,
	INLINING_FAILED = 192,
};

struct __attribute__((packed)) started_event {
	uint64_t function, module;
	uint32_t token, il_size;
};

enum {
	MOST_NESTED = 16
};

/*
 * What one thread is compiling. Compilations nest when the JIT has managed code load an assembly.
 * One that fails reports no end, and stays here until there are too many.
 */
struct work {
	struct begun {
		rt_function_id function;
		uint64_t start_ns;
		uint32_t il_size;
		size_t first_decision_byte;
	} begun[MOST_NESTED];
	size_t depth;
	uint8_t *decisions;
	size_t size, room;
};

static uint64_t session;
static uint32_t recording;
static pthread_key_t work_key;
static _Atomic bool has_work_key;

static void free_work(void *work)
{
	free(((struct work *)work)->decisions);
	free(work);
}

static void abandon(struct work *work)
{
	work->depth = work->size = 0;
}

static void begin(struct work *work, const struct started_event *event)
{
	if (work->depth == MOST_NESTED)
		abandon(work);
	work->begun[work->depth++] = (struct begun){event->function, rt_clock_ns(CLOCK_MONOTONIC),
						    event->il_size, work->size};
}

static void add_decision(struct work *work, bool is_inlined, const uint8_t *event, uint32_t size)
{
	const struct rt_jit_decision_head head = {size, is_inlined};
	size_t wanted = work->size + sizeof(head) + size;
	if (wanted > work->room) {
		uint8_t *larger = realloc(work->decisions, 2 * wanted);
		if (!larger) {
			abandon(work);
			return;
		}
		work->decisions = larger;
		work->room = 2 * wanted;
	}
	memcpy(mempcpy(work->decisions + work->size, &head, sizeof(head)), event, size);
	work->size = wanted;
}

static void end(struct work *work, const struct rt_method_loaded *event, uint32_t size)
{
	if (!(event->flags & (RT_LOADED_DYNAMIC | RT_LOADED_JITTED)))
		return;
	size_t depth = work->depth;
	while (depth && work->begun[depth - 1].function != event->function)
		depth--;
	if (!depth) {
		rt_managed_journal_lose();
		return;
	}
	const struct begun *begun = &work->begun[depth - 1];
	struct rt_jit_entry entry = {
		.start_ns = begun->start_ns,
		.duration_ns = rt_clock_ns(CLOCK_MONOTONIC) - begun->start_ns,
		.il_size = begun->il_size,
	};
	size_t first = begun->first_decision_byte;
	rt_jit_entry_write(
		&entry, event, size,
		(struct iovec){work->size ? work->decisions + first : NULL, work->size - first});
	work->size = first;
	work->depth = depth - 1;
}

static struct work *own_work(void)
{
	struct work *work = pthread_getspecific(work_key);
	if (work)
		return work;
	work = calloc(1, sizeof(*work));
	if (!work || pthread_setspecific(work_key, work) == 0)
		return work;
	free(work);
	return NULL;
}

/* The runtime calls it on the thread that compiles, as each thing happens. */
void rt_jit_hear(uint32_t id, const uint8_t *payload, uint32_t size)
{
	if (!has_work_key || recording != rt_managed_recording() || rt_managed_has_ended())
		return;
	struct work *work = own_work();
	if (!work)
		return;
	if (id == JITTING_STARTED && size >= sizeof(struct started_event))
		begin(work, (const struct started_event *)payload);
	else if ((id == INLINING_SUCCEEDED || id == INLINING_FAILED) && work->depth)
		add_decision(work, id == INLINING_SUCCEEDED, payload, size);
	else if (id == METHOD_LOADED && size >= sizeof(struct rt_method_loaded))
		end(work, (const struct rt_method_loaded *)payload, size);
}

void rt_jit_watch(void)
{
	if (!rt_patterns_watch_jit())
		return;
	recording = rt_managed_recording();
	rt_managed_expect_peeks();
	has_work_key = has_work_key || pthread_key_create(&work_key, free_work) == 0;
	if (has_work_key &&
	    rt_events_start(KEYWORD_JIT | KEYWORD_JIT_TRACING, LEVEL_VERBOSE, &session))
		rt_managed_journal(NULL, 0);
	else
		rt_managed_remark(
			RT_REMARK_NOTICE,
			"the runtime refused to report what its JIT does; end some of the "
			"process's other EventPipe sessions",
			NULL);
}

void rt_jit_stop_watching(void)
{
	rt_events_stop(&session);
}
