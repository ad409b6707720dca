/* Shows one frame of a stack. */
#pragma once

#include "base/json_writer.h"
#include "base/stack_frame.h"

/* Such as "parse  at /src/parse.c:12", with no newline. */
void rt_print_frame(const struct rt_stack_frame *frame);

/* The fields of an object that is open. */
void rt_json_frame(struct rt_json *json, const struct rt_stack_frame *frame);
