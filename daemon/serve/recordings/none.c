/* The daemon has no collectors yet: it starts no recording, and agents run untraced. */
#include <unistd.h>

#include "serve/recordings/recordings.h"

struct rt_error *rt_recordings_open(struct rt_service *service, struct rt_recordings **out)
{
	for (struct rt_stored_trace *trace; (trace = rt_store_next_running(service->store, NULL));)
		rt_store_end(service->store, trace);
	*out = NULL;
	return NULL;
}

void rt_recordings_close(struct rt_recordings *recordings)
{
	(void)recordings;
}

void rt_recordings_take_agent(struct rt_recordings *recordings, int fd,
			      const struct rt_caller *caller)
{
	(void)recordings, (void)caller;
	close(fd);
}

struct rt_recording_figures rt_recordings_figures(const struct rt_recordings *recordings,
						  const struct rt_stored_trace *trace)
{
	(void)recordings, (void)trace;
	return (struct rt_recording_figures){0};
}

void rt_recordings_stop(struct rt_recordings *recordings, struct rt_stored_trace *trace)
{
	(void)recordings, (void)trace;
}
