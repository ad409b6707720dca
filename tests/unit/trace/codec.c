#include "support/random.h"
#include "trace/read/decoder.h"
#include "unit/trace/script.h"

struct op {
	uint32_t code;
	uint64_t delta, details[RT_KNOWN_DETAILS + 2];
	size_t detail_count;
};

/* Every magnitude is as likely as any other. */
static uint64_t any_size(struct rt_test_random *random, unsigned max_bits)
{
	return rt_test_random_next(random) >> (63 - rt_test_random_below(random, max_bits));
}

static struct op random_op(struct rt_test_random *random, unsigned function_bits)
{
	struct op op = {.delta = any_size(random, 44)};
	if (rt_test_random_below(random, 8) == 0)
		op.delta = RT_LONG_DELTA - 1 + rt_test_random_below(random, 3);
	switch (rt_test_random_below(random, 3)) {
	case 0:
		op.code = RT_OP_ENTER + any_size(random, function_bits);
		break;
	case 1:
		op.code = 1 + rt_test_random_below(random, RT_OP_ENTER - 1);
		if (rt_op_has_details(op.code))
			op.detail_count = rt_test_random_below(random, RT_COUNT(op.details) + 1);
		for (size_t i = 0; i < op.detail_count; i++)
			op.details[i] = any_size(random, 64);
		break;
	default:
		op.code = RT_OP_LEAVE;
	}
	return op;
}

static bool decodes_to(const struct rt_decoder *decoder, const struct op *ops)
{
	struct rt_varints long_deltas = rt_varints_of(&decoder->long_deltas);
	struct rt_varints details = rt_varints_of(&decoder->details);
	for (size_t i = 0; i < decoder->deltas.count; i++) {
		struct op op = {
			rt_op_at(decoder->ops.items + i * decoder->op_width, decoder->op_width),
			.delta = decoder->deltas.items[i],
		};
		if (op.delta == RT_LONG_DELTA)
			op.delta = rt_next_varint(&long_deltas);
		if (rt_op_has_details(op.code))
			rt_next_details(&details, op.details);
		if (op.code != ops[i].code || op.delta != ops[i].delta ||
		    memcmp(op.details, ops[i].details, RT_KNOWN_DETAILS * sizeof(uint64_t)))
			return false;
	}
	return long_deltas.at == long_deltas.end && details.at == details.end &&
	       !long_deltas.overrun && !details.overrun;
}

Test(codec, any_ops_come_back_as_they_went_in)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		struct rt_test_random random = {seed};
		struct op ops[1000];
		size_t count = 1 + rt_test_random_below(&random, RT_COUNT(ops));
		RT_SCRIPT script = {.block_ops = 20 + any_size(&random, 10)};
		rt_script_begin(&script);
		for (size_t i = 0; i < count; i++) {
			ops[i] = random_op(&random, seed % 2 ? 15 : 26);
			rt_script_op(&script, ops[i].code, ops[i].delta, ops[i].details,
				     ops[i].detail_count);
		}

		RT_TRACE *trace = rt_must_open(rt_script_finish(&script));
		RT_CLEANUP(rt_decoder_free) struct rt_decoder decoder = {0};
		size_t decoded = 0;
		RT_VECTOR_EACH (block, &trace->blocks) {
			RT_MUST(rt_decode_block(&decoder, trace, block));
			cr_assert(decodes_to(&decoder, ops + decoded), "seed %lu", seed);
			decoded += block->op_count;
		}
		cr_assert_eq(decoded, count, "seed %lu", seed);
	}
}

Test(codec, a_block_opens_with_the_stack_that_the_one_before_left)
{
	struct rt_test_random random = {1};
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	for (int i = 0; i < 100; i++) {
		rt_script_enter(&script, any_size(&random, 40), 1 + i);
		RT_SCRIPT_OP(&script, RT_OP_STALL, 1000, any_size(&random, 9));
		RT_SCRIPT_OP(&script, RT_OP_REOPEN, 0, rt_script_callee(i, true), RT_FRAME_RESUMED,
			     any_size(&random, 64), any_size(&random, 64));
	}
	rt_script_end_block(&script);
	rt_script_call(&script, 1, 1);

	RT_TRACE *trace = rt_must_open(rt_script_finish(&script));
	RT_CLEANUP(rt_decoder_free) struct rt_decoder decoder = {0};
	RT_MUST(rt_decode_block(&decoder, trace, &trace->blocks.items[1]));
	cr_assert_eq(trace->blocks.items[1].depth, 200);
	struct rt_varints column = rt_varints_of(&decoder.opening_stack);
	struct rt_open_frame frame = {0};
	RT_VECTOR_EACH (written, &script.stack) {
		rt_next_open_frame(&column, &frame);
		cr_assert_arr_eq(&frame, written, sizeof(frame));
	}
}
