/* Writes the IL that hands a method's arguments or its result to the ring writer. */
#pragma once

#include "agent-clr/rewrite/probe_writer.h"

enum {
	RT_VALUE_PROBE_STACK = 8,
	/* A bound on the size of the IL for each value. */
	RT_ROOM_FOR_A_VALUE = 384,
};

/* It goes just before the method's own probe. */
void rt_put_values(struct rt_probe_writer *writer, enum rt_value_part part);
