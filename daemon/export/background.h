/*
 * A stream that is written out by a thread of its own. Copying a timeline into the kernel takes as
 * long as putting it together, and this lets the two overlap.
 */
#pragma once

#include <stdio.h>

#include "base/error.h"

/*
 * Leave `out` alone until fclose(*stream) has returned. After that, any failure to write is an
 * error of `out`, and is in errno.
 */
RT_MUST_CHECK struct rt_error *rt_background_open(FILE *out, FILE **stream);
