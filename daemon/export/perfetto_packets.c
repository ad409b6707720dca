#include "export/perfetto_packets.h"

#include <errno.h>

#include "analyze/words.h"
#include "export/annotations.h"

/* The other fields of Perfetto's schema. */
enum {
	PACKET_INTERNED = 12,
	PACKET_TRACK = 60,
	FLAG_CLEARS_STATE = 1,

	EVENT_NAME = 23,
	ANNOTATION_TRUTH = 2,
	ANNOTATION_REAL = 5,
	ANNOTATION_TEXT = 6,
	ANNOTATION_NAME = 10,
	ANNOTATION_ENTRY = 11,

	INTERNED_SOURCES = 4,
	ENTRY_ID = 1,
	ENTRY_TEXT = 2,
	SOURCE_FILE = 2,
	SOURCE_FUNCTION = 3,
	SOURCE_LINE = 4,

	TRACK_ID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5,

	PROCESS_PID = 1,
	PROCESS_ARGUMENT = 2,
	PROCESS_NAME = 6,

	THREAD_PID = 1,
	THREAD_TID = 2,
	THREAD_NAME = 5,
};

void rt_perfetto_start(struct rt_perfetto *perfetto)
{
	rt_perfetto_open_packet(perfetto, FLAG_CLEARS_STATE);
	rt_pb_close(&perfetto->buffer, perfetto->packet);
}

void rt_perfetto_free(struct rt_perfetto *perfetto)
{
	rt_buffer_free(&perfetto->buffer);
	for (size_t i = 0; i < RT_COUNT(perfetto->interned); i++)
		rt_map_free(&perfetto->interned[i]);
}

/* An entry of a table, or the process or thread of a track: a message two levels into a packet. */
struct nested {
	size_t outer, inner;
};

static void close_nested(struct rt_perfetto *perfetto, struct nested nested)
{
	rt_pb_close(&perfetto->buffer, nested.inner);
	rt_pb_close(&perfetto->buffer, nested.outer);
	rt_pb_close(&perfetto->buffer, perfetto->packet);
}

static struct nested open_entry(struct rt_perfetto *perfetto, unsigned table, uint64_t id)
{
	rt_perfetto_open_packet(perfetto, RT_PERFETTO_FLAG_NEEDS_STATE);
	size_t interned = rt_pb_open(&perfetto->buffer, PACKET_INTERNED);
	size_t entry = rt_pb_open(&perfetto->buffer, table);
	rt_pb_number(&perfetto->buffer, ENTRY_ID, id);
	return (struct nested){interned, entry};
}

uint64_t rt_perfetto_intern(struct rt_perfetto *perfetto, enum rt_perfetto_table table,
			    const char *text)
{
	uint64_t *id = rt_map_at(&perfetto->interned[table], (uintptr_t)text);
	if (!id) {
		perfetto->buffer.lacked_memory = true;
		return 1;
	}
	if (!*id) {
		*id = perfetto->interned[table].count;
		struct nested entry = open_entry(perfetto, table, *id);
		rt_pb_text(&perfetto->buffer, ENTRY_TEXT, text);
		close_nested(perfetto, entry);
	}
	return *id;
}

uint64_t rt_perfetto_add_source(struct rt_perfetto *perfetto, const char *function,
				const char *file, uint32_t line)
{
	struct nested entry = open_entry(perfetto, INTERNED_SOURCES, ++perfetto->source_count);
	rt_pb_text(&perfetto->buffer, SOURCE_FILE, file);
	rt_pb_text(&perfetto->buffer, SOURCE_FUNCTION, function);
	rt_pb_number(&perfetto->buffer, SOURCE_LINE, line);
	close_nested(perfetto, entry);
	return perfetto->source_count;
}

static size_t open_track(struct rt_perfetto *perfetto, uint64_t start_ns)
{
	rt_perfetto_open_packet(perfetto, 0);
	rt_pb_number(&perfetto->buffer, RT_PERFETTO_PACKET_TIMESTAMP, start_ns);
	size_t track = rt_pb_open(&perfetto->buffer, PACKET_TRACK);
	rt_pb_number(&perfetto->buffer, TRACK_ID, ++perfetto->track_count);
	return track;
}

uint64_t rt_perfetto_add_process(struct rt_perfetto *perfetto,
				 const struct rt_trace_process *process, uint64_t start_ns)
{
	struct rt_buffer *buffer = &perfetto->buffer;
	size_t track = open_track(perfetto, start_ns);
	size_t owner = rt_pb_open(buffer, TRACK_PROCESS);
	rt_pb_number(buffer, PROCESS_PID, process->pid);
	rt_pb_text(buffer, PROCESS_NAME, rt_process_name(process));
	RT_VECTOR_EACH (argument, &process->arguments)
		rt_pb_text(buffer, PROCESS_ARGUMENT, *argument);
	close_nested(perfetto, (struct nested){track, owner});
	return perfetto->track_count;
}

