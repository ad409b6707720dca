/* What a program may do that no hook survives, wherever in it that hook is. */
#pragma once

#include "instrument/plan/binary.h"
#include "symbols/symbol_table.h"

/* A constant text that begins with "it", or NULL if there is no sign of any. */
const char *rt_find_peril(const struct rt_binary *binary, const struct rt_symbol_table *symbols);
