#include "agent-native/managed/journal.h"

#include <string.h>
#include <sys/param.h>

#include "agent-native/process.h"
#include "agent-native/settings.h"
#include "agent-native/state.h"
#include "proto/futex.h"

enum {
	SHARE_OF_TEXT = 4,
	SHARE_THAT_WAKES = 16
};

/* Where the collector stood, plus one, when it was last waited for in vain. */
static uint64_t given_up_at;

static uint64_t put(const struct rt_ring_text *area, uint64_t head, const void *bytes, size_t size)
{
	if (!size)
		return head;
	char *base = rt_agent.ring.text + area->offset;
	size_t at = head % area->size, first = MIN(size, area->size - at);
	memcpy(base + at, bytes, first);
	memcpy(base, (const char *)bytes + first, size - first);
	return head + size;
}

bool rt_journal_add(const struct iovec *parts, size_t count, bool may_retry)
{
	struct rt_ring_journal *journal = &rt_agent.ring.header->journal;
	if (!journal->area.size) {
		journal->area =
			rt_process_reserve_text(rt_agent.ring.geometry.text_bytes / SHARE_OF_TEXT);
		given_up_at = 0;
	}
	uint64_t size = 0;
	for (size_t i = 0; i < count; i++)
		size += parts[i].iov_len;

	uint64_t head = journal->head, tail = journal->tail;
	uint64_t filled = head - tail + sizeof(size) + size;
	if (filled > journal->area.size / SHARE_THAT_WAKES)
		rt_ring_doorbell(rt_agent.ring.header);
	if (filled > journal->area.size) {
		if (may_retry && rt_settings.waits && head != tail && given_up_at != tail + 1)
			return false;
		given_up_at = tail + 1;
		journal->lost++;
		return true;
	}
	head = put(&journal->area, head, &size, sizeof(size));
	for (size_t i = 0; i < count; i++)
		head = put(&journal->area, head, parts[i].iov_base, parts[i].iov_len);
	journal->head = head;
	return true;
}
