/* The loader's part for a flight recording, whose windows may have been written in any order. */
#pragma once

#include "trace/read/loader.h"

RT_MUST_CHECK struct rt_error *rt_loader_add_flight(struct rt_loader *loader, const void *unpacked);
RT_MUST_CHECK struct rt_error *rt_loader_add_window(struct rt_loader *loader, const void *unpacked);

/* After a process's last segment: puts its blocks in order, and accounts for those not there. */
RT_MUST_CHECK struct rt_error *rt_loader_join_windows(struct rt_loader *loader);

/* For the next process. */
void rt_loader_forget_flight(struct rt_loader *loader);
