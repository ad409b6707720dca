/* Puts traces in a daemon's store, as its recordings would, while the daemon is not running. */
#pragma once

#include "e2e/service/daemon.h"
#include "serve/store.h"

#define RT_MUST_WORK(call)                                                  \
	do {                                                                \
		const struct rt_error *rt_failure = (call);                 \
		cr_assert(!rt_failure, "%s", rt_error_message(rt_failure)); \
	} while (0)

struct rt_shelf {
	struct rt_config config;
	struct rt_loop *loop;
	struct rt_store *store;
	int saved_stderr;
};

/* Until it is closed, stderr goes to the daemon's log. */
struct rt_shelf *rt_shelf_open(const struct rt_test_daemon *daemon);
void rt_shelf_close(struct rt_shelf *shelf);

struct rt_stored_trace *rt_shelf_begin(struct rt_shelf *shelf, struct rt_owner owner,
				       const char *command);

/* Writes and names a file, and gives its grant, which is not settled. */
uint64_t rt_shelf_write(struct rt_shelf *shelf, struct rt_stored_trace *trace, uint64_t process,
			uint32_t segment, const void *bytes, size_t size);

/* These add a trace that has ended, and give its id. */
const char *rt_shelve_zeros(struct rt_shelf *shelf, struct rt_owner owner, const char *command,
			    size_t size);
const char *rt_shelve_copy(struct rt_shelf *shelf, struct rt_owner owner, const char *path);

/* Records a trace of one process that has several segments, and gives its path. */
const char *rt_sample_trace(void);

struct rt_owner rt_owner_named(const char *user);
struct rt_owner rt_own_self(void);

/* The names in a directory, a line each and in order. */
const char *rt_names_in(const char *directory);

/* The `field` of each trace in the answer of `ls`, a line each. */
const char *rt_listed(json_object *answer, const char *field);
