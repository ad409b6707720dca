/* What `info` says of context switches and collections. The waits must have been loaded. */
#pragma once

#include "cli/reading/splits.h"

/* `label` begins a line. */
void rt_print_wait_sources(const struct rt_selection *selection, void (*label)(const char *text));

/* The fields "switches" and "collections". */
void rt_json_wait_sources(struct rt_json *json, const struct rt_selection *selection);
