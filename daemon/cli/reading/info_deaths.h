/* The part of `info` that says where a process stood when it died. */
#pragma once

#include "analyze/deaths.h"
#include "base/json_writer.h"

/* The first few processes, threads and frames. */
void rt_print_deaths(const struct rt_trace *trace, const rt_deaths *deaths);

/* The field "deaths", with them all. */
void rt_json_deaths(struct rt_json *json, const struct rt_trace *trace, const rt_deaths *deaths);
