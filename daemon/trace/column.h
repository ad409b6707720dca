/* The bytes of a column, before they are compressed. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

typedef RT_VECTOR(uint8_t) rt_byte_column;

RT_MUST_CHECK struct rt_error *rt_column_add_varints(rt_byte_column *column, const uint64_t *values,
						     size_t count);
