/* The processes that a guardian has attached to: getting into each, and out again. */
#pragma once

#include "collect/launch/environment.h"
#include "instrument/patch/applying.h"

struct rt_ward {
	const struct rt_target *target;
	struct rt_address_space space;
	/* Without ptrace's rights, this tells when the program has gone: it then reads as empty. */
	int maps;
	/* By ptrace, and not by its runtime's profiler. */
	bool is_entered;
};

/* Zero it, and set the first two. The applier's `notice` gets all that is not returned. */
struct rt_wards {
	const struct rt_agent_settings *agent;
	struct rt_applier applier;
	RT_VECTOR(struct rt_ward) list;
};

/* Enters and patches it, unless it admits the profiler. `target` must outlive the wards. */
RT_MUST_CHECK struct rt_error *rt_wards_take(struct rt_wards *wards,
					     const struct rt_target *target);

/* Takes it as it is, if a guardian that was killed had got it into this recording. */
void rt_wards_inherit(struct rt_wards *wards, const struct rt_target *target);

/* Once the profiler has brought the agent in. */
void rt_wards_patch_profiled(struct rt_wards *wards);

/* Also the children that they have forked since this process began. */
void rt_wards_leave(struct rt_wards *wards);

/* It has ended, or runs another program. */
bool rt_ward_is_gone(const struct rt_ward *ward);
