#include "trace/write/cutter.h"

#include "trace/write/block_cut.h"

static struct rt_error *unpack(const struct rt_chunk *chunk, size_t at, size_t end,
			       const ProtobufCMessageDescriptor *type, ProtobufCMessage **out)
{
	at += sizeof(struct rt_frame_header);
	return rt_message_unpack(type, chunk->frames + at, end - at, out);
}

static struct rt_error *encode_half(struct rt_block_encoder *encoder, const struct rt_chunk *whole,
				    uint32_t thread, struct rt_block_builder *half,
				    struct rt_chunk **out)
{
	Rt__Events events;
	Rt__Columns columns;
	RT_TRY(rt_block_encode(encoder, half, &events, &columns));
	events.thread = thread;
	return rt_chunk_beside(whole, &events, &columns, out);
}

static struct rt_error *share_values(struct rt_decoder *decoder, const Rt__Columns *whole,
				     struct rt_block_builder halves[static 2])
{
	RT_CLEANUP(rt_vector_free) rt_column column = {0};
	RT_CLEANUP(rt_value_tables_free) struct rt_value_tables tables = {0};
	RT_TRY(rt_decode_column(decoder, whole->values, &column));
	RT_TRY(rt_value_tables_unpack(column.items, column.count, &tables));
	const uint32_t in_first = (uint32_t)(halves[0].columns.events - halves[0].events_before);
	RT_TRY(rt_value_tables_select(&tables, 0, in_first, &halves[0].values));
	return rt_value_tables_select(&tables, in_first, UINT32_MAX, &halves[1].values);
}

struct rt_error *rt_chunk_cut(struct rt_cutter *cutter, const struct rt_chunk *block,
			      uint64_t ticks, bool is_fast, struct rt_chunk *halves[static 2])
{
	if (!cutter->encoder)
		RT_TRY(rt_block_encoder_new(&cutter->encoder));
	RT_CLEANUP(rt_message_free_at) ProtobufCMessage *events = NULL;
	RT_CLEANUP(rt_message_free_at) ProtobufCMessage *columns = NULL;
	RT_TRY(unpack(block, block->events_at, block->columns_at, &rt__events__descriptor,
		      &events));
	RT_TRY(unpack(block, block->columns_at, block->size, &rt__columns__descriptor, &columns));
	RT_TRY(rt_replay_begin(&cutter->replay, (Rt__Events *)events, (Rt__Columns *)columns));

	struct rt_block_builder built[2] = {0};
	struct rt_error *err = rt_block_cut(&cutter->replay, ticks, is_fast, built);
	if (!err)
		err = share_values(&cutter->replay.decoder, (Rt__Columns *)columns, built);
	for (size_t i = 0; i < RT_COUNT(built); i++) {
		if (!err)
			err = encode_half(cutter->encoder, block, ((Rt__Events *)events)->thread,
					  &built[i], &halves[i]);
		rt_block_release(&built[i]);
	}
	return err;
}

void rt_cutter_free(struct rt_cutter *cutter)
{
	rt_replay_free(&cutter->replay);
	if (cutter->encoder)
		rt_block_encoder_free(cutter->encoder);
}
