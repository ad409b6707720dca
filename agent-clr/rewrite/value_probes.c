#include "agent-clr/rewrite/value_probes.h"

#include "agent-native/managed/managed_values.h"

enum {
	LANE_BITS = 8 * RT_LANE_BYTES,
};

/* As the runtime lays one out. */
struct string {
	const void *type;
	uint32_t length;
	uint16_t units[];
};

static void record_string(const struct string *string, uint64_t method)
{
	rt_managed_text(string ? string->units : NULL, string ? string->length : 0, method);
}

static uint64_t bytes_at(const void *address, size_t size)
{
	uint64_t bytes = 0;
	memcpy(&bytes, address, size <= sizeof(bytes) ? size : 0);
	return bytes;
}

struct run {
	struct rt_probe_writer *writer;
	enum rt_value_part part;
	const struct rt_method_value *values;
	struct lane {
		uint8_t value, half;
	} lanes[2 * RT_MAX_VALUES];
	uint32_t lane_count;
};

static void put_load(const struct run *run, uint32_t index, bool of_address)
{
	const struct rt_probe_plan *plan = run->writer->plan;
	if (run->part == RT_RESULT)
		rt_put(run->writer, of_address ? RT_IL_LDLOCA : RT_IL_LDLOC, plan->result_local);
	else
		rt_put(run->writer, of_address ? RT_IL_LDARGA : RT_IL_LDARG,
		       plan->method->values->has_this + index);
}

/* Pushes an int64. */
static void put_bits(const struct run *run, uint32_t index)
{
	static const uint16_t loads[] = {[1] = RT_IL_LDIND_U1,
					 [2] = RT_IL_LDIND_U2,
					 [4] = RT_IL_LDIND_U4,
					 [8] = RT_IL_LDIND_I8};
	struct rt_probe_writer *writer = run->writer;
	const struct rt_method_value *value = &run->values[index];
	put_load(run, index, value->needs_address || value->is_generic);
	if (value->is_generic) {
		rt_put(writer, RT_IL_CONV_U, 0);
		rt_put(writer, RT_IL_SIZEOF, writer->plan->value_types[run->part][index]);
		rt_put(writer, RT_IL_CONV_U, 0);
		rt_put_quick_call(writer, writer->tokens->quick_helper, bytes_at);
	} else if (value->needs_address) {
		rt_put(writer, loads[value->size], 0);
	} else if (value->kind == RT_VALUE_OBJECT) {
		rt_put(writer, RT_IL_LDNULL, 0);
		rt_put(writer, RT_IL_CGT_UN, 0);
	} else if (value->kind == RT_VALUE_POINTER) {
		rt_put(writer, RT_IL_CONV_U, 0);
	}
	rt_put(writer, RT_IL_CONV_U8, 0);
}

/* Pushes an int64 with nothing above the lane. */
static void put_lane(const struct run *run, uint32_t lane)
{
	if (lane >= run->lane_count) {
		rt_put(run->writer, RT_IL_LDC_I8, 0);
		return;
	}
	put_bits(run, run->lanes[lane].value);
	if (run->lanes[lane].half) {
		rt_put(run->writer, RT_IL_LDC_I4, LANE_BITS);
		rt_put(run->writer, RT_IL_SHR_UN, 0);
	} else {
		rt_put(run->writer, RT_IL_CONV_U4, 0);
		rt_put(run->writer, RT_IL_CONV_U8, 0);
	}
}

static void put_method(const struct run *run, bool begins_run)
{
	rt_put_number(run->writer);
	rt_put(run->writer, RT_IL_CONV_U8, 0);
	rt_put(run->writer, RT_IL_LDC_I8,
	       (run->part == RT_RESULT ? RT_OF_RESULT : 0) | (begins_run ? RT_BEGINS_RUN : 0));
	rt_put(run->writer, RT_IL_OR, 0);
	rt_put(run->writer, RT_IL_CONV_U, 0);
}

static void put_note_arguments(const struct run *run, uint32_t first)
{
	if (first + 1 < run->lane_count && run->lanes[first + 1].half) {
		put_bits(run, run->lanes[first].value);
	} else {
		put_lane(run, first);
		put_lane(run, first + 1);
		rt_put(run->writer, RT_IL_LDC_I4, LANE_BITS);
		rt_put(run->writer, RT_IL_SHL, 0);
		rt_put(run->writer, RT_IL_OR, 0);
	}
	rt_put(run->writer, RT_IL_CONV_U, 0);
	put_lane(run, first + 2);
	rt_put(run->writer, RT_IL_CONV_U, 0);
	put_method(run, !first);
}

static void put_note(const struct run *run, uint32_t first)
{
	struct rt_probe_writer *writer = run->writer;
	put_note_arguments(run, first);
	rt_put_quick_call(writer, writer->tokens->quick_lanes, rt_managed_lanes);
	uint8_t *done = rt_put_branch(writer, RT_IL_BRFALSE);
	put_note_arguments(run, first);
	rt_put_slow_call(writer, writer->tokens->slow_lanes, rt_managed_lanes_slowly);
	rt_put(writer, RT_IL_POP, 0);
	rt_land(writer, done);
}

/* The string is pinned while native code reads it. */
static void put_text(const struct run *run, uint32_t index)
{
	struct rt_probe_writer *writer = run->writer;
	put_load(run, index, false);
	rt_put(writer, RT_IL_STLOC, writer->plan->pinned_local);
	rt_put(writer, RT_IL_LDLOC, writer->plan->pinned_local);
	rt_put(writer, RT_IL_CONV_U, 0);
	put_method(run, false);
	rt_put_slow_call(writer, writer->tokens->slow_helper, record_string);
	rt_put(writer, RT_IL_POP, 0);
	rt_put(writer, RT_IL_LDNULL, 0);
	rt_put(writer, RT_IL_STLOC, writer->plan->pinned_local);
}

void rt_put_values(struct rt_probe_writer *writer, enum rt_value_part part)
{
	const struct rt_method_values *values = writer->plan->method->values;
	if (!values || !values->counts[part])
		return;
	struct run run = {.writer = writer, .part = part, .values = values->parts[part]};
	for (uint32_t i = 0; i < values->counts[part]; i++) {
		for (uint32_t half = 0; half < rt_method_value_lanes(&run.values[i]); half++)
			run.lanes[run.lane_count++] = (struct lane){i, half};
	}
	for (uint32_t note = 0; note < rt_notes_for(run.lane_count); note++)
		put_note(&run, note * RT_NOTE_LANES);
	for (uint32_t i = 0; i < values->counts[part]; i++) {
		if (rt_value_has_text(run.values[i].kind))
			put_text(&run, i);
	}
}
