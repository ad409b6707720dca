/* The recordings that are running, each in a collector of its own. */
#pragma once

#include "serve/service.h"
#include "serve/store.h"

struct rt_recordings;

struct rt_recording_figures {
	uint64_t processes, events, lost_events, events_per_second;
};

/* Takes up or ends each trace that the store has as running. `service` must outlive the result. */
RT_MUST_CHECK struct rt_error *rt_recordings_open(struct rt_service *service,
						  struct rt_recordings **out);

/* The collectors go on. */
void rt_recordings_close(struct rt_recordings *recordings);

/* Takes `fd`, a connection that does not block, and whose unread bytes begin a greeting. */
void rt_recordings_take_agent(struct rt_recordings *recordings, int fd,
			      const struct rt_caller *caller);

/* The latest that is known of a running trace. */
struct rt_recording_figures rt_recordings_figures(const struct rt_recordings *recordings,
						  const struct rt_stored_trace *trace);

/* Asks a running trace's collector to finish. rt_store_end() follows, now or later. */
void rt_recordings_stop(struct rt_recordings *recordings, struct rt_stored_trace *trace);

/* Takes `fd`, the connection of a client, and hands it to a running trace's collector. */
void rt_recordings_send_client(struct rt_recordings *recordings,
			       const struct rt_stored_trace *trace, int fd);

/* The processes that were not traced, since the daemon began, of those whom `caller` sees. */
uint64_t rt_recordings_refused(const struct rt_recordings *recordings,
			       const struct rt_caller *caller);
