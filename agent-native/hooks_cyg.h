/* The hooks that -finstrument-functions calls. glibc's own are empty, and these displace them. */
#pragma once

#include "agent-native/state.h"

RT_EXPORT void __cyg_profile_func_enter(void *function, void *call_site);
RT_EXPORT void __cyg_profile_func_exit(void *function, void *call_site);
