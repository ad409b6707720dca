/* Deletes the files of traces, a few at each turn of the loop, as a huge trace takes seconds. */
#pragma once

#include "serve/store/state.h"

/* The directory is out of the store at once. A small one is usually gone by the return. */
void rt_deletion_begin(struct rt_store *store, const struct rt_stored_trace *trace);

/* Goes on with the store's entry `name`, if the last daemon was deleting it. */
void rt_deletion_resume(struct rt_store *store, const char *name);

/* The room that is still to be freed. */
uint64_t rt_deletion_bytes(const struct rt_store *store);

/* Leaves the rest to the next daemon. */
void rt_deletion_stop(struct rt_store *store);
