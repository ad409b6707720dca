/* A summary of random blocks against the blocks themselves, under random filters. */
#include <stdio.h>
#include <zstd.h>

#include "analyze/profile.h"
#include "analyze/summary/summing.h"
#include "analyze/tree.h"
#include "support/random.h"
#include "trace/read/listing.h"
#include "trace/write/packed_column.h"
#include "trace/write/summary_file.h"
#include "unit/analyze/model.h"

enum {
	MOST_THREADS = 4
};

/* What a collector would make of the model's one process. */
struct summed {
	struct rt_summing *summing;
	Rt__Summary message;
	Rt__ThreadSums sums[MOST_THREADS], *listed[MOST_THREADS];
	Rt__Thread threads[MOST_THREADS];
	/* The segment's frames before its first thread. */
	struct rt_frames preamble;
};

static void summed_free(struct summed *summed)
{
	rt_summing_free(summed->summing);
	free(summed->message.functions.data);
	free(summed->message.paths.data);
	rt_frames_free(&summed->preamble);
}

static void add_block(struct summed *summed, const struct rt_trace *trace, const Rt__Events *events,
		      const Rt__Columns *columns)
{
	size_t row = events->thread - 1;
	cr_assert_lt(row, MOST_THREADS);
	if (row == summed->message.n_threads) {
		rt__thread__init(&summed->threads[row]);
		rt__thread_sums__init(&summed->sums[row]);
		summed->threads[row].tid = trace->threads.items[row].tid;
		summed->sums[row].thread = &summed->threads[row];
		summed->listed[summed->message.n_threads++] = &summed->sums[row];
	}
	summed->sums[row].events += events->event_count;
	const struct rt_fresh_block block = {events, columns, false, trace->processes.items[0],
					     RT_MODEL_FUNCTIONS};
	RT_MUST(rt_summing_add(summed->summing, &block, &summed->sums[row]));
}

static void sum(const struct rt_trace *trace, struct rt_test_random *random, struct summed *summed)
{
	const ProtobufCMessageDescriptor *const types[] = {
		[RT__MESSAGE_TYPE__MESSAGE_PROCESS] = &rt__process__descriptor,
		[RT__MESSAGE_TYPE__MESSAGE_MODULE] = &rt__module__descriptor,
		[RT__MESSAGE_TYPE__MESSAGE_FUNCTIONS] = &rt__functions__descriptor,
		[RT__MESSAGE_TYPE__MESSAGE_CLOCK] = &rt__clock__descriptor,
		[RT__MESSAGE_TYPE__MESSAGE_EVENTS] = &rt__events__descriptor,
		[RT__MESSAGE_TYPE__MESSAGE_COLUMNS] = &rt__columns__descriptor,
	};
	rt__summary__init(&summed->message);
	summed->message.threads = summed->listed;
	RT_MUST(rt_summing_new(&summed->summing));
	RT_MUST(rt_frames_add_file_header(&summed->preamble, RT_TRACE_FEATURE_SUMMARY));
	RT_CLEANUP(rt_frame_reader_close) struct rt_frame_reader reader = {0};
	RT_MUST(rt_frame_reader_open(&reader, trace->files.items[0].path));
	RT_CLEANUP(rt_message_free_at) ProtobufCMessage *events = NULL;
	struct rt_frame_header header;
	for (uint64_t at = sizeof(struct rt_file_header); at < reader.size;
	     at += sizeof(header) + header.size) {
		RT_MUST(rt_read_frame_header(&reader, at, &header));
		if (header.type >= RT_COUNT(types) || !types[header.type])
			continue;
		RT_CLEANUP(rt_message_free_at) ProtobufCMessage *message = NULL;
		RT_MUST(rt_read_message(&reader, at, &header, types[header.type], &message));
		if (header.type == RT__MESSAGE_TYPE__MESSAGE_PROCESS)
			((Rt__Process *)message)->is_summary = true;
		if (header.type == RT__MESSAGE_TYPE__MESSAGE_EVENTS) {
			rt_message_free_at(&events);
			events = RT_TAKE(message);
		} else if (header.type == RT__MESSAGE_TYPE__MESSAGE_COLUMNS) {
			add_block(summed, trace, (Rt__Events *)events, (Rt__Columns *)message);
		} else {
			RT_MUST(rt_frames_add(&summed->preamble, header.type, message));
		}
		if (rt_test_random_below(random, 8) == 0)
			RT_MUST(rt_summing_turn(summed->summing, true));
	}
	RT_MUST(rt_summing_turn(summed->summing, true));
	RT_MUST(rt_summing_encode_whole(summed->summing, &summed->message));
}

