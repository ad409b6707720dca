/* Writes the rows of a recording's processes on a thread of its own, as a write may have to wait.
 */
#pragma once

#include "collect/recording.h"

struct rt_rows;

RT_MUST_CHECK struct rt_error *rt_rows_open(struct rt_recording_state *recording,
					    struct rt_rows **out);

/* These are for one thread. This copies the row, which is in the file within a second. */
RT_MUST_CHECK struct rt_error *rt_rows_add(struct rt_rows *rows, const Rt__Row *row);

/* Has the rest written, and then the collector woken. True once that is done. */
bool rt_rows_finish(struct rt_rows *rows);

/* Finishes, and gives what was written, in which a row counts as an event. */
struct rt_written_totals rt_rows_close(struct rt_rows *rows);
