/*
 * The process that attaches, and is left to detach whatever becomes of ringtrace. It has the
 * caller's rights and a session of its own, and does all the ptrace work. Its parent, the heir,
 * only waits, and detaches if it is killed.
 */
#pragma once

#include "collect/choice/chooser.h"
#include "collect/launch/environment.h"
#include "instrument/target.h"

struct rt_guardian_plan {
	/*
	 * It watches those that admit the profiler, and enters the rest. With none, it is there
	 * only for rt_guardian_unpatch_muted().
	 */
	const rt_targets *targets;
	const struct rt_agent_settings *agent;
	/* From rt_guardian_begin(); 0 for no limit. */
	uint64_t duration_ns;
	/*
	 * -1, or a socket to another process's collector. From rt_guardian_begin() the guardian
	 * then outlives us, and detaches when that hangs up. It keeps the socket open until it has.
	 */
	int line;
	struct rt_chooser *chooser;
	bool patches_by_default;
};

enum rt_guardian_news {
	/* The text says why a process could not be attached to. */
	RT_GUARDIAN_REFUSED,
	/* It has tried each of them. */
	RT_GUARDIAN_READY,
	/* Answers rt_guardian_begin(), once all is patched. */
	RT_GUARDIAN_BEGUN,
	/* The time is up, all the targets have gone, or it was told to end. It now detaches. */
	RT_GUARDIAN_ENDING,
	/* The text says what could not be patched, or put back. */
	RT_GUARDIAN_NOTICE,
	RT_GUARDIAN_GONE,
};

struct rt_guardian_message {
	enum rt_guardian_news news;
	/* For RT_GUARDIAN_REFUSED. */
	pid_t pid;
	char text[1024];
};

/* Zero it, and set both descriptors to -1. */
struct rt_guardian {
	pid_t pid;
	/* Readable when there is a message. */
	int fd;
	/* The same socket, which stays open for other threads until the guardian is closed. */
	int shared_fd;
};

/* Call it before any thread starts. */
RT_MUST_CHECK struct rt_error *rt_guardian_start(const struct rt_guardian_plan *plan,
						 struct rt_guardian *out);

/* Waits for the next. */
void rt_guardian_receive(struct rt_guardian *guardian, struct rt_guardian_message *out);

/* Starts the clock. */
void rt_guardian_begin(const struct rt_guardian *guardian);

/* Fits rt_patcher. It does not wait. */
void rt_guardian_unpatch_muted(void *guardian, pid_t pid);

/* Has it detach, as our death would. */
void rt_guardian_end(const struct rt_guardian *guardian);

/* Does not wait for it. */
void rt_guardian_close(struct rt_guardian *guardian);
