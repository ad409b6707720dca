/* What a test shares with ringtraced-faulty, through the file that this variable names. */
#pragma once

#include <stdatomic.h>

#define RT_FAULTS_VARIABLE "RINGTRACE_TEST_FAULTS"

struct rt_faults {
	/* Each call that can fail takes 1 off, and the one that reaches 0 fails. */
	atomic_long daemon_countdown, collector_countdown;
	atomic_int crashes;
	char failed_call[32];
};
