#include "collect/waits/log.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "collect/waits/denials.h"
#include "proto/clock.h"
#include "trace/write/packed_column.h"

enum {
	BATCH_CHANGES = 1 << 15,
	BATCH_BYTES = 256 << 10,
	/* A shorter one hides no wait that could matter. */
	LEAST_STALL_TICKS = 4096,
};

struct rt_error *rt_wait_log_begin(struct rt_wait_log *log)
{
	log->spans.floor_ticks = log->start_ticks;
	return rt_switch_claim_hold(&log->claim);
}

void rt_wait_log_destroy(struct rt_wait_log *log)
{
	rt_switch_claim_release(&log->claim);
	rt_vector_free(&log->spans.bytes);
}

struct rt_error *rt_wait_log_stall(struct rt_wait_log *log, uint32_t tid, uint64_t start_ticks,
				   uint64_t end_ticks)
{
	if (end_ticks - start_ticks < LEAST_STALL_TICKS || !log->claim.is_held || log->told_denial)
		return NULL;
	RT_LOCK(&log->lock);
	return rt_span_column_add(&log->spans, &(struct rt_stored_span){start_ticks, end_ticks, tid,
									RT_SPAN_STALL, 0});
}

static struct rt_error *take_pauses(struct rt_wait_log *log)
{
	struct rt_ring_journal *shared = &log->ring->header->pauses;
	const struct rt_ring_text area = *(volatile struct rt_ring_text *)&shared->area;
	uint64_t room = area.size / sizeof(struct rt_pause), lost = shared->lost;
	if (!room || area.offset % sizeof(struct rt_pause) ||
	    (uint64_t)area.offset + area.size > log->ring->geometry.text_bytes)
		return NULL;
	const uint64_t newly_lost = lost - MIN(lost, log->lost_pauses_seen);
	log->lost_pauses += newly_lost;
	log->lost_pauses_seen += newly_lost;
	uint64_t taken = 0, whole_until = log->last_pause_ticks;
	const volatile struct rt_pause *pauses = (const void *)(log->ring->text + area.offset);
	for (; taken < room; taken++) {
		const volatile struct rt_pause *pause = &pauses[log->pause_tail % room];
		if (pause->number != log->pause_tail + 1)
			break;
		const struct rt_stored_span span = {pause->start_ticks, pause->end_ticks,
						    pause->tid, pause->kind, pause->detail};
		shared->tail = ++log->pause_tail;
		/* One from the future would stay in a flight recording's memory for ever. */
		if (span.kind < RT_SPAN_COLLECTION ||
		    span.end_ticks > rt_ticks(log->claim.cycle_counter)) {
			log->lost_pauses++;
			continue;
		}
		RT_TRY(rt_span_column_add(&log->spans, &span));
		log->last_pause_ticks = span.end_ticks;
	}
	if (!newly_lost)
		return NULL;
	/* Unless the array is still full, it was so just before the last time that it was read. */
	const struct rt_stored_span gap = {taken == room ? log->last_pause_ticks : whole_until,
					   rt_ticks(log->claim.cycle_counter),
					   .kind = RT_SPAN_PAUSES_LOST};
	return rt_span_column_add(&log->spans, &gap);
}

struct rt_error *rt_wait_log_drain(struct rt_wait_log *log)
{
	if (!log->claim.is_held)
		return NULL;
	RT_TRY(take_pauses(log));
	bool is_due = log->spans.bytes.count >= BATCH_BYTES ||
		      (!log->told_denial && rt_switch_claim_count(&log->claim) >= BATCH_CHANGES);
	return is_due ? rt_wait_log_write(log, false) : NULL;
}

static struct rt_error *tell_sources(struct rt_wait_log *log)
{
	int denial = rt_switch_claim_denial(&log->claim);
	if (!denial && log->is_in_namespace)
		denial = RT_SWITCHES_OTHER_NAMESPACE;
	bool has_pauses =
		log->told_pauses || *(volatile uint32_t *)&log->ring->header->pauses.area.size;
	if (log->has_told && (!log->told_denial || denial == log->told_denial) &&
	    has_pauses == log->told_pauses)
		return NULL;
	log->has_told = true;
	log->told_denial = denial;
	log->told_pauses = has_pauses;
	const struct rt_denial_text why = rt_explain_denial(denial);
	Rt__WaitSources sources = RT__WAIT_SOURCES__INIT;
	sources.has_switches = !denial;
	sources.why_not = rt_text_field(why.text);
	sources.has_pauses = has_pauses;
	return rt_segment_writer_define(log->writer, RT__MESSAGE_TYPE__MESSAGE_WAIT_SOURCES,
					&sources.base);
}

struct rt_error *rt_wait_log_write(struct rt_wait_log *log, bool is_all)
{
	if (!log->claim.is_held)
		return NULL;
	RT_TRY(take_pauses(log));
	RT_TRY(tell_sources(log));
	Rt__Waits waits = RT__WAITS__INIT;
	uint64_t now = rt_ticks(log->claim.cycle_counter);
	if (!log->told_denial)
		RT_TRY(rt_switch_claim_take(&log->claim, MIN(log->exec_ticks ?: now, now), is_all,
					    &log->spans, &waits.lost_switches));
	waits.lost_pauses = log->lost_pauses;
	if (!log->spans.bytes.count && !waits.lost_switches && !waits.lost_pauses)
		return NULL;
	waits.start_ticks = log->spans.start_ticks ?: now;
	waits.end_ticks = log->spans.end_ticks ?: now;
	RT_TRY(rt_column_compress(&log->spans.bytes, &waits.spans));
	RT_CLEANUP(rt_free) __attribute__((unused)) uint8_t *packed = waits.spans.data;
	log->lost_pauses = 0;
	rt_vector_free(&log->spans.bytes);
	log->spans = (struct rt_span_column){.floor_ticks = log->spans.floor_ticks};
	return rt_segment_writer_timed(log->writer, NULL, RT__MESSAGE_TYPE__MESSAGE_WAITS,
				       &waits.base,
				       (struct rt_timing){waits.start_ticks, waits.end_ticks, 0});
}
