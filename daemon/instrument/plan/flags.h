/* Finds hand-written code that passes values in the flags, which a hook does not keep. */
#pragma once

#include "instrument/plan/code.h"

/* Whether the straight run of code from `instruction` reads flags that it has not set. */
bool rt_flags_are_read_at(const struct rt_part *part, const struct rt_instruction *instruction);

/* Spreads `returns_flags` to every part that such a part jumps to. */
RT_MUST_CHECK struct rt_error *rt_flags_follow_jumps(struct rt_code *code);
