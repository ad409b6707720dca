/* Reading the ticks of a ring and CLOCK_MONOTONIC at one instant. */
#pragma once

#include <stdbool.h>

#include "proto/trace.pb-c.h"

Rt__Clock rt_clock_pair(bool cycle_counter);
