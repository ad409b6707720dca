/* Reads a recording's context switches from the buffers of all CPUs. Any thread may call it. */
#pragma once

#include "collect/roster/intake.h"
#include "collect/waits/states.h"
#include "proto/trace.pb-c.h"

struct rt_switches {
	/* Readable when a buffer is filling. */
	int poll_fd;

	/* Guards the rest. */
	pthread_mutex_t lock;
	RT_VECTOR(struct rt_switch_buffer) buffers;
	uint64_t arrivals;
	/* Whether a set has ever been whole; and if not, why: see proto/switches.h. */
	bool has_set, cycle_counter;
	int denial;
	/* Times are converted along the line from the older of these to the present. */
	Rt__Clock anchors[2];
	const Rt__Clock *first_clock;
	/* Records from before this may lack some that came between them. */
	uint64_t blind_until_ns;
	/* So may those from before this, when the recording had not begun. */
	uint64_t opened_ns;
	uint64_t lost;
	rt_switch_list records;
	struct rt_states states;
};

/* Borrows the recording's two first clocks. Close it even if `poll_fd` is -1. */
void rt_switches_open(struct rt_switches *switches, const Rt__Clock *first_clock);
void rt_switches_close(struct rt_switches *switches);

/* An RT_GREETING_SWITCHES. It may take the descriptor. */
void rt_switches_admit(struct rt_switches *switches, struct rt_arrival *arrival);

/* Reads the buffers if one is filling. With `sweeps` it does anyway, and frees what is stale. */
void rt_switches_dispatch(struct rt_switches *switches, bool sweeps);

/* One process's hold on them. Zero it, and fill in the first three. */
struct rt_switch_claim {
	struct rt_switches *switches;
	pid_t pid;
	bool cycle_counter;
	bool is_held;
	uint64_t lost_seen;
};

RT_MUST_CHECK struct rt_error *rt_switch_claim_hold(struct rt_switch_claim *claim);
void rt_switch_claim_release(struct rt_switch_claim *claim);

/* 0 if they are recorded; else why not, as in proto/switches.h. */
int rt_switch_claim_denial(const struct rt_switch_claim *claim);

size_t rt_switch_claim_count(const struct rt_switch_claim *claim);

/* As rt_states_take(), for a time that has passed. */
RT_MUST_CHECK struct rt_error *rt_switch_claim_take(struct rt_switch_claim *claim, uint64_t ticks,
						    bool is_all, struct rt_span_column *out,
						    uint64_t *lost);
