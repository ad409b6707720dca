#include "agent-clr/rewrite/async_probes.h"

#include <stdlib.h>

#include "agent-clr/exceptions.h"
#include "agent-clr/il/encoding.h"
#include "agent-clr/il/surround.h"

enum {
	MAX_STACK = 4,
};

/* The filter has no use for its local where these run, so a note's second argument waits there. */
static uint16_t argument_local(const struct rt_probe_writer *writer)
{
	return writer->plan->exception_local;
}

/* It is 0 for a struct that has yet to be boxed. */
static void put_saving_of_identity(struct rt_probe_writer *writer)
{
	const struct rt_async_shape *shape = &writer->plan->async;
	rt_put(writer, RT_IL_LDARG, 0);
	if (!shape->is_class) {
		rt_put(writer, RT_IL_LDFLDA, shape->builder_field);
		rt_put(writer, RT_IL_LDC_I4, shape->box_offset);
		rt_put(writer, RT_IL_ADD, 0);
		rt_put(writer, RT_IL_LDIND_REF, 0);
	}
	rt_put(writer, RT_IL_CALL, writer->tokens->identity);
	rt_put(writer, RT_IL_CONV_U, 0);
	rt_put(writer, RT_IL_STLOC, argument_local(writer));
}

static void put_arguments(struct rt_probe_writer *writer, uint64_t subject)
{
	rt_put_number(writer);
	rt_put(writer, RT_IL_CONV_U8, 0);
	rt_put(writer, RT_IL_LDC_I8, subject);
	rt_put(writer, RT_IL_OR, 0);
	rt_put(writer, RT_IL_CONV_U, 0);
	rt_put(writer, RT_IL_LDLOC, argument_local(writer));
}

static void put_slow_note(struct rt_probe_writer *writer, uint64_t subject, const void *function)
{
	put_arguments(writer, subject);
	rt_put_slow_call(writer, writer->tokens->slow_helper, function);
	rt_put(writer, RT_IL_POP, 0);
}

static void put_note(struct rt_probe_writer *writer, enum rt_record_kind kind, uint32_t detail)
{
	put_arguments(writer, rt_async_subject(kind, detail));
	rt_put_quick_call(writer, writer->tokens->quick_helper, rt_managed_async_note);
	uint8_t *done = rt_put_branch(writer, RT_IL_BRFALSE);
	put_slow_note(writer, rt_async_subject(kind, detail), rt_managed_async_note_slowly);
	rt_land(writer, done);
}

/* States from 0 up are awaits. Those below are a start, or the yields of an async iterator. */
void rt_put_async_resume(struct rt_probe_writer *writer)
{
	if (!writer->plan->async.await_count)
		return;
	rt_put(writer, RT_IL_LDARG, 0);
	rt_put(writer, RT_IL_LDFLD, writer->plan->async.state_field);
	rt_put(writer, RT_IL_LDC_I4_0, 0);
	uint8_t *starts = rt_put_branch(writer, RT_IL_BLT);
	put_saving_of_identity(writer);
	put_note(writer, RT_NOTE_ASYNC_RESUME, 0);
	rt_land(writer, starts);
}

static void note_throw(uint64_t subject, rt_class_id type)
{
	rt_managed_async_note_slowly(subject, rt_exception_number(type));
}

static void put_before(struct rt_probe_writer *writer, const struct rt_async_step *step)
{
	if (step->kind == RT_STEP_AWAIT) {
		put_saving_of_identity(writer);
		put_note(writer, RT_NOTE_ASYNC_AWAIT, step->await);
	} else if (step->kind == RT_STEP_RETURN) {
		rt_put_address(writer, NULL);
		rt_put(writer, RT_IL_STLOC, argument_local(writer));
		put_note(writer, RT_NOTE_ASYNC_DONE, 0);
	} else {
		/* The exception is on the stack, and an object starts with its type's handle. */
		rt_put(writer, RT_IL_DUP, 0);
		rt_put(writer, RT_IL_LDIND_I, 0);
		rt_put(writer, RT_IL_STLOC, argument_local(writer));
		put_slow_note(writer, rt_async_subject(RT_NOTE_ASYNC_DONE, RT_ASYNC_THREW),
			      note_throw);
	}
}

/* The box may be running on another thread by now, but a first slice has its own copy. */
static void put_after(struct rt_probe_writer *writer, const struct rt_async_step *step)
{
	if (step->kind != RT_STEP_AWAIT || writer->plan->async.is_class)
		return;
	rt_put(writer, RT_IL_LDLOC, argument_local(writer));
	uint8_t *was_boxed = rt_put_branch(writer, RT_IL_BRTRUE);
	put_saving_of_identity(writer);
	put_note(writer, RT_NOTE_ASYNC_BOXED, 0);
	rt_land(writer, was_boxed);
}

const char *rt_add_async_probes(const struct rt_probe_plan *plan, struct rt_il_body *body)
{
	const uint32_t count = plan->async.step_count;
	uint8_t *code = calloc(count, 2 * (size_t)RT_ROOM_FOR_AN_ASYNC_NOTE);
	struct rt_il_surrounding *surroundings = calloc(count, sizeof(*surroundings));
	const char *failure = code && surroundings ? NULL : RT_IL_OUT_OF_MEMORY;
	struct rt_probe_writer writer = {plan, &plan->method->assembly->tokens, code, code};
	for (uint32_t i = 0; i < count && !failure; i++) {
		surroundings[i].index = plan->async.steps[i].index;
		put_before(&writer, &plan->async.steps[i]);
		surroundings[i].before = rt_end_snippet(&writer, MAX_STACK);
		put_after(&writer, &plan->async.steps[i]);
		surroundings[i].after = rt_end_snippet(&writer, MAX_STACK);
	}
	if (!failure)
		failure = rt_il_surround(body, surroundings, count);
	free(code);
	free(surroundings);
	return failure;
}
