/*
 * Chooses the instructions that move to the stub: the entry, the exits, and as few others as make
 * room. Where control can pass from code that stays to a moved instruction there is a *door*: a
 * jump to the stub, or a short jump to an *island*, which is such a jump in spare bytes nearby.
 */
#pragma once

#include "instrument/plan/body.h"

enum {
	RT_JUMP_SIZE = 5,
	RT_SHORT_JUMP_SIZE = 2,
};

/* False if there is no room. */
bool rt_layout_choose(struct rt_body *body);

bool rt_layout_has_door(const struct rt_body *body, const struct rt_step *step);
