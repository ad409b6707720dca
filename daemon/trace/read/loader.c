#include "trace/read/loader.h"

#include <stdio.h>
#include <sys/param.h>

#include "trace/read/definitions.h"
#include "trace/read/row_loader.h"
#include "trace/read/summary_loader.h"
#include "trace/read/values.h"
#include "trace/read/waits.h"
#include "trace/read/window_loader.h"

static struct rt_trace_process *last_process(const struct rt_loader *loader)
{
	return &loader->trace->processes.items[loader->trace->processes.count - 1];
}

static struct rt_error *notice_of_process(struct rt_loader *loader, const char *what)
{
	char notice[160];
	snprintf(notice, sizeof(notice), "process %u %s", last_process(loader)->pid, what);
	return rt_define_notice(loader, notice);
}

static struct rt_error *end_process(struct rt_loader *loader)
{
	if (!loader->trace->processes.count)
		return NULL;
	if (loader->goes_on)
		RT_TRY(notice_of_process(loader, "goes on in a segment that is not here"));
	RT_TRY(rt_loader_apply_summary(loader));
	if (loader->flight.is_windowed)
		RT_TRY(rt_loader_join_windows(loader));
	RT_TRY(rt_loader_join_row(loader));
	struct rt_trace_process *process = last_process(loader);
	struct rt_trace_clock first = process->first_clock;
	struct rt_trace_clock last = process->last_clock;
	if (!process->cycle_counter)
		return NULL;
	if (last.ticks > first.ticks && last.monotonic_ns > first.monotonic_ns)
		process->ns_per_tick = (double)(last.monotonic_ns - first.monotonic_ns) /
				       (double)(last.ticks - first.ticks);
	else if (process->thread_count)
		return notice_of_process(loader, "has no usable clock: its times are in ticks");
	return NULL;
}

static struct rt_error *begin_process(struct rt_loader *loader, const Rt__Process *message)
{
	struct rt_trace *trace = loader->trace;
	RT_TRY(end_process(loader));
	RT_TRY(rt_loader_add_rows_before(loader, message->id));
	rt_map_free(&loader->thread_places);
	loader->threads.count = 0;
	loader->began_late = message->segment > 0;
	loader->write_failed = false;
	loader->tally = (struct rt_loader_tally){0};
	rt_loader_forget_flight(loader);
	trace->is_summary |= message->is_summary;

	RT_TRY(RT_VECTOR_PUSH(&trace->processes, (struct rt_trace_process){0}));
	return rt_define_process(trace, message, last_process(loader));
}

struct rt_error *rt_loader_end(struct rt_loader *loader)
{
	RT_TRY(end_process(loader));
	RT_TRY(rt_loader_add_rows_before(loader, UINT64_MAX));
	return rt_loader_settle_recording(loader);
}

static struct rt_error *on_row(struct rt_loader *loader, const void *unpacked)
{
	return rt_loader_keep_row(loader, unpacked);
}

static struct rt_error *on_process(struct rt_loader *loader, const void *unpacked)
{
	const Rt__Process *message = unpacked;
	if (loader->has_process)
		return rt_error_damaged();
	if (!loader->trace->processes.count || last_process(loader)->id != message->id)
		RT_TRY(begin_process(loader, message));
	else if (message->segment <= loader->segment)
		return rt_error_new("%s repeats a segment of the trace; remove the copy",
				    loader->reader.path);
	else if (message->segment > loader->segment + 1)
		RT_TRY(notice_of_process(loader, "lacks a segment in the middle"));
	loader->has_process = true;
	loader->goes_on = false;
	loader->segment = message->segment;
	return NULL;
}

static struct rt_error *on_recording(struct rt_loader *loader, const void *unpacked)
{
	const Rt__Recording *message = unpacked;
	struct rt_trace *trace = loader->trace;
	trace->start_unix_ns = message->start_unix_ns;
	trace->start_ns = message->start_monotonic_ns;
	RT_TRY(rt_define_text(trace, message->host, &trace->host));
	RT_TRY(rt_define_string(trace, message->ringtrace_version, &trace->ringtrace_version));
	return rt_define_texts(trace, message->command, message->n_command, &trace->command);
}

static struct rt_error *on_module(struct rt_loader *loader, const void *unpacked)
{
	return rt_define_module(loader, last_process(loader), unpacked);
}

