/* Writes the ring's journal: see struct rt_ring_journal. Call these under the process's lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/uio.h>

/*
 * Appends the parts as one entry, or counts it as lost. If `may_retry` and it is worth waiting for
 * the collector, it does neither and gives false.
 */
bool rt_journal_add(const struct iovec *parts, size_t count, bool may_retry);
