/* Decodes parts, and lists what they refer to. Sweeps of different parts can run at once. */
#pragma once

#include "instrument/plan/code_readers.h"
#include "instrument/plan/references.h"

/* Set the first two fields, and zero the rest. */
struct rt_sweep {
	struct rt_part *parts;
	size_t part_count;
	/* The parts point into these. */
	RT_VECTOR(struct rt_instruction) instructions;
	/* To code, and to what may be jump tables. */
	rt_references references, tables;
	rt_taken_addresses taken;
};

RT_MUST_CHECK struct rt_error *rt_sweep_run(struct rt_sweep *sweep, const struct rt_code *code,
					    struct rt_x86_decoder *decoder);
void rt_sweep_free(struct rt_sweep *sweep);
