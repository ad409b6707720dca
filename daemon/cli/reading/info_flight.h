/* What readers say of a flight recording. Each does nothing for any other trace. */
#pragma once

#include "analyze/selection.h"
#include "base/json_writer.h"

/* The lines of `info`: what was kept, the triggers, and the windows with their reasons. */
void rt_print_flight(const struct rt_selection *selection);

/* The same, as the member "flight". */
void rt_json_flight(struct rt_json *json, const struct rt_selection *selection);

/* Notes that the answer is about windows, and which of those were shortened. */
void rt_warn_of_windows(const struct rt_selection *selection);