static struct rt_trace *open_summary(const struct summed *summed, const Rt__Summary *message)
{
	RT_CLEANUP(rt_frames_free) struct rt_frames file = {0};
	RT_MUST(rt_frames_append(&file, &summed->preamble));
	RT_MUST(rt_frames_add(&file, RT__MESSAGE_TYPE__MESSAGE_SUMMARY, &message->base));
	ProtobufCBinaryData bytes = {file.bytes.count, file.bytes.items};
	struct rt_trace *trace;
	RT_MUST(rt_trace_open_segments(&(rt_segments){&bytes, 1, 1}, &trace));
	return trace;
}

/* Where a filter drops a timed call within an untimed one, a summary cannot pass its time on. */
static bool times_hold(const struct rt_selection *selection)
{
	return !selection->sifts || !selection->trace->processes.items[0].is_fast;
}

static const char *profile_text(struct rt_selection *selection, enum rt_grouping grouping)
{
	RT_CLEANUP(rt_profile_free) rt_profile profile = {0};
	RT_MUST(rt_profile_build(selection, grouping, &profile));
	const struct rt_filter *filter = &selection->filter;
	bool samples_hold = !filter->depth && !filter->within && !filter->no_inlined;
	const char *text = rt_test_format("%lu events\n", rt_selection_count(selection).stored);
	RT_VECTOR_EACH (row, &profile) {
		text = rt_test_format("%s%u: %lu calls, %lu inlined, %lu untimed", text,
				      row->subject, row->calls, row->inlined_calls,
				      row->untimed_calls);
		int measures = samples_hold ? RT_MEASURE_COUNT : RT_MEASURE_MIN;
		/* Only the model has unknown callers within known ones, which set a total apart. */
		measures = grouping == RT_BY_THREAD ? RT_MEASURE_TOTAL : measures;
		for (int i = 0; i < measures && times_hold(selection); i++)
			text = rt_test_format("%s, %lu", text, row->measures[i].ns);
		text = rt_test_format("%s; %lu samples\n", text, samples_hold ? row->samples : 0);
	}
	return text;
}

static const char *tree_text(struct rt_selection *selection)
{
	RT_CLEANUP(rt_tree_free) struct rt_tree tree = {0};
	RT_MUST(rt_tree_build(selection, RT_TREE_BY_CALLEE, &tree));
	char *text;
	FILE *out = open_memstream(&text, &(size_t){0});
	for (size_t i = 1; i < tree.paths.all.count; i++) {
		const struct rt_call_path *node = &tree.paths.all.items[i];
		fprintf(out, "%lu calls, %lu untimed, %.0f ns:", node->calls, node->untimed_calls,
			times_hold(selection) ? node->self[RT_NS] : 0);
		for (; node != tree.paths.all.items; node = &tree.paths.all.items[node->parent])
			fprintf(out, " %u", node->callee);
		fputc('\n', out);
	}
	fclose(out);
	return rt_test_sort_lines(rt_test_keep(text));
}

static void expect_same(uint64_t seed, const char *actual, const char *expected)
{
	cr_assert(!strcmp(actual, expected), "seed %lu: expected\n%s\ngot\n%s", seed, expected,
		  actual);
}

/* A function that has percentiles under any filter has the true ones. */
static void expect_true_samples(struct rt_selection *summary, struct rt_selection *events)
{
	RT_CLEANUP(rt_profile_free) rt_profile got = {0};
	RT_CLEANUP(rt_profile_free) rt_profile wanted = {0};
	RT_MUST(rt_profile_build(summary, RT_BY_FUNCTION, &got));
	RT_MUST(rt_profile_build(events, RT_BY_FUNCTION, &wanted));
	for (size_t i = 0; i < got.count; i++)
		cr_assert(!got.items[i].samples || got.items[i].samples == wanted.items[i].samples);
}

