#include "trace/values.h"

#include <sys/param.h>

#include "base/map.h"
#include "trace/decoder.h"

enum {
	/* Enough for the blocks of a hundred threads that take turns. */
	MOST_CACHED_BYTES = 64 << 20
};

/* An RT_OP_VALUES: how many of the block's events precede it, and where its details are. */
struct mark {
	uint32_t events, offset;
};

struct indexed_block {
	RT_VECTOR(struct mark) marks;
	rt_column details;
};

struct rt_value_cache {
	struct rt_decoder decoder;
	/* From one more than a block's place to its indexed_block. */
	struct rt_map blocks;
	size_t bytes;
	struct rt_call_values found;
};

struct rt_error *rt_value_cache_new(struct rt_value_cache **out)
{
	*out = calloc(1, sizeof(**out));
	return *out ? NULL : rt_error_no_memory();
}

static void forget_blocks(struct rt_value_cache *cache)
{
	for (size_t i = 0; i < cache->blocks.capacity; i++) {
		struct indexed_block *block =
			(struct indexed_block *)cache->blocks.entries[i].value;
		if (!cache->blocks.entries[i].key || !block)
			continue;
		rt_vector_free(&block->marks);
		rt_vector_free(&block->details);
		free(block);
	}
	rt_map_free(&cache->blocks);
	cache->bytes = 0;
}

void rt_value_cache_free(struct rt_value_cache *cache)
{
	if (!cache)
		return;
	forget_blocks(cache);
	rt_decoder_free(&cache->decoder);
	for (size_t part = 0; part < RT_VALUE_PARTS; part++)
		rt_vector_free(&cache->found.parts[part]);
	free(cache);
}

static struct rt_error *index_block(struct rt_decoder *decoder, struct indexed_block *out)
{
	struct rt_varints details = rt_varints_of(&decoder->details);
	uint32_t events = 0;
	for (size_t i = 0; i < decoder->deltas.count; i++) {
		uint32_t op =
			rt_op_at(decoder->ops.items + (i * decoder->op_width), decoder->op_width);
		events += rt_op_is_event(op);
		if (op == RT_OP_VALUES)
			RT_TRY(RT_VECTOR_PUSH(
				&out->marks,
				(struct mark){events, details.at - decoder->details.items}));
		if (rt_op_has_details(op))
			rt_next_details(&details, (uint64_t[RT_KNOWN_DETAILS]){0});
	}
	out->details = decoder->details;
	decoder->details = (rt_column){0};
	return NULL;
}

static struct rt_error *find_block(const struct rt_trace *trace, size_t place,
				   const struct indexed_block **out)
{
	struct rt_value_cache *cache = trace->value_cache;
	if (cache->bytes > MOST_CACHED_BYTES)
		forget_blocks(cache);
	uint64_t *known = rt_map_at(&cache->blocks, place + 1);
	*out = known ? (const struct indexed_block *)*known : NULL;
	if (*out)
		return NULL;
	struct indexed_block *block = known ? calloc(1, sizeof(*block)) : NULL;
	if (!block)
		return rt_error_no_memory();
	*known = (uintptr_t)block;
	*out = block;
	struct rt_error *err = rt_decode_block(&cache->decoder, trace, &trace->blocks.items[place])
				       ?: index_block(&cache->decoder, block);
	rt_frame_reader_close(&cache->decoder.reader);
	cache->bytes += sizeof(*block) + block->details.capacity +
			(block->marks.capacity * sizeof(struct mark));
	if (!err || rt_error_code(err) != RT_BYTES_DAMAGED)
		return err;
	rt_error_free(err);
	return NULL;
}

/* The details of one op. */
struct lanes {
	struct rt_varints varints;
	uint64_t left;
};

static uint64_t next_detail(struct lanes *lanes)
{
	if (!lanes->left) {
		lanes->varints.overrun = true;
		return 0;
	}
	lanes->left--;
	return rt_next_varint(&lanes->varints);
}

