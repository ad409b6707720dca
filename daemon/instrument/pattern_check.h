/* Holds the user's patterns against the symbols of running processes, before they are touched. */
#pragma once

#include "collect/choice/chooser.h"
#include "instrument/target.h"

/* The first pattern that matches nothing, with near names. Only a runtime knows its methods, so
 * with .NET all pass. So do all if a --module gives a library that is yet to be loaded, which
 * `tell` says. */
RT_MUST_CHECK struct rt_error *rt_check_patterns(struct rt_chooser *chooser,
						 bool patches_by_default,
						 void (*tell)(const char *text),
						 const rt_targets *targets);
