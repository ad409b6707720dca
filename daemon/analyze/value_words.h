/* How arguments and results are written. The texts come from a traced program: escape them. */
#pragma once

#include "base/json_writer.h"
#include "trace/read/values.h"

struct rt_value_text {
	/* Every unit of a string may need an escape. A longer name is cut. */
	char text[(RT_MAX_TEXT_UNITS * 6) + 16];
};

/* As a programmer would write it: 42, true, RED, 0x7ffd10, "name". It is ? if it is unknown. */
struct rt_value_text rt_value_text(const struct rt_value *value);

/* Whether that text is a number or a truth value that any reader of JSON takes. */
bool rt_value_is_literal(const struct rt_value *value);

/* Of the argument at `index`; or "#2", from 1, if it has none, or the same as another. */
struct rt_value_text rt_value_name(const struct rt_call_values *values, size_t index);

/* "(id=42, name="x") = true", escaped for a terminal. */
void rt_write_values(FILE *out, const struct rt_call_values *values);

/* The fields "arguments" and "result". Accepts NULL, and then writes nothing. */
void rt_json_values(struct rt_json *json, const struct rt_call_values *values);
