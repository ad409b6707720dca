/* Runs ringtrace at the limits of docs/limits.md, under a cap on memory and on CPU time. */
#pragma once

#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"

/* For what should be refused before any work. */
struct rt_test_result rt_run_capped(const char *const *command);

/* The cap is on private memory: one on address space would make the program's ring smaller. */
struct rt_recording rt_record_capped(const char *const *options, const char *const *command);

/* Calls `count` functions twice, which are named `stem` and a number from 0. */
const char *rt_program_of_many_functions(int count, const char *stem);

/* `count` times, the option if there is one, and `stem` with a number from 0. */
const char *const *rt_numbered_words(const char *option, const char *stem, int count);

/* A line for each of the trace's. */
const char *rt_notices_of(const char *trace);

/* Sends the program a line, and keeps the recorder stopped until it says "done". */
void rt_work_unattended(struct rt_test_process *program, const struct rt_test_process *recorder);

/* The same for `record`, once its program has said "ready"; then waits for its end. */
struct rt_test_result rt_finish_unattended(struct rt_test_process *recorder);
