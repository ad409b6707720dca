#include "collect/choice/tiny.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "collect/track.h"

enum {
	/* In timed events: about half a microsecond, and about 10 ms. */
	TINY_PROBES = 64,
	LONG_PAUSE_PROBES = 1 << 20,
	/* In credit. The most debt is what a call of about 70 ms leaves. */
	PROOF = 100,
	MOST_CREDIT = 2 * PROOF,
	MOST_DEBT = 1 << 17,
	MOST_SAMPLES_PUT_OFF = 9,
};

static const float excuse_over_pause = 3, excuse_kept_at_sample = 0.9F;

static struct rt_error *know_all_functions(struct rt_tiny *tiny, const struct rt_site_table *table)
{
	while (tiny->functions.count <= table->functions.functions.count)
		RT_TRY(RT_VECTOR_PUSH(&tiny->functions, (struct rt_tiny_function){0}));
	return NULL;
}

static void add_credit(struct rt_tiny_function *function, double calls)
{
	function->credit = (float)MAX(MIN(function->credit + calls, MOST_CREDIT), -MOST_DEBT);
	function->is_due = true;
}

/* False if no site has to change. One that is new starts timed, whatever its function's mode. */
static bool judge(struct rt_tiny *tiny, const struct rt_site_table *table)
{
	bool has_news = false;
	for (size_t id = 1; id < tiny->functions.count; id++) {
		struct rt_tiny_function *function = &tiny->functions.items[id];
		bool is_tiny = function->credit >= PROOF && !function->was_outermost &&
			       !table->functions.functions.items[id - 1].stays_timed;
		if (is_tiny && !function->is_untimed)
			tiny->has_learned = true;
		function->is_due &= is_tiny || function->is_untimed;
		function->is_untimed = is_tiny;
		has_news |= function->is_due;
	}
	return has_news;
}

static void tell_agent(struct rt_tiny *tiny, struct rt_site_table *table)
{
	if (!judge(tiny, table))
		return;
	for (uint32_t number = 0; number < table->end; number++) {
		uint32_t id = rt_callee_id(table->sites[number].callee);
		if (table->sites[number].step && id < tiny->functions.count &&
		    tiny->functions.items[id].is_due)
			rt_site_table_set_untimed(table, number,
						  tiny->functions.items[id].is_untimed);
	}
	RT_VECTOR_EACH (function, &tiny->functions)
		function->is_due = false;
}

/* `length` is in tiny calls. Those that were not read pay off debt too, but prove nothing. */
static void credit_call(struct rt_tiny_function *function, double length, double share_read)
{
	double credit = 1 - MAX(length, 0);
	add_credit(function, credit > 0 && function->credit < 0 ? credit / share_read : credit);
}

static double corrected_ticks(uint32_t op, uint32_t delta, struct rt_probe_ticks cost)
{
	if (op == RT_OP_STALL)
		return 0;
	return delta - (rt_op_is_untimed(op, 0) ? cost.untimed : cost.timed);
}

/*
 * The time after a jump to code that is not traced can be told from the caller's only if the events
 * on both sides of it read the clock. So it counts against both their functions.
 */
static void debit_tail(struct rt_tiny *tiny, uint32_t jumper, uint32_t next_op, double length)
{
	add_credit(&tiny->functions.items[rt_callee_id(jumper)], -MAX(length, 0));
	if (next_op >= RT_OP_ENTER)
		add_credit(&tiny->functions.items[rt_callee_id(next_op - RT_OP_ENTER)],
			   -MAX(length, 0));
}

/* Credits the calls that begin in the block, and read the clock as they begin and as they end. */
static void read_block(struct rt_tiny *tiny, const struct rt_track *track,
		       struct rt_probe_ticks cost, double share_read)
{
	const struct rt_op_columns *columns = &track->block.columns;
	struct rt_tiny_function *functions = tiny->functions.items;
	struct rt_tiny_call *calls = tiny->calls.items;
	const double calls_for_a_tick = 1 / (TINY_PROBES * cost.timed);
	const size_t floor = rt_track_floor(track);
	/* Those that were open as the block began, and those in `calls`. */
	size_t older = track->block.depth, depth = 0;
	double time = 0;
	/* The callee that the op before has returned from, or else RT_CALLEE_UNTIMED. */
	uint32_t left = RT_CALLEE_UNTIMED;
	for (size_t i = 0; i < columns->count; i++) {
		uint32_t op = columns->ops[i];
		const uint32_t just_left = left;
		left = RT_CALLEE_UNTIMED;
		time += corrected_ticks(op, columns->deltas[i], cost);
		if (op >= RT_OP_ENTER) {
			struct rt_tiny_function *function =
				&functions[rt_callee_id(op - RT_OP_ENTER)];
			if (older + depth <= floor)
				function->was_outermost = function->is_due = true;
			calls[depth++] = (struct rt_tiny_call){time, op - RT_OP_ENTER};
		} else if (op == RT_OP_REOPEN) {
			calls[depth++] = (struct rt_tiny_call){time, just_left | RT_CALLEE_TAIL};
		} else if (rt_op_ends_frame(op) && !depth) {
			older--;
		} else if (rt_op_ends_frame(op)) {
			const struct rt_tiny_call *call = &calls[--depth];
			if (op == RT_OP_UNTIMED_LEAVE || call->callee & RT_CALLEE_UNTIMED)
				continue;
			const double length = (time - call->start) * calls_for_a_tick;
			if (call->callee & RT_CALLEE_TAIL) {
				debit_tail(tiny, call->callee,
					   i + 1 < columns->count ? columns->ops[i + 1] : 0,
					   length);
				continue;
			}
			credit_call(&functions[rt_callee_id(call->callee)], length, share_read);
			left = op == RT_OP_LEAVE ? call->callee : left;
		}
	}
}