static struct rt_error *on_functions(struct rt_loader *loader, const void *unpacked)
{
	const Rt__Functions *message = unpacked;
	for (size_t i = 0; i < message->n_functions; i++)
		RT_TRY(rt_define_function(loader, last_process(loader), message->functions[i]));
	return NULL;
}

/* NULL if the process has not defined it. */
static struct rt_trace_function *function_by_id(struct rt_loader *loader, uint32_t id)
{
	const struct rt_trace_process *process = last_process(loader);
	return id && id < process->functions.count
		       ? &loader->trace->functions.items[process->functions.items[id]]
		       : NULL;
}

static struct rt_error *on_signature(struct rt_loader *loader, const void *unpacked)
{
	const Rt__Signature *message = unpacked;
	struct rt_trace *trace = loader->trace;
	struct rt_trace_function *function = function_by_id(loader, message->function);
	if (!function || function->typed)
		return function ? NULL : rt_error_damaged();
	if (!trace->value_cache)
		RT_TRY(rt_value_cache_new(&trace->value_cache));
	RT_TRY(RT_VECTOR_PUSH(&trace->signatures, (struct rt_signature){0}));
	RT_TRY(rt_signature_read(message, &trace->signatures.items[trace->signatures.count - 1]));
	function->typed = trace->signatures.count;
	return NULL;
}

static struct rt_error *on_source(struct rt_loader *loader, const void *unpacked)
{
	const Rt__Source *message = unpacked;
	struct rt_trace_function *function = function_by_id(loader, message->function);
	if (!function)
		return rt_error_damaged();
	function->line = message->line;
	return rt_define_text(loader->trace, message->file, &function->file);
}

static struct rt_error *on_label(struct rt_loader *loader, const void *unpacked)
{
	return rt_define_label(loader, last_process(loader), unpacked);
}

static struct rt_error *on_frame(struct rt_loader *loader, const void *unpacked)
{
	return rt_define_frame(loader, last_process(loader), unpacked);
}

static struct rt_error *on_stack(struct rt_loader *loader, const void *unpacked)
{
	return rt_define_stack(last_process(loader), unpacked);
}

static struct rt_error *on_skipped(struct rt_loader *loader, const void *unpacked)
{
	return rt_define_skipped(loader, unpacked);
}

static struct rt_error *on_muted(struct rt_loader *loader, const void *unpacked)
{
	return rt_define_muted(loader, last_process(loader), unpacked);
}

uint32_t rt_loader_find_thread(const struct rt_loader *loader, uint32_t id)
{
	const uint64_t *place = id ? rt_map_find(&loader->thread_places, id) : NULL;
	return place ? (uint32_t)*place : RT_NONE;
}

static struct rt_error *on_thread(struct rt_loader *loader, const void *unpacked)
{
	const Rt__Thread *message = unpacked;
	struct rt_trace *trace = loader->trace;
	if (!message->id || last_process(loader)->is_summary)
		return rt_error_damaged();
	struct rt_trace_thread thread = {
		.process = trace->processes.count - 1, .id = message->id, .tid = message->tid};
	RT_TRY(rt_define_text(trace, message->name, &thread.name));
	uint32_t known = rt_loader_find_thread(loader, message->id);
	if (known != RT_NONE) {
		trace->threads.items[known] = thread;
		return NULL;
	}

	uint64_t *place = rt_map_add(&loader->thread_places, message->id);
	if (!place)
		return rt_error_no_memory();
	*place = trace->threads.count;
	last_process(loader)->thread_count++;
	RT_TRY(RT_VECTOR_PUSH(&loader->threads, (struct rt_loader_thread){0}));
	return RT_VECTOR_PUSH(&trace->threads, thread);
}

static struct rt_error *on_clock(struct rt_loader *loader, const void *unpacked)
{
	const Rt__Clock *message = unpacked;
	struct rt_trace_process *process = last_process(loader);
	process->last_clock = (struct rt_trace_clock){message->ticks, message->monotonic_ns};
	if (!process->first_clock.ticks && !process->first_clock.monotonic_ns)
		process->first_clock = process->last_clock;
	return NULL;
}

static struct rt_error *on_probe_cost(struct rt_loader *loader, const void *unpacked)
{
	return rt_define_probe_cost(last_process(loader), unpacked);
}

