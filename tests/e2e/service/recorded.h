/* Starts programs under ringtraced, and finds what it made of them. */
#pragma once

#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"
#include "e2e/service/daemon.h"

/* Collectors outlive their daemon, and must not outlive the test for long. */
#define RT_SHORT_GRACE "grace = 20s\n"

/* `options` may be NULL. */
const char *const *rt_daemon_record_command(const char *const *options, const char *const *command);

/* Runs `command` with what `ringtrace env` prints, as a shell reads it. */
const char *const *rt_service_command(const char *const *command);

/* Returns once it has said "waiting". */
struct rt_test_process *rt_start_waiting(const char *const *command);

/* Sends a line, and waits for "waiting" again. */
void rt_prompt(struct rt_test_process *process);

/* Waits until the trace at this place in `ls` exists, and gives its ID. */
const char *rt_await_trace(size_t place);

/* The same, and until it has ended. */
const char *rt_await_ended_trace(size_t place);

/* Waits until `status` shows this many processes in all, and gives that answer. */
json_object *rt_await_processes(long count);

/* The collector that this daemon started for the trace `id`. */
pid_t rt_collector_pid(const struct rt_test_daemon *daemon, const char *id);
