/*
 * What the CLR agent puts in a ring's `pauses`: a circular array, whose head and tail count
 * entries. A writer takes its place by compare-and-swap on the head, and never waits.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* As stored in a trace, where the first three come from the kernel and the fourth from a note. */
enum rt_span_kind {
	RT_SPAN_RUNNING = 0,
	RT_SPAN_BLOCKED = 1,
	RT_SPAN_PREEMPTED = 2,
	/* The agent held the thread up. */
	RT_SPAN_STALL = 3,
	/* The runtime had all managed code stopped, to collect. The detail is an rt_collection. */
	RT_SPAN_COLLECTION = 4,
	/* This thread waited for the runtime to let managed code run again. */
	RT_SPAN_STOPPED = 5,
	RT_SPAN_JIT = 6,
	RT_SPAN_LOCK = 7,
	/* From the collector, for all threads: the array was full, so pauses are missing. */
	RT_SPAN_PAUSES_LOST = 8,
};

/* The bits of a collection's detail. The reasons are the runtime's own numbers. */
enum rt_collection {
	RT_GENERATION_MASK = 3,
	RT_IN_BACKGROUND = 4,
	RT_REASON_SHIFT = 3,
	RT_REASON_UNKNOWN = 255,
};

struct rt_pause {
	/* One more than the head that it was given. Stored last. */
	_Atomic uint64_t number;
	uint64_t start_ticks, end_ticks;
	uint32_t tid;
	uint16_t kind, detail;
};
