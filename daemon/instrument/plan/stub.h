/* Writes a function's stub and patches into a plan, in a form that can be placed anywhere. */
#pragma once

#include "instrument/plan/body.h"

/* Appends the function, whose layout has been chosen. */
RT_MUST_CHECK struct rt_error *rt_stub_add(struct rt_plan *plan, struct rt_body *body);
