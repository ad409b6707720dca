/* Finds the arguments and the result of a call, under --args. For one thread of the reader. */
#pragma once

#include "trace/trace.h"

/* The numbers of a call's two events among its thread's, from 1; 0 for one that was not seen. */
struct rt_call_events {
	uint64_t entry, exit;
};

struct rt_value {
	const struct rt_parameter *parameter;
	bool is_known;
	/* Its bytes, and then zeros. */
	uint64_t words[2];
	/* If its kind has a text. */
	enum rt_text_state text_state;
	uint32_t text_bytes;
	uint8_t text[RT_MAX_TEXT_UNITS * sizeof(uint16_t)];
};

struct rt_call_values {
	/* One for each item of the function's signature. */
	RT_VECTOR(struct rt_value) parts[RT_VALUE_PARTS];
};

/*
 * `function` is a place in the trace's array. Gives NULL if it has no signature. The values belong
 * to the trace, and hold until the next are asked for. Those in a damaged block are unknown.
 */
RT_MUST_CHECK struct rt_error *rt_trace_values(const struct rt_trace *trace, uint32_t thread,
					       uint32_t function, struct rt_call_events events,
					       const struct rt_call_values **out);

/* For a trace's own use. A zeroed pointer can be freed. */
RT_MUST_CHECK struct rt_error *rt_value_cache_new(struct rt_value_cache **out);
void rt_value_cache_free(struct rt_value_cache *cache);
