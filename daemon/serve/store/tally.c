#include "serve/store/tally.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/units.h"
#include "serve/log.h"
#include "serve/store/record.h"
#include "trace/read/frame_reader.h"
#include "trace/write/frame_writer.h"

#define TALLY_PREFIX "0.expired."

bool rt_is_tally(const char *name)
{
	return strncmp(name, TALLY_PREFIX, strlen(TALLY_PREFIX)) == 0;
}

static struct rt_error *count_frame(struct rt_frame_reader *reader, uint64_t offset,
				    const struct rt_frame_header *header, uint64_t *events)
{
	bool is_gap = header->type == RT__MESSAGE_TYPE__MESSAGE_GAP;
	if (!is_gap && header->type != RT__MESSAGE_TYPE__MESSAGE_EVENTS)
		return NULL;
	RT_CLEANUP(rt_message_free_at) ProtobufCMessage *message = NULL;
	RT_TRY(rt_read_message(reader, offset, header,
			       is_gap ? &rt__gap__descriptor : &rt__events__descriptor, &message));
	*events +=
		is_gap ? ((Rt__Gap *)message)->lost_events : ((Rt__Events *)message)->event_count;
	return NULL;
}

static struct rt_error *count_events(const char *path, uint64_t *events)
{
	RT_CLEANUP(rt_frame_reader_close) struct rt_frame_reader reader = {0};
	RT_TRY(rt_frame_reader_open(&reader, path));
	struct rt_frame_header header;
	for (uint64_t offset = sizeof(struct rt_file_header); offset < reader.size;
	     offset += sizeof(header) + header.size) {
		RT_TRY(rt_read_frame_header(&reader, offset, &header));
		RT_TRY(count_frame(&reader, offset, &header, events));
	}
	return NULL;
}

static void name_tally(const struct rt_stored_trace *trace, char name[static RT_FILE_NAME_BYTES])
{
	snprintf(name, RT_FILE_NAME_BYTES, TALLY_PREFIX "%" PRIu64 RT_SEGMENT_SUFFIX,
		 trace->record.expired_bytes);
}

static struct rt_error *write_tally(const struct rt_store *store,
				    const struct rt_stored_trace *trace)
{
	char text[160];
	snprintf(text, sizeof(text), "the oldest %s events (%s) expired from the store",
		 rt_format_count(trace->record.expired_events).text,
		 rt_format_size(trace->record.expired_bytes).text);
	Rt__Notice notice = RT__NOTICE__INIT;
	notice.text = rt_text_field(text);
	const Rt__End end = RT__END__INIT;
	const struct rt_file_header header = {RT_TRACE_MAGIC, RT_TRACE_VERSION, 0};

	RT_CLEANUP(rt_vector_free) struct rt_frames file = {0};
	RT_TRY(RT_VECTOR_RESERVE(&file.bytes, sizeof(header)));
	memcpy(file.bytes.items, &header, sizeof(header));
	file.bytes.count = sizeof(header);
	RT_TRY(rt_frames_add(&file, RT__MESSAGE_TYPE__MESSAGE_NOTICE, &notice.base));
	RT_TRY(rt_frames_add(&file, RT__MESSAGE_TYPE__MESSAGE_END, &end.base));
	char name[RT_FILE_NAME_BYTES];
	name_tally(trace, name);
	return rt_store_write(store, trace, name, file.bytes.items, file.bytes.count);
}

uint64_t rt_tally_expire(struct rt_store *store, struct rt_stored_trace *trace,
			 const struct rt_settled_segment *segment)
{
	char path[RT_CONFIG_TEXT_BYTES + sizeof(struct rt_store_path)];
	snprintf(path, sizeof(path), "%s/%s", store->config->store,
		 rt_store_path(trace, segment->name).text);
	uint64_t events = 0;
	/* A segment that was cut counts up to the cut. */
	rt_error_free(count_events(path, &events));
	unlink(path);

	char old[RT_FILE_NAME_BYTES];
	name_tally(trace, old);
	trace->record.expired_bytes += segment->bytes;
	trace->record.expired_events += events;
	unlinkat(store->directory, rt_store_path(trace, old).text, 0);
	rt_log_error(LOG_ERR, rt_record_save(store, trace) ?: write_tally(store, trace));
	return events;
}
