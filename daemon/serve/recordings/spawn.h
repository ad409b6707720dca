/* A collector's process, and the socket at which later daemons find it. */
#pragma once

#include "proto/control.pb-c.h"
#include "serve/store.h"

/* Keeps neither `file` nor `door`, which may be -1. The caller closes `*control`. */
RT_MUST_CHECK struct rt_error *rt_spawn_collector(const struct rt_store *store,
						  const struct rt_stored_trace *trace,
						  const Rt__Order *start, int file, int door,
						  int *control);

/* The error's code is ESRCH if it has gone. */
RT_MUST_CHECK struct rt_error *rt_find_collector(const struct rt_store *store,
						 const struct rt_stored_trace *trace, int *control);

void rt_forget_collector(const struct rt_store *store, const struct rt_stored_trace *trace);
