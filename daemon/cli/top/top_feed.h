/* Where `top` gets its figures: a running recording, or one that it begins and that stores nothing.
 */
#pragma once

#include <sys/types.h>

#include "cli/recording/recording.h"
#include "serve/wire/live.h"
#include "trace/trace.h"

struct rt_top_feed {
	struct rt_live live;
	/* The process to show, or 0 for all that are recorded; and a pidfd of it, or -1. */
	pid_t pid;
	int pid_fd;
	/* The child that is attached, or 0; and the socket on which it tells things, or -1. */
	pid_t attacher;
	int attacher_fd;
	/* What it has told and nobody has taken yet. */
	RT_VECTOR(char *) notices;

	/* What has been gathered, and over how long. */
	rt_segments bulletins;
	uint64_t gathered_ns, until_ns;
	uint32_t processes;
};

#define RT_TOP_FEED {.live.fd = -1, .pid_fd = -1, .attacher_fd = -1}

/* `settings` are for attaching. It forks, so call it first. Close the feed even if this fails. */
RT_MUST_CHECK struct rt_error *rt_top_feed_open(struct rt_top_feed *feed, const char *name,
						const struct rt_recording_settings *settings);

/* Detaches, and waits for that. */
void rt_top_feed_close(struct rt_top_feed *feed);

enum {
	/* A recording stops summing if it is not asked for some seconds. */
	RT_TOP_LONGEST_PAUSE_NS = 1000000000
};

/* Gathers all that has happened up to now. The error's code is ECONNRESET once nothing more can. */
RT_MUST_CHECK struct rt_error *rt_top_feed_gather(struct rt_top_feed *feed);

/* Forgets what has been gathered. */
void rt_top_feed_empty(struct rt_top_feed *feed);

/* Prints the notices on stderr, and forgets them. */
void rt_top_feed_print_notices(struct rt_top_feed *feed);
