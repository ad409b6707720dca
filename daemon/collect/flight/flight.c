#include "collect/flight/flight.h"

#include <sys/param.h>

#include "collect/async/async_triggers.h"
#include "collect/async/async_turns.h"
#include "proto/clock.h"
#include "trace/write/clock_pair.h"

enum {
	/* A little less than between two polls, so that each of those is one. */
	CATCH_UP_NS = 200000000,
	/* The rate of the clock is measured over at least this long. */
	CALIBRATION_US = 2000,
	/* At the limit, this part of it is freed at a time. */
	PARTS_OF_THE_LIMIT = 8,
};
/* Between two writes that have nothing but a higher count of calls. */
static const uint64_t recount_ns = 10000000000;

static double measure_ticks_per_ns(const struct rt_process_state *process)
{
	if (!process->cycle_counter)
		return 1;
	const Rt__Clock *first = &process->recording->first_clock[true];
	if (rt_clock_ns(CLOCK_MONOTONIC) - first->monotonic_ns < CALIBRATION_US * 1000UL)
		usleep(CALIBRATION_US);
	Rt__Clock now = rt_clock_pair(true);
	return (double)(now.ticks - first->ticks) /
	       (double)(now.monotonic_ns - first->monotonic_ns);
}

/* The caller frees `out->triggers`. */
static struct rt_error *describe(const struct rt_flight *flight, struct rt_history_tally tally,
				 Rt__Flight *out)
{
	const struct rt_flight_plan *plan = flight->plan;
	rt__flight__init(out);
	out->keep_ns = plan->keep_ns;
	out->memory_bytes = plan->memory_bytes;
	out->events = tally.events;
	out->losses = tally.losses;
	out->saved_events = tally.saved_events;
	out->saved_losses = tally.saved_losses;
	out->calls = flight->triggers.calls.items;
	out->n_calls = out->n_triggers = plan->triggers.count;
	out->triggers = calloc(plan->triggers.count + 1, sizeof(*out->triggers));
	if (!out->triggers)
		return rt_error_no_memory();
	for (size_t i = 0; i < plan->triggers.count; i++)
		out->triggers[i] = rt_text_field(plan->triggers.items[i].text);
	return NULL;
}

static void free_description(Rt__Flight *message)
{
	free(message->triggers);
}

struct rt_error *rt_flight_open(struct rt_process_state *process, uint64_t start_ticks)
{
	struct rt_flight_plan *plan = rt_chooser_flight(process->recording->chooser);
	if (!plan)
		return NULL;
	struct rt_flight *flight = process->flight = malloc(sizeof(*flight));
	if (!flight)
		return rt_error_no_memory();
	*flight = (struct rt_flight){
		.plan = plan,
		.reasons = {plan, measure_ticks_per_ns(process), .start_ticks = start_ticks},
		.saver.writer = process->writer,
	};
	rt_history_init(&flight->history, process->is_fast, &plan->held_bytes);
	rt_segment_writer_divert(process->writer, &flight->history);
	RT_TRY(rt_triggers_init(&flight->triggers, plan, flight->reasons.ticks_per_ns));
	if (plan->triggers.count)
		process->triggers = &flight->triggers;
	RT_CLEANUP(free_description) Rt__Flight message = {0};
	RT_TRY(describe(flight, (struct rt_history_tally){0}, &message));
	return rt_segment_writer_define(process->writer, RT__MESSAGE_TYPE__MESSAGE_FLIGHT,
					&message.base);
}

void rt_flight_destroy(struct rt_flight *flight)
{
	rt_error_free(rt_saver_finish(&flight->saver));
	rt_history_destroy(&flight->history);
	rt_triggers_free(&flight->triggers);
	flight->triggers = (struct rt_triggers){0};
	rt_vector_free(&flight->reasons.all);
}

static struct rt_error *heed_triggers(struct rt_flight *flight)
{
	RT_CLEANUP(rt_vector_free) rt_fired_calls calls = rt_triggers_take(&flight->triggers);
	return rt_reasons_add_calls(&flight->reasons, &calls,
				    rt_history_tally(&flight->history).whole_from);
}

/* Brings all that has happened so far into the history. */
static struct rt_error *catch_up(struct rt_drainer *drainer)
{
	struct rt_process_state *process = &drainer->process;
	struct rt_flight *flight = process->flight;
	flight->caught_up_ns = rt_clock_ns(CLOCK_MONOTONIC);
	flight->now_ticks = rt_ticks(process->cycle_counter);
	RT_TRY(rt_drainer_round(drainer, RT_DRAIN_ALL, &(bool){false}));
	RT_TRY(rt_drainer_write_blocks(drainer));
	RT_VECTOR_EACH (slot, &drainer->slots) {
		if (!process->triggers || !slot->stream || !rt_stream_is_current(slot->stream))
			continue;
		RT_TRY(rt_triggers_poll(process->triggers, &slot->stream->track,
					flight->now_ticks));
		RT_TRY(rt_async_triggers_poll_track(&slot->stream->track, flight->now_ticks));
	}
	if (process->triggers && !rt_async_turn_is_due(drainer, flight->now_ticks))
		RT_TRY(rt_async_triggers_poll(process, flight->now_ticks));
	return heed_triggers(flight);
}

