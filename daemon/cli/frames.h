/* Shows one frame of a stack. */
#pragma once

#include "base/json_writer.h"
#include "base/stack_frame.h"

/* Such as "parse  at /src/parse.c:12", with no newline. */
void rt_print_frame(const struct rt_stack_frame *frame);

/* An element of an array. */
void rt_print_frame_json(struct rt_json *json, const struct rt_stack_frame *frame);