static struct rt_error *on_events(struct rt_loader *loader, const void *unpacked)
{
	const Rt__Events *message = unpacked;
	loader->block = rt_block_of(message);
	loader->block.thread = rt_loader_find_thread(loader, message->thread);
	loader->block.file = loader->trace->files.count - 1;
	loader->awaits_columns = true;
	bool sound = loader->block.thread != RT_NONE && !last_process(loader)->is_summary &&
		     message->op_count <= RT_MAX_BLOCK_OPS &&
		     message->event_count <= message->op_count &&
		     message->untimed_count <= message->event_count &&
		     message->depth <= RT_MAX_DEPTH && message->start_ticks <= message->end_ticks;
	return sound ? NULL : rt_error_damaged();
}

struct rt_error *rt_loader_add_gap(struct rt_loader *loader, const Rt__Gap *message,
				   bool has_process)
{
	struct rt_trace_gap gap = {
		.process = has_process ? loader->trace->processes.count - 1 : RT_NONE,
		.thread = has_process ? rt_loader_find_thread(loader, message->thread) : RT_NONE,
		.start_ticks = message->start_ticks,
		.end_ticks = MAX(message->start_ticks, message->end_ticks),
		.lost_events = message->lost_events,
		.cause = MIN((unsigned)message->cause, RT_LOSS_OTHER),
	};
	loader->tally.lost_events += gap.lost_events;
	loader->write_failed |= gap.cause == RT_LOSS_WRITE_FAILED;
	return RT_VECTOR_PUSH(&loader->trace->gaps, gap);
}

static struct rt_error *on_gap(struct rt_loader *loader, const void *unpacked)
{
	return rt_loader_add_gap(loader, unpacked, loader->has_process);
}

static struct rt_error *on_wait_sources(struct rt_loader *loader, const void *unpacked)
{
	return rt_trace_add_wait_sources(loader->trace, unpacked);
}

static struct rt_error *on_notice(struct rt_loader *loader, const void *unpacked)
{
	const char *text;
	RT_TRY(rt_define_text(loader->trace, ((const Rt__Notice *)unpacked)->text, &text));
	return rt_define_notice(loader, text);
}

static struct rt_error *on_end(struct rt_loader *loader, const void *unpacked)
{
	const Rt__End *message = unpacked;
	loader->ended = true;
	loader->end_ns = MAX(loader->end_ns, message->monotonic_ns);
	loader->all_events = MAX(loader->all_events, message->all_events);
	loader->lost_events = MAX(loader->lost_events, message->lost_events);
	if (loader->has_process)
		loader->goes_on = message->cause == RT__END_CAUSE__END_NEXT_SEGMENT;
	if (message->has_wait_status) {
		loader->trace->has_wait_status = true;
		loader->trace->wait_status = (int)message->wait_status;
		loader->trace->mean_queued_ns = message->mean_queued_ns;
	}
	return NULL;
}

