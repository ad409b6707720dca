/* A frame of a stack, as people read it. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

#define RT_NO_IL_OFFSET UINT32_MAX

/* The strings belong to whatever gave the frame, and are never NULL. */
struct rt_stack_frame {
	/* `module` has no folder. */
	const char *name, *module;
	/* Where the frame stands. Empty and 0 if that is not known. */
	const char *file;
	uint32_t line;
	uint32_t il_offset;
	bool is_managed, is_inlined;
};

/* Innermost first. */
typedef RT_VECTOR(struct rt_stack_frame) rt_stack_frames;
