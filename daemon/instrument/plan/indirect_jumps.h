/* Tells the indirect jumps that are tail calls from those that stay in their function. */
#pragma once

#include "instrument/plan/body.h"

/* Marks the first as exits. Gives a reason if one could be either, or could go anywhere. */
enum rt_skip_reason rt_indirect_jumps_follow(struct rt_body *body);
