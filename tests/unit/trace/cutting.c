#include "support/random.h"
#include "trace/write/block_cut.h"
#include "unit/trace/script.h"

enum {
	OPS = 300
};

static void add_random_op(struct rt_test_random *random, struct rt_block_builder *block,
			  size_t *depth)
{
	uint64_t delta = rt_test_random_below(random, 4) ? rt_test_random_below(random, 1000) : 0;
	uint64_t ticks = block->columns.ticks + delta;
	uint64_t callee = rt_test_random_below(random, 1000);
	uint64_t choice = rt_test_random_below(random, *depth ? 7 : 4);
	const uint64_t resumed[] = {callee, RT_FRAME_RESUMED, 500, 20, 10};
	const uint64_t stall = rt_test_random_below(random, delta + 1);
	const struct {
		uint32_t op;
		const uint64_t *details;
		size_t count;
	} ops[] = {
		{RT_OP_ENTER + callee, NULL, 0},
		{RT_OP_REOPEN, resumed, RT_COUNT(resumed)},
		{RT_OP_STALL, &stall, 1},
		{RT_OP_STACK, resumed, RT_COUNT(resumed)},
		{RT_OP_LEAVE, NULL, 0},
		{RT_OP_UNTIMED_LEAVE, NULL, 0},
		{RT_OP_CLOSE, &(uint64_t){RT_CLOSE_UNWOUND}, 1},
	};
	RT_MUST(rt_block_add(block, ops[choice].op, ticks, ops[choice].details, ops[choice].count));
	*depth += (choice < 2) - (choice > 3);
}

static void begin_replay(struct rt_replay *replay, struct rt_block_builder *block)
{
	struct rt_block_encoder *encoder;
	Rt__Events events;
	Rt__Columns columns;
	RT_MUST(rt_block_encoder_new(&encoder));
	RT_MUST(rt_block_encode(encoder, block, &events, &columns));
	RT_MUST(rt_replay_begin(replay, &events, &columns));
	rt_block_encoder_free(encoder);
	rt_block_release(block);
}

/* Each op but a stall, with all that a reader knows of the thread and its innermost frame then. */
static void describe(struct rt_block_builder *block, rt_numbers *out)
{
	RT_CLEANUP(rt_replay_free) struct rt_replay replay = {0};
	begin_replay(&replay, block);
	while (rt_replay_has_more(&replay)) {
		RT_MUST(rt_replay_read(&replay));
		RT_MUST(rt_replay_apply(&replay));
		if (replay.op == RT_OP_STALL)
			continue;
		const struct rt_replayed_frame none = {.untimed_offset = -replay.untimed};
		const struct rt_replayed_frame *top =
			replay.stack.count ? &replay.stack.items[replay.stack.count - 1] : &none;
		const uint64_t facts[] = {
			replay.op,
			replay.ticks,
			replay.events,
			replay.stalled,
			replay.stack.count,
			rt_replay_detail(&replay, 4),
			top->open.callee,
			top->open.origin,
			top->open.ticks,
			top->open.events,
			top->open.stalled,
			top->open.earlier_ticks,
			top->open.earlier_events,
			top->untimed_offset + replay.untimed,
		};
		for (size_t i = 0; i < RT_COUNT(facts); i++)
			RT_MUST(RT_VECTOR_PUSH(out, facts[i]));
	}
}

static struct rt_block_builder random_block(uint64_t seed)
{
	struct rt_test_random random = {seed};
	struct rt_block_builder block = {.columns = {.ticks = RT_SCRIPT_START, .events = 77}};
	rt_block_begin(&block);
	size_t depth = 0;
	for (int i = 0; i < OPS; i++)
		add_random_op(&random, &block, &depth);
	return block;
}

Test(cutting, the_halves_of_a_block_say_what_the_whole_did)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		struct rt_block_builder whole = random_block(seed), halves[2] = {0};
		struct rt_test_random random = {~seed};
		uint64_t cut = RT_SCRIPT_START +
			       rt_test_random_below(&random, whole.columns.ticks - RT_SCRIPT_START);
		RT_CLEANUP(rt_vector_free) rt_numbers expected = {0};
		describe(&whole, &expected);

		whole = random_block(seed);
		RT_CLEANUP(rt_replay_free) struct rt_replay replay = {0};
		begin_replay(&replay, &whole);
		RT_MUST(rt_block_cut(&replay, cut, true, halves));
		cr_assert(halves[0].columns.ticks == cut && halves[1].start_ticks == cut);
		RT_CLEANUP(rt_vector_free) rt_numbers actual = {0};
		describe(&halves[0], &actual);
		describe(&halves[1], &actual);
		cr_assert_eq(actual.count, expected.count, "seed %lu", seed);
		cr_assert_arr_eq(actual.items, expected.items, actual.count * sizeof(uint64_t),
				 "seed %lu", seed);
	}
}
