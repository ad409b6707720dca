/* Writes the IL that sends the notes of proto/async.h. */
#pragma once

#include "agent-clr/rewrite/probe_writer.h"

enum {
	/* A bound on the size of one note's IL. */
	RT_ROOM_FOR_AN_ASYNC_NOTE = 160
};

/* Just before a machine's enter probe. */
void rt_put_async_resume(struct rt_probe_writer *writer);

/* Adds the other notes to a machine's body, before it is wrapped. Errors are as in il/body.h. */
const char *rt_add_async_probes(const struct rt_probe_plan *plan, struct rt_il_body *body);
