/* A stored trace's record of its owner. */
#pragma once

#include "serve/store/state.h"

/* The caller frees *out with rt_wire_free(). */
RT_MUST_CHECK struct rt_error *rt_record_load(const struct rt_store *store, const char *id,
					      Rt__OwnerRecord **out);
RT_MUST_CHECK struct rt_error *rt_record_save(const struct rt_store *store,
					      const struct rt_stored_trace *trace);

/* Writes a small file of the trace, whole or not at all. */
RT_MUST_CHECK struct rt_error *rt_store_write(const struct rt_store *store,
					      const struct rt_stored_trace *trace, const char *name,
					      const void *bytes, size_t size);
