/* What `top` takes from `attach`. */
#pragma once

#include <sys/types.h>

#include "cli/recording/recording.h"

/*
 * Stays attached until SIGTERM comes or the process ends, and stores nothing. Of the settings it
 * reads only the choice.
 */
RT_MUST_CHECK struct rt_error *rt_attach_unstored(pid_t pid,
						  const struct rt_recording_settings *settings,
						  void (*tell)(const char *text),
						  void (*begun)(void));
