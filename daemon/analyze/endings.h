/* Tells how a call will end at the moment that it is entered, however many blocks away that is. */
#pragma once

#include "analyze/walker.h"

/* A pass that keeps the endings of just those calls that outlive their block. */
RT_MUST_CHECK struct rt_error *rt_endings_find(struct rt_selection *selection);

/*
 * After that pass: fills `walker->endings` for the loaded block, with one for each frame in the
 * order in which a walk enters them. A call that outlives the time range is unfinished at its end.
 */
RT_MUST_CHECK struct rt_error *rt_endings_of_block(struct rt_walker *walker);
