#include "trace/write/block_builder.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
	LEAST_CAPACITY = 64
};

void rt_block_begin(struct rt_block_builder *builder)
{
	builder->start_ticks = builder->columns.ticks;
	builder->events_before = builder->columns.events;
	builder->untimed_before = builder->columns.untimed;
	builder->stalled_before = builder->stalled;
	builder->opening_stack.count = builder->opening_untimed.count = 0;
	builder->depth = 0;
	builder->innermost = (struct rt_open_frame){0};
}

struct rt_error *rt_block_add_open_frame(struct rt_block_builder *builder,
					 const struct rt_open_frame *frame)
{
	const struct rt_open_frame *outer = &builder->innermost;
	const uint64_t fields[] = {
		frame->callee,
		frame->origin,
		frame->ticks - outer->ticks,
		frame->events - outer->events,
		frame->stalled - outer->stalled,
		frame->earlier_ticks,
		frame->earlier_events,
	};
	builder->innermost = *frame;
	builder->depth++;
	return rt_column_add_varints(&builder->opening_stack, fields, RT_COUNT(fields));
}

struct rt_error *rt_block_add_open_untimed(struct rt_block_builder *builder, uint64_t untimed)
{
	return rt_column_add_varints(&builder->opening_untimed, &untimed, 1);
}

struct rt_error *rt_block_reserve(struct rt_block_builder *builder, size_t more)
{
	struct rt_op_columns *columns = &builder->columns;
	if (columns->count + more <= builder->capacity)
		return NULL;
	size_t wanted = MAX(columns->count + more, LEAST_CAPACITY);
	size_t ops = builder->capacity, deltas = ops;
	RT_TRY(rt_vector_grow((void *)&columns->ops, &ops, wanted, sizeof(*columns->ops)));
	RT_TRY(rt_vector_grow((void *)&columns->deltas, &deltas, wanted, sizeof(*columns->deltas)));
	builder->capacity = ops;
	return NULL;
}

struct rt_error *rt_block_add(struct rt_block_builder *builder, uint32_t op, uint64_t ticks,
			      const uint64_t *details, size_t detail_count)
{
	RT_TRY(rt_block_reserve(builder, 1));
	if (rt_op_has_details(op)) {
		RT_TRY(rt_column_add_varints(&builder->details, &(uint64_t){detail_count}, 1));
		RT_TRY(rt_column_add_varints(&builder->details, details, detail_count));
	}
	struct rt_op_columns *columns = &builder->columns;
	uint64_t delta = MAX(ticks, columns->ticks) - columns->ticks;
	if (delta >= UINT32_MAX)
		RT_TRY(RT_VECTOR_PUSH(&builder->huge_deltas, delta));
	columns->ops[columns->count] = op;
	columns->deltas[columns->count++] = (uint32_t)MIN(delta, UINT32_MAX);
	columns->ticks += delta;
	columns->events += rt_op_is_event(op);
	columns->untimed += rt_op_is_untimed(op, detail_count ? details[0] : 0);
	if (op == RT_OP_STALL && detail_count)
		builder->stalled += details[0];
	return NULL;
}

size_t rt_block_footprint(const struct rt_block_builder *builder)
{
	const struct rt_op_columns *columns = &builder->columns;
	return builder->capacity * (sizeof(*columns->ops) + sizeof(*columns->deltas)) +
	       builder->details.capacity + builder->opening_stack.capacity +
	       builder->opening_untimed.capacity + builder->values.bytes;
}

void rt_block_release(struct rt_block_builder *builder)
{
	struct rt_op_columns *columns = &builder->columns;
	free(columns->ops);
	free(columns->deltas);
	rt_vector_free(&builder->huge_deltas);
	*columns = (struct rt_op_columns){
		.ticks = columns->ticks, .events = columns->events, .untimed = columns->untimed};
	builder->capacity = 0;
	rt_vector_free(&builder->details);
	rt_vector_free(&builder->opening_stack);
	rt_vector_free(&builder->opening_untimed);
	rt_value_tables_free(&builder->values);
}
