/* The life of ringtraced: start, reload on SIGHUP, stop on SIGTERM, and tell systemd of each. */
#pragma once

#include "serve/config.h"

/* Returns when it is told to stop. It leaves those signals blocked, and SIGPIPE ignored. */
RT_MUST_CHECK struct rt_error *rt_daemon_run(const struct rt_config_source *source);
