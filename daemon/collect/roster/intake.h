/* The socket that agents greet the collector on. Nothing here blocks. */
#pragma once

#include <sys/resource.h>

#include "base/vector.h"
#include "proto/handshake.h"

struct rt_arrival {
	struct rt_greeting greeting;
	/* The sender, as the kernel knows it. */
	struct ucred peer;
	/* The caller closes it. -1 if none came. */
	int fd;
	/* The same, for an RT_GREETING_PATCH or RT_GREETING_SWITCHES, which await it; else -1. */
	int connection;
};

/* The error says why the process that greets cannot be traced. */
RT_MUST_CHECK struct rt_error *rt_arrival_check(const struct rt_arrival *arrival);

/* A socket for one command's processes. Anyone can reach it; only they know the ticket. */
struct rt_door {
	/* As in RT_SOCKET_VARIABLE. */
	char name[48];
	uint64_t ticket;
	int listener;
};

/* Close the door even if this fails. */
RT_MUST_CHECK struct rt_error *rt_door_open(struct rt_door *door);
/* The same, with a name that begins with `prefix`, of at most 31 bytes. */
RT_MUST_CHECK struct rt_error *rt_door_open_as(struct rt_door *door, const char *prefix);
/* Sizes its queue for programs with this soft limit on open files. At first that is 1,024. */
void rt_door_fit(const struct rt_door *door, rlim_t file_limit);
void rt_door_close(struct rt_door *door);

struct rt_silent_caller {
	int fd;
	struct ucred peer;
};

struct rt_intake {
	/* Readable when there may be an arrival. */
	int poll_fd;
	int listener;
	uid_t uid;
	/* Accepted, and their greeting not yet sent. */
	RT_VECTOR(struct rt_silent_caller) silent;
	/* Received, and not yet taken. */
	RT_VECTOR(struct rt_arrival) arrivals;
	/* Our own, which a confined collector cannot ask for. */
	int file_limit;
};

/*
 * Borrows `listener`, which may be -1. Silent callers other than `uid` are the first to be hung up
 * on. Close the intake even if this fails.
 */
RT_MUST_CHECK struct rt_error *rt_intake_open(struct rt_intake *intake, int listener, uid_t uid);
void rt_intake_close(struct rt_intake *intake);

/* Takes a connection that was accepted elsewhere. */
RT_MUST_CHECK struct rt_error *rt_intake_adopt(struct rt_intake *intake, int connection);

/* Agents that have not connected yet run untraced. Greetings in the queue can still be taken. */
void rt_intake_refuse_more(struct rt_intake *intake);

/* Sets `*arrived` to false once all that has been sent has been taken. Checks only the magic. */
RT_MUST_CHECK struct rt_error *rt_intake_next(struct rt_intake *intake, struct rt_arrival *out,
					      bool *arrived);