struct rt_error *rt_tiny_learn(struct rt_track *track)
{
	struct rt_process_state *process = track->process;
	const struct rt_block_builder *block = &track->block;
	struct rt_tiny_watch *watch = &track->tiny_watch;
	const struct rt_frame *top = rt_track_top(track);
	watch->left_open =
		track->depth && top->callee & RT_CALLEE_UNTIMED ? rt_frame_function(top) : 0;
	watch->unread_ops += block->columns.count;
	watch->unread_timed_events += block->columns.events - block->events_before -
				      (block->columns.untimed - block->untimed_before);
	struct rt_probe_ticks cost = rt_probe_cost_least(&process->probe_cost);
	/* An agent of an older version has measured none, and would take the mode for "off". */
	if (!(cost.untimed > 0 && cost.timed > 0))
		return NULL;
	watch->long_pause = (uint64_t)(cost.timed * LONG_PAUSE_PROBES);
	/* So that reading blocks costs in step with the timed events, which are few in the end. */
	if (watch->unread_timed_events < block->columns.count / 2)
		return NULL;
	double share_read = (double)block->columns.count / (double)watch->unread_ops;
	watch->unread_ops = watch->unread_timed_events = 0;

	RT_LOCK(&process->sites.lock);
	RT_TRY(know_all_functions(&process->tiny, &process->sites));
	RT_TRY(RT_VECTOR_RESERVE(&process->tiny.calls, block->columns.count));
	read_block(&process->tiny, track, cost, share_read);
	tell_agent(&process->tiny, &process->sites);
	return NULL;
}

static size_t mark_suspect(struct rt_tiny *tiny, float pause, uint32_t id)
{
	struct rt_tiny_function *function = &tiny->functions.items[id];
	if (id == RT_UNKNOWN_CALLERS || pause <= function->excuse)
		return 0;
	function->excuse = pause * excuse_over_pause;
	function->is_due = true;
	return 1;
}

/* The functions that were entered since the clock was last read, and the one that is innermost. */
static size_t mark_suspects(struct rt_tiny *tiny, float pause, const struct rt_track *track)
{
	const struct rt_op_columns *columns = &track->block.columns;
	const struct rt_known_function *known = track->process->sites.functions.functions.items;
	const uint32_t innermost = track->depth ? rt_frame_function(rt_track_top(track)) : 0;
	size_t count =
		innermost ? mark_suspect(tiny, pause, known[innermost - 1].tail_of ?: innermost)
			  : 0;
	size_t at = columns->count;
	for (; at && rt_op_is_untimed(columns->ops[at - 1], 0); at--) {
		if (columns->ops[at - 1] >= RT_OP_ENTER)
			count += mark_suspect(tiny, pause,
					      rt_callee_id(columns->ops[at - 1] - RT_OP_ENTER));
	}
	return count + (at ? 0 : mark_suspect(tiny, pause, track->tiny_watch.left_open));
}

struct rt_error *rt_tiny_suspect(struct rt_track *track, uint64_t pause)
{
	uint64_t long_pause = track->tiny_watch.long_pause;
	if (!long_pause || pause < long_pause)
		return NULL;
	struct rt_process_state *process = track->process;
	struct rt_tiny *tiny = &process->tiny;
	RT_LOCK(&process->sites.lock);
	RT_TRY(know_all_functions(tiny, &process->sites));
	size_t suspects = mark_suspects(tiny, (float)pause, track);
	double calls = (double)pause / (double)long_pause * LONG_PAUSE_PROBES / TINY_PROBES;
	RT_VECTOR_EACH (function, &tiny->functions) {
		if (function->is_due)
			add_credit(function, -calls / (double)suspects);
	}
	tell_agent(tiny, &process->sites);
	return NULL;
}

void rt_tiny_sample(struct rt_tiny *tiny, struct rt_site_table *table)
{
	bool puts_off = tiny->was_behind && tiny->samples_put_off < MOST_SAMPLES_PUT_OFF;
	tiny->was_behind = false;
	tiny->samples_put_off = puts_off ? tiny->samples_put_off + 1 : 0;
	if (puts_off)
		return;
	RT_LOCK(&table->lock);
	RT_VECTOR_EACH (function, &tiny->functions) {
		function->excuse *= excuse_kept_at_sample;
		if (function->is_untimed)
			add_credit(function, -function->credit);
	}
	tell_agent(tiny, table);
}

void rt_tiny_destroy(struct rt_tiny *tiny)
{
	rt_vector_free(&tiny->functions);
	rt_vector_free(&tiny->calls);
}
