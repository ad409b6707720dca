/* Begins a recording: its trace, its sockets, and its collector. */
#pragma once

#include "serve/recordings/state.h"
#include "serve/requests.h"

rt_request_handler rt_answer_begin;

/* `flight` may be NULL. */
RT_MUST_CHECK struct rt_error *
rt_start_service_recording(struct rt_recordings *table, const struct rt_caller *caller,
			   const char *title, Rt__FlightOptions *flight, struct rt_running **out);