/* A thread that has done nothing since `ticks` has no block to say where it stood. */
static struct rt_error *take_idle_stacks(struct rt_drainer *drainer, uint64_t ticks, rt_chunks *out)
{
	RT_VECTOR_EACH (slot, &drainer->slots) {
		struct rt_track *track = slot->stream ? &slot->stream->track : NULL;
		if (!track || !track->depth || track->block.columns.ticks > ticks ||
		    !rt_stream_is_current(slot->stream))
			continue;
		RT_TRY(RT_VECTOR_PUSH(out, NULL));
		RT_TRY(rt_track_snapshot(track, ticks, &out->items[out->count - 1]));
	}
	return NULL;
}

/* After the blocks, so that a file which is cut claims no window that it lacks. */
static struct rt_error *add_account(const struct rt_flight *flight, const struct rt_frames *windows,
				    struct rt_history_tally tally, rt_chunks *out)
{
	RT_CLEANUP(free_description) Rt__Flight message = {0};
	RT_TRY(describe(flight, tally, &message));
	RT_TRY(RT_VECTOR_PUSH(out, NULL));
	return rt_chunk_of_frames(windows, RT__MESSAGE_TYPE__MESSAGE_FLIGHT, &message.base,
				  &out->items[out->count - 1]);
}

static struct rt_error *take_windows(struct rt_drainer *drainer, rt_chunks *out)
{
	struct rt_flight *flight = drainer->process.flight;
	RT_CLEANUP(rt_vector_free) rt_spans spans = {0};
	RT_TRY(rt_reasons_spans(&flight->reasons, flight->now_ticks, &spans));
	RT_VECTOR_EACH (reason, &flight->reasons.all) {
		size_t at = RT_BISECT(i, spans.count, spans.items[i].from < reason->span.from);
		if (!reason->has_stacks && at < spans.count &&
		    spans.items[at].from == reason->span.from)
			RT_TRY(take_idle_stacks(drainer, reason->span.from, out));
		reason->has_stacks |= reason->span.from < flight->now_ticks;
	}
	return spans.count ? rt_history_take(&flight->history, &spans, RT_TAKE_UNSAVED, out) : NULL;
}

static uint64_t slow_calls(const struct rt_flight *flight)
{
	uint64_t calls = 0;
	RT_VECTOR_EACH (count, &flight->triggers.calls)
		calls += *count;
	return calls;
}

static bool count_is_due(struct rt_flight *flight, bool is_forced)
{
	uint64_t calls = slow_calls(flight);
	if (!is_forced &&
	    (calls == flight->told_calls || flight->caught_up_ns - flight->told_ns < recount_ns))
		return false;
	flight->told_calls = calls;
	flight->told_ns = flight->caught_up_ns;
	return true;
}

/* `is_asked`: by a dump or the process's end, which the limit on triggers is not charged for. */
static struct rt_error *save(struct rt_drainer *drainer, bool is_asked)
{
	struct rt_flight *flight = drainer->process.flight;
	RT_CLEANUP(rt_chunks_release) rt_chunks chunks = {0};
	RT_TRY(take_windows(drainer, &chunks));
	if (!is_asked && !rt_flight_plan_charge(flight->plan, rt_chunks_size(&chunks)))
		rt_reasons_cut_short(&flight->reasons, flight->now_ticks);

	struct rt_history_tally tally = rt_history_tally(&flight->history);
	RT_CLEANUP(rt_frames_free) struct rt_frames windows = {0};
	RT_TRY(rt_reasons_frame_news(&flight->reasons, tally.whole_from, flight->now_ticks,
				     &windows));
	if (!count_is_due(flight, is_asked || chunks.count || windows.bytes.count))
		return NULL;
	RT_TRY(add_account(flight, &windows, tally, &chunks));
	return rt_saver_add(&flight->saver, &chunks);
}

/* What it may hold so that the recording holds `limit`: a busy one uses what the quiet leave. */
static uint64_t allowance(const struct rt_process_state *process, uint64_t limit)
{
	uint64_t own = process->flight->history.bytes, all = process->flight->plan->held_bytes;
	uint64_t others = all - MIN(all, own), sharers = process->recording->draining;
	return MAX(limit / MAX(sharers, 1), limit - MIN(limit, others));
}

static bool is_over_limit(const struct rt_process_state *process)
{
	const struct rt_flight *flight = process->flight;
	return flight->history.bytes > allowance(process, flight->plan->memory_bytes);
}

