/*
 * How the CLR agent tells of async methods. The compiler splits one into a *starter*, which has its
 * name, and a state *machine*, whose MoveNext runs one slice. Both have the usual probes, and the
 * machine's add these notes:
 *
 *   RT_NOTE_ASYNC_RESUME  before the enter of any slice but a call's first
 *   RT_NOTE_ASYNC_AWAIT   before the call is handed to what it awaits, which may resume it at once
 *   RT_NOTE_ASYNC_BOXED   after that, if the call had no identity before
 *   RT_NOTE_ASYNC_DONE    before its result is published, which runs those that await it
 *
 * An identity is the hash code of the object that holds the call's state. It survives the moves of
 * a collection, but two live objects may share it, and a pooled one serves call after call.
 *
 *   payload:  55 .. 46   45 .. 20                              19 .. 0
 *             detail     identity, or an exception's site      the machine's enter site
 */
#pragma once

#include "proto/ring.h"

enum {
	RT_ASYNC_SITE_BITS = 20,
	RT_ASYNC_IDENTITY_BITS = 26,
	RT_ASYNC_DETAIL_SHIFT = RT_ASYNC_SITE_BITS + RT_ASYNC_IDENTITY_BITS,
	/* An await's detail is its place among the method's. The last stands for all the rest. */
	RT_ASYNC_MOST_AWAITS = 1 << 10,
	/* The detail of RT_NOTE_ASYNC_DONE, or 0. */
	RT_ASYNC_THREW = 1,
};

/* rt_ring_site.async_role. Below RT_ASYNC_MACHINE is the first of its awaits' sites, in a row. */
enum {
	RT_ASYNC_STARTER = 1 << RT_ASYNC_SITE_BITS,
	RT_ASYNC_MACHINE = 2 << RT_ASYNC_SITE_BITS,
};

/* Above the token in rt_ring_site.function, both have that of the machine's type. */
enum {
	RT_ASYNC_MACHINE_SHIFT = 32
};

_Static_assert(RT_MAX_SITES == 1 << RT_ASYNC_SITE_BITS, "a note has room for any site");

static inline uint64_t rt_async_payload(uint32_t site, uint32_t identity, uint32_t detail)
{
	return (uint64_t)detail << RT_ASYNC_DETAIL_SHIFT |
	       (uint64_t)(identity % (1 << RT_ASYNC_IDENTITY_BITS)) << RT_ASYNC_SITE_BITS | site;
}

static inline uint32_t rt_async_site(uint64_t payload_or_role)
{
	return payload_or_role % RT_MAX_SITES;
}

static inline uint32_t rt_async_identity(uint64_t payload)
{
	return (payload >> RT_ASYNC_SITE_BITS) % (1 << RT_ASYNC_IDENTITY_BITS);
}

static inline uint32_t rt_async_detail(uint64_t payload)
{
	return (uint32_t)(payload >> RT_ASYNC_DETAIL_SHIFT);
}
