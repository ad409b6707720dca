/* Stops the program's managed threads. Not for a callback. */
#pragma once

#include <stdbool.h>

/* False if the runtime keeps refusing; then there is nothing to resume. */
bool rt_suspend_runtime(void);

/*
 * Threads go on in the runtime's own code until they would leave it. This waits for that, but only
 * briefly for one that works on, or waits for a disk.
 */
void rt_await_rest(void);

void rt_resume_runtime(void);
