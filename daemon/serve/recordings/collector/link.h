/* A collector's line to the daemon, and to each daemon after it. Asks wait out a restart. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "proto/control.pb-c.h"
#include "serve/wire/packet.h"

struct rt_link_ask;

/* Set the public fields, and call rt_link_open(). The calls back come from rt_link_dispatch(). */
struct rt_link {
	int control, listener;
	/* It adds both to this epoll set. */
	int poll_fd;
	/* Gets every order, and for an answer the kind of its ask. It may take `*fd`. */
	void (*obey)(void *context, const Rt__Order *order, Rt__Ask__Kind asked, int *fd);
	/* A new daemon has connected. It is sent nothing before the next REPORT. */
	void (*reconnected)(void *context);
	void *context;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	TAILQ_HEAD(, rt_link_ask) asks;
	struct rt_link_ask *unsent;
	bool awaits_report, is_clogged, has_given_up;
	/* Since when an answer, or a daemon, has been awaited; else 0. */
	uint64_t silent_since;
};

struct rt_link_answer {
	/* A negative errno value if no file came. */
	int fd;
	uint64_t grant, bytes;
};

RT_MUST_CHECK struct rt_error *rt_link_open(struct rt_link *link);
void rt_link_close(struct rt_link *link);

/* For one thread, when `poll_fd` is readable. Any thread may call the rest. */
void rt_link_dispatch(struct rt_link *link);

/* Does not wait. The answer goes to `obey`. */
RT_MUST_CHECK struct rt_error *rt_link_post(struct rt_link *link, const Rt__Ask *ask);

/*
 * Waits, so it is not for the thread that dispatches. If the daemon is slow and `may_leave` says
 * so, it gives -EAGAIN, and the answer goes to `obey`. `may_leave` may be NULL.
 */
struct rt_link_answer rt_link_call(struct rt_link *link, const Rt__Ask *ask,
				   bool (*may_leave)(void *context), void *context);

/* Whether an ask of this kind has no answer yet. */
bool rt_link_awaits(struct rt_link *link, Rt__Ask__Kind kind);

uint64_t rt_link_silence_ns(struct rt_link *link);

/* Every call fails from now on. */
void rt_link_give_up(struct rt_link *link);
