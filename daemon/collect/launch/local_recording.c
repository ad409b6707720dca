#include "collect/launch/local_recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "trace/write/new_directory.h"

static int open_nowhere(void)
{
	int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static int create_segment(void *context, struct rt_segment_file *file)
{
	const struct rt_local_session *local = context;
	if (local->directory < 0)
		return open_nowhere();
	return rt_trace_create_segment_file(local->directory, file->process_id, file->segment);
}

static void settle_segment(void *context, const struct rt_segment_file *file)
{
	const struct rt_local_session *local = context;
	if (file->is_obsolete && local->directory >= 0)
		rt_trace_remove_segment_file(local->directory, file->process_id, file->segment);
}

static void tell(void *context, const char *text)
{
	const struct rt_local_session *local = context;
	local->tell(text);
}

struct rt_error *rt_local_session_open(struct rt_local_session *local, char *const *command,
				       struct rt_chooser *chooser, struct rt_agent_settings *agent)
{
	agent->socket_name = local->door.name;
	agent->ticket = local->door.ticket;
	agent->collector_uid = geteuid();
	local->session.tell = tell;
	local->session.context = local;
	local->session.room = UINT64_MAX;
	char link[32];
	snprintf(link, sizeof(link), "/proc/self/fd/%d", local->directory);
	local->path = realpath(link, NULL);
	const struct rt_collector_options options = {
		.listener = local->door.listener,
		.ticket = local->door.ticket,
		.uid = geteuid(),
		.sink = {.create = create_segment,
			 .settle = settle_segment,
			 .context = local,
			 .segment_bytes = local->segment_bytes},
		.chooser = chooser,
		.path = local->path,
		.patcher = local->patcher,
	};
	int file = local->directory < 0 ? open_nowhere()
					: rt_trace_create_recording_file(local->directory);
	return rt_session_open(&local->session, file, command, options);
}

void rt_local_session_close(struct rt_local_session *local)
{
	rt_session_close(&local->session);
	rt_door_close(&local->door);
	free(RT_TAKE(local->path));
}

static void dispatch(void *collector)
{
	rt_collector_dispatch(collector);
}

static bool status(void *collector, struct rt_collector_status *out)
{
	rt_collector_dispatch(collector);
	*out = rt_collector_status(collector);
	return true;
}

struct rt_recorder rt_local_recorder(const struct rt_local_session *local)
{
	struct rt_collector *collector = local->session.collector;
	return (struct rt_recorder){rt_collector_fd(collector), dispatch, status, collector};
}

struct rt_error *rt_record_locally(struct rt_run_request request, int directory,
				   uint64_t segment_bytes, struct rt_patcher patcher,
				   struct rt_launch *launch, struct rt_outcome *out)
{
	RT_CLEANUP(rt_local_session_close)
	struct rt_local_session local = RT_LOCAL_SESSION(directory, segment_bytes, request.tell);
	local.patcher = patcher;
	RT_TRY(rt_door_open(&local.door));
	rt_door_fit(&local.door, launch->open_files.rlim_cur);
	RT_TRY(rt_local_session_open(&local, request.command, request.chooser, &request.agent));
	const struct rt_recorder recorder = rt_local_recorder(&local);
	bool is_whole;
	RT_TRY(rt_run_recorded(&request, &recorder, launch, &is_whole));
	*out = rt_session_finish(&local.session, is_whole, &launch->end);
	return NULL;
}
