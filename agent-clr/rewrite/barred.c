#include "agent-clr/rewrite/barred.h"

#include "agent-clr/names/method_names.h"

#define REACHED "a probe can reach it, and would call itself"
#define CALLED "the probes of async methods call it"
#define DISPATCH "the runtime dispatches exceptions with it"
#define REPLACED "the JIT or the runtime may replace its code, so its calls cannot be counted"
#define COPIED "ReadyToRun code may hold unlisted copies of it, so its calls cannot be counted"
#define SUSPENDED "it is compiled with runtime-async=on, and the runtime hides where it suspends it"

enum {
	/* Its IL returns what its task will hold, and its frame leaves the stack at each await. */
	IMPLEMENTATION_IS_ASYNC = 0x2000
};

static const struct {
	const char *prefix, *reason;
} barred[] = {
	/* The JIT polls for a collection after each quick probe. */
	{"System.Threading.Thread.PollGC", REACHED},
	/* The runtime's stub calls a probe that the JIT does not call directly. */
	{"System.StubHelpers.StubHelpers.", REACHED},
	{"System.Runtime.CompilerServices.RuntimeHelpers.GetHashCode", CALLED},
	{"System.Runtime.EH.", DISPATCH},
	{"System.Runtime.StackFrameIterator.", DISPATCH},
	{"System.Runtime.ExceptionServices.InternalCalls.", DISPATCH},
	{"System.Runtime.Intrinsics.", REPLACED},
};

static const char16_t intrinsic[] = u"System.Runtime.CompilerServices.IntrinsicAttribute";
static const char16_t non_versionable[] = u"System.Runtime.Versioning.NonVersionableAttribute";

const char *rt_barred_reason(struct rt_assembly *assembly, uint32_t method)
{
	struct rt_import *import = assembly->import;
	const struct rt_method_row row = rt_metadata_method(import, method, NULL);
	if (row.implementation & IMPLEMENTATION_IS_ASYNC)
		return SUSPENDED;
	if (!assembly->is_core_library)
		return NULL;
	struct rt_text name;
	rt_name_definition(&name, assembly, method, NULL);
	for (size_t i = 0; i < sizeof(barred) / sizeof(*barred); i++) {
		if (rt_starts_with(name.bytes, barred[i].prefix))
			return barred[i].reason;
	}

	/* On a vector type, the attribute stands for all its methods. */
	if (rt_metadata_has_attribute(import, method, intrinsic) ||
	    (rt_starts_with(name.bytes, "System.Numerics.") &&
	     rt_metadata_has_attribute(import, row.type, intrinsic)))
		return REPLACED;
	return rt_metadata_has_attribute(import, method, non_versionable) ? COPIED : NULL;
}
