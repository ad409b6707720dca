/* What the agent does when the program gives up rights that recording needs. Call it beforehand. */
#pragma once

/* For any system call of the program's, which may install a filter or forbid the clock. */
void rt_confinement_note_call(long number, const long arguments[static 6]);

/* See own_filters.h. The agent makes no system call from here on. */
void rt_confinement_may_come_unseen(void);

/* A thread is about to be made that has its maker's thread-local variables, and so its cursor. */
void rt_confinement_shares_variables(void);
