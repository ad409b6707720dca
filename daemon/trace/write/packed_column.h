/* Compresses a column that is written seldom, as those of a summary are. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "trace/write/block_builder.h"

/* The caller frees `out->data`. */
RT_MUST_CHECK struct rt_error *rt_column_compress(const rt_byte_column *column,
						  ProtobufCBinaryData *out);
