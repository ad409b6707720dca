/* Getting the native agent into a process and calling it, by ptrace. Only a guardian does this. */
#pragma once

#include "collect/launch/environment.h"
#include "instrument/address_space.h"

/* Loads the agent unless it is there, and has it start. */
RT_MUST_CHECK struct rt_error *rt_inject_attach(struct rt_address_space *space,
						const struct rt_agent_settings *settings);

RT_MUST_CHECK struct rt_error *rt_inject_detach(struct rt_address_space *space, uint64_t ticket);

/* Calls another of the functions of agent-native/attach.h. */
RT_MUST_CHECK struct rt_error *rt_inject_call(const struct rt_address_space *space,
					      const char *function,
					      const uint64_t numbers[static 3]);
