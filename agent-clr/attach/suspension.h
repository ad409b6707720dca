/* Stops the program's managed threads. Not for a callback. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if the runtime keeps refusing; then there is nothing to resume. */
bool rt_suspend_runtime(void);

/*
 * Threads go on in the runtime's own code until they would leave it. This waits for that, but only
 * briefly for one that works on, or waits for a disk.
 */
void rt_await_rest(void);

void rt_resume_runtime(void);

/* Resumes it, and waits in the same way until each thread has slept or worked for a while. */
void rt_resume_runtime_until_rest(void);

/* Gives false to stop. */
typedef bool rt_thread_visitor(void *context, uintptr_t thread, uint32_t tid);

/* While it is suspended. False if the visitor stopped, or the runtime lists no threads. */
bool rt_visit_managed_threads(rt_thread_visitor *visit, void *context);
