/* `top` with no terminal: one interval on stdout. */
#pragma once

#include "cli/top/top_table.h"

struct rt_top_snapshot {
	const char *subject;
	struct rt_top_order order;
	uint64_t most_rows;
};

RT_MUST_CHECK struct rt_error *rt_top_print_text(struct rt_top_table *table,
						 const struct rt_top_snapshot *snapshot);

/* One value, on one line. */
RT_MUST_CHECK struct rt_error *rt_top_print_json(struct rt_top_table *table,
						 const struct rt_top_snapshot *snapshot);
