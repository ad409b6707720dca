/* The files that running recordings write to. serve/store.h has the rest. */
#pragma once

#include "serve/store/state.h"

/* Finds the grants and segments of a trace that an earlier daemon left running. */
RT_MUST_CHECK struct rt_error *rt_grants_recover(struct rt_store *store,
						 struct rt_stored_trace *trace);