Test(summary, it_answers_as_its_events_would)
{
	for (uint64_t seed = 0; seed < 150; seed++) {
		struct rt_test_random random = {~seed};
		uint64_t on = seed % 4 ? rt_test_random_next(&random) : 0;
		on &= on >> 32;
		const struct rt_filter filter = {
			.only = {(const char *[]){"f1", "f2", "f4"}, on & 1 ? 3 : 0, 0},
			.skip = {(const char *[]){"f2"}, !!(on & 2), 0},
			.within = on & 4 ? "f1" : NULL,
			.depth = on & 8 ? 1 + rt_test_random_below(&random, 4) : 0,
			.no_inlined = on & 16,
		};
		RT_CLEANUP(rt_vector_free) rt_model_calls calls = {0};
		RT_TRACE *events = rt_must_open(rt_model_generate(seed, true, &calls));
		RT_CLEANUP(summed_free) struct summed summed = {0};
		sum(events, &random, &summed);
		RT_TRACE *summary = open_summary(&summed, &summed.message);

		RT_CLEANUP(rt_selection_free) struct rt_selection wanted = {0};
		RT_CLEANUP(rt_selection_free) struct rt_selection got = {0};
		RT_MUST(rt_select(events, &filter, &wanted));
		RT_MUST(rt_select(summary, &filter, &got));
		/* A collector closes a thread's last frames with ops, which the model leaves out.
		 */
		RT_VECTOR_EACH (piece, &wanted.pieces)
			piece->ends_run = false;
		expect_same(seed, tree_text(&got), tree_text(&wanted));
		for (enum rt_grouping by = RT_BY_FUNCTION; by <= RT_BY_PROCESS; by++) {
			if (by != RT_BY_THREAD || !got.sifts || summary->threads.count == 1)
				expect_same(seed, profile_text(&got, by),
					    profile_text(&wanted, by));
		}
		expect_true_samples(&got, &wanted);
	}
}

static ProtobufCBinaryData mutated(ProtobufCBinaryData packed, struct rt_test_random *random)
{
	uint8_t bytes[1 << 16];
	size_t size = ZSTD_decompress(bytes, sizeof(bytes), packed.data, packed.len);
	cr_assert(!ZSTD_isError(size));
	for (uint64_t count = 1 + rt_test_random_below(random, 3); count--;)
		bytes[rt_test_random_below(random, size)] = (uint8_t)rt_test_random_next(random);
	size -= rt_test_random_below(random, 4) ? 0 : rt_test_random_below(random, size);
	RT_MUST(rt_column_compress(&(rt_byte_column){bytes, size, size}, &packed));
	rt_test_keep(packed.data);
	return packed;
}

Test(summary, a_column_that_is_wrong_gives_an_answer_or_an_error)
{
	struct rt_test_random random = {1};
	RT_CLEANUP(rt_vector_free) rt_model_calls calls = {0};
	RT_TRACE *events = rt_must_open(rt_model_generate(1, true, &calls));
	RT_CLEANUP(summed_free) struct summed summed = {0};
	sum(events, &random, &summed);
	int refusals = 0;
	for (int trial = 0; trial < 1000; trial++) {
		Rt__Summary message = summed.message;
		ProtobufCBinaryData *column = trial % 2 ? &message.paths : &message.functions;
		*column = mutated(*column, &random);
		message.path_limit = trial % 3 == 0;
		RT_TRACE *summary = open_summary(&summed, &message);
		RT_CLEANUP(rt_selection_free) struct rt_selection selection = {0};
		RT_CLEANUP(rt_profile_free) rt_profile profile = {0};
		RT_CLEANUP(rt_tree_free) struct rt_tree tree = {0};
		RT_MUST(rt_select(summary, &(struct rt_filter){.depth = trial % 5}, &selection));
		struct rt_error *err = rt_profile_build(&selection, RT_BY_FUNCTION, &profile)
					       ?: rt_tree_build(&selection, RT_TREE_BY_NAME, &tree);
		refusals += err != NULL;
		if (err)
			RT_EXPECT_TEXT(rt_failure_text(err),
				       "cannot read the summary of process 100: "
				       "the trace is damaged: Bad message");
	}
	cr_expect(refusals > 100 && refusals < 1000, "%d", refusals);
}

Test(summary, a_file_that_goes_after_the_listing_gives_way_to_its_successor)
{
	const char *names[] = {"1.9", "2.0", "2.1", "3.4"};
	for (size_t i = 0; i < RT_COUNT(names); i++)
		rt_test_write_text(rt_test_path("%s.rtrace", names[i]), "");
	RT_CLEANUP(rt_paths_free) rt_paths files = {0};
	RT_MUST(rt_list_trace_files(rt_test_scratch(), &files));
	cr_assert(!rename(files.items[0], rt_test_path("1.11.rtrace")) && !unlink(files.items[1]));
	const char *needed = "";
	for (size_t i = 0; i < files.count; i++) {
		bool is_needed;
		RT_MUST(rt_refresh_trace_file(&files, i, &is_needed));
		needed = is_needed ? rt_test_format("%s %s", needed, basename(files.items[i]))
				   : needed;
	}
	RT_EXPECT_TEXT(needed, " 1.11.rtrace 2.1.rtrace 3.4.rtrace");
}
