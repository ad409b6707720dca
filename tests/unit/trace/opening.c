#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "trace/read/decoder.h"
#include "trace/read/frame_reader.h"
#include "trace/read/listing.h"
#include "trace/signature.h"
#include "unit/trace/script.h"

static const char *write_blocks(struct rt_script *script, int count)
{
	script->block_ops = 6;
	rt_script_begin(script);
	for (int i = 0; i < 3 * count; i++)
		rt_script_call(script, 1 + i % 4, 100 * i);
	return rt_script_finish(script);
}

static const char *failure_to_open(const char *path)
{
	struct rt_trace *trace;
	return rt_failure_text(rt_trace_open(path, &trace));
}

Test(opening, a_file_cut_at_any_byte_opens_up_to_its_last_whole_block)
{
	RT_SCRIPT script = {0};
	const char *path = write_blocks(&script, 5);
	size_t whole_blocks = script.blocks.count;
	for (size_t size = script.frames.bytes.count + 1; size--;) {
		cr_assert_eq(truncate(path, size), 0);
		whole_blocks -= whole_blocks && script.blocks.items[whole_blocks - 1].end > size;
		RT_TRACE *trace = rt_must_open(size % 2 ? path : rt_test_scratch());
		cr_assert_eq(trace->blocks.count, whole_blocks, "at %zu bytes", size);
		cr_assert_eq(trace->files.items[0].state,
			     size < script.frames.bytes.count ? RT_FILE_CUT : RT_FILE_WHOLE);
		RT_CLEANUP(rt_decoder_free) struct rt_decoder decoder = {0};
		RT_VECTOR_EACH (block, &trace->blocks)
			RT_MUST(rt_decode_block(&decoder, trace, block));
	}
}

static bool shows_damage(const char *path)
{
	RT_TRACE *trace = NULL;
	RT_CLEANUP(rt_decoder_free) struct rt_decoder decoder = {0};
	struct rt_error *err = rt_trace_open(path, &trace);
	for (size_t i = 0; !err && i < trace->blocks.count; i++)
		err = rt_decode_block(&decoder, trace, &trace->blocks.items[i]);
	bool shown = err || rt_trace_is_cut(trace);
	rt_error_free(err);
	return shown;
}

Test(opening, no_flipped_bit_goes_unnoticed)
{
	RT_SCRIPT script = {.function_count = 4};
	const char *path = write_blocks(&script, 3);
	cr_assert_not(shows_damage(path));
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_WRONLY);
	const uint8_t *bytes = script.frames.bytes.items;
	for (size_t bit = 0; bit < 8 * script.frames.bytes.count; bit++) {
		size_t at = bit / 8;
		/* To require a feature that we have changes no answer. */
		size_t feature = bit - 8 * offsetof(struct rt_file_header, required_features);
		if (feature < 32 && RT_TRACE_KNOWN_FEATURES >> feature & 1)
			continue;
		cr_assert_eq(pwrite(fd, &(uint8_t){bytes[at] ^ 1 << bit % 8}, 1, at), 1);
		cr_assert(shows_damage(path), "bit %zu", bit);
		cr_assert_eq(pwrite(fd, bytes + at, 1, at), 1);
	}
}

static const char *with_header(uint32_t version, uint32_t features)
{
	struct rt_file_header header = {.version = version, .required_features = features};
	memcpy(header.magic, RT_TRACE_MAGIC, sizeof(header.magic));
	rt_test_write_file(rt_test_path("1.0.rtrace"), &header, sizeof(header));
	return rt_test_scratch();
}

Test(opening, a_newer_trace_is_refused_with_the_way_out)
{
	const char *file = rt_test_path("1.0.rtrace");
	RT_EXPECT_TEXT(failure_to_open(with_header(2, 0)),
		       rt_test_format("%s is from a newer version: its format is 2, and this "
				      "ringtrace reads up to 1; upgrade ringtrace to read it",
				      file));
	RT_EXPECT_TEXT(failure_to_open(with_header(1, 0x40)),
		       rt_test_format("%s requires features of a newer version (0x40); upgrade "
				      "ringtrace to read it",
				      file));

	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	rt_script_raw_frame(&script, 900, RT_FRAME_REQUIRED, "new", 3);
	RT_EXPECT_TEXT(
		failure_to_open(rt_script_finish(&script)),
		rt_test_format("%s requires a message of a newer version (type 900); upgrade "
			       "ringtrace to read it",
			       file));
}

Test(opening, unknown_messages_and_columns_are_skipped)
{
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	rt_script_raw_frame(&script, 900, 0, "new", 3);
	size_t block_start = script.frames.bytes.count;
	rt_script_call(&script, 1, 10);
	rt_script_end_block(&script);

	/* The Columns are written again, with a field 15 of two bytes at their end. */
	struct rt_frame_header events;
	memcpy(&events, script.frames.bytes.items + block_start, sizeof(events));
	size_t columns_start = block_start + sizeof(events) + events.size;
	size_t size = script.frames.bytes.count - columns_start - sizeof(events);
	uint8_t columns[256];
	memcpy(columns, script.frames.bytes.items + columns_start + sizeof(events), size);
	memcpy(columns + size, (const uint8_t[]){15 << 3 | 2, 2, 'h', 'i'}, 4);
	script.frames.bytes.count = columns_start;
	rt_script_raw_frame(&script, RT__MESSAGE_TYPE__MESSAGE_COLUMNS, 0, columns, size + 4);

	const char *path = rt_script_finish(&script);
	cr_expect_not(shows_damage(path));
	RT_TRACE *trace = rt_must_open(path);
	cr_expect_eq(trace->blocks.count, 1);
}

