/* Whether a function's code is seen to read what an argument's place holds at its entry. */
#pragma once

#include "symbols/code.h"
#include "symbols/values/place.h"

/* False also if that cannot be told. */
bool rt_code_reads(struct rt_image *image, const struct rt_code *code, struct rt_value_place place);
