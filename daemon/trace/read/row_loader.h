/* Joins the rows of a trace to the processes that have segments, and adds those that have none. */
#pragma once

#include "trace/read/loader.h"

/* Events of the last process that are lost, at no known time. There may be none. */
RT_MUST_CHECK struct rt_error *rt_loader_add_loss(struct rt_trace *trace, uint64_t events,
						  enum rt_loss cause);

/* A later row of the same process replaces an earlier one. */
RT_MUST_CHECK struct rt_error *rt_loader_keep_row(struct rt_loader *loader, const Rt__Row *row);

/* Adds the processes before `id` that have only a row. */
RT_MUST_CHECK struct rt_error *rt_loader_add_rows_before(struct rt_loader *loader, uint64_t id);

/* Gives the last process its row, and accounts for the events that no segment tells of. */
RT_MUST_CHECK struct rt_error *rt_loader_join_row(struct rt_loader *loader);

/* After all the rows: accounts for the events that only the recording's End knows of. */
RT_MUST_CHECK struct rt_error *rt_loader_settle_recording(struct rt_loader *loader);
