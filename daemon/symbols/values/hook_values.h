/* Where a hook can find the arguments or the result of the function that calls it. */
#pragma once

#include "symbols/image.h"
#include "symbols/values/place.h"
#include "trace/signature.h"

/* Leaves `out`, which starts zeroed and is the caller's to free, empty unless `*is_known`. */
RT_MUST_CHECK struct rt_error *rt_values_describe(struct rt_image *image, uint64_t function_address,
						  struct rt_signature *out, bool *is_known);

struct rt_valued_hook {
	enum rt_value_part part;
	/* As for rt_values_describe(). */
	uint64_t function_address;
	uint64_t return_address;
	/* Those that the hook can read, besides the stack and the frame pointer. */
	rt_register_set registers;
	/* It runs at the very entry, or at a return. `return_address` is only in the function. */
	bool is_in_stub;
};

/*
 * Fills `out` for the first RT_MAX_VALUES of `parameters`, the hook's part of the signature. Either
 * a value's first place is RT_NOWHERE, or its places have all of it. Their masks leave only its
 * bits.
 */
RT_MUST_CHECK struct rt_error *rt_values_locate(struct rt_image *image,
						const struct rt_valued_hook *hook,
						const rt_parameters *parameters,
						struct rt_value_places out[static RT_MAX_VALUES]);
