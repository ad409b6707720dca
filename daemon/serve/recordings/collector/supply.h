/* The files that a collector gets from the daemon: segments, with one to spare, and debug files. */
#pragma once

#include "serve/recordings/collector/link.h"
#include "symbols/debug_opener.h"
#include "trace/write/segment_writer.h"

struct rt_supply {
	struct rt_link *link;
	const Rt__Start *start;
	struct rt_segment_progress progress;

	pthread_mutex_t lock;
	/* For a busy process whose segment fills while the daemon is away. */
	struct rt_link_answer spare;
};

/* Asks for the spare. Both arguments must outlive the supply. */
void rt_supply_open(struct rt_supply *supply, struct rt_link *link, const Rt__Start *start);

struct rt_segment_sink rt_supply_sink(struct rt_supply *supply);
struct rt_debug_opener rt_supply_debug_opener(struct rt_supply *supply);

/* Takes a grant that nobody waits for. */
void rt_supply_keep(struct rt_supply *supply, struct rt_link_answer granted);
