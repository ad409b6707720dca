/* Lines on stderr, each with the prefix that tells the journal its priority. Text is escaped. */
#pragma once

#include <syslog.h>

#include "base/error.h"

/* `priority` is LOG_ERR, LOG_WARNING, LOG_NOTICE or LOG_INFO. */
RT_PRINTF(2) void rt_log(int priority, const char *format, ...);

/* Consumes `err`, and accepts NULL. */
void rt_log_error(int priority, struct rt_error *err);
