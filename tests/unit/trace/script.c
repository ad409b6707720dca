#include "unit/trace/script.h"

#include <stdio.h>

#include "trace/format.h"

enum {
	CLOCK_SPAN = 1 << 20,
	START_NS = 5000000,
};

static void add(struct rt_script *script, Rt__MessageType type, const ProtobufCMessage *message)
{
	RT_MUST(rt_frames_add(&script->frames, type, message));
}

static void add_bytes(struct rt_script *script, const void *bytes, size_t size)
{
	RT_MUST(RT_VECTOR_RESERVE(&script->frames.bytes, script->frames.bytes.count + size));
	memcpy(script->frames.bytes.items + script->frames.bytes.count, bytes, size);
	script->frames.bytes.count += size;
}

static void define_functions(struct rt_script *script)
{
	Rt__Module module = RT__MODULE__INIT;
	module.id = 1;
	module.path = rt_text_field("/bin/app");
	add(script, RT__MESSAGE_TYPE__MESSAGE_MODULE, &module.base);
	for (uint32_t id = 1;
	     script->names ? !!script->names[id - 1] : id <= script->function_count; id++) {
		char name[16];
		snprintf(name, sizeof(name), "f%u", id);
		Rt__Function function = RT__FUNCTION__INIT;
		function.id = function.address = function.line = id;
		function.module = 1;
		function.name = rt_text_field(script->names ? script->names[id - 1] : name);
		function.file = rt_text_field("src/app.c");
		Rt__Functions functions = RT__FUNCTIONS__INIT;
		functions.n_functions = 1;
		functions.functions = (Rt__Function *[]){&function};
		add(script, RT__MESSAGE_TYPE__MESSAGE_FUNCTIONS, &functions.base);
	}
}

static void begin_segment(struct rt_script *script)
{
	struct rt_file_header header = {.version = RT_TRACE_VERSION};
	memcpy(header.magic, RT_TRACE_MAGIC, sizeof(header.magic));
	script->frames.bytes.count = 0;
	add_bytes(script, &header, sizeof(header));

	Rt__Process process = RT__PROCESS__INIT;
	process.id = script->process;
	process.pid = 100 * script->process;
	process.executable = rt_text_field("/bin/app");
	process.start_ticks = RT_SCRIPT_START;
	process.segment = script->segment;
	process.cycle_counter = true;
	process.is_fast = script->untimed_probe_ticks > 0;
	add(script, RT__MESSAGE_TYPE__MESSAGE_PROCESS, &process.base);

	for (uint64_t ticks = 0; ticks <= CLOCK_SPAN; ticks += CLOCK_SPAN) {
		Rt__Clock clock = RT__CLOCK__INIT;
		clock.ticks = RT_SCRIPT_START + ticks;
		clock.monotonic_ns = START_NS + (uint64_t)(ticks * script->ns_per_tick);
		add(script, RT__MESSAGE_TYPE__MESSAGE_CLOCK, &clock.base);
	}
	Rt__ProbeCost cost = RT__PROBE_COST__INIT;
	cost.ticks = script->probe_ticks;
	cost.untimed_ticks = script->untimed_probe_ticks;
	cost.error_ticks = script->error_ticks;
	add(script, RT__MESSAGE_TYPE__MESSAGE_PROBE_COST, &cost.base);
	define_functions(script);
}

static void describe_thread(struct rt_script *script)
{
	Rt__Thread thread = RT__THREAD__INIT;
	thread.id = script->thread;
	thread.tid = 100 * script->process + script->thread;
	thread.name = rt_text_field("worker");
	add(script, RT__MESSAGE_TYPE__MESSAGE_THREAD, &thread.base);
}

void rt_script_begin(struct rt_script *script)
{
	script->process = script->process ?: 1;
	script->function_count = script->function_count ?: 8;
	script->ns_per_tick = script->ns_per_tick ?: 1;
	script->block_ops = script->block_ops ?: 1 << 16;
	begin_segment(script);
	rt_script_next_thread(script);
}

void rt_script_next_thread(struct rt_script *script)
{
	rt_script_end_block(script);
	rt_block_release(&script->builder);
	script->builder = (struct rt_block_builder){.columns.ticks = RT_SCRIPT_START};
	script->stack.count = script->untimed.count = 0;
	script->thread++;
	describe_thread(script);
}

void rt_script_end_block(struct rt_script *script)
{
	if (!script->builder.columns.count)
		return;
	struct rt_block_encoder *encoder;
	Rt__Events events;
	Rt__Columns columns;
	RT_MUST(rt_block_encoder_new(&encoder));
	RT_MUST(rt_block_encode(encoder, &script->builder, &events, &columns));
	events.thread = script->thread;
	add(script, RT__MESSAGE_TYPE__MESSAGE_EVENTS, &events.base);
	add(script, RT__MESSAGE_TYPE__MESSAGE_COLUMNS, &columns.base);
	rt_block_encoder_free(encoder);
	RT_MUST(RT_VECTOR_PUSH(&script->blocks, (struct rt_script_block){script->frames.bytes.count,
									 events.event_count}));
}