static const struct message_kind {
	const ProtobufCMessageDescriptor *descriptor;
	struct rt_error *(*handle)(struct rt_loader *loader, const void *unpacked);
	bool needs_process;
} message_kinds[] = {
	[RT__MESSAGE_TYPE__MESSAGE_RECORDING] = {&rt__recording__descriptor, on_recording, false},
	[RT__MESSAGE_TYPE__MESSAGE_PROCESS] = {&rt__process__descriptor, on_process, false},
	[RT__MESSAGE_TYPE__MESSAGE_MODULE] = {&rt__module__descriptor, on_module, true},
	[RT__MESSAGE_TYPE__MESSAGE_FUNCTIONS] = {&rt__functions__descriptor, on_functions, true},
	[RT__MESSAGE_TYPE__MESSAGE_THREAD] = {&rt__thread__descriptor, on_thread, true},
	[RT__MESSAGE_TYPE__MESSAGE_CLOCK] = {&rt__clock__descriptor, on_clock, true},
	[RT__MESSAGE_TYPE__MESSAGE_PROBE_COST] = {&rt__probe_cost__descriptor, on_probe_cost, true},
	[RT__MESSAGE_TYPE__MESSAGE_EVENTS] = {&rt__events__descriptor, on_events, true},
	[RT__MESSAGE_TYPE__MESSAGE_GAP] = {&rt__gap__descriptor, on_gap, false},
	[RT__MESSAGE_TYPE__MESSAGE_NOTICE] = {&rt__notice__descriptor, on_notice, false},
	[RT__MESSAGE_TYPE__MESSAGE_END] = {&rt__end__descriptor, on_end, false},
	[RT__MESSAGE_TYPE__MESSAGE_LABEL] = {&rt__label__descriptor, on_label, true},
	[RT__MESSAGE_TYPE__MESSAGE_FRAME] = {&rt__frame__descriptor, on_frame, true},
	[RT__MESSAGE_TYPE__MESSAGE_STACK] = {&rt__stack__descriptor, on_stack, true},
	[RT__MESSAGE_TYPE__MESSAGE_SOURCE] = {&rt__source__descriptor, on_source, true},
	[RT__MESSAGE_TYPE__MESSAGE_SIGNATURE] = {&rt__signature__descriptor, on_signature, true},
	[RT__MESSAGE_TYPE__MESSAGE_SKIPPED] = {&rt__skipped__descriptor, on_skipped, true},
	[RT__MESSAGE_TYPE__MESSAGE_MUTED] = {&rt__muted__descriptor, on_muted, true},
	[RT__MESSAGE_TYPE__MESSAGE_ROW] = {&rt__row__descriptor, on_row, false},
	[RT__MESSAGE_TYPE__MESSAGE_WINDOW] = {&rt__window__descriptor, rt_loader_add_window, true},
	[RT__MESSAGE_TYPE__MESSAGE_FLIGHT] = {&rt__flight__descriptor, rt_loader_add_flight, true},
	[RT__MESSAGE_TYPE__MESSAGE_WAIT_SOURCES] = {&rt__wait_sources__descriptor, on_wait_sources,
						    true},
	[RT__MESSAGE_TYPE__MESSAGE_WAITS] = {&rt__waits__descriptor, NULL, true},
	[RT__MESSAGE_TYPE__MESSAGE_SUMMARY] = {&rt__summary__descriptor, NULL, true},
};

static const struct message_kind *kind_of(uint64_t type)
{
	return &message_kinds[type < RT_COUNT(message_kinds) ? type : 0];
}

struct rt_error *rt_loader_define(struct rt_loader *loader, uint64_t type, const uint8_t *bytes,
				  size_t size)
{
	const struct message_kind *kind = kind_of(type);
	if (!kind->handle || !kind->needs_process)
		return kind->descriptor ? rt_error_damaged() : NULL;
	RT_CLEANUP(rt_message_free_at) ProtobufCMessage *message = NULL;
	RT_TRY(rt_message_unpack(kind->descriptor, bytes, size, &message));
	return kind->handle(loader, message);
}

/* Lists the block whose Columns are at `offset`, and accounts for events missing before it. */
static struct rt_error *add_block(struct rt_loader *loader, uint64_t offset)
{
	struct rt_trace *trace = loader->trace;
	struct rt_trace_block *block = &loader->block;
	struct rt_loader_thread *progress =
		&loader->threads.items[block->thread - last_process(loader)->first_thread];
	/* What a failed write dropped has a gap of its own, and windows are judged together. */
	bool skips = !loader->write_failed && !loader->flight.is_windowed &&
		     block->events_before > progress->events;
	loader->tally.events += block->event_count;
	if (skips && !progress->end_ticks && loader->began_late) {
		trace->expired_events += block->events_before;
		loader->tally.events += block->events_before;
	} else if (skips) {
		struct rt_trace_gap gap = {
			.process = trace->processes.count - 1,
			.thread = block->thread,
			.start_ticks =
				progress->end_ticks ? progress->end_ticks : block->start_ticks,
			.end_ticks = block->start_ticks,
			.lost_events = block->events_before - progress->events,
			.cause = RT_LOSS_MISSING,
		};
		RT_TRY(RT_VECTOR_PUSH(&trace->gaps, gap));
		loader->tally.events += gap.lost_events;
	}
	*progress = (struct rt_loader_thread){block->events_before + block->event_count,
					      block->end_ticks};
	block->columns_offset = offset;
	loader->awaits_columns = false;
	return RT_VECTOR_PUSH(&trace->blocks, *block);
}

