/* Small files that claim much. Each is read up to where it passes a limit. */
#include "e2e/attach/attaching.h"
#include "e2e/limits/capped.h"
#include "proto/pauses.h"
#include "trace/format.h"
#include "trace/spans.h"
#include "trace/write/packed_column.h"
#include "unit/trace/script.h"

/* 150 MB, which is past the cap, in some 10 KB. */
static ProtobufCBinaryData bomb(const uint8_t repeated[static 4])
{
	rt_byte_column column = {0};
	RT_MUST(RT_VECTOR_RESERVE(&column, 150000000));
	for (; column.count < 150000000; column.count += 4)
		memcpy(column.items + column.count, repeated, 4);
	ProtobufCBinaryData packed;
	RT_MUST(rt_column_compress(&column, &packed));
	rt_vector_free(&column);
	rt_test_keep(packed.data);
	return packed;
}

static json_object *ask_capped(const char *command, const char *trace)
{
	struct rt_test_result result =
		rt_run_capped(RT_ARGV(RT_RINGTRACE, command, trace, "--json"));
	cr_assert(result.status == 0, "%s", result.err);
	return rt_test_json_parse(result.out);
}

static void begin_with_a_call(struct rt_script *script)
{
	rt_script_begin(script);
	rt_script_call(script, 1, 10);
}

static void expect_damage_after(const char *trace, long events)
{
	json_object *info = ask_capped("info", trace);
	cr_expect_eq(rt_test_json_int(info, "events"), events);
	cr_expect(rt_test_json_bool(rt_test_json_at(info, "cut_files", 0), "damaged"));
}

static void add_waits(struct rt_script *script, ProtobufCBinaryData spans, uint64_t end_ticks)
{
	Rt__WaitSources sources = RT__WAIT_SOURCES__INIT;
	sources.has_switches = true;
	rt_script_message(script, RT__MESSAGE_TYPE__MESSAGE_WAIT_SOURCES, &sources.base);
	Rt__Waits waits = RT__WAITS__INIT;
	waits.start_ticks = RT_SCRIPT_START;
	waits.end_ticks = end_ticks;
	waits.spans = spans;
	rt_script_message(script, RT__MESSAGE_TYPE__MESSAGE_WAITS, &waits.base);
}

/* Gives what the export says of one call that waits `count` times for 2 us. */
static const char *export_short_waits(uint64_t count)
{
	const uint64_t period = 4000;
	const uint32_t tid = 101;
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	rt_script_call(&script, 1, count * period);
	struct rt_span_column column = {0};
	for (uint64_t i = 0, at = RT_SCRIPT_START; i < count; i++, at += period)
		RT_MUST(rt_span_column_add(
			&column,
			&(struct rt_stored_span){at, at + (period / 2), tid, RT_SPAN_BLOCKED, 0}));
	ProtobufCBinaryData packed;
	RT_MUST(rt_column_compress(&column.bytes, &packed));
	rt_vector_free(&column.bytes);
	rt_test_keep(packed.data);
	add_waits(&script, packed, column.end_ticks);
	struct rt_test_result result =
		rt_run_capped(RT_ARGV(RT_RINGTRACE, "export", rt_script_finish(&script), "--to",
				      "perfetto", "-o", rt_test_path("waits.pftrace")));
	cr_assert(result.status == 0, "%s", result.err);
	return result.err;
}

Test(limits, an_export_says_that_it_leaves_out_the_waits_past_the_limit)
{
	RT_EXPECT_CONTAINS(export_short_waits(500001), "waits under 2.05 us get no slice");
}

Test(limits, waits_that_swell_leave_the_split_unknown)
{
	RT_SCRIPT script = {0};
	begin_with_a_call(&script);
	add_waits(&script, bomb((uint8_t[]){0, 0, 1, RT_SPAN_COLLECTION}), RT_SCRIPT_START);
	json_object *function = rt_function(ask_capped("report", rt_script_finish(&script)), "f1");
	cr_expect_eq(rt_test_json_int(function, "total_ns"), 10);
	cr_expect_null(rt_test_json_field(function, "split"));
}

Test(limits, definitions_that_swell_are_damage)
{
	Rt__Process process = RT__PROCESS__INIT;
	process.id = process.is_summary = 1;
	Rt__Summary summary = RT__SUMMARY__INIT;
	summary.definitions = bomb((uint8_t[]){100, 2, 0, 0});
	RT_CLEANUP(rt_frames_free) struct rt_frames file = {0};
	RT_MUST(rt_frames_add_file_header(&file, RT_TRACE_FEATURE_SUMMARY));
	RT_MUST(rt_frames_add(&file, RT__MESSAGE_TYPE__MESSAGE_PROCESS, &process.base));
	RT_MUST(rt_frames_add(&file, RT__MESSAGE_TYPE__MESSAGE_SUMMARY, &summary.base));
	rt_test_write_file(rt_test_path("1.0.rtrace"), file.bytes.items, file.bytes.count);
	expect_damage_after(rt_test_path("1.0.rtrace"), 0);
}

