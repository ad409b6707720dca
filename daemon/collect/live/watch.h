/*
 * What `ringtrace top` sees of a recording. While someone keeps asking, each process publishes
 * *bulletins*: summaries of what it did since its last one. For any thread.
 */
#pragma once

#include <pthread.h>

#include "trace/write/frame_writer.h"

struct rt_interview;

struct rt_bulletin {
	uint64_t published_ns;
	uint32_t pid;
	struct rt_frames segment;
};

/* Zeroed, it is off. */
struct rt_watch {
	/* On CLOCK_MONOTONIC. */
	_Atomic uint64_t until_ns;
	_Atomic uint64_t last_process_id;

	pthread_mutex_t lock;
	/* No bulletin that was published after this is missing. */
	uint64_t whole_since_ns;
	/* Oldest first. */
	RT_VECTOR(struct rt_bulletin) bulletins;
};

bool rt_watch_is_on(const struct rt_watch *watch);

/* Takes the bytes of `segment`. */
RT_MUST_CHECK struct rt_error *rt_watch_publish(struct rt_watch *watch, uint32_t pid,
						struct rt_frames *segment);

/* Forgets the bulletins that nobody will ask for any more. */
void rt_watch_expire(struct rt_watch *watch);

void rt_watch_destroy(struct rt_watch *watch);

/* The desk's handler of a BulletinsInquiry. */
RT_MUST_CHECK struct rt_error *rt_answer_bulletins(const struct rt_interview *interview);
