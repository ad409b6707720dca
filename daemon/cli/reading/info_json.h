/* The answer of `info --json`. */
#pragma once

#include "analyze/census.h"
#include "analyze/deaths.h"

void rt_print_info_json(const struct rt_selection *selection, const struct rt_census *census,
			const rt_deaths *deaths);
