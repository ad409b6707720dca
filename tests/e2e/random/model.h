/*
 * A random program. A function calls only earlier ones and no step depends on data, so each
 * function always ends in the same way, and the tree is known without running anything.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "e2e/harness/toolchain.h"

enum {
	RT_MODEL_FUNCTIONS = 16,
	RT_MODEL_STEPS = 4
};

enum rt_ending {
	RT_RETURNS,
	RT_THROWS,
	RT_JUMPS
};

/* How a step reaches its callee. */
enum rt_route {
	RT_BY_NAME,
	/* A real call, even of a function that is inlined elsewhere. */
	RT_BY_POINTER,
	RT_BY_SIGNAL,
	RT_BY_THREAD,
	/* Only as the last step. */
	RT_BY_TAIL_CALL,
	RT_ROUTES
};

struct rt_step {
	enum rt_route route;
	int callee;
	/* The step catches the callee's throw, or is where its longjmp lands. */
	bool stops_escape;
	/* An object's destructor makes a call after the step, unless longjmp skips it. */
	bool has_guard;
};

struct rt_model_function {
	bool is_inline;
	int frame_bytes;
	int step_count;
	struct rt_step steps[RT_MODEL_STEPS];
	/* What it does itself after its steps; and how it ends, which a callee may decide. */
	enum rt_ending last_act, ending;
	int calls;
};

/* Its root is the last function, which returns. Function N is named "sSEED_fN". */
struct rt_model {
	unsigned seed;
	struct rt_model_function functions[RT_MODEL_FUNCTIONS];
};

/* Leaves out what the toolchain's hooks cannot show: see docs/accuracy.md. */
void rt_model_generate(unsigned seed, const struct rt_toolchain *toolchain, struct rt_model *out);

/* One C++ program that runs the models in turn. See support/text.h for ownership. */
const char *rt_model_source(const struct rt_model *models, size_t count);

/* Its tree, as rt_expect_toolchain_tree() takes it. */
const char *rt_model_tree(const struct rt_model *models, size_t count,
			  const struct rt_toolchain *toolchain);
