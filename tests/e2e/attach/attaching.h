/* Runs `ringtrace attach` beside a service. `options` may always be NULL. */
#pragma once

#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"

struct rt_attached {
	const char *trace;
	/* Its stderr comes on its stdout. */
	struct rt_test_process *ringtrace;
};

const char *const *rt_attach_command(const char *trace, pid_t pid, const char *const *options);

/* Returns once the recording has begun. */
struct rt_attached rt_attach(pid_t pid, const char *const *options);
struct rt_attached rt_attach_behind(const char *const *wrapper, pid_t pid,
				    const char *const *options);

/* Waits for ringtrace, which must succeed and have nothing to say but its totals. Gives the trace.
 */
const char *rt_await_detach(struct rt_attached attached);
/* The same, after a Ctrl-C. */
const char *rt_detach(struct rt_attached attached);

/* How often to repeat a soak: `in_full` if RT_SOAK is set. */
int rt_soak_count(int usually, int in_full);

/* Its threads, descriptors and mappings, counted. */
const char *rt_footprint(pid_t pid);

const char *rt_maps(pid_t pid);

pid_t rt_only_child(pid_t pid);

/* An `env` command that preloads the library, also from a path with a space. */
const char *const *rt_preloading(const char *library);

/* One that preloads tests/programs/meddle.c, and sets the variable. */
const char *const *rt_meddling(const char *order);

/* Starts tests/programs/service.c behind `wrapper`, which may be NULL, and waits until it serves.
 */
struct rt_test_process *rt_start_service(const char *const *wrapper, const char *binary);

/* Gives its answer, less the final "ok". */
const char *rt_tell_service(struct rt_test_process *service, const char *command);

/* Attaches, has it work, and expects the exact counts. */
void rt_expect_attachable(struct rt_test_process *service, pid_t pid);

void rt_expect_clean_end(struct rt_test_process *service, const char *last_words);
