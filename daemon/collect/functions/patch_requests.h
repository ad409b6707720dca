/* Agents that wait to be told how to patch a module. Planning takes long, so threads answer. */
#pragma once

#include <sys/types.h>

#include "collect/roster/intake.h"

struct rt_recording_state;

/* What a collector needs of daemon/instrument. Each is called on any thread. */
struct rt_patcher {
	/* Borrows the descriptors. The error is for the user. */
	struct rt_error *(*answer)(void *service, struct rt_recording_state *recording, int file,
				   int connection);
	void *service;
	/* May be NULL. The process has functions in RT_STUB_MUTED. */
	void (*unpatch_muted)(void *guardian, pid_t pid);
	void *guardian;
};

/* For the thread that drives the collector. A zeroed one is empty. */
struct rt_patch_requests {
	RT_VECTOR(struct rt_open_patch_request *) queue;
	/* So many at its head have a thread. */
	size_t served;
};

/* Takes the descriptors of an RT_GREETING_PATCH. */
RT_MUST_CHECK struct rt_error *rt_patch_requests_take(struct rt_patch_requests *requests,
						      struct rt_recording_state *recording,
						      struct rt_arrival *arrival);

/* Lets go of those that are answered. True if none is left; else the collector will be woken. */
bool rt_patch_requests_tidy(struct rt_patch_requests *requests);

/* The same, but it hangs up on them first. */
bool rt_patch_requests_finish(struct rt_patch_requests *requests);
