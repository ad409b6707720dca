/* Makes one line of what the kernel, the runtime and the collector each tell of a thread. */
#pragma once

#include "trace/read/wait_line.h"

/* Zero it but for `otherwise`, and add to it. */
struct rt_wait_layers {
	/* The part of the time that nothing tells of. */
	enum rt_part otherwise;
	struct rt_wait_line kernel;
	/* Those that came in order, as nearly all do. --stack makes one for each entry. */
	struct rt_wait_line stalls;
	/* All else, in any order. */
	RT_VECTOR(struct rt_wait_span) covers;
};

/* The kernel's parts must come in order, and before its line is closed. */
RT_MUST_CHECK struct rt_error *rt_wait_layers_add(struct rt_wait_layers *layers,
						  struct rt_wait_span span);

/* Once the kernel's line is closed. It takes that line. */
RT_MUST_CHECK struct rt_error *rt_wait_layers_flatten(struct rt_wait_layers *layers,
						      struct rt_wait_line *out);
void rt_wait_layers_free(struct rt_wait_layers *layers);
