/* Holds the user's patterns against the symbols of running processes, before they are touched. */
#pragma once

#include "collect/chooser.h"
#include "instrument/target.h"

/* The first pattern that matches nothing, with near names. Only a runtime knows its methods, so
 * with .NET all pass. */
RT_MUST_CHECK struct rt_error *rt_check_patterns(const struct rt_chooser *chooser,
						 const rt_targets *targets);