/* A call is found at the first poll after its limit, and its window begins before the call. */
static void expire(struct rt_process_state *process)
{
	struct rt_flight *flight = process->flight;
	const struct rt_flight_plan *plan = flight->plan;
	uint64_t needed_ns = plan->keep_ns;
	RT_VECTOR_EACH (trigger, &plan->triggers)
		needed_ns = MAX(needed_ns, trigger->lead_ns + trigger->limit_ns);
	uint64_t needed = rt_reasons_ticks(&flight->reasons, needed_ns) + plan->triggers.count;
	rt_history_drop(&flight->history, flight->now_ticks - MIN(flight->now_ticks, needed), 0);
	if (is_over_limit(process))
		rt_history_drop(&flight->history, flight->now_ticks,
				allowance(process, plan->memory_bytes - (plan->memory_bytes /
									 PARTS_OF_THE_LIMIT)));
}

/* Nothing is dropped until the triggers have seen all that happened. */
struct rt_error *rt_flight_keep(struct rt_drainer *drainer)
{
	struct rt_process_state *process = &drainer->process;
	if (rt_clock_ns(CLOCK_MONOTONIC) - process->flight->caught_up_ns < CATCH_UP_NS &&
	    !is_over_limit(process))
		return NULL;
	RT_TRY(catch_up(drainer));
	RT_TRY(save(drainer, false));
	expire(process);
	struct rt_recording_state *recording = process->recording;
	for (struct rt_error *doubt; (doubt = rt_chooser_next_idle_trigger(recording->chooser));)
		recording->notice(recording->collector, doubt);
	return NULL;
}

static struct rt_reason present(struct rt_flight *flight, Rt__WindowReason kind)
{
	return rt_reason_of_present(&flight->reasons, kind,
				    rt_history_tally(&flight->history).whole_from,
				    flight->now_ticks);
}

static struct rt_error *copy(struct rt_drainer *drainer, const struct rt_reason *dump,
			     struct rt_dumped *out)
{
	struct rt_flight *flight = drainer->process.flight;
	const rt_spans spans = {(struct rt_span *)&dump->span, 1, 0};
	RT_TRY(take_idle_stacks(drainer, dump->span.from, &out->chunks));
	RT_TRY(rt_history_take(&flight->history, &spans, RT_TAKE_COPY, &out->chunks));
	struct rt_history_tally tally = rt_history_tally(&flight->history);
	tally.saved_events = tally.saved_losses = 0;
	RT_VECTOR_EACH (chunk, &out->chunks) {
		tally.saved_events += (*chunk)->events;
		tally.saved_losses += (*chunk)->timing.losses;
	}
	out->events = tally.saved_events;
	RT_CLEANUP(rt_frames_free) struct rt_frames windows = {0};
	RT_TRY(rt_reason_frame(dump, dump->span, &windows));
	RT_VECTOR_EACH (reason, &flight->reasons.all) {
		if (reason->kind == RT__WINDOW_REASON__REASON_TRIGGER)
			RT_TRY(rt_reason_frame(reason, dump->span, &windows));
	}
	return add_account(flight, &windows, tally, &out->chunks);
}

struct rt_error *rt_flight_dump(struct rt_drainer *drainer, enum rt_taking taking,
				struct rt_dumped *out)
{
	struct rt_flight *flight = drainer->process.flight;
	RT_TRY(catch_up(drainer));
	const struct rt_reason dump = present(flight, RT__WINDOW_REASON__REASON_DUMP);
	out->kept_ns = (uint64_t)((double)(dump.span.until - dump.span.from) /
				  flight->reasons.ticks_per_ns);
	out->is_shortened = dump.wanted_from < dump.span.from;
	if (taking == RT_TAKE_COPY)
		return copy(drainer, &dump, out);
	RT_TRY(RT_VECTOR_PUSH(&flight->reasons.all, dump));
	uint64_t saved_before = rt_history_tally(&flight->history).saved_events;
	RT_TRY(save(drainer, true));
	out->events = rt_history_tally(&flight->history).saved_events - saved_before;
	return NULL;
}

struct rt_error *rt_flight_end(struct rt_drainer *drainer, uint64_t ticks, bool has_crashed)
{
	struct rt_flight *flight = drainer->process.flight;
	flight->now_ticks =
		MAX(MAX(ticks, flight->now_ticks), rt_history_tally(&flight->history).latest_ticks);
	RT_TRY(heed_triggers(flight));
	if (has_crashed)
		RT_TRY(RT_VECTOR_PUSH(&flight->reasons.all,
				      present(flight, RT__WINDOW_REASON__REASON_CRASH)));
	struct rt_recording_state *recording = drainer->process.recording;
	if (has_crashed && !atomic_exchange(&flight->plan->has_crash, true))
		recording->notice(
			recording->collector,
			rt_error_new("process %d crashed; 'ringtrace info' shows where it stood",
				     drainer->process.pid));
	rt_reasons_cut_short(&flight->reasons, flight->now_ticks);
	/* Its row says all, and a server that forks would else leave a file for each request. */
	if (atomic_exchange(&flight->plan->is_described, true) && !flight->reasons.last_serial &&
	    !slow_calls(flight))
		rt_segment_writer_discard(drainer->process.writer);
	RT_TRY(save(drainer, true));
	return rt_saver_finish(&flight->saver);
}
