#include "trace/read/values.h"

#include <sys/param.h>

#include "trace/read/decoder.h"
#include "trace/value_tables.h"

enum {
	/* Enough for the blocks of dozens of threads that take turns. */
	MOST_CACHED_BYTES = 128 << 20
};

/* Where an event's values are: one more than a table's place, or 0; and places in that. */
struct row_place {
	uint32_t table, word, text;
};

struct indexed_block {
	struct rt_value_tables tables;
	/* By the event's number in the block. NULL if none has values. */
	struct row_place *rows;
};

struct rt_value_cache {
	struct rt_decoder decoder;
	rt_column column;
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
		rt_value_tables_free(&block->tables);
		free(block->rows);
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
	rt_vector_free(&cache->column);
	for (size_t part = 0; part < RT_VALUE_PARTS; part++)
		rt_vector_free(&cache->found.parts[part]);
	free(cache);
}

static struct rt_error *index_block(const struct rt_trace *trace,
				    const struct rt_trace_block *block, struct indexed_block *out)
{
	struct rt_value_cache *cache = trace->value_cache;
	RT_CLEANUP(rt_message_free_at) ProtobufCMessage *columns = NULL;
	RT_TRY(rt_read_columns(&cache->decoder, trace, block, &columns));
	RT_TRY(rt_decode_column(&cache->decoder, ((Rt__Columns *)columns)->values, &cache->column));
	RT_TRY(rt_value_tables_unpack(cache->column.items, cache->column.count, &out->tables));
	if (!out->tables.all.count)
		return NULL;
	out->rows = calloc((size_t)block->event_count + 1, sizeof(*out->rows));
	if (!out->rows)
		return rt_error_no_memory();
	cache->bytes += block->event_count * sizeof(*out->rows);
	RT_VECTOR_EACH (table, &out->tables.all) {
		struct row_place place = {table - out->tables.all.items + 1, 0, 0};
		for (; place.word < table->words.count; place.word += table->shape.width) {
			const uint32_t *row = table->words.items + place.word;
			if (*row <= block->event_count)
				out->rows[*row] = place;
			place.text += rt_row_text_bytes(&table->shape, row);
		}
	}
	return NULL;
}

static struct rt_error *find_block(const struct rt_trace *trace, size_t place,
				   const struct indexed_block **out)
{
	struct rt_value_cache *cache = trace->value_cache;
	if (cache->bytes > MOST_CACHED_BYTES && !rt_map_find(&cache->blocks, place + 1))
		forget_blocks(cache);
	uint64_t *known = rt_map_at(&cache->blocks, place + 1);
	if (known && *known) {
		*out = (const struct indexed_block *)*known;
		return NULL;
	}
	struct indexed_block *block = known ? calloc(1, sizeof(*block)) : NULL;
	if (!block)
		return rt_error_no_memory();
	*known = (uintptr_t)block;
	*out = block;
	struct rt_error *err = index_block(trace, &trace->blocks.items[place], block);
	rt_frame_reader_close(&cache->decoder.reader);
	cache->bytes += sizeof(*block) + block->tables.bytes;
	if (!err || rt_error_code(err) != RT_BYTES_DAMAGED)
		return err;
	rt_error_free(err);
	return NULL;
}

struct row {
	/* NULL if there is none. */
	const struct rt_value_shape *shape;
	const uint32_t *words;
	const uint8_t *text;
};

static struct rt_error *find_row(const struct rt_trace *trace, uint32_t thread, uint64_t event,
				 struct row *out)
{
	const struct rt_trace_block *blocks = trace->blocks.items;
	size_t at = RT_BISECT(i, trace->blocks.count,
			      blocks[i].thread < thread ||
				      (blocks[i].thread == thread &&
				       blocks[i].events_before + blocks[i].event_count < event));
	if (at == trace->blocks.count || blocks[at].thread != thread ||
	    event - blocks[at].events_before - 1 >= blocks[at].event_count)
		return NULL;
	const struct indexed_block *block;
	RT_TRY(find_block(trace, at, &block));
	const struct row_place *place =
		block->rows ? &block->rows[event - blocks[at].events_before] : NULL;
	if (!place || !place->table)
		return NULL;
	const struct rt_value_table *table = &block->tables.all.items[place->table - 1];
	*out = (struct row){&table->shape, table->words.items + place->word,
			    table->text.items + place->text};
	return NULL;
}

/* False if the row is not what the signature would have, as with a kind from a later version. */
static bool read_values(struct row row, struct rt_value *values, size_t count)
{
	const uint32_t *lane = row.words + 1, *end = row.words + row.shape->width;
	const uint32_t *head = end - row.shape->texts, *lanes_end = head;
	for (size_t i = 0; i < count; i++) {
		struct rt_value *value = &values[i];
		const struct rt_parameter *parameter = value->parameter;
		value->is_known = row.shape->known >> i & 1;
		if (!value->is_known)
			continue;
		if (parameter->kind == RT_VALUE_OPAQUE ||
		    lanes_end - lane < rt_lanes_for(parameter->size))
			return false;
		memcpy(value->words, lane, parameter->size);
		lane += rt_lanes_for(parameter->size);
		if (!rt_value_has_text(parameter->kind))
			continue;
		if (head == end || *head / RT_TEXT_STATES > sizeof(value->text))
			return false;
		value->text_state = *head % RT_TEXT_STATES;
		value->text_bytes = *head++ / RT_TEXT_STATES;
		memcpy(value->text, row.text, value->text_bytes);
		row.text += value->text_bytes;
	}
	return lane == lanes_end && head == end;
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
		struct row row = {0};
		if (event && values->count)
			RT_TRY(find_row(trace, thread, event, &row));
		if (row.shape && row.shape->function < process->functions.count &&
		    process->functions.items[row.shape->function] == function &&
		    read_values(row, values->items, MIN(values->count, RT_MAX_VALUES)))
			continue;
		RT_VECTOR_EACH (value, values)
			value->is_known = false;
	}
	return NULL;
}
