/* The processes of a recording: who descends from whom, and which have died. For one thread. */
#pragma once

#include "collect/collector.h"
#include "collect/roster/intake.h"
#include "collect/roster/lineage.h"
#include "collect/roster/roster_entry.h"

struct rt_roster {
	struct rt_recording_state *recording;
	/* Readable when a process has died. */
	int poll_fd;
	RT_VECTOR(struct rt_roster_entry *) entries;
	struct rt_lineage lineage;
	struct rt_rows *rows;
	struct rt_allowance allowance;
	bool holds_heartbeat;
	/* Those of its fields that are not about running processes. */
	struct rt_collector_status status;
	/* The round of greetings that is yet to begin, and the last that a death waits for. */
	uint64_t next_round, awaited_round;
};

/* Close the roster even if this fails. */
RT_MUST_CHECK struct rt_error *rt_roster_open(struct rt_roster *roster,
					      struct rt_recording_state *recording);
/* It must be finished. */
void rt_roster_close(struct rt_roster *roster);

/* Acts on a greeting whose ticket is right. */
void rt_roster_admit(struct rt_roster *roster, const struct rt_arrival *arrival);

/*
 * Deaths take two steps, with a whole round of greetings in between: a process may have gone on by
 * exec before it died. The second also closes the processes that have been written.
 */
void rt_roster_find_deaths(struct rt_roster *roster);
void rt_roster_bury(struct rt_roster *roster, uint64_t ended_round);

void rt_roster_beat(struct rt_roster *roster);

/* Ends the recording of those that still run. True once all is written. */
bool rt_roster_finish(struct rt_roster *roster);

struct rt_collector_status rt_roster_status(const struct rt_roster *roster);
