/* The processes of a recording: who descends from whom, and which have died. For one thread. */
#pragma once

#include "base/map.h"
#include "collect/collector.h"
#include "collect/intake.h"
#include "collect/process.h"

struct rt_roster_entry;

struct rt_roster {
	struct rt_recording_state *recording;
	/* Readable when a process has died. */
	int poll_fd;
	RT_VECTOR(struct rt_roster_entry *) entries;
	/* To process ids, also of those that have ended. */
	struct rt_map id_by_pid, id_by_ring;
	/* Those of its fields that are not about running processes. */
	struct rt_collector_status status;
};

/* Close the roster even if this fails. */
RT_MUST_CHECK struct rt_error *rt_roster_open(struct rt_roster *roster,
					      struct rt_recording_state *recording);
/* It must be empty. */
void rt_roster_close(struct rt_roster *roster);

/* Acts on a greeting whose ticket is right. The error says why the process is not traced. */
RT_MUST_CHECK struct rt_error *rt_roster_admit(struct rt_roster *roster,
					       const struct rt_arrival *arrival);

/*
 * Deaths take two steps, with all greetings admitted in between: a process may have gone on by exec
 * before it died. The second also closes the processes that have been written.
 */
void rt_roster_find_deaths(struct rt_roster *roster);
void rt_roster_bury(struct rt_roster *roster);

void rt_roster_beat(struct rt_roster *roster);
void rt_roster_stop_all(struct rt_roster *roster);
struct rt_collector_status rt_roster_status(const struct rt_roster *roster);
