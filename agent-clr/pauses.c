#include "agent-clr/pauses.h"

#include <string.h>
#include <unistd.h>

#include "agent-clr/late_session.h"
#include "agent-clr/runtime.h"
#include "agent-native/managed/managed_pauses.h"

/* From the runtime's event manifest. */
enum {
	GC_STARTED = 1,
	GC_TRIGGERED = 35,
	CONTENTION_STARTED = 81,
	CONTENTION_STOPPED = 91,
	TYPE_BACKGROUND = 1,
};

/* COR_PRF_SUSPEND_REASON */
enum {
	SUSPEND_FOR_GC = 1,
	SUSPEND_FOR_GC_PREP = 7,
};

struct gc_started {
	uint32_t count, generation, reason, type;
};

enum {
	MOST_NESTED = 8
};

/* When each thing began that this thread is in the middle of, or 0. */
struct begun {
	uint32_t recording, tid;
	uint64_t stopped, contending;
	/* A compilation that throws reports no end, and is overwritten in time. */
	struct {
		rt_function_id function;
		uint64_t ticks;
	} compiling[MOST_NESTED];
	unsigned next_compiling;
};

/* The runtime's own locks let one thread at a time suspend it, and one trigger a collection. */
static struct {
	uint64_t ticks;
	/* Of the thread that made this pause, and of the last that made one to begin a collection.
	 */
	uint32_t tid, collector_tid;
	uint16_t detail, background_detail;
	bool is_described, is_first_pause;
	_Atomic uint64_t trigger_ticks;
	_Atomic uint32_t trigger_tid;
} collection;

static struct begun *own(void)
{
	static _Thread_local struct begun begun;
	if (!begun.tid || begun.recording != rt_managed_recording())
		begun = (struct begun){.recording = rt_managed_recording(), .tid = gettid()};
	return &begun;
}

static void end(enum rt_span_kind kind, uint64_t *ticks)
{
	if (*ticks)
		rt_managed_pause(kind, 0, own()->tid, *ticks);
	*ticks = 0;
}

static void describe_collection(const uint8_t *payload)
{
	struct gc_started event;
	memcpy(&event, payload, sizeof(event));
	collection.is_described = true;
	collection.detail = (event.generation & RT_GENERATION_MASK) |
			    (event.reason & RT_REASON_UNKNOWN) << RT_REASON_SHIFT;
	if (event.type == TYPE_BACKGROUND)
		collection.background_detail = collection.detail |= RT_IN_BACKGROUND;
}

rt_hresult rt_on_suspending(void *self, int32_t reason)
{
	(void)self;
	bool collects = reason == SUSPEND_FOR_GC || reason == SUSPEND_FOR_GC_PREP;
	collection.ticks = collects ? rt_managed_ticks() : 0;
	collection.tid = own()->tid;
	collection.is_described = false;
	collection.is_first_pause = reason == SUSPEND_FOR_GC;
	if (collection.is_first_pause)
		collection.collector_tid = collection.tid;
	/* The server collector changes its number of heaps, in the wake of the last collection. */
	else if (!collects || collection.tid == collection.collector_tid)
		return RT_S_OK;
	/* Unless one starts, this is the second pause of that in the background. */
	collection.detail = collection.background_detail;
	return RT_S_OK;
}

/* For want of the session. Its two reasons are the first two of the event's. */
rt_hresult rt_on_collecting(void *self, int32_t count, const int32_t *is_collected, int32_t reason)
{
	(void)self;
	if (rt_late_session_has_started() || collection.is_described || !collection.ticks)
		return RT_S_OK;
	unsigned generation = count > 2 && is_collected[2] ? 2 : count > 1 && is_collected[1];
	collection.detail = generation | (reason != 0) << RT_REASON_SHIFT;
	return RT_S_OK;
}

/* Under the server collector, the thread that asked waits while others suspend and collect. */
rt_hresult rt_on_resuming(void)
{
	if (!collection.ticks)
		return RT_S_OK;
	rt_managed_pause(RT_SPAN_COLLECTION, collection.detail, collection.tid, collection.ticks);
	uint64_t triggered =
		collection.is_first_pause ? atomic_exchange(&collection.trigger_ticks, 0) : 0;
	if (triggered)
		rt_managed_pause(RT_SPAN_STOPPED, 0, collection.trigger_tid, triggered);
	collection.ticks = 0;
	rt_late_session_hurry();
	return RT_S_OK;
}

void rt_pauses_hear(uint32_t id, const uint8_t *payload, uint32_t size)
{
	if (id == GC_STARTED && size >= sizeof(struct gc_started)) {
		describe_collection(payload);
	} else if (id == GC_TRIGGERED) {
		collection.trigger_tid = own()->tid;
		collection.trigger_ticks = rt_managed_ticks();
	} else if (id == CONTENTION_STARTED) {
		own()->contending = rt_managed_ticks();
	} else if (id == CONTENTION_STOPPED) {
		end(RT_SPAN_LOCK, &own()->contending);
	}
}

rt_hresult rt_on_jit_begun(void *self, rt_function_id function)
{
	(void)self;
	struct begun *begun = own();
	unsigned at = begun->next_compiling++ % MOST_NESTED;
	begun->compiling[at].function = function;
	begun->compiling[at].ticks = rt_managed_ticks();
	return RT_S_OK;
}

rt_hresult rt_on_jit_ended(void *self, rt_function_id function)
{
	(void)self;
	struct begun *begun = own();
	for (unsigned back = 1; back <= MOST_NESTED; back++) {
		unsigned at = (begun->next_compiling - back) % MOST_NESTED;
		if (begun->compiling[at].function == function) {
			end(RT_SPAN_JIT, &begun->compiling[at].ticks);
			begun->next_compiling = at;
			break;
		}
	}
	return RT_S_OK;
}

rt_hresult rt_on_thread_stopped(void)
{
	own()->stopped = rt_managed_ticks();
	return RT_S_OK;
}

rt_hresult rt_on_thread_resumed(void)
{
	end(RT_SPAN_STOPPED, &own()->stopped);
	return RT_S_OK;
}

void rt_pauses_watch(bool is_launch)
{
	if (!rt_managed_expect_pauses())
		return;
	collection.ticks = collection.trigger_ticks = 0;
	collection.collector_tid = 0;
	collection.background_detail = 2 | RT_IN_BACKGROUND | RT_REASON_UNKNOWN << RT_REASON_SHIFT;
	rt_runtime_monitor_collections(true);
	/* An attach hears of compilations already, and a launch once it has chosen an assembly. */
	rt_runtime_monitor(RT_MONITOR_SUSPENDS);
	(is_launch ? rt_late_session_arm : rt_late_session_start)();
}

void rt_pauses_stop_watching(void)
{
	rt_late_session_stop();
	rt_runtime_monitor_collections(false);
}
