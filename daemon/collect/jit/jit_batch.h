/* Makes a Jit message from the entries of proto/jit.h, and trusts none of them. */
#pragma once

#include <iconv.h>

#include "collect/functions/site_table.h"
#include "symbols/clr/bytes.h"
#include "trace/read/intern.h"

/* A zeroed batch is empty. For one thread at a time. */
struct rt_jit_batch {
	RT_VECTOR(Rt__Compilation *) compilations;
	RT_VECTOR(Rt__JitMethod *) methods;
	/* Numbered as `methods`: the runtime's names of each. */
	struct rt_intern_pool method_keys;
	struct rt_intern_pool texts;
	/* All that the messages point to. */
	RT_VECTOR(void *) memory;
	size_t size;
	uint64_t lost;
	iconv_t from_utf16;
};

/* A malformed entry is counted as lost. `sites` has the assemblies, for source lines. */
RT_MUST_CHECK struct rt_error *rt_jit_batch_add(struct rt_jit_batch *batch,
						struct rt_site_table *sites, struct rt_bytes entry);

/* Leaves it empty. */
RT_MUST_CHECK struct rt_error *rt_jit_batch_write(struct rt_jit_batch *batch,
						  struct rt_segment_writer *writer);

void rt_jit_batch_clear(struct rt_jit_batch *batch);
