/* A function's parameters and result, and where one body of its code has them. From DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/code.h"
#include "symbols/values/place.h"
#include "trace/signature.h"

/* False if the debug information names the function, but was made without types. */
bool rt_prototype_is_known(Dwarf_Die *function);

/* Whether both are copies of one function. */
bool rt_prototype_is_shared(Dwarf_Die *one, Dwarf_Die *other);

/* The caller frees `out`, which starts zeroed, even after a failure. */
RT_MUST_CHECK struct rt_error *rt_prototype_describe(Dwarf_Die *function, struct rt_signature *out);

/* In the order of the signature. A place that is not certain is RT_NOWHERE. */
struct rt_prototype_places {
	/* At the entry, and at a return. */
	struct rt_value_places arguments[RT_MAX_VALUES], result;
	/* Unless its address is taken, as the classic hooks do, it may compute no result. */
	bool may_drop_result;
};

/* `code` has a symbol and a function. */
void rt_prototype_locate(struct rt_image *image, struct rt_code *code,
			 struct rt_prototype_places *out);