static Rt__Events next_block(uint32_t ops, uint32_t depth)
{
	Rt__Events events = RT__EVENTS__INIT;
	events.thread = 1;
	events.start_ticks = events.end_ticks = 2ULL * RT_SCRIPT_START;
	events.events_before = 2;
	events.op_count = events.event_count = ops;
	events.depth = depth;
	return events;
}

Test(limits, details_that_swell_lose_their_block)
{
	RT_SCRIPT script = {0};
	begin_with_a_call(&script);
	const Rt__Events events = next_block(1, 0);
	Rt__Columns columns = RT__COLUMNS__INIT;
	columns.op_width = 2;
	uint8_t enter[] = {RT_OP_ENTER + rt_script_callee(1, false), 0};
	RT_MUST(rt_column_compress(&(rt_byte_column){enter, 2, 2}, &columns.ops));
	RT_MUST(rt_column_compress(&(rt_byte_column){enter, 1, 1}, &columns.deltas));
	rt_test_keep(columns.ops.data);
	rt_test_keep(columns.deltas.data);
	columns.details = bomb((uint8_t[4]){0});
	rt_script_message(&script, RT__MESSAGE_TYPE__MESSAGE_EVENTS, &events.base);
	rt_script_message(&script, RT__MESSAGE_TYPE__MESSAGE_COLUMNS, &columns.base);
	cr_expect_eq(
		rt_test_json_int(ask_capped("report", rt_script_finish(&script)), "lost_events"),
		1);
}

Test(limits, a_block_that_is_too_long_or_too_deep_is_damage)
{
	const Rt__Events blocks[] = {next_block(RT_MAX_BLOCK_OPS + 1, 0),
				     next_block(1, RT_MAX_DEPTH + 1)};
	for (size_t i = 0; i < RT_COUNT(blocks); i++) {
		RT_SCRIPT script = {0};
		begin_with_a_call(&script);
		rt_script_message(&script, RT__MESSAGE_TYPE__MESSAGE_EVENTS, &blocks[i].base);
		rt_script_raw_frame(&script, RT__MESSAGE_TYPE__MESSAGE_COLUMNS, 0, "", 0);
		expect_damage_after(rt_script_finish(&script), 2);
	}
}

static void define_functions(struct rt_script *script, uint32_t first, uint32_t last)
{
	Rt__Function batch[1024], *pointers[RT_COUNT(batch)];
	Rt__Functions functions = RT__FUNCTIONS__INIT;
	functions.functions = pointers;
	for (uint32_t id = first; id <= last; id++) {
		Rt__Function *function = &batch[functions.n_functions];
		rt__function__init(function);
		function->id = id;
		pointers[functions.n_functions++] = function;
		if (functions.n_functions < RT_COUNT(batch) && id < last)
			continue;
		rt_script_message(script, RT__MESSAGE_TYPE__MESSAGE_FUNCTIONS, &functions.base);
		functions.n_functions = 0;
	}
}

/* No process has the sites for so many. Short of a soak, it is a gap in the ids that is refused. */
Test(limits, a_function_past_the_limit_is_damage)
{
	const uint32_t last = rt_soak_count(2000, RT_MAX_FUNCTIONS);
	RT_SCRIPT script = {.function_count = 1};
	rt_script_begin(&script);
	define_functions(&script, 2, last);
	rt_script_call(&script, last, 10);
	define_functions(&script, RT_MAX_FUNCTIONS + 1, RT_MAX_FUNCTIONS + 1);
	rt_script_call(&script, 1, 10);
	json_object *info = rt_ask("info", rt_script_finish(&script), NULL);
	cr_expect_eq(rt_test_json_int(info, "events"), 2);
	cr_expect(rt_test_json_bool(rt_test_json_at(info, "cut_files", 0), "damaged"));
}

Test(limits, a_message_that_is_too_large_is_damage_and_is_not_read)
{
	RT_SCRIPT script = {0};
	begin_with_a_call(&script);
	const char *path = rt_script_finish(&script);
	const size_t end = script.blocks.items[0].end;
	char *bytes = rt_test_read_file(path, NULL);
	memcpy(bytes + end, &(uint32_t){RT_MAX_MESSAGE_BYTES + 1}, sizeof(uint32_t));
	rt_test_write_file(path, bytes, end + sizeof(struct rt_frame_header));
	cr_assert(!truncate(path, 2L * RT_MAX_MESSAGE_BYTES));
	expect_damage_after(path, 2);
}
