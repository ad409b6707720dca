#include "agent-clr/rewrite/probes.h"

#include <stdlib.h>

#include "agent-clr/callers.h"
#include "agent-clr/exceptions.h"
#include "agent-clr/rewrite/async_probes.h"
#include "agent-clr/rewrite/value_probes.h"
#include "agent-clr/runtime.h"
#include "agent-native/managed/managed.h"

enum {
	MAX_STACK = 5,
	/* Bounds on the size of all the snippets together. */
	ROOM = 512 + RT_ROOM_FOR_AN_ASYNC_NOTE,
	ROOM_FOR_A_TYPE = 128,
};

/* Tail recursion nests in the tree until its thread has used this much stack. */
enum {
	NESTING_STACK_BYTES = 128 << 10
};

/* The loader's. */
extern void *__libc_stack_end;

/* Any thread but the first has its descriptor at the top of its stack. */
static uint32_t is_stack_deep(void)
{
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);
	return (uintptr_t)pthread_self() - here > NESTING_STACK_BYTES &&
	       (uintptr_t)__libc_stack_end - here > NESTING_STACK_BYTES;
}

/*
 * A TypedReference holds a type's handle in its second word. Unlike ldtoken, making one calls no
 * managed code, which could be traced or trimmed away, and allocates nothing.
 */
static void put_type_handle(struct rt_probe_writer *writer, uint32_t type)
{
	rt_put(writer, RT_IL_LDC_I4_0, 0);
	rt_put(writer, RT_IL_CONV_U, 0);
	rt_put(writer, RT_IL_MKREFANY, type);
	rt_put(writer, RT_IL_STLOC, writer->plan->reference_local);
	rt_put(writer, RT_IL_LDLOCA, writer->plan->reference_local);
	rt_put(writer, RT_IL_LDC_I4, sizeof(void *));
	rt_put(writer, RT_IL_ADD, 0);
	rt_put(writer, RT_IL_LDIND_I, 0);
}

/* The filter has no use for its local yet. An object starts with its type's handle. */
static void put_saving_of_object_type(struct rt_probe_writer *writer)
{
	rt_put_address(writer, (void *)RT_NO_TYPE);
	rt_put(writer, RT_IL_STLOC, writer->plan->exception_local);
	rt_put(writer, RT_IL_LDARG, 0);
	uint8_t *is_null = rt_put_branch(writer, RT_IL_BRFALSE);
	rt_put(writer, RT_IL_LDARG, 0);
	rt_put(writer, RT_IL_LDIND_I, 0);
	rt_put(writer, RT_IL_STLOC, writer->plan->exception_local);
	rt_land(writer, is_null);
}

static void put_key(struct rt_probe_writer *writer, uint32_t level)
{
	if (writer->plan->method->is_known_by_object)
		rt_put(writer, RT_IL_LDLOC, writer->plan->exception_local);
	else
		put_type_handle(writer, writer->plan->type_parameters[level]);
}

static void put_instance_lookup(struct rt_probe_writer *writer)
{
	const struct rt_probe_plan *plan = writer->plan;
	const struct rt_instance_tree *tree = &plan->method->instances;
	if (plan->method->is_known_by_object)
		put_saving_of_object_type(writer);
	rt_put_address(writer, &tree->root);
	for (uint32_t i = 0; i < tree->levels; i++) {
		put_key(writer, i);
		rt_put_quick_call(writer, writer->tokens->quick_helper, rt_instance_find);
	}
	rt_put(writer, RT_IL_DUP, 0);
	uint8_t *found = rt_put_branch(writer, RT_IL_BRTRUE);
	rt_put(writer, RT_IL_POP, 0);
	rt_put_address(writer, &tree->root);
	for (uint32_t i = 0; i < tree->levels; i++) {
		put_key(writer, i);
		rt_put_slow_call(writer, writer->tokens->slow_helper, rt_instance_add);
	}
	rt_land(writer, found);
	rt_put(writer, RT_IL_LDIND_U4, 0);
	rt_put(writer, RT_IL_STLOC, plan->number_local);
}

