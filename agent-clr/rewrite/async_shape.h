/* Recognizes, by their IL, the two methods that C# and Visual Basic make of an async one. */
#pragma once

#include "agent-clr/metadata.h"
#include "agent-native/managed/managed_async.h"

enum rt_async_step_kind {
	RT_STEP_AWAIT,
	RT_STEP_RETURN,
	RT_STEP_THROW,
};

/* A call by which a machine suspends itself or ends. */
struct rt_async_step {
	uint32_t index;
	enum rt_async_step_kind kind;
	/* Its place in `awaits`. */
	uint32_t await;
};

/* Zeroed, it is that of any other method. */
struct rt_async_shape {
	/* RT_ASYNC_STARTER or RT_ASYNC_MACHINE. */
	uint32_t role;
	/* A TypeDef, which the two share. */
	uint32_t machine_type;
	/* The rest is a machine's. Tokens, for its own IL. */
	uint32_t state_field, builder_field;
	/* If it is a struct, the box that it will move to is at this offset in its builder. */
	bool is_class;
	uint32_t box_offset;
	struct rt_async_step *steps;
	struct rt_managed_await *awaits;
	uint32_t step_count, await_count;
};

/* A method with a builder that is not the runtime's own gets the zeroed shape. */
struct rt_async_shape rt_async_shape_of(struct rt_import *import, const struct rt_il_body *body);
void rt_async_shape_free(struct rt_async_shape *shape);
