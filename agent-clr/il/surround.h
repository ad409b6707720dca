/* Puts code around single instructions of a body. Errors are as in body.h. */
#pragma once

#include "agent-clr/il/wrap.h"

struct rt_il_surrounding {
	/* An instruction that control leaves only for the next. One with a prefix is refused. */
	uint32_t index;
	/* Both run on top of what the stack holds, and may be empty. */
	struct rt_il_snippet before, after;
};

/*
 * A branch to such an instruction then leads to `before`, and one to the next leads past `after`.
 * The indexes must rise. A failure leaves `body` as it was.
 */
const char *rt_il_surround(struct rt_il_body *body, const struct rt_il_surrounding *surroundings,
			   uint32_t count);
