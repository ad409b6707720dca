#include "analyze/repeats.h"

#include <sys/param.h>

#include "base/map.h"

enum {
	/* Of all threads. A repeat can fold only while its first round is still held. */
	HELD_LINES = 1 << 12,
	MAX_CALLS_IN_TURN = 8,
};

/* A thread numbers its lines from 1. When lines fold away, their numbers are used again. */
struct line {
	struct rt_repeat repeat;
	/* Of the whole stream, so that it is never used again. */
	uint64_t serial;
	/* The line of the call before it with the same caller, or 0. */
	uint64_t sibling;
	/* Once the call is over: a hash of its function, and of the lines within it. */
	uint64_t shape;
};

struct open_call {
	uint64_t line, last_callee;
	/* The open calls within it that have joined its line. */
	uint32_t joined;
};

struct lane {
	/* Lines up to `given` have left; those up to `dropped` are no longer in the vector. */
	RT_VECTOR(struct line) lines;
	uint64_t dropped, given;
	/* The first stands for the thread itself. */
	RT_VECTOR(struct open_call) open;
	/* The sum over those. */
	uint32_t joined;
};

/* A line's place in the order of all threads. It is void if the line has folded away. */
struct ticket {
	struct lane *lane;
	uint64_t line, serial;
};

struct rt_repeats {
	struct rt_timeline *timeline;
	bool is_read;
	uint64_t serial, now_ns;
	size_t held;
	RT_VECTOR(struct lane) lanes;
	RT_VECTOR(struct ticket) tickets;
	size_t next_ticket;
	struct rt_repeat current;
};

static uint64_t last_line(const struct lane *lane)
{
	return lane->dropped + lane->lines.count;
}

static struct line *line_at(const struct lane *lane, uint64_t number)
{
	return &lane->lines.items[number - lane->dropped - 1];
}

/* Whether the `count` calls that end with the line `later` are like those that end with `earlier`.
 */
static bool are_alike(const struct lane *lane, uint64_t *earlier, uint64_t *later, int count)
{
	for (;;) {
		const struct line *a = line_at(lane, *earlier), *b = line_at(lane, *later);
		if (a->shape != b->shape)
			return false;
		if (--count == 0)
			return true;
		if (a->sibling <= lane->given)
			return false;
		*earlier = a->sibling;
		*later = b->sibling;
	}
}

/* Adds the lines from `later` on to those from `earlier` on. */
static void fold(struct rt_repeats *repeats, struct lane *lane, uint64_t earlier, uint64_t later,
		 bool in_turn)
{
	size_t count = later - earlier;
	struct line *into = line_at(lane, earlier);
	uint32_t depth = into->repeat.call.depth;
	for (const struct line *from = into + count, *end = from + count; from < end;
	     from++, into++) {
		struct rt_repeat *sum = &into->repeat;
		sum->count += from->repeat.count;
		sum->call.duration_ns += from->repeat.call.duration_ns;
		if (from->repeat.longest_ns > sum->longest_ns)
			sum->longest_start_ns = from->repeat.longest_start_ns;
		sum->longest_ns = MAX(sum->longest_ns, from->repeat.longest_ns);
		sum->recursion = MAX(sum->recursion, from->repeat.recursion);
		sum->in_turn |= from->repeat.in_turn || (in_turn && sum->call.depth == depth);
	}
	lane->lines.count -= count;
	repeats->held -= count;
}

/* Folds the caller's last few calls into as many before them, if those are alike. */
static void fold_last_calls(struct rt_repeats *repeats, struct lane *lane, struct open_call *caller)
{
	const struct line *last = line_at(lane, caller->last_callee);
	uint64_t match = last->sibling;
	for (int count = 1; count <= MAX_CALLS_IN_TURN && match > lane->given; count++) {
		uint64_t earlier = match, later = caller->last_callee;
		if (are_alike(lane, &earlier, &later, count) &&
		    later - earlier == last_line(lane) + 1 - later) {
			fold(repeats, lane, earlier, later, count > 1);
			caller->last_callee = match;
			return;
		}
		match = line_at(lane, match)->sibling;
	}
}

static void end_call(struct rt_repeats *repeats, struct lane *lane)
{
	struct open_call *ended = &lane->open.items[--lane->open.count];
	lane->joined -= ended->joined;
	if (ended->line <= lane->given)
		return;
	struct line *line = line_at(lane, ended->line);
	line->shape = rt_call_likeness(&line->repeat.call);
	for (uint64_t callee = ended->last_callee; callee; callee = line_at(lane, callee)->sibling)
		line->shape = rt_map_mix(line->shape, line_at(lane, callee)->shape);
	fold_last_calls(repeats, lane, ended - 1);
}

static bool is_void(const struct ticket *ticket)
{
	return ticket->line <= ticket->lane->given || ticket->line > last_line(ticket->lane) ||
	       line_at(ticket->lane, ticket->line)->serial != ticket->serial;
}

static void drop_void_tickets(struct rt_repeats *repeats)
{
	size_t kept = 0;
	for (size_t i = repeats->next_ticket; i < repeats->tickets.count; i++) {
		if (!is_void(&repeats->tickets.items[i]))
			repeats->tickets.items[kept++] = repeats->tickets.items[i];
	}
	repeats->tickets.count = kept;
	repeats->next_ticket = 0;
}