uint64_t rt_perfetto_add_thread(struct rt_perfetto *perfetto, uint32_t pid,
				const struct rt_trace_thread *thread, uint64_t start_ns)
{
	struct rt_buffer *buffer = &perfetto->buffer;
	size_t track = open_track(perfetto, start_ns);
	size_t owner = rt_pb_open(buffer, TRACK_THREAD);
	rt_pb_number(buffer, THREAD_PID, pid);
	rt_pb_number(buffer, THREAD_TID, thread->tid);
	rt_pb_text(buffer, THREAD_NAME, thread->name);
	close_nested(perfetto, (struct nested){track, owner});
	return perfetto->track_count;
}

uint64_t rt_perfetto_add_track(struct rt_perfetto *perfetto, uint64_t parent, const char *name,
			       uint64_t start_ns)
{
	size_t track = open_track(perfetto, start_ns);
	rt_perfetto_refer(perfetto, TRACK_PARENT, parent);
	rt_pb_text(&perfetto->buffer, TRACK_NAME, name);
	rt_pb_close(&perfetto->buffer, track);
	rt_pb_close(&perfetto->buffer, perfetto->packet);
	return perfetto->track_count;
}

void rt_perfetto_name_event(struct rt_perfetto *perfetto, const char *name)
{
	rt_pb_text(&perfetto->buffer, EVENT_NAME, name);
}

void rt_perfetto_annotate_text(struct rt_perfetto *perfetto, uint64_t name, const char *text)
{
	size_t annotation = rt_pb_open(&perfetto->buffer, RT_PERFETTO_EVENT_ANNOTATION);
	rt_pb_number(&perfetto->buffer, RT_PERFETTO_ANNOTATION_NAME_ID, name);
	rt_pb_text(&perfetto->buffer, ANNOTATION_TEXT, text);
	rt_pb_close(&perfetto->buffer, annotation);
}

/* Queries know 64-bit signed integers and doubles; any other number stays exact as a text. */
static void add_value(struct rt_buffer *buffer, unsigned field, const char *name,
		      const struct rt_value *value)
{
	const struct rt_value_text made = rt_value_text(value);
	const enum rt_value_kind kind =
		rt_value_is_literal(value) ? value->parameter->kind : RT_VALUE_OPAQUE;
	size_t annotation = rt_pb_open(buffer, field);
	rt_pb_text(buffer, ANNOTATION_NAME, name);
	errno = 0;
	long long integer = strtoll(made.text, NULL, 10);
	if ((kind == RT_VALUE_SIGNED || kind == RT_VALUE_UNSIGNED) && errno != ERANGE) {
		rt_pb_number(buffer, RT_PERFETTO_ANNOTATION_INTEGER, (uint64_t)integer);
	} else if (kind == RT_VALUE_BOOLEAN) {
		rt_pb_number(buffer, ANNOTATION_TRUTH, value->words[0] != 0);
	} else if (kind == RT_VALUE_FLOAT && value->parameter->size <= sizeof(double)) {
		rt_pb_varint(buffer, ANNOTATION_REAL << 3 | RT_PB_FIXED64);
		rt_buffer_add(buffer, &(double){strtod(made.text, NULL)}, sizeof(double));
	} else {
		rt_pb_text(buffer, ANNOTATION_TEXT, made.text);
	}
	rt_pb_close(buffer, annotation);
}

void rt_perfetto_annotate_values(struct rt_perfetto *perfetto, const struct rt_call_values *values)
{
	struct rt_buffer *buffer = &perfetto->buffer;
	RT_VECTOR_EACH (result, &values->parts[RT_RESULT])
		add_value(buffer, RT_PERFETTO_EVENT_ANNOTATION, RT_RESULT_KEY, result);
	if (!values->parts[RT_ARGUMENTS].count)
		return;
	size_t dictionary = rt_pb_open(buffer, RT_PERFETTO_EVENT_ANNOTATION);
	rt_pb_text(buffer, ANNOTATION_NAME, RT_ARGUMENTS_KEY);
	for (size_t i = 0; i < values->parts[RT_ARGUMENTS].count; i++)
		add_value(buffer, ANNOTATION_ENTRY, rt_value_name(values, i).text,
			  &values->parts[RT_ARGUMENTS].items[i]);
	rt_pb_close(buffer, dictionary);
}
