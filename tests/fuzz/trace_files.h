/* Makes the files of a trace from an input that has no checksums and no compression. */
#pragma once

#include "fuzz/fields.h"

/* A field with a lower number is a message of that type. */
enum rt_trace_field {
	/* Ends a file, and begins the next. */
	RT_TRACE_FIELD_FILE = 60,
	/* Goes into the file as it is. */
	RT_TRACE_FIELD_RAW,
	RT_TRACE_FIELD_COMMAND,
	RT_TRACE_FIELD_FILTER,
};

/* `type` is below RT_TRACE_FIELD_FILE. */
void rt_fuzz_put_frame(rt_fuzz_buffer *out, uint16_t type, struct rt_bytes plain);

/* Takes one file from `input`. A column that begins as zstd's frames do is left as it is. */
void rt_fuzz_take_trace_file(struct rt_bytes *input, rt_fuzz_buffer *out);
