/* The socket that agents greet the collector on. Nothing here blocks. */
#pragma once

#include "base/vector.h"
#include "proto/handshake.h"

struct rt_arrival {
	struct rt_greeting greeting;
	/* The sender, as the kernel knows it. */
	struct ucred peer;
	/* The caller closes it. -1 if none came. */
	int fd;
};

struct rt_intake {
	/* Readable when there may be an arrival. */
	int poll_fd;
	int listener;
	/* Accepted, and their greeting not yet sent. */
	RT_VECTOR(int) silent;
};

/* Listens on `name`, as in RT_SOCKET_VARIABLE. Close the intake even if this fails. */
RT_MUST_CHECK struct rt_error *rt_intake_open(struct rt_intake *intake, const char *name);
void rt_intake_close(struct rt_intake *intake);

/* Agents that have not connected yet run untraced. Greetings in the queue can still be taken. */
void rt_intake_refuse_more(struct rt_intake *intake);

/* Sets `*arrived` to false once all that has been sent has been taken. Checks only the magic. */
RT_MUST_CHECK struct rt_error *rt_intake_next(struct rt_intake *intake, struct rt_arrival *out,
					      bool *arrived);
