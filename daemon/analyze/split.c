#include "analyze/split.h"

#include <stdio.h>
#include <sys/param.h>

#include "proto/pauses.h"

const struct rt_part_name rt_part_names[RT_PART_STALL] = {
	[RT_PART_ON_CPU] = {"on_cpu_ns", "on CPU", "on a CPU"},
	/* The kernel does not tell when a thread was woken, only when it has a CPU again. */
	[RT_PART_BLOCKED] = {"blocked_ns", "blocked or waking", "blocked or waking"},
	[RT_PART_PREEMPTED] = {"preempted_ns", "preempted", "preempted"},
	[RT_PART_UNKNOWN] = {"unknown_ns", "unknown", "in an unknown state"},
	[RT_PART_LOCK] = {"lock_ns", "lock", "waiting for a lock"},
	[RT_PART_JIT] = {"jit_ns", "JIT", "waiting for the JIT"},
	[RT_PART_GC] = {"gc_ns", "GC", "stopped by garbage collection"},
};

enum {
	/* A part of less than one in this many gets no mention. */
	NOTABLE_SHARE = 20
};

struct rt_error *rt_selection_load_waits(struct rt_selection *selection)
{
	return rt_trace_load_waits(selection->trace, selection->filter.from_ns,
				   selection->filter.until_ns);
}

uint64_t rt_split_total(const struct rt_split *split)
{
	uint64_t total = 0;
	for (int part = 0; part < RT_PART_STALL; part++)
		total += split->ns[part];
	return total;
}

struct rt_split rt_split_settle(const struct rt_waits *waits, const uint64_t ns[RT_PART_STALL],
				uint64_t total_ns)
{
	/* The correction was taken from the whole, and belongs to the time that may have run. */
	static const enum rt_part surest_first[] = {RT_PART_BLOCKED, RT_PART_PREEMPTED,
						    RT_PART_GC,	     RT_PART_LOCK,
						    RT_PART_JIT,     RT_PART_UNKNOWN};
	struct rt_split split = {.has_pauses = waits && waits->has_pauses};
	for (size_t i = 0; i < RT_COUNT(surest_first); i++)
		total_ns -= split.ns[surest_first[i]] = MIN(ns[surest_first[i]], total_ns);
	split.ns[RT_PART_ON_CPU] = total_ns;
	/* Rounding leaves a few nanoseconds of a time that is all unknown. */
	uint64_t known = total_ns + ns[RT_PART_BLOCKED] + ns[RT_PART_PREEMPTED];
	split.has_states = waits && waits->has_switches &&
			   (!ns[RT_PART_UNKNOWN] || known > 2 + (ns[RT_PART_UNKNOWN] >> 12));
	return split;
}

static struct rt_part_ticks ticks_in(const struct rt_trace *trace, struct rt_period period)
{
	const struct rt_trace_process *process = rt_trace_process_of(trace, period.thread);
	return rt_wait_line_sum(rt_line_of(trace->waits, period.thread),
				rt_trace_ticks(trace, process, period.start_ns),
				rt_trace_ticks(trace, process, period.end_ns));
}

static void find_ns(const struct rt_trace *trace, struct rt_period period,
		    uint64_t ns[static RT_PART_COUNT])
{
	if (!trace->waits)
		return;
	const struct rt_part_ticks ticks = ticks_in(trace, period);
	double ns_per_tick = rt_trace_process_of(trace, period.thread)->ns_per_tick;
	for (int part = 0; part < RT_PART_COUNT; part++)
		ns[part] = rt_ns_of_ticks(ticks.of[part], ns_per_tick);
}

struct rt_split rt_split_raw(const struct rt_trace *trace, struct rt_period period)
{
	uint64_t ns[RT_PART_COUNT] = {0}, length = period.end_ns - period.start_ns;
	find_ns(trace, period, ns);
	return rt_split_settle(trace->waits, ns, length - MIN(length, ns[RT_PART_STALL]));
}

struct rt_split rt_split_corrected(const struct rt_trace *trace, struct rt_period period,
				   uint64_t total_ns)
{
	uint64_t ns[RT_PART_COUNT] = {0};
	find_ns(trace, period, ns);
	return rt_split_settle(trace->waits, ns, total_ns);
}

size_t rt_split_rank(const struct rt_split *split, enum rt_part out[static RT_PART_STALL])
{
	uint64_t least = MAX(rt_split_total(split) / NOTABLE_SHARE, RT_NOTABLE_WAIT_NS);
	size_t count = 0;
	for (int part = split->has_states ? 0 : RT_PART_LOCK; part < RT_PART_STALL; part++) {
		if (split->ns[part] < least)
			continue;
		size_t at = count++;
		for (; at && split->ns[out[at - 1]] < split->ns[part]; at--)
			out[at] = out[at - 1];
		out[at] = part;
	}
	return count;
}

struct rt_period rt_period_of_collection(const struct rt_trace *trace,
					 const struct rt_trace_collection *collection)
{
	const struct rt_trace_process *process = &trace->processes.items[collection->process];
	return (struct rt_period){RT_NONE, rt_trace_time(trace, process, collection->start_ticks),
				  rt_trace_time(trace, process, collection->end_ticks)};
}

bool rt_selection_has_collection(const struct rt_selection *selection,
				 const struct rt_trace_collection *collection)
{
	const struct rt_tick_range range = rt_selection_range(
		selection, &selection->trace->processes.items[collection->process]);
	return rt_selection_has_process(selection, collection->process) &&
	       collection->end_ticks > range.from && collection->start_ticks < range.until;
}

const struct rt_trace_collection *rt_next_stopper(const struct rt_trace *trace,
						  struct rt_period period,
						  const struct rt_trace_collection *last)
{
	uint32_t place = trace->threads.items[period.thread].process;
	uint64_t from = rt_trace_ticks(trace, &trace->processes.items[place], period.start_ns);
	uint64_t until = rt_trace_ticks(trace, &trace->processes.items[place], period.end_ns);
	const struct rt_trace_collection *next =
		last ? rt_next_collection(trace->waits, last)
		     : rt_collection_after(trace->waits, place, from);
	for (; next && next->start_ticks < until; next = rt_next_collection(trace->waits, next)) {
		if (rt_wait_line_sum(rt_line_of(trace->waits, period.thread),
				     MAX(from, next->start_ticks), MIN(until, next->end_ticks))
			    .of[RT_PART_GC])
			return next;
	}
	return NULL;
}

struct rt_collection_words rt_describe_collection(const struct rt_trace_collection *collection)
{
	/* The runtime's gc_reason. */
	static const char *const reasons[] = {
		"allocation",
		"induced",
		"low memory",
		"empty",
		"large allocation",
		"out of space",
		"out of space for large objects",
		"induced",
		"stress",
		"low memory",
		"induced",
		"low memory",
		"provisional mode",
		"low memory",
		"tuning",
		"tuning",
		"tuning",
		"induced",
	};
	unsigned reason = collection->detail >> RT_REASON_SHIFT;
	struct rt_collection_words words = {
		.generation = collection->detail & RT_GENERATION_MASK,
		.is_background = collection->detail & RT_IN_BACKGROUND,
		.reason = reason < RT_COUNT(reasons) ? reasons[reason] : "unknown",
	};
	snprintf(words.text, sizeof(words.text), "%sgen %u collection (%s)",
		 words.is_background ? "background " : "", words.generation, words.reason);
	return words;
}
