/* Patching a running process. For a guardian. */
#pragma once

#include "instrument/address_space.h"
#include "instrument/patch/choice.h"
#include "instrument/target.h"

/* Zero it, and set the first three fields. It serves any number of processes in turn. */
struct rt_applier {
	struct rt_chooser *chooser;
	/* The executable of a process that has no hooks and no .NET. */
	bool patches_by_default;
	/* Consumes the reason why a module is left as it is. */
	void (*notice)(struct rt_error *why);
	rt_patch_choices choices;
};

/*
 * Plans, and does not touch the process. An error says why the executable cannot be patched, when
 * that would leave nothing to record.
 */
RT_MUST_CHECK struct rt_error *rt_applier_plan(struct rt_applier *applier,
					       const struct rt_target *target);

/* Once its agent records. After an error, its code is as it was. */
RT_MUST_CHECK struct rt_error *rt_applier_patch(struct rt_applier *applier,
						const struct rt_target *target,
						struct rt_address_space *space);

/* Whether all of one of its modules is to be patched, and not only what a --patch gives. */
bool rt_patch_takes_whole(struct rt_chooser *chooser, const struct rt_target *target,
			  const struct rt_mapping *code, bool patches_by_default);
