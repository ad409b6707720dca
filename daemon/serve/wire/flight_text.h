/* The options of a flight recording, as a request holds them and as a service's variable does. */
#pragma once

#include "collect/choice/flight_plan.h"
#include "proto/handshake.h"
#include "proto/service.pb-c.h"

/* It borrows the triggers. */
Rt__FlightOptions rt_flight_options_message(const struct rt_flight_options *options);

/* The value of RT_FLIGHT_VARIABLE: the message in hexadecimal, which needs no quotes. */
RT_MUST_CHECK struct rt_error *rt_flight_text_write(const struct rt_flight_options *options,
						    char out[static RT_MOST_FLIGHT_BYTES]);

/* Leaves *out as it is for an empty text. Else the caller frees it with rt_wire_free(). */
RT_MUST_CHECK struct rt_error *rt_flight_text_read(const char text[static RT_MOST_FLIGHT_BYTES],
						   Rt__FlightOptions **out);
