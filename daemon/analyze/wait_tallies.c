#include "analyze/wait_tallies.h"

#include <sys/param.h>

static void pass_calm_spans(struct rt_wait_tallier *tallier)
{
	const struct rt_wait_span *now = &tallier->cursor.now;
	while (now->part == RT_PART_ON_CPU || now->part == RT_PART_STALL) {
		rt_wait_cursor_next(&tallier->cursor);
		tallier->calm_ticks = now->start_ticks;
		if (tallier->calm_ticks == RT_LAST_TICK) {
			tallier->calm_ticks = UINT64_MAX;
			return;
		}
		/* Or each block would pass all the stalls that follow it. */
		if (tallier->calm_ticks >= tallier->end_ticks)
			return;
	}
}

struct rt_error *rt_wait_tallier_prepare(struct rt_wait_tallier *tallier,
					 const struct rt_walker *walker, size_t subjects,
					 bool *has_waits)
{
	const struct rt_waits *waits = walker->selection->trace->waits;
	const struct rt_trace_block *block = walker->piece->block;
	*has_waits = false;
	if (!waits || block->start_ticks >= RT_LAST_TICK)
		return NULL;
	tallier->calm_ticks = MAX(block->start_ticks, walker->range.from);
	tallier->end_ticks = MIN(block->end_ticks, RT_LAST_TICK - 1);
	tallier->cursor = rt_wait_line_at(rt_line_of(waits, block->thread), tallier->calm_ticks);
	tallier->ns_per_tick = walker->process->ns_per_tick;
	tallier->omits_preempted = walker->selection->omits_preempted;
	tallier->owing = NULL;
	tallier->owed.count = 0;
	pass_calm_spans(tallier);
	*has_waits = tallier->calm_ticks < tallier->end_ticks;
	if (!*has_waits || tallier->sums)
		return NULL;
	tallier->sums = calloc(subjects, sizeof(*tallier->sums));
	return tallier->sums ? NULL : rt_error_no_memory();
}

static struct rt_wait_tally *tally_of(const struct rt_wait_tallier *tallier,
				      const struct rt_frame *frame)
{
	return &tallier->sums[tallier->goes_by_tags ? frame->tag
						    : rt_callee_function(frame->callee)];
}

struct rt_error *rt_wait_tallier_give(struct rt_wait_tallier *tallier, const struct rt_frame *top,
				      uint64_t ticks)
{
	if (tallier->owing != top)
		RT_TRY(RT_VECTOR_PUSH(&tallier->owed, (struct rt_owed_waits){.frame = top}));
	tallier->owing = top;
	struct rt_owed_waits *owed = &tallier->owed.items[tallier->owed.count - 1];
	/* As its time does, an untimed frame's wait goes to the nearest timed one. */
	while (top->untimed)
		top--;
	struct rt_wait_tally *tally = tally_of(tallier, top);
	for (ticks = MIN(ticks, tallier->end_ticks); tallier->calm_ticks < ticks;) {
		const struct rt_wait_span wait = tallier->cursor.now;
		uint64_t until = MIN(ticks, wait.end_ticks);
		uint64_t ns = rt_ns_of_ticks(until - tallier->calm_ticks, tallier->ns_per_tick);
		if (tallier->omits_preempted && wait.part == RT_PART_PREEMPTED)
			ns = 0;
		tally->self[wait.part] += ns;
		owed->ns[wait.part] += ns;
		tallier->calm_ticks = until;
		if (until == wait.end_ticks)
			rt_wait_cursor_next(&tallier->cursor);
		pass_calm_spans(tallier);
	}
	return NULL;
}

static void add(uint64_t *into, const uint64_t *more)
{
	for (int part = 0; part < RT_PART_STALL; part++)
		into[part] += more[part];
}

void rt_wait_tallier_pay(struct rt_wait_tallier *tallier, bool is_outermost)
{
	struct rt_owed_waits *owed = &tallier->owed.items[tallier->owed.count - 1];
	if (is_outermost)
		add(tally_of(tallier, owed->frame)->total, owed->ns);
	tallier->owing = --owed->frame;
	if (tallier->owed.count > 1 && owed[-1].frame == owed->frame) {
		add(owed[-1].ns, owed->ns);
		tallier->owed.count--;
	}
}

void rt_wait_tallier_flush(const struct rt_wait_tallier *tallier, struct rt_wait_tally *into,
			   size_t subjects)
{
	for (size_t i = 0; tallier->sums && i < subjects; i++) {
		add(into[i].self, tallier->sums[i].self);
		add(into[i].total, tallier->sums[i].total);
	}
}

void rt_wait_tallier_free(struct rt_wait_tallier *tallier)
{
	rt_vector_free(&tallier->owed);
	free(tallier->sums);
}