static void put_helper_arguments(struct rt_probe_writer *writer)
{
	rt_put_number(writer);
	rt_put(writer, RT_IL_CONV_U, 0);
	rt_put_address(writer, &writer->plan->method->definition);
}

static void put_probe(struct rt_probe_writer *writer, const void *quick, const void *slow)
{
	if (writer->plan->is_unguarded) {
		put_helper_arguments(writer);
		rt_put_quick_call(writer, writer->tokens->quick_helper, quick);
	} else {
		rt_put_number(writer);
		rt_put_quick_call(writer, writer->tokens->quick_probe, quick);
	}
	uint8_t *done = rt_put_branch(writer, RT_IL_BRFALSE);
	put_helper_arguments(writer);
	rt_put_slow_call(writer, writer->tokens->slow_helper, slow);
	rt_put(writer, RT_IL_POP, 0);
	rt_land(writer, done);
}

static struct rt_il_snippet end_snippet(struct rt_probe_writer *writer)
{
	return rt_end_snippet(writer,
			      writer->plan->method->values ? RT_VALUE_PROBE_STACK : MAX_STACK);
}

static void write_unguarded(struct rt_probe_writer *writer, struct rt_il_probes *out)
{
	put_probe(writer, rt_unguarded_enter, rt_unguarded_enter_slowly);
	out->on_enter = end_snippet(writer);
	put_probe(writer, rt_unguarded_leave, rt_unguarded_leave_slowly);
	out->on_leave = end_snippet(writer);
}

/*
 * The last exception that the filter saw is the one that unwinds the frame: one that is caught
 * further in never gets to the filter, and one that replaces another gets there later.
 */
static void write_guarded(struct rt_probe_writer *writer, struct rt_il_probes *out)
{
	put_probe(writer, rt_managed_enter, rt_enter_slowly);
	out->on_enter = end_snippet(writer);
	put_probe(writer, rt_managed_leave, rt_managed_leave_slowly);
	out->on_leave = end_snippet(writer);

	rt_put(writer, RT_IL_LDC_I4_0, 0);
	rt_put_quick_call(writer, writer->tokens->quick_probe, is_stack_deep);
	out->is_deep = end_snippet(writer);

	/* An object starts with its type's handle. */
	rt_put(writer, RT_IL_LDIND_I, 0);
	rt_put(writer, RT_IL_STLOC, writer->plan->exception_local);
	out->filter = end_snippet(writer);

	rt_put_number(writer);
	rt_put(writer, RT_IL_CONV_U, 0);
	rt_put(writer, RT_IL_LDLOC, writer->plan->exception_local);
	rt_put_slow_call(writer, writer->tokens->slow_helper, rt_leave_by_exception);
	rt_put(writer, RT_IL_POP, 0);
	out->on_exception = end_snippet(writer);
}

uint8_t *rt_probes_write(const struct rt_probe_plan *plan, struct rt_il_probes *out)
{
	size_t levels = plan->method->instances.levels;
	const struct rt_method_values *values = plan->method->values;
	size_t value_count = values ? values->counts[RT_ARGUMENTS] + 1 : 0;
	uint8_t *code =
		malloc(ROOM + (levels * ROOM_FOR_A_TYPE) + (value_count * RT_ROOM_FOR_A_VALUE));
	if (!code)
		return NULL;
	struct rt_probe_writer writer = {plan, &plan->method->assembly->tokens, code, code};
	rt_put_values(&writer, RT_RESULT);
	out->on_result = end_snippet(&writer);
	if (levels)
		put_instance_lookup(&writer);
	rt_put_values(&writer, RT_ARGUMENTS);
	rt_put_async_resume(&writer);
	if (plan->is_unguarded)
		write_unguarded(&writer, out);
	else
		write_guarded(&writer, out);
	return code;
}
