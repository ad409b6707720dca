/* What the JIT's own words mean. */
#pragma once

#include "proto/trace.pb-c.h"

/* Stands for a reason where the inlinee has probes. */
#define RT_JIT_PROBE_MARK "[instrumented]"

/* What a programmer can do about a refusal to inline, or NULL for a reason that is rare. */
const char *rt_jit_advice(const char *reason);

const char *rt_jit_tier_name(Rt__Tier tier);
