/* What the files of this folder share. */
#pragma once

#include <sys/queue.h>

#include "base/map.h"
#include "serve/recordings/channel.h"
#include "serve/recordings/recordings.h"

struct rt_running {
	struct rt_recordings *table;
	struct rt_stored_trace *trace;
	struct rt_channel channel;
	TAILQ_ENTRY(rt_running) link;

	/* A service's, while it takes agents: whose they are, and by PID when each was last seen.
	 */
	bool is_known, takes_agents;
	uid_t uid;
	char unit[RT_UNIT_BYTES];
	struct rt_map members;
	uint64_t agents;

	/* From its last report. */
	struct rt_recording_figures figures;
	uint64_t held_processes, held_ring_bytes, refused;
	/* What the rate is measured from. */
	uint64_t marked_ns, marked_events;
};

struct rt_refusals {
	struct rt_owner owner;
	uint64_t count;
};

struct rt_recordings {
	struct rt_service *service;
	TAILQ_HEAD(, rt_running) running;
	RT_VECTOR(struct rt_refusals) refusals;
	uint64_t complained_ns;
	/* The service that the daemon itself is in, or empty. */
	char own_unit[RT_UNIT_BYTES];
};

/* Takes `control`. */
RT_MUST_CHECK struct rt_error *rt_running_add(struct rt_recordings *table,
					      struct rt_stored_trace *trace, int control,
					      struct rt_running **out);

/* Ends the trace, and frees `running`. */
void rt_running_end(struct rt_running *running);

/* What the owner's other recordings leave of the limits. `running` may be NULL. */
Rt__Share rt_recordings_allowance(const struct rt_recordings *table, const struct rt_owner *owner,
				  const struct rt_running *running);

/* Counts them; logs and consumes `why`, which may be NULL. */
void rt_recordings_refuse(struct rt_recordings *table, const struct rt_owner *owner, uint64_t count,
			  struct rt_error *why);
