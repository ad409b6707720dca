#include "collect/value_runs.h"

#include <sys/param.h>

enum {
	MOST_TEXT_BYTES = RT_MAX_TEXT_UNITS * sizeof(uint16_t),
	MOST_LANES = RT_MAX_VALUE_LANES + (RT_MAX_VALUES * (1 + (MOST_TEXT_BYTES / RT_LANE_BYTES))),
	/* The function, and which values are known. */
	HEAD_DETAILS = 2,
	MOST_WAITING_NOTES = 4 * MOST_LANES,
};

static uint32_t site_in(const struct rt_copied_record *record)
{
	return (uint32_t)record->word >> RT_SITE_SHIFT;
}

static uint32_t lane_at(const struct rt_copied_record *notes, size_t lane)
{
	const struct rt_copied_record *note = &notes[lane / RT_NOTE_LANES];
	return (uint32_t)(lane % RT_NOTE_LANES == 2 ? note->word >> RT_POSITION_SHIFT
						    : note->ticks >> 32 * (lane % RT_NOTE_LANES));
}

/* Takes `lanes` from the front of the notes. False if they are not there. */
static bool take_lanes(const struct rt_copied_record **notes, const struct rt_copied_record *end,
		       uint32_t lanes, uint64_t idle, uint64_t **out)
{
	if (end - *notes < rt_notes_for(lanes))
		return false;
	for (uint32_t lane = 0; lane < lanes; lane++, idle >>= 1) {
		**out = lane_at(*notes, lane);
		*out += !(idle & 1);
	}
	*notes += rt_notes_for(lanes);
	return true;
}

/* A run that is not what its site's plan would give leaves the values unknown. */
static struct rt_error *store(struct rt_track *track, const struct rt_value_site *site,
			      const struct rt_copied_record *notes,
			      const struct rt_copied_record *end)
{
	uint64_t details[HEAD_DETAILS + MOST_LANES], *at = details;
	*at++ = site->function;
	*at++ = site->known;
	bool is_sound = take_lanes(&notes, end, site->lanes, site->idle_lanes, &at);
	for (uint32_t text = 0; is_sound && text < site->texts; text++) {
		uint32_t bytes = notes < end ? lane_at(notes, 0) / RT_TEXT_STATES : UINT32_MAX;
		is_sound = bytes <= MOST_TEXT_BYTES &&
			   take_lanes(&notes, end, 1 + rt_lanes_for(bytes), 0, &at);
	}
	if (!is_sound || notes != end)
		return NULL;
	RT_TRY(rt_track_reserve(track, 1, 0));
	return rt_block_add(&track->block, RT_OP_VALUES, 0, details, at - details);
}

/* Gives NULL if the site has no values. */
static struct rt_error *find_site(struct rt_track *track, uint32_t number,
				  const struct rt_value_site **out)
{
	struct rt_value_sites *values = &track->process->values;
	*out = NULL;
	if (number >= RT_MAX_SITES)
		return NULL;
	const struct rt_value_site *site = &values->sites[number];
	if (!atomic_load_explicit(&site->function, memory_order_acquire))
		RT_TRY(rt_value_sites_resolve(values, number));
	*out = atomic_load_explicit(&site->function, memory_order_acquire) ? site : NULL;
	return NULL;
}

/* A classic leave's values come from a site of their own. */
static bool is_event_of(const struct rt_track *track, const struct rt_copied_record *event,
			uint32_t number)
{
	const struct rt_site *sites = track->process->sites.sites;
	return site_in(event) == number ||
	       (site_in(event) < RT_MAX_SITES && number < RT_MAX_SITES &&
		sites[site_in(event)].reach && sites[number].step < 0 &&
		sites[site_in(event)].step < 0 &&
		sites[site_in(event)].callee == sites[number].callee);
}

static struct rt_error *pair_one(struct rt_track *track, rt_value_runs *runs,
				 const struct rt_copied_record *event)
{
	const uint64_t events_before = track->block.columns.events;
	RT_TRY(rt_pair_events(track, event, 1, &(size_t){0}));
	const struct rt_copied_record *end = runs->items + runs->count, *first = end - 1;
	if (!is_event_of(track, event, site_in(first)))
		return NULL;
	while (rt_record_kind(first) != RT_NOTE_VALUES)
		first--;
	runs->count = first - runs->items;
	const struct rt_value_site *site = NULL;
	if (track->block.columns.events == events_before + 1)
		RT_TRY(find_site(track, site_in(first), &site));
	return site ? store(track, site, first, end) : NULL;
}

/* The rest of a run whose beginning was lost is dropped. */
static struct rt_error *hold(rt_value_runs *runs, const struct rt_copied_record *note)
{
	if (runs->count == MOST_WAITING_NOTES)
		runs->count = 0;
	if (rt_record_kind(note) == RT_NOTE_MORE_VALUES &&
	    (!runs->count || site_in(&runs->items[runs->count - 1]) != site_in(note)))
		return NULL;
	return RT_VECTOR_PUSH(runs, *note);
}

struct rt_error *rt_pair_valued_events(struct rt_track *track, rt_value_runs *runs,
				       const struct rt_copied_record *records, size_t count,
				       size_t *applied)
{
	size_t done = 0;
	for (size_t step; done < count; done += step) {
		step = 1;
		if (rt_record_has_values(&records[done]))
			RT_TRY(hold(runs, &records[done]));
		else if (rt_record_kind(&records[done]) > RT_RECORD_ENTER)
			break;
		else if (runs->count)
			RT_TRY(pair_one(track, runs, &records[done]));
		else
			RT_TRY(rt_pair_events(track, records + done, count - done, &step));
	}
	*applied = done;
	return NULL;
}