Test(opening, what_is_not_a_trace_is_refused_with_the_way_out)
{
	const char *advice = "give a directory that 'ringtrace record' made";
	rt_test_write_text(rt_test_path("recording"), "of a song");
	cr_assert_eq(mkfifo(rt_test_path("pipe"), 0600), 0);
	const char *paths[] = {rt_test_scratch(), rt_test_path("recording"), rt_test_path("pipe")};
	for (size_t i = 0; i < RT_COUNT(paths); i++)
		RT_EXPECT_TEXT(failure_to_open(paths[i]),
			       rt_test_format("%s is not a trace; %s, or one of its .rtrace files",
					      paths[i], advice));
	RT_EXPECT_TEXT(
		failure_to_open("/no/such"),
		rt_test_format("cannot open the trace /no/such: No such file or directory; %s",
			       advice));
}

Test(opening, a_message_that_would_swell_in_memory_counts_as_damage)
{
	/* Two bytes each, and over a hundred when unpacked. */
	static uint8_t empty_functions[200000];
	for (size_t i = 0; i < sizeof(empty_functions); i += 2)
		empty_functions[i] = 1 << 3 | 2;
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	rt_script_raw_frame(&script, RT__MESSAGE_TYPE__MESSAGE_FUNCTIONS, 0, empty_functions,
			    sizeof(empty_functions));
	RT_TRACE *trace = rt_must_open(rt_script_finish(&script));
	cr_expect_eq(trace->files.items[0].state, RT_FILE_DAMAGED);
}

Test(opening, the_longest_signature_unpacks_though_its_parameters_are_blank)
{
	static uint8_t blanks[2 * RT_MAX_PARAMETERS];
	for (size_t i = 0; i < sizeof(blanks); i += 2)
		blanks[i] = 2 << 3 | 2;
	ProtobufCMessage *message;
	RT_MUST(rt_message_unpack(&rt__signature__descriptor, blanks, sizeof(blanks), &message));
	cr_expect_eq(((Rt__Signature *)message)->n_parameters, RT_MAX_PARAMETERS);
	rt_message_free(message);
}

Test(opening, deleted_segments_are_expired_at_the_start_and_lost_in_the_middle)
{
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	for (int segment = 0; segment < 12; segment++) {
		for (int i = 0; i <= segment; i++)
			rt_script_call(&script, 1, 10);
		const char *path = rt_script_next_segment(&script);
		if (segment < 2 || segment == 9)
			unlink(path);
	}
	rt_script_finish(&script);

	RT_TRACE *trace = rt_must_open(rt_test_scratch());
	cr_expect_eq(trace->processes.count, 1);
	cr_expect_eq(trace->functions.count, 9);
	cr_expect_eq(trace->blocks.count, 9);
	cr_expect_eq(trace->expired_events, 6);
	cr_assert_eq(trace->gaps.count, 1);
	cr_expect_eq(trace->gaps.items[0].lost_events, 20);
	cr_expect_eq(trace->gaps.items[0].cause, RT_LOSS_MISSING);
	cr_assert_eq(trace->notices.count, 1);
	RT_EXPECT_TEXT(trace->notices.items[0], "process 100 lacks a segment in the middle");
}

Test(opening, many_processes_need_few_descriptors_and_share_their_functions)
{
	for (uint64_t id = 1; id <= 500; id++) {
		RT_SCRIPT script = {.process = id};
		write_blocks(&script, 1);
	}
	cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}), 0);
	cr_expect_not(shows_damage(rt_test_scratch()));
	RT_TRACE *trace = rt_must_open(rt_test_scratch());
	cr_expect_eq(trace->functions.count, 9);
	cr_assert_eq(trace->processes.count, 500);
	for (size_t i = 0; i < trace->processes.count; i++)
		cr_assert_eq(trace->processes.items[i].id, i + 1);
}

static void make_recording(const char *directory, const char *content, time_t written)
{
	const char *path = rt_test_format("%s/recording", directory);
	cr_assert_eq(mkdir(directory, 0700), 0);
	rt_test_write_text(path, content);
	cr_assert_eq(utimensat(AT_FDCWD, path, (struct timespec[]){{written, 0}, {written, 0}}, 0),
		     0);
}

Test(opening, the_newest_trace_is_the_one_written_last)
{
	RT_CLEANUP(rt_free) char *newest = NULL;
	cr_assert_eq(chdir(rt_test_scratch()), 0);
	make_recording("music", "of a song", 4000);
	RT_EXPECT_CONTAINS(rt_failure_text(rt_find_newest_trace(&newest)), "there is no trace");
	make_recording("a", RT_TRACE_MAGIC, 1000);
	make_recording("b", RT_TRACE_MAGIC, 3000);
	make_recording("c", RT_TRACE_MAGIC, 2000);
	RT_MUST(rt_find_newest_trace(&newest));
	RT_EXPECT_TEXT(newest, "b");
}
