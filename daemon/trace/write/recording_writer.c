#include "trace/write/recording_writer.h"

#include <sys/utsname.h>

#include "base/cleanup.h"
#include "proto/clock.h"

struct rt_error *rt_recording_file_begin(struct rt_frame_writer *file, struct rt_output *output,
					 int fd, char *const *command, struct rt_frames *copy)
{
	RT_TRY(rt_frame_writer_open(file, output, fd, 0));
	RT_CLEANUP(rt_vector_free) RT_VECTOR(ProtobufCBinaryData) words = {0};
	for (; *command; command++)
		RT_TRY(RT_VECTOR_PUSH(&words, rt_text_field(*command)));
	struct utsname host = {0};
	uname(&host);

	Rt__Recording recording = RT__RECORDING__INIT;
	recording.command = words.items;
	recording.n_command = words.count;
	recording.host = rt_text_field(host.nodename);
	recording.ringtrace_version = RT_VERSION;
	recording.start_unix_ns = rt_clock_ns(CLOCK_REALTIME);
	recording.start_monotonic_ns = rt_clock_ns(CLOCK_MONOTONIC);
	RT_TRY(rt_frames_add(&file->filling, RT__MESSAGE_TYPE__MESSAGE_RECORDING, &recording.base));
	RT_TRY(rt_frames_append(copy, &file->filling));
	rt_frame_writer_sync(file);
	return file->failure ? rt_error_system(file->failure, "cannot write the first file") : NULL;
}

static void add(struct rt_frame_writer *file, Rt__MessageType type, const ProtobufCMessage *message)
{
	rt_error_free(rt_frames_add(&file->filling, type, message));
	rt_frame_writer_sync_last(file);
}

void rt_recording_file_notice(struct rt_frame_writer *file, const char *text)
{
	Rt__Notice notice = RT__NOTICE__INIT;
	notice.text = rt_text_field(text);
	add(file, RT__MESSAGE_TYPE__MESSAGE_NOTICE, &notice.base);
}

void rt_recording_file_end(struct rt_frame_writer *file, Rt__EndCause cause,
			   const struct rt_command_end *command,
			   const struct rt_written_totals *written)
{
	Rt__End end = RT__END__INIT;
	end.cause = cause;
	end.monotonic_ns = rt_clock_ns(CLOCK_MONOTONIC);
	if (command) {
		end.has_wait_status = true;
		end.wait_status = command->wait_status;
		end.mean_queued_ns = command->mean_queued_ns;
	}
	if (written) {
		end.all_events = written->events + written->lost_events + written->expired_events;
		end.lost_events = written->lost_events;
	}
	add(file, RT__MESSAGE_TYPE__MESSAGE_END, &end.base);
}
