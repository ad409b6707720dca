/* Which modes of recording contradict each other. */
#pragma once

#include "collect/choice/chooser.h"

/* The error's code is EINVAL. */
RT_MUST_CHECK struct rt_error *rt_check_modes(const struct rt_choice_options *options);