static struct rt_error *load_frame(struct rt_loader *loader, uint64_t offset,
				   const struct rt_frame_header *header)
{
	bool is_columns = header->type == RT__MESSAGE_TYPE__MESSAGE_COLUMNS;
	if (is_columns != loader->awaits_columns)
		return rt_error_damaged();
	if (is_columns)
		return add_block(loader, offset);

	const struct message_kind *kind = kind_of(header->type);
	RT_CLEANUP(rt_message_free_at) ProtobufCMessage *message = NULL;
	RT_TRY(rt_read_message(&loader->reader, offset, header, kind->descriptor, &message));
	if (kind->needs_process && !loader->has_process)
		return rt_error_damaged();
	if (header->type == RT__MESSAGE_TYPE__MESSAGE_JIT && loader->has_process)
		return RT_VECTOR_PUSH(&loader->trace->jit_parts,
				      (struct rt_trace_jit_part){loader->trace->processes.count - 1,
								 loader->trace->files.count - 1,
								 offset});
	if (header->type == RT__MESSAGE_TYPE__MESSAGE_WAITS)
		return rt_trace_add_wait_part(loader->trace, (const Rt__Waits *)message, offset);
	if (header->type == RT__MESSAGE_TYPE__MESSAGE_SUMMARY)
		return rt_loader_keep_summary(loader, &message);
	if (kind->handle)
		return kind->handle(loader, message);
	if (header->flags & RT_FRAME_REQUIRED)
		return rt_error_new("%s requires a message of a newer version (type %u); upgrade "
				    "ringtrace to read it",
				    loader->reader.path, header->type);
	return NULL;
}

static struct rt_error *load_file(struct rt_loader *loader, struct rt_trace_file *file)
{
	RT_TRY(rt_frame_reader_open(&loader->reader, file->path));
	file->size = loader->reader.size;
	RT_TRY(rt_read_file_header(&loader->reader));
	uint64_t offset = file->usable_size = sizeof(struct rt_file_header);
	loader->has_process = loader->ended = loader->awaits_columns = false;
	while (!loader->ended) {
		struct rt_frame_header header;
		RT_TRY(rt_read_frame_header(&loader->reader, offset, &header));
		RT_TRY(load_frame(loader, offset, &header));
		offset += sizeof(header) + header.size;
		if (!loader->awaits_columns)
			file->usable_size = offset;
	}
	return offset < file->size ? rt_error_damaged() : NULL;
}

struct rt_error *rt_loader_add_file(struct rt_loader *loader, const char *path)
{
	struct rt_trace *trace = loader->trace;
	RT_TRY(RT_VECTOR_PUSH(&trace->files, (struct rt_trace_file){0}));
	struct rt_trace_file *file = &trace->files.items[trace->files.count - 1];
	RT_TRY(rt_define_string(trace, path, &file->path));

	struct rt_error *err = load_file(loader, file);
	int code = err ? rt_error_code(err) : 0;
	loader->recognized_files += code != RT_BYTES_FOREIGN;
	if (code != RT_BYTES_CUT && code != RT_BYTES_DAMAGED && code != RT_BYTES_FOREIGN)
		return err;
	rt_error_free(err);
	file->state = code == RT_BYTES_CUT ? RT_FILE_CUT : RT_FILE_DAMAGED;
	return NULL;
}

struct rt_error *rt_loader_begin(struct rt_loader *loader, struct rt_trace *trace)
{
	loader->trace = trace;
	RT_TRY(rt_define_string(trace, "", &trace->host));
	trace->ringtrace_version = trace->host;
	return rt_define_placeholders(loader);
}

void rt_loader_free(struct rt_loader *loader)
{
	rt_frame_reader_close(&loader->reader);
	rt_decoder_free(&loader->decoder);
	rt_intern_pool_free(&loader->module_keys);
	rt_intern_pool_free(&loader->function_keys);
	rt_intern_pool_free(&loader->frame_keys);
	rt_intern_pool_free(&loader->skipped_keys);
	rt_intern_pool_free(&loader->muted_keys);
	rt_loader_forget_flight(loader);
	rt_map_free(&loader->namesakes);
	rt_map_free(&loader->noticed);
	rt_map_free(&loader->thread_places);
	rt_vector_free(&loader->threads);
	RT_VECTOR_EACH (row, &loader->rows)
		rt_trace_process_free(&row->process);
	rt_vector_free(&loader->rows);
	rt_map_free(&loader->row_numbers);
}
