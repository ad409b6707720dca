/* Where the agent learns that a process has begun, has loaded a module, or is about to fork. */
#pragma once

/* Has the collector keep this thread's stack, for the child to begin with. */
void rt_note_fork(void);