/* A block may end between an event and its values. `out->left` stays 0 if there are none. */
static struct rt_error *find_details(const struct rt_trace *trace, uint32_t thread, uint64_t event,
				     struct lanes *out)
{
	const struct rt_trace_block *blocks = trace->blocks.items;
	size_t place = RT_BISECT(i, trace->blocks.count,
				 blocks[i].thread < thread ||
					 (blocks[i].thread == thread &&
					  blocks[i].events_before + blocks[i].event_count < event));
	for (; place < trace->blocks.count && blocks[place].thread == thread &&
	       blocks[place].events_before <= event;
	     place++) {
		const struct indexed_block *block;
		RT_TRY(find_block(trace, place, &block));
		const struct mark *marks = block->marks.items;
		uint64_t within = event - blocks[place].events_before;
		size_t at = RT_BISECT(i, block->marks.count, marks[i].events < within);
		if (at == block->marks.count || marks[at].events != within)
			continue;
		out->varints = rt_varints_of(&block->details);
		out->varints.at += marks[at].offset;
		out->left = rt_next_varint(&out->varints);
		break;
	}
	return NULL;
}

static void read_bytes(struct lanes *lanes, void *out, uint32_t size)
{
	for (uint32_t at = 0; at < size; at += RT_LANE_BYTES) {
		uint32_t lane = (uint32_t)next_detail(lanes);
		memcpy((char *)out + at, &lane, MIN(RT_LANE_BYTES, size - at));
	}
}

static void read_values(struct lanes *lanes, struct rt_value *values, size_t count)
{
	uint64_t known = next_detail(lanes);
	for (size_t i = 0; i < count; i++) {
		values[i].is_known = known >> i & 1 && values[i].parameter->kind != RT_VALUE_OPAQUE;
		if (values[i].is_known)
			read_bytes(lanes, values[i].words, values[i].parameter->size);
		/* Of a kind from a later version, whose size is not known. */
		else if (known >> i & 1)
			lanes->varints.overrun = true;
	}
	for (struct rt_value *value = values; value < values + count; value++) {
		if (!value->is_known || !rt_value_has_text(value->parameter->kind))
			continue;
		uint64_t head = next_detail(lanes);
		lanes->varints.overrun |= head / RT_TEXT_STATES > sizeof(value->text);
		value->text_state = head % RT_TEXT_STATES;
		value->text_bytes = MIN(head / RT_TEXT_STATES, sizeof(value->text));
		read_bytes(lanes, value->text, value->text_bytes);
	}
	for (size_t i = 0; i < count; i++)
		values[i].is_known &= !lanes->varints.overrun;
}

struct rt_error *rt_trace_values(const struct rt_trace *trace, uint32_t thread, uint32_t function,
				 struct rt_call_events events, const struct rt_call_values **out)
{
	uint32_t typed = trace->functions.items[function].typed;
	*out = typed ? &trace->value_cache->found : NULL;
	const struct rt_trace_process *process = rt_trace_process_of(trace, thread);
	for (size_t part = 0; typed && part < RT_VALUE_PARTS; part++) {
		const rt_parameters *parameters = &trace->signatures.items[typed - 1].parts[part];
		__auto_type values = &trace->value_cache->found.parts[part];
		values->count = 0;
		RT_VECTOR_EACH (parameter, parameters)
			RT_TRY(RT_VECTOR_PUSH(values, (struct rt_value){.parameter = parameter}));
		uint64_t event = part == RT_ARGUMENTS ? events.entry : events.exit;
		struct lanes lanes = {0};
		if (event && values->count)
			RT_TRY(find_details(trace, thread, event, &lanes));
		uint64_t id = next_detail(&lanes);
		if (id < process->functions.count && process->functions.items[id] == function)
			read_values(&lanes, values->items, MIN(values->count, RT_MAX_VALUES));
	}
	return NULL;
}
