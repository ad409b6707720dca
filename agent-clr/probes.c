#include "agent-clr/probes.h"

#include <stdlib.h>

#include "agent-clr/callers.h"
#include "agent-clr/exceptions.h"
#include "agent-clr/il/opcodes.h"
#include "agent-clr/runtime.h"
#include "agent-native/managed.h"

enum {
	DUP = 0x25,
	BRFALSE = 0x39,
	BRTRUE = 0x3a,
	LDIND_U4 = 0x4b,
	LDIND_I = 0x4d,
	ADD = 0x58,
	MKREFANY = 0xc6,
	CONV_U = 0xe0,
	LDLOCA = 0xfe0d,
};

enum {
	MAX_STACK = 5,
	/* Bounds on the size of all the snippets together. */
	ROOM = 512,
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

struct writer {
	const struct rt_probe_plan *plan;
	const struct rt_probe_tokens *tokens;
	uint8_t *start, *at;
};

static void put(struct writer *writer, uint16_t opcode, uint64_t operand)
{
	struct rt_il_form form = rt_il_form_of(opcode);
	if (form.opcode_size == 2)
		*writer->at++ = RT_IL_ESCAPE;
	*writer->at++ = (uint8_t)opcode;
	for (size_t i = 0; i < form.operand_size; i++, operand >>= 8)
		*writer->at++ = (uint8_t)operand;
}

/* Gives what land() takes, once the target is reached. */
static uint8_t *put_branch(struct writer *writer, uint16_t opcode)
{
	put(writer, opcode, 0);
	return writer->at;
}

static void land(const struct writer *writer, uint8_t *branch_end)
{
	int32_t distance = (int32_t)(writer->at - branch_end);
	memcpy(branch_end - sizeof(distance), &distance, sizeof(distance));
}

static void put_address(struct writer *writer, const void *address)
{
	put(writer, RT_IL_LDC_I8, (uintptr_t)address);
	put(writer, RT_IL_CONV_I, 0);
}

static void put_quick_call(struct writer *writer, uint32_t signature, const void *function)
{
	put_address(writer, function);
	put(writer, RT_IL_CALLI, signature);
}

/* Takes two native ints and gives one. A function that has fewer ignores the rest. */
static void put_slow_call(struct writer *writer, const void *function)
{
	put(writer, RT_IL_LDC_I4_0, 0);
	put_address(writer, function);
	put(writer, RT_IL_CALLI, writer->tokens->slow_helper);
}

/*
 * A TypedReference holds a type's handle in its second word. Unlike ldtoken, making one calls no
 * managed code, which could be traced or trimmed away, and allocates nothing.
 */
static void put_type_handle(struct writer *writer, uint32_t type)
{
	put(writer, RT_IL_LDC_I4_0, 0);
	put(writer, CONV_U, 0);
	put(writer, MKREFANY, type);
	put(writer, RT_IL_STLOC, writer->plan->reference_local);
	put(writer, LDLOCA, writer->plan->reference_local);
	put(writer, RT_IL_LDC_I4, sizeof(void *));
	put(writer, ADD, 0);
	put(writer, LDIND_I, 0);
}

/* The filter has no use for its local yet. An object starts with its type's handle. */
static void put_saving_of_object_type(struct writer *writer)
{
	put_address(writer, (void *)RT_NO_TYPE);
	put(writer, RT_IL_STLOC, writer->plan->exception_local);
	put(writer, RT_IL_LDARG, 0);
	uint8_t *is_null = put_branch(writer, BRFALSE);
	put(writer, RT_IL_LDARG, 0);
	put(writer, LDIND_I, 0);
	put(writer, RT_IL_STLOC, writer->plan->exception_local);
	land(writer, is_null);
}

static void put_key(struct writer *writer, uint32_t level)
{
	if (writer->plan->method->is_known_by_object)
		put(writer, RT_IL_LDLOC, writer->plan->exception_local);
	else
		put_type_handle(writer, writer->plan->type_parameters[level]);
}

static void put_instance_lookup(struct writer *writer)
{
	const struct rt_probe_plan *plan = writer->plan;
	const struct rt_instance_tree *tree = &plan->method->instances;
	if (plan->method->is_known_by_object)
		put_saving_of_object_type(writer);
	put_address(writer, &tree->root);
	for (uint32_t i = 0; i < tree->levels; i++) {
		put_key(writer, i);
		put_quick_call(writer, writer->tokens->quick_helper, rt_instance_find);
	}
	put(writer, DUP, 0);
	uint8_t *found = put_branch(writer, BRTRUE);
	put(writer, RT_IL_POP, 0);
	put_address(writer, &tree->root);
	for (uint32_t i = 0; i < tree->levels; i++) {
		put_key(writer, i);
		put_slow_call(writer, rt_instance_add);
	}
	land(writer, found);
	put(writer, LDIND_U4, 0);
	put(writer, RT_IL_STLOC, plan->number_local);
}

static void put_number(struct writer *writer)
{
	const struct rt_instance_tree *tree = &writer->plan->method->instances;
	if (tree->levels)
		put(writer, RT_IL_LDLOC, writer->plan->number_local);
	else
		put(writer, RT_IL_LDC_I4, tree->root.number);
}

static void put_helper_arguments(struct writer *writer)
{
	put_number(writer);
	put(writer, CONV_U, 0);
	put_address(writer, &writer->plan->method->definition);
}

static void put_probe(struct writer *writer, const void *quick, const void *slow)
{
	if (writer->plan->is_unguarded) {
		put_helper_arguments(writer);
		put_quick_call(writer, writer->tokens->quick_helper, quick);
	} else {
		put_number(writer);
		put_quick_call(writer, writer->tokens->quick_probe, quick);
	}
	uint8_t *done = put_branch(writer, BRFALSE);
	put_helper_arguments(writer);
	put_slow_call(writer, slow);
	put(writer, RT_IL_POP, 0);
	land(writer, done);
}

static struct rt_il_snippet end_snippet(struct writer *writer)
{
	struct rt_il_snippet snippet = {writer->start, writer->at - writer->start, MAX_STACK};
	writer->start = writer->at;
	return snippet;
}

static void write_unguarded(struct writer *writer, struct rt_il_probes *out)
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
static void write_guarded(struct writer *writer, struct rt_il_probes *out)
{
	put_probe(writer, rt_managed_enter, rt_enter_slowly);
	out->on_enter = end_snippet(writer);
	put_probe(writer, rt_managed_leave, rt_managed_leave_slowly);
	out->on_leave = end_snippet(writer);

	put(writer, RT_IL_LDC_I4_0, 0);
	put_quick_call(writer, writer->tokens->quick_probe, is_stack_deep);
	out->is_deep = end_snippet(writer);

	/* An object starts with its type's handle. */
	put(writer, LDIND_I, 0);
	put(writer, RT_IL_STLOC, writer->plan->exception_local);
	out->filter = end_snippet(writer);

	put_number(writer);
	put(writer, CONV_U, 0);
	put(writer, RT_IL_LDLOC, writer->plan->exception_local);
	put_slow_call(writer, rt_leave_by_exception);
	put(writer, RT_IL_POP, 0);
	out->on_exception = end_snippet(writer);
}

uint8_t *rt_probes_write(const struct rt_probe_plan *plan, struct rt_il_probes *out)
{
	size_t levels = plan->method->instances.levels;
	uint8_t *code = malloc(ROOM + levels * ROOM_FOR_A_TYPE);
	if (!code)
		return NULL;
	struct writer writer = {plan, &plan->method->assembly->tokens, code, code};
	if (levels)
		put_instance_lookup(&writer);
	if (plan->is_unguarded)
		write_unguarded(&writer, out);
	else
		write_guarded(&writer, out);
	return code;
}