/* Leaves open the callers of a call at this depth, and gives the innermost. */
static struct open_call *return_to(struct rt_repeats *repeats, struct lane *lane, uint32_t depth)
{
	for (;;) {
		struct open_call *top = &lane->open.items[lane->open.count - 1];
		size_t levels = lane->open.count - 1 + lane->joined;
		if (levels - top->joined > depth) {
			end_call(repeats, lane);
			continue;
		}
		uint32_t ended = levels > depth ? levels - depth : 0;
		top->joined -= ended;
		lane->joined -= ended;
		return top;
	}
}

static bool join_caller(struct lane *lane, struct open_call *caller, const struct rt_call *call)
{
	if (caller->line <= lane->given)
		return false;
	struct rt_repeat *sum = &line_at(lane, caller->line)->repeat;
	if (sum->call.callee != call->callee ||
	    rt_call_likeness(&sum->call) != rt_call_likeness(call))
		return false;
	lane->joined++;
	caller->joined++;
	sum->count++;
	sum->recursion = MAX(sum->recursion, caller->joined);
	return true;
}

static struct rt_error *add_call(struct rt_repeats *repeats, const struct rt_call *call)
{
	struct lane *lane = &repeats->lanes.items[call->thread];
	if (!lane->open.count)
		RT_TRY(RT_VECTOR_PUSH(&lane->open, (struct open_call){0}));
	struct open_call *caller = return_to(repeats, lane, call->depth);
	repeats->now_ns = call->start_ns;
	if (join_caller(lane, caller, call))
		return NULL;

	RT_TRY(RT_VECTOR_RESERVE(&lane->lines, lane->lines.count + 1));
	struct line *line = &lane->lines.items[lane->lines.count++];
	rt_repeat_init(&line->repeat, call);
	line->repeat.call.depth -= lane->joined;
	line->serial = ++repeats->serial;
	line->sibling = caller->last_callee;
	line->shape = 0;
	caller->last_callee = last_line(lane);
	repeats->held++;
	if (repeats->tickets.count >= 4 * (size_t)HELD_LINES)
		drop_void_tickets(repeats);
	RT_TRY(RT_VECTOR_PUSH(&repeats->tickets,
			      (struct ticket){lane, last_line(lane), repeats->serial}));
	return RT_VECTOR_PUSH(&lane->open, (struct open_call){.line = last_line(lane)});
}

/* A thread's last calls are followed by none that would end them. */
static void end_past_calls(struct rt_repeats *repeats, struct lane *lane)
{
	while (lane->open.count > 1 && lane->open.items[lane->open.count - 1].line > lane->given) {
		const struct rt_call *call =
			&line_at(lane, lane->open.items[lane->open.count - 1].line)->repeat.call;
		if (!repeats->is_read && call->start_ns + call->duration_ns >= repeats->now_ns)
			return;
		end_call(repeats, lane);
	}
}

static void give_line(struct rt_repeats *repeats, struct lane *lane)
{
	end_past_calls(repeats, lane);
	repeats->current = line_at(lane, ++lane->given)->repeat;
	repeats->held--;
	size_t left = last_line(lane) - lane->given;
	if (left > lane->lines.count / 2)
		return;
	memmove(lane->lines.items, line_at(lane, lane->given + 1), left * sizeof(struct line));
	lane->lines.count = left;
	lane->dropped = lane->given;
	if (!left)
		rt_vector_free(&lane->lines);
}

struct rt_error *rt_repeats_next(struct rt_repeats *repeats, const struct rt_repeat **repeat)
{
	while (!repeats->is_read && repeats->held < HELD_LINES) {
		const struct rt_call *call;
		RT_TRY(rt_timeline_next(repeats->timeline, &call));
		repeats->is_read = !call;
		if (call)
			RT_TRY(add_call(repeats, call));
	}
	*repeat = NULL;
	while (!*repeat && repeats->next_ticket < repeats->tickets.count) {
		const struct ticket *ticket = &repeats->tickets.items[repeats->next_ticket++];
		if (is_void(ticket))
			continue;
		give_line(repeats, ticket->lane);
		*repeat = &repeats->current;
	}
	return NULL;
}

struct rt_error *rt_repeats_open(struct rt_timeline *timeline, size_t thread_count,
				 struct rt_repeats **out)
{
	RT_CLEANUP(rt_repeats_close_at) struct rt_repeats *repeats = calloc(1, sizeof(*repeats));
	if (!repeats)
		return rt_error_no_memory();
	repeats->timeline = timeline;
	while (repeats->lanes.count < thread_count)
		RT_TRY(RT_VECTOR_PUSH(&repeats->lanes, (struct lane){0}));
	*out = RT_TAKE(repeats);
	return NULL;
}

void rt_repeats_close(struct rt_repeats *repeats)
{
	RT_VECTOR_EACH (lane, &repeats->lanes) {
		rt_vector_free(&lane->lines);
		rt_vector_free(&lane->open);
	}
	rt_vector_free(&repeats->lanes);
	rt_vector_free(&repeats->tickets);
	free(repeats);
}
