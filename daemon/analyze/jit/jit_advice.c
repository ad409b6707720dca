#include "analyze/jit/jit_advice.h"

#include <string.h>

#include "trace/read/jit.h"

#define FORCE_IT "[MethodImpl(MethodImplOptions.AggressiveInlining)]"
#define REMOVE_PROBE "ringtrace's probe keeps it out of line; record without --only and --module"

/* The first row whose words are in the reason applies. */
static const struct {
	const char *words, *advice;
} rows[] = {
	{RT_JIT_MARKED_REASON, "it has NoInlining, or was refused for good before; if it has the "
			       "attribute, remove that"},
	{"too many il bytes", "move its rare paths into another method, or add " FORCE_IT},
	{"too many basic blocks", "give it fewer branches, or add " FORCE_IT},
	{"unprofitable",
	 "the gain looked smaller than the added code; if the call is hot, add " FORCE_IT},
	{"exception handling", "move the try, using or lock into another method, or to the caller"},
	{"target not direct",
	 "the call is virtual, or through a delegate or pointer; seal the class, "
	 "or call it on the exact type"},
	{"generic virtual", "a generic virtual method is never inlined; make it one or the other"},
	{"virtual", "seal the class or the method, or call it on the exact type"},
	{"recursive", "a method is not inlined into itself; turn the recursion into a loop"},
	{"does not return", "it only throws, and is best left out of line"},
	{"exceeds budget", "the caller has grown too much by inlining; split it"},
	{"too deep", "too many inlined calls are nested; take out a layer of wrappers"},
	{"too many local", "the method or its caller has too many locals; split it"},
	{"too many arguments", "pass some of them together in a struct"},
	{"within catch", "calls in a handler are taken to be rare; move hot work out of it"},
	{"within filter", "calls in a 'when' clause are taken to be rare; move hot work out of it"},
	{"localloc", "move the stackalloc into the caller, and pass a Span"},
	{"runtime dictionary lookup", "code that is shared by reference types must look its type "
				      "argument up; use a struct, or an exact type"},
	{"synchronized", "remove MethodImplOptions.Synchronized, and lock in the caller"},
	{"has switch", "add " FORCE_IT ", or use a few ifs"},
	{RT_JIT_PROBE_MARK, REMOVE_PROBE},
	{"Profiler disabled", REMOVE_PROBE},
	{"ReJIT", REMOVE_PROBE},
	{"debuggable", "its assembly is a Debug build; build it with -c Release"},
};

const char *rt_jit_advice(const char *reason)
{
	for (size_t i = 0; i < RT_COUNT(rows); i++) {
		if (strstr(reason, rows[i].words))
			return rows[i].advice;
	}
	return NULL;
}

const char *rt_jit_tier_name(Rt__Tier tier)
{
	static const char *const names[] = {
		[RT__TIER__TIER_UNKNOWN] = "unknown tier",
		[RT__TIER__TIER_UNOPTIMIZED] = "unoptimized",
		[RT__TIER__TIER_OPTIMIZED] = "optimized",
		[RT__TIER__TIER_0] = "tier 0",
		[RT__TIER__TIER_1] = "tier 1",
		[RT__TIER__TIER_1_OSR] = "tier 1 OSR",
		[RT__TIER__TIER_0_PROFILING] = "tier 0 profiling",
		[RT__TIER__TIER_1_PROFILING] = "tier 1 profiling",
	};
	return names[(unsigned)tier < RT_COUNT(names) ? tier : RT__TIER__TIER_UNKNOWN];
}
