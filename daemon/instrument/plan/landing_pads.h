/* Where the unwinder resumes a function, from the exception table that gcc and LLVM write. */
#pragma once

#include "instrument/plan/references.h"

/* Appends those of a decoded part that has a table. One that cannot be read forbids the part. */
RT_MUST_CHECK struct rt_error *rt_landing_pads_list(const struct rt_binary *binary,
						    struct rt_part *part, rt_references *out);
