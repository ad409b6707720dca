/*
 * The traces on disk, and the room that each owner may take. A recording writes only to files that
 * it was granted. Grants are kept on disk, so they hold across a restart.
 */
#pragma once

#include <stdint.h>

#include "serve/access.h"
#include "serve/config.h"
#include "serve/loop.h"

struct rt_store;

/* The store owns it. A running trace is never freed; any other may be, once the loop runs. */
struct rt_stored_trace;

/* Makes `config->store` if need be, and locks it. Both arguments must outlive the store. */
RT_MUST_CHECK struct rt_error *rt_store_open(const struct rt_config *config, struct rt_loop *loop,
					     struct rt_store **out);
void rt_store_close(struct rt_store *store);

/* A directory that only the service's user can enter, for the collectors' control sockets. */
int rt_store_control_directory(const struct rt_store *store);

/* Begins a running trace. `command` is what `ls` shows. */
RT_MUST_CHECK struct rt_error *rt_store_create(struct rt_store *store, const struct rt_owner *owner,
					       const char *command, struct rt_stored_trace **out);

const char *rt_stored_id(const struct rt_stored_trace *trace);
const struct rt_owner *rt_stored_owner(const struct rt_stored_trace *trace);

/*
 * The running trace after `previous`, or the first for NULL. After a restart these are what the
 * last daemon left: each is to be taken up again, or ended.
 */
struct rt_stored_trace *rt_store_next_running(const struct rt_store *store,
					      const struct rt_stored_trace *previous);

/*
 * Sets `bytes` aside, deleting the owner's oldest data if need be, and gives an empty file that the
 * caller closes, and its number. With no room, the error's code is EDQUOT or ENOSPC.
 */
RT_MUST_CHECK struct rt_error *rt_store_grant(struct rt_store *store, struct rt_stored_trace *trace,
					      uint64_t bytes, uint64_t *grant, int *fd);

/* Makes a granted file part of the trace. 0 and 0 name the `recording` file. May be repeated. */
RT_MUST_CHECK struct rt_error *rt_store_name(struct rt_store *store, struct rt_stored_trace *trace,
					     uint64_t grant, uint64_t process_id, uint32_t segment);

/*
 * The file is complete: what it did not use is given back, and it may now expire. One that has no
 * name is deleted. An unknown grant is ignored.
 */
void rt_store_settle(struct rt_store *store, struct rt_stored_trace *trace, uint64_t grant);

/* The same, but the file is deleted even if it has a name. */
void rt_store_discard(struct rt_store *store, struct rt_stored_trace *trace, uint64_t grant);

/* Settles it only if there is no room for a grant of `bytes`, and then would be. */
void rt_store_make_way(struct rt_store *store, struct rt_stored_trace *trace, uint64_t grant,
		       uint64_t bytes);

/* Settles all its grants. Its collector must be gone. `trace` is not to be used again. */
void rt_store_end(struct rt_store *store, struct rt_stored_trace *trace);

/* Deletes what is past the age limit. The store does so itself, except when the limit changes. */
void rt_store_expire(struct rt_store *store);

/* The process that has the store at `path` open, or 0. */
pid_t rt_store_holder(const char *path);
