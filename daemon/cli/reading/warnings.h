/* What every reading command says on stderr of its trace. */
#pragma once

#include "analyze/selection.h"

/*
 * Says on stderr what the answer lacks. Call it after the selection has been walked, and before
 * printing, which a closed pipe may end.
 */
void rt_warn_of_losses(const struct rt_selection *selection);

/* The same, after the trace's first notices and muted functions. */
void rt_warn(const struct rt_selection *selection);

/* Only the notices and the cut files, for an answer that is not made from the events. */
void rt_warn_of_trace(const struct rt_selection *selection);
