/*
 * The EventPipe session for collections and locks. Starting it runs 25 ms of managed code, so under
 * a launch a thread of ours does that, and only once the program shows that it may need it.
 */
#pragma once

#include <stdbool.h>

/* For an attach: returns once it has started. */
void rt_late_session_start(void);

/* For a launch; and then whenever a thread is about to compile a method of a chosen assembly. */
void rt_late_session_arm(void);
void rt_late_session_note_compiling(void);

/* Does not wait, so the runtime may be stopped. */
void rt_late_session_hurry(void);

bool rt_late_session_has_started(void);

/* As the runtime shuts down, after which it must not be asked. */
void rt_late_session_cancel(void);

void rt_late_session_stop(void);
