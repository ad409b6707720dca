/*
 * The packets of a Perfetto trace: tracks, and events on them with annotations. They may come in
 * any order of time. Every text is escaped here.
 */
#pragma once

#include "base/map.h"
#include "export/protobuf.h"
#include "trace/read/values.h"

/* The fields of Perfetto's schema that the inline functions need. */
enum {
	RT_PERFETTO_TRACE_PACKET = 1,

	RT_PERFETTO_PACKET_TIMESTAMP = 8,
	RT_PERFETTO_PACKET_SEQUENCE = 10,
	RT_PERFETTO_PACKET_EVENT = 11,
	RT_PERFETTO_PACKET_FLAGS = 13,
	RT_PERFETTO_FLAG_NEEDS_STATE = 2,

	RT_PERFETTO_EVENT_CATEGORY_ID = 3,
	RT_PERFETTO_EVENT_ANNOTATION = 4,
	RT_PERFETTO_EVENT_TYPE = 9,
	RT_PERFETTO_EVENT_NAME_ID = 10,
	RT_PERFETTO_EVENT_TRACK = 11,
	RT_PERFETTO_EVENT_SOURCE_ID = 34,

	RT_PERFETTO_ANNOTATION_NAME_ID = 1,
	RT_PERFETTO_ANNOTATION_INTEGER = 4,
};

enum rt_perfetto_event_type {
	RT_PERFETTO_BEGIN = 1,
	/* Ends the innermost slice of its track. Its annotations join those of the beginning. */
	RT_PERFETTO_END = 2,
	RT_PERFETTO_INSTANT = 3,
};

/* The tables of interned texts, by their fields in InternedData. */
enum rt_perfetto_table {
	RT_PERFETTO_CATEGORIES = 1,
	RT_PERFETTO_NAMES = 2,
	RT_PERFETTO_ANNOTATION_NAMES = 3,
};

/* Zero it, set `buffer.out`, and start it. */
struct rt_perfetto {
	struct rt_buffer buffer;
	/* From the address of a text to its id. */
	struct rt_map interned[RT_PERFETTO_ANNOTATION_NAMES + 1];
	uint64_t track_count, source_count;
	/* Of the packet and the event that are open. */
	size_t packet, event;
};

void rt_perfetto_start(struct rt_perfetto *perfetto);
void rt_perfetto_free(struct rt_perfetto *perfetto);

/* These write packets of their own, so no event may be open. Each gives an id that is not 0. */

/* `text` is known by its address, so it must last and stay the same. */
uint64_t rt_perfetto_intern(struct rt_perfetto *perfetto, enum rt_perfetto_table table,
			    const char *text);
uint64_t rt_perfetto_add_source(struct rt_perfetto *perfetto, const char *function,
				const char *file, uint32_t line);

/* `start_ns` tells apart those that had one PID or TID in turn. */
uint64_t rt_perfetto_add_process(struct rt_perfetto *perfetto,
				 const struct rt_trace_process *process, uint64_t start_ns);
uint64_t rt_perfetto_add_thread(struct rt_perfetto *perfetto, uint32_t pid,
				const struct rt_trace_thread *thread, uint64_t start_ns);

/* `parent` is a track, or 0. The viewer shows siblings of one name as one. */
uint64_t rt_perfetto_add_track(struct rt_perfetto *perfetto, uint64_t parent, const char *name,
			       uint64_t start_ns);

/* An event is opened, given its fields and annotations, and closed. */

RT_INLINE void rt_perfetto_open_packet(struct rt_perfetto *perfetto, unsigned flags)
{
	perfetto->packet = rt_pb_open(&perfetto->buffer, RT_PERFETTO_TRACE_PACKET);
	rt_pb_number(&perfetto->buffer, RT_PERFETTO_PACKET_SEQUENCE, 2);
	rt_pb_number(&perfetto->buffer, RT_PERFETTO_PACKET_FLAGS, flags);
}

RT_INLINE void rt_perfetto_open_event(struct rt_perfetto *perfetto,
				      enum rt_perfetto_event_type type, uint64_t track,
				      uint64_t time_ns)
{
	struct rt_buffer *buffer = &perfetto->buffer;
	rt_perfetto_open_packet(perfetto, RT_PERFETTO_FLAG_NEEDS_STATE);
	rt_pb_number(buffer, RT_PERFETTO_PACKET_TIMESTAMP, time_ns);
	perfetto->event = rt_pb_open(buffer, RT_PERFETTO_PACKET_EVENT);
	rt_pb_number(buffer, RT_PERFETTO_EVENT_TYPE, type);
	rt_pb_number(buffer, RT_PERFETTO_EVENT_TRACK, track);
}

/* `field` is one of RT_PERFETTO_EVENT_*_ID. An id of 0 is left out. */
RT_INLINE void rt_perfetto_refer(struct rt_perfetto *perfetto, unsigned field, uint64_t id)
{
	if (id)
		rt_pb_number(&perfetto->buffer, field, id);
}

/* A name that is used once, and so is not interned. */
void rt_perfetto_name_event(struct rt_perfetto *perfetto, const char *name);

/* `name` is an id in RT_PERFETTO_ANNOTATION_NAMES. */
RT_INLINE void rt_perfetto_annotate(struct rt_perfetto *perfetto, uint64_t name, int64_t value)
{
	size_t annotation = rt_pb_open(&perfetto->buffer, RT_PERFETTO_EVENT_ANNOTATION);
	rt_pb_number(&perfetto->buffer, RT_PERFETTO_ANNOTATION_NAME_ID, name);
	rt_pb_number(&perfetto->buffer, RT_PERFETTO_ANNOTATION_INTEGER, (uint64_t)value);
	rt_pb_close(&perfetto->buffer, annotation);
}

void rt_perfetto_annotate_text(struct rt_perfetto *perfetto, uint64_t name, const char *text);

/* Its arguments as a dictionary, and its result. */
void rt_perfetto_annotate_values(struct rt_perfetto *perfetto, const struct rt_call_values *values);

RT_INLINE struct rt_error *rt_perfetto_close_event(struct rt_perfetto *perfetto)
{
	rt_pb_close(&perfetto->buffer, perfetto->event);
	rt_pb_close(&perfetto->buffer, perfetto->packet);
	return rt_buffer_flush_if_full(&perfetto->buffer);
}
