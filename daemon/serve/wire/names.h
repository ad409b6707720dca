/* The names that cross the wire and become paths. Both ends check them. */
#pragma once

#include <stdbool.h>

/* An id is when the trace began, in UTC, to the microsecond. */
#define RT_EXAMPLE_ID "20270102-093000-123456"

enum {
	RT_ID_BYTES = sizeof(RT_EXAMPLE_ID),
	RT_FILE_NAME_BYTES = 48,
};

bool rt_is_trace_id(const char *text);

/* The `recording` file, or a segment. It fits RT_FILE_NAME_BYTES. */
bool rt_is_trace_file_name(const char *name);
