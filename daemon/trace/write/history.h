/*
 * The recent blocks and timed messages of one process, in memory, in the order of their arrival.
 * Any thread may call it.
 */
#pragma once

#include "trace/write/chunk.h"

/* The ticks after `from`, up to and with `until`. */
struct rt_span {
	uint64_t from, until;
};

/* In order, and apart. */
typedef RT_VECTOR(struct rt_span) rt_spans;

struct rt_history_tally {
	/* All that was ever added; and what of it has been taken for saving. */
	uint64_t events, losses;
	uint64_t saved_events, saved_losses;
	/* Nothing that ends after this time has been dropped. */
	uint64_t whole_from;
	uint64_t latest_ticks;
};

struct rt_history {
	pthread_mutex_t lock;
	TAILQ_HEAD(, rt_chunk) chunks;
	bool is_fast;
	struct rt_history_tally tally;
	/* Its memory, and that of all the histories that share a limit with it. */
	_Atomic uint64_t bytes;
	_Atomic uint64_t *shared_bytes;
};

void rt_history_init(struct rt_history *history, bool is_fast, _Atomic uint64_t *shared_bytes);
void rt_history_destroy(struct rt_history *history);

/* Takes over the caller's hold. */
void rt_history_add(struct rt_history *history, struct rt_chunk *chunk);

struct rt_history_tally rt_history_tally(struct rt_history *history);

/* The events, stored or lost, that have not been taken for saving. */
uint64_t rt_history_unsaved(struct rt_history *history);

enum rt_taking {
	/* What has not been taken so before. */
	RT_TAKE_UNSAVED,
	RT_TAKE_COPY,
};

/* Appends what lies in `spans`. Blocks are cut at the edges; other messages come whole. */
RT_MUST_CHECK struct rt_error *rt_history_take(struct rt_history *history, const rt_spans *spans,
					       enum rt_taking taking, rt_chunks *out);

/* Drops the oldest for as long as they end by `ticks`, and more than `kept_bytes` are held. */
void rt_history_drop(struct rt_history *history, uint64_t ticks, uint64_t kept_bytes);
