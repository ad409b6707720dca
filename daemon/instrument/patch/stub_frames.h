/*
 * Unwind information for an area of stubs, as an .eh_frame_hdr with its .eh_frame. A thread in a
 * stub is in the state of the instruction that was displaced, so the rules only lead there, as
 * those of a signal's frame do, and the module's own rules do the rest.
 */
#pragma once

#include "instrument/plan/plan.h"
#include "proto/stubs.h"

size_t rt_stub_frames_size(const struct rt_plan *plan);

/* Fills in the part at `area->frames`, once the table is. The area will be at `address`. */
void rt_stub_frames_write(struct rt_stub_area *area, const struct rt_plan *plan, uint64_t bias,
			  uint64_t address);
