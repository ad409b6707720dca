/* What the other threads ran during one call. */
#pragma once

#include "analyze/slow/slowest.h"
#include "analyze/tree.h"

struct rt_bystander {
	/* The thread, and its node. */
	uint32_t thread, root;
	/* Its deepest path that holds half of its time, or else its costliest outermost call. */
	uint32_t node;
	/* Those that it began in that time. */
	uint64_t calls;
	/* Equal for threads whose paths are alike, which come together; and how many those are. */
	uint64_t likeness;
	uint32_t alike;
};

/* A zeroed one can be built or freed. */
struct rt_meanwhile {
	/* By thread. */
	struct rt_tree tree;
	/* The rarest paths first, so that a pool of idle workers does not hide a busy thread. */
	RT_VECTOR(struct rt_bystander) threads;
};

/* Looks at every thread, whatever the filter says of those. Always free `meanwhile`. */
RT_MUST_CHECK struct rt_error *rt_meanwhile_build(const struct rt_selection *selection,
						  const struct rt_found_call *call,
						  struct rt_meanwhile *meanwhile);

void rt_meanwhile_free(struct rt_meanwhile *meanwhile);
