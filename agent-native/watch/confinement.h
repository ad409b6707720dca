/* What the agent does when the program gives up rights that recording needs. Call it beforehand. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* `filter` may be NULL: programs pass that to ask whether the kernel has seccomp. */
void rt_confinement_add(const struct sock_fprog *filter, bool is_strict);

void rt_confinement_forbids_clock(void);

/* A thread is about to be made that has its maker's thread-local variables, and so its cursor. */
void rt_confinement_shares_variables(void);