void rt_script_op(struct rt_script *script, uint32_t op, uint64_t delta, const uint64_t *details,
		  size_t detail_count)
{
	struct rt_block_builder *builder = &script->builder;
	if (!builder->columns.count) {
		rt_block_begin(builder);
		RT_VECTOR_EACH (frame, &script->stack)
			RT_MUST(rt_block_add_open_frame(builder, frame));
		for (size_t i = 0; script->untimed_probe_ticks && i < script->untimed.count; i++)
			RT_MUST(rt_block_add_open_untimed(
				builder, builder->columns.untimed - script->untimed.items[i]));
	}
	RT_MUST(rt_block_add(builder, op, builder->columns.ticks + delta, details, detail_count));

	struct rt_open_frame frame = {op - RT_OP_ENTER, RT_FRAME_CALLED, builder->columns.ticks,
				      builder->columns.events, .stalled = builder->stalled};
	if (op == RT_OP_REOPEN) {
		frame.callee = details[0];
		frame.origin = details[1];
		frame.earlier_ticks = detail_count > 3 ? details[2] : 0;
		frame.earlier_events = detail_count > 3 ? details[3] : 0;
	}
	if (op >= RT_OP_ENTER || op == RT_OP_REOPEN) {
		RT_MUST(RT_VECTOR_PUSH(&script->stack, frame));
		RT_MUST(RT_VECTOR_PUSH(&script->untimed,
				       builder->columns.untimed -
					       (detail_count > 4 ? details[4] : 0)));
	} else if (rt_op_ends_frame(op) && script->stack.count) {
		script->untimed.count = --script->stack.count;
	}
	if (builder->columns.count >= script->block_ops)
		rt_script_end_block(script);
}

void rt_script_enter(struct rt_script *script, uint64_t delta, uint32_t function)
{
	rt_script_op(script, RT_OP_ENTER + rt_script_callee(function, false), delta, NULL, 0);
}

void rt_script_leave(struct rt_script *script, uint64_t delta)
{
	rt_script_op(script, RT_OP_LEAVE, delta, NULL, 0);
}

void rt_script_call(struct rt_script *script, uint32_t function, uint64_t ticks)
{
	rt_script_enter(script, 1, function);
	rt_script_leave(script, ticks);
}

void rt_script_message(struct rt_script *script, Rt__MessageType type,
		       const ProtobufCMessage *message)
{
	rt_script_end_block(script);
	add(script, type, message);
}

void rt_script_raw_frame(struct rt_script *script, uint16_t type, uint16_t flags, const void *bytes,
			 size_t size)
{
	rt_script_end_block(script);
	struct rt_frame_header header = {size, type, flags, 0};
	header.checksum = rt_frame_checksum(&header, bytes);
	add_bytes(script, &header, sizeof(header));
	add_bytes(script, bytes, size);
}

static const char *end_segment(struct rt_script *script, Rt__EndCause cause)
{
	Rt__End end = RT__END__INIT;
	end.cause = cause;
	rt_script_message(script, RT__MESSAGE_TYPE__MESSAGE_END, &end.base);
	const char *path = rt_test_path("%u.%u" RT_SEGMENT_SUFFIX, (unsigned)script->process,
					script->segment++);
	rt_test_write_file(path, script->frames.bytes.items, script->frames.bytes.count);
	return path;
}

const char *rt_script_next_segment(struct rt_script *script)
{
	const char *path = end_segment(script, RT__END_CAUSE__END_NEXT_SEGMENT);
	begin_segment(script);
	describe_thread(script);
	return path;
}

const char *rt_script_finish(struct rt_script *script)
{
	return end_segment(script, RT__END_CAUSE__END_EXITED);
}

void rt_script_free(struct rt_script *script)
{
	rt_block_release(&script->builder);
	rt_vector_free(&script->frames.bytes);
	rt_vector_free(&script->stack);
	rt_vector_free(&script->untimed);
	rt_vector_free(&script->blocks);
}

struct rt_trace *rt_must_open(const char *path)
{
	struct rt_trace *trace = NULL;
	RT_MUST(rt_trace_open(path, &trace));
	return trace;
}

const char *rt_failure_text(struct rt_error *err)
{
	cr_assert_not_null(err);
	const char *text = rt_test_format("%s", rt_error_message(err));
	rt_error_free(err);
	return text;
}
