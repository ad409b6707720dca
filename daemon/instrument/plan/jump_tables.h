/*
 * Finds where jump tables lead. Nothing proves a table's length, so each is read for as long as its
 * entries lead into code, up to the next address that code takes: too many does no harm.
 */
#pragma once

#include "instrument/plan/sweep.h"

/* Applies the entries of all that the sweeps have found. */
RT_MUST_CHECK struct rt_error *rt_jump_tables_apply(const struct rt_code *code,
						    const struct rt_sweep *sweeps, size_t count);
