#include "fuzz/ring_agent.h"

#include <string.h>
#include <sys/param.h>

enum record_field {
	KIND = 1,
	SITE,
	POSITION,
	PAUSE,
	THREAD,
	TICKS,
	IS_HOLE,
	RECORD_FIELDS
};

enum poke_field {
	PART = 1,
	OFFSET,
	BYTES
};

/* Counts from 1. 0 if all are taken. */
static uint32_t take_block(const struct rt_ring *ring)
{
	for (uint32_t block = 0; block < MIN(ring->geometry.blocks, 64); block++) {
		if (!(*ring->taken_blocks >> block & 1)) {
			*ring->taken_blocks |= (uint64_t)1 << block;
			return block + 1;
		}
	}
	return 0;
}

static bool make_room(struct rt_fuzz_agent *agent, uint32_t thread)
{
	const struct rt_ring *ring = &agent->ring;
	struct rt_fuzz_cursor *cursor = &agent->cursors[thread];
	struct rt_ring_thread *slot = &ring->threads[thread];
	if (cursor->block && cursor->index < ring->geometry.block_bytes / sizeof(struct rt_record))
		return true;
	uint32_t next = cursor->block || slot->state == RT_THREAD_FREE ? take_block(ring) : 0;
	if (!next)
		return false;
	if (cursor->block) {
		ring->links[cursor->block - 1].next = next;
		ring->header->backlog++;
	} else {
		*slot = (struct rt_ring_thread){RT_THREAD_LIVE, RT_FUZZ_PID + thread, next - 1,
						.name = {'a' + thread}};
		ring->header->thread_high_water = MAX(ring->header->thread_high_water, thread + 1);
	}
	*cursor = (struct rt_fuzz_cursor){next, 0};
	return true;
}

static uint32_t thread_of(const struct rt_fuzz_agent *agent, uint64_t number)
{
	return number % MIN(agent->ring.geometry.threads, RT_FUZZ_THREADS);
}

void rt_fuzz_agent_record(struct rt_fuzz_agent *agent, struct rt_bytes fields)
{
	uint64_t values[RECORD_FIELDS] = {0};
	for (struct rt_field field; rt_field_take(&fields, &field);)
		values[field.number % RECORD_FIELDS] = field.value;
	uint32_t thread = thread_of(agent, values[THREAD]);
	if (!make_room(agent, thread))
		return;
	struct rt_fuzz_cursor *cursor = &agent->cursors[thread];
	struct rt_record *record = &rt_ring_block(&agent->ring, cursor->block - 1)[cursor->index++];
	uint64_t kind = values[KIND] & RT_KIND_MASK;
	agent->ticks += (uint32_t)values[PAUSE];
	agent->is_unaccountable |= values[IS_HOLE] || kind == RT_NOTE_GAP;
	agent->events += kind <= RT_RECORD_ENTER || kind == RT_NOTE_THROWN_LEAVE;
	record->ticks = values[TICKS] ? values[TICKS] - 1 : agent->ticks;
	record->word = values[POSITION] << RT_POSITION_SHIFT |
		       (values[SITE] & ((1 << RT_SITE_BITS) - 1)) << RT_SITE_SHIFT |
		       kind << RT_KIND_SHIFT |
		       (values[IS_HOLE] ? 0 : rt_ring_lap(&agent->ring.links[cursor->block - 1]));
}

void rt_fuzz_agent_poke(struct rt_fuzz_agent *agent, struct rt_bytes fields)
{
	const struct rt_ring *ring = &agent->ring;
	const struct part {
		void *start, *end;
		bool holds_events;
	} parts[] = {
		{ring->sites, ring->remarks, false}, {ring->text, ring->blocks, false},
		{ring->modules, ring->sites, false}, {ring->remarks, ring->index, false},
		{ring->index, ring->text, true},     {ring->header, ring->threads, true},
		{ring->threads, ring->links, true},  {ring->links, ring->modules, true},
		{ring->blocks, ring->scratch, true},
	};
	const struct part *part = &parts[rt_field_value(fields, PART) % RT_COUNT(parts)];
	size_t size = (char *)part->end - (char *)part->start;
	size_t offset = rt_field_value(fields, OFFSET) % size;
	agent->is_unaccountable |= part->holds_events;
	for (struct rt_field field; rt_field_take(&fields, &field);) {
		if (field.number == BYTES && field.bytes.left)
			memcpy((char *)part->start + offset, field.bytes.at,
			       MIN(field.bytes.left, size - offset));
	}
	/* The two methods that make an async one are stored as one. */
	for (uint32_t i = 0; part == parts && i < ring->geometry.sites; i++)
		agent->is_unaccountable |= ring->sites[i].async_role != 0;
}

void rt_fuzz_agent_end_thread(struct rt_fuzz_agent *agent, uint64_t thread)
{
	struct rt_fuzz_cursor *cursor = &agent->cursors[thread_of(agent, thread)];
	if (!cursor->block)
		return;
	agent->ring.header->backlog++;
	agent->ring.threads[cursor - agent->cursors].state = RT_THREAD_DEAD;
	*cursor = (struct rt_fuzz_cursor){0};
}
