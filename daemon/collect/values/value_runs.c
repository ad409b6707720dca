#include "collect/values/value_runs.h"

#include <string.h>
#include <sys/param.h>

enum {
	MOST_TEXT_BYTES = RT_MAX_TEXT_UNITS * sizeof(uint16_t),
	MOST_WAITING_NOTES = 4096,
	NOTE_BYTES = RT_NOTE_LANES * RT_LANE_BYTES,
};

static uint32_t site_in(const struct rt_copied_record *record)
{
	return (uint32_t)record->word >> RT_SITE_SHIFT;
}

static bool is_event(const struct rt_copied_record *record)
{
	return rt_record_kind(record) <= RT_RECORD_ENTER;
}

static void copy_lanes(void *out, const struct rt_copied_record *note, size_t count)
{
	for (char *at = out; count--; note++, at += NOTE_BYTES) {
		const uint32_t third = note->word >> RT_POSITION_SHIFT;
		memcpy(at, &note->ticks, sizeof(note->ticks));
		memcpy(at + sizeof(note->ticks), &third, sizeof(third));
	}
}

/* The notes of one event. */
struct run {
	const struct rt_copied_record *first, *end;
};

/* Appends the texts, and sets their heads. `*is_sound` if they are just what is left of the run. */
static struct rt_error *store_texts(struct rt_value_table *table, struct run run, uint32_t *heads,
				    bool *is_sound)
{
	uint32_t text = 0;
	for (; text < table->shape.texts && run.first < run.end; text++) {
		heads[text] = (uint32_t)run.first->ticks;
		const uint32_t bytes = heads[text] / RT_TEXT_STATES;
		const uint32_t notes = rt_notes_for(1 + rt_lanes_for(bytes));
		if (bytes > MOST_TEXT_BYTES || run.end - run.first < notes)
			break;
		RT_TRY(RT_VECTOR_RESERVE(&table->text,
					 table->text.count + ((size_t)notes * NOTE_BYTES)));
		uint8_t *at = table->text.items + table->text.count;
		copy_lanes(at, run.first, notes);
		memmove(at, at + RT_LANE_BYTES, bytes);
		table->text.count += bytes;
		run.first += notes;
	}
	*is_sound = text == table->shape.texts && run.first == run.end;
	return NULL;
}

static void drop_idle_lanes(uint32_t *lanes, const struct rt_value_site *site)
{
	uint64_t idle = site->idle_lanes;
	for (uint32_t from = 0, to = 0; from < site->lanes; from++, idle >>= 1) {
		lanes[to] = lanes[from];
		to += !(idle & 1);
	}
}

/* Leaves `*out` NULL if the site has no values. */
static __attribute__((noinline)) struct rt_error *
open_table(struct rt_track *track, uint32_t number, struct rt_value_table **out)
{
	struct rt_value_sites *values = &track->process->values;
	if (number >= RT_MAX_SITES)
		return NULL;
	const struct rt_value_site *site = &values->sites[number];
	if (!atomic_load_explicit(&site->function, memory_order_acquire))
		RT_TRY(rt_value_sites_resolve(values, number));
	const uint32_t function = atomic_load_explicit(&site->function, memory_order_acquire);
	if (!function)
		return NULL;
	const uint32_t lanes = site->lanes - __builtin_popcountll(site->idle_lanes);
	RT_TRY(rt_value_tables_add(&track->block.values, number + 1,
				   (struct rt_value_shape){function, site->known,
							   1 + lanes + site->texts, site->texts}));
	*out = rt_value_tables_find(&track->block.values, number + 1);
	return NULL;
}

/* For the thread's event with this number. A run that its site's plan would not give is dropped. */
static struct rt_error *store(struct rt_track *track, struct run run, uint64_t event)
{
	const uint32_t number = site_in(run.first);
	struct rt_value_tables *tables = &track->block.values;
	struct rt_value_table *table = rt_value_tables_find(tables, number + 1);
	if (!table)
		RT_TRY(open_table(track, number, &table));
	if (!table)
		return NULL;
	const struct rt_value_site *site = &track->process->values.sites[number];
	const uint32_t notes = rt_notes_for(site->lanes), width = table->shape.width;
	if (run.end - run.first < notes)
		return NULL;
	RT_TRY(RT_VECTOR_RESERVE(&table->words,
				 table->words.count + RT_MAX_ROW_WORDS + RT_NOTE_LANES));
	uint32_t *row = table->words.items + table->words.count;
	row[0] = (uint32_t)(event - track->block.events_before);
	copy_lanes(row + 1, run.first, notes);
	run.first += notes;
	if (site->idle_lanes)
		drop_idle_lanes(row + 1, site);
	bool is_sound = run.first == run.end;
	if (site->texts) {
		const size_t before = table->text.count;
		RT_TRY(store_texts(table, run, row + width - site->texts, &is_sound));
		table->text.count = is_sound ? table->text.count : before;
		tables->bytes += table->text.count - before;
	}
	table->words.count += is_sound ? width : 0;
	tables->bytes += width * sizeof(*row);
	return NULL;
}

/* A classic leave's values come from a site of their own. */
static inline bool is_event_of(const struct rt_track *track, const struct rt_copied_record *event,
			       uint32_t number)
{
	const struct rt_site *sites = track->process->sites.sites;
	const uint32_t own = site_in(event);
	return own == number ||
	       ((own | number) < RT_MAX_SITES && sites[own].reach && sites[number].reach &&
		sites[own].step < 0 && sites[number].step < 0 &&
		sites[own].callee == sites[number].callee);
}

/* The values go first, as the block may end with the event. `run` may be empty. */
static struct rt_error *pair_one(struct rt_track *track, struct run run,
				 const struct rt_copied_record *event)
{
	const struct rt_site *site = NULL;
	if (run.first != run.end)
		RT_TRY(rt_site_table_resolve(&track->process->sites, site_in(event), &site));
	/* Values that were stored for no event would go to the next. */
	if (site && site->step &&
	    (site->step > 0 || !site->async_role || rt_async_leave_is_event(track))) {
		RT_TRY(rt_track_reserve(track, 1, 0));
		RT_TRY(store(track, run, track->block.columns.events + 1));
	}
	return rt_pair_events(track, event, 1, &(size_t){0});
}

/* Events without the notes between them, so that the hot loop can take them together. */
struct batch {
	size_t count, valued;
	struct rt_copied_record events[RT_MOST_USUAL_EVENTS];
	struct valued_event {
		size_t index;
		struct run run;
	} runs[RT_MOST_USUAL_EVENTS];
};

/* Takes events, and whole runs that their event follows. Gives the first record that is left. */
static const struct rt_copied_record *gather(const struct rt_track *track, struct run records,
					     struct batch *batch)
{
	const struct rt_copied_record *at = records.first;
	size_t count = 0, valued = 0;
	while (at < records.end && count < RT_COUNT(batch->events)) {
		if (rt_record_kind(at) == RT_NOTE_VALUES) {
			const uint32_t number = site_in(at);
			const struct rt_copied_record *end = at + 1;
			while (end < records.end && rt_record_kind(end) == RT_NOTE_MORE_VALUES)
				end++;
			if (end == records.end || !is_event(end) ||
			    !is_event_of(track, end, number))
				break;
			batch->runs[valued++] = (struct valued_event){count, {at, end}};
			at = end;
		} else if (!is_event(at)) {
			break;
		}
		batch->events[count++] = *at++;
	}
	batch->count = count;
	batch->valued = valued;
	return at;
}

/* A site whose rows are just the lanes of its runs, and that has had one in this batch. */
struct recent_site {
	uint32_t number, notes;
	struct rt_value_table *table;
};

/* Stores the runs up to `end`. The batch's first event has the number `first_event`. */
static struct rt_error *store_all(struct rt_track *track, const struct valued_event *next,
				  const struct valued_event *end, uint64_t first_event)
{
	struct recent_site recent[4] = {0};
	const uint32_t first_in_block = (uint32_t)(first_event - track->block.events_before);
	size_t words = 0;
	for (; next < end; next++) {
		const uint32_t number = site_in(next->run.first);
		struct recent_site *site = &recent[number % RT_COUNT(recent)];
		struct rt_value_table *table = site->table;
		if (site->number == number && next->run.end - next->run.first == site->notes &&
		    table &&
		    table->words.capacity - table->words.count > RT_MAX_ROW_WORDS + RT_NOTE_LANES) {
			uint32_t *row = table->words.items + table->words.count;
			table->words.count += table->shape.width;
			words += table->shape.width;
			row[0] = first_in_block + (uint32_t)next->index;
			copy_lanes(row + 1, next->run.first, site->notes);
			continue;
		}
		const size_t tables_before = track->block.values.all.count;
		RT_TRY(store(track, next->run, first_event + next->index));
		if (track->block.values.all.count != tables_before)
			memset(recent, 0, sizeof(recent));
		table = rt_value_tables_find(&track->block.values, number + 1);
		const struct rt_value_site *known =
			table ? &track->process->values.sites[number] : NULL;
		if (known && !known->texts && !known->idle_lanes)
			*site = (struct recent_site){number, rt_notes_for(known->lanes), table};
	}
	track->block.values.bytes += words * sizeof(uint32_t);
	return NULL;
}

static struct rt_error *pair_batch(struct rt_track *track, const struct batch *batch)
{
	const struct valued_event *next = batch->runs, *end = next + batch->valued;
	for (size_t done = 0, usual; done < batch->count; done++) {
		RT_TRY(rt_pair_usual_events(track, batch->events + done, batch->count - done,
					    &usual));
		done += usual;
		const size_t paired = RT_BISECT(i, (size_t)(end - next), next[i].index < done);
		RT_TRY(store_all(track, next, next + paired,
				 track->block.columns.events - done + 1));
		next += paired;
		if (done == batch->count)
			break;
		struct run run = next < end && next->index == done ? next++->run : (struct run){0};
		RT_TRY(pair_one(track, run, &batch->events[done]));
	}
	return NULL;
}

static struct rt_error *pair_after_waiting(struct rt_track *track, rt_value_runs *runs,
					   const struct rt_copied_record *event)
{
	struct run run = {runs->items + runs->count, runs->items + runs->count};
	if (is_event_of(track, event, site_in(run.end - 1))) {
		while (rt_record_kind(--run.first) != RT_NOTE_VALUES)
			continue;
		runs->count = run.first - runs->items;
	}
	return pair_one(track, run, event);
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
	const struct rt_copied_record *at = records, *end = records + count;
	while (at < end) {
		if (!runs->count) {
			struct batch batch;
			at = gather(track, (struct run){at, end}, &batch);
			RT_TRY(pair_batch(track, &batch));
		}
		if (at == end || (!is_event(at) && !rt_record_has_values(at)))
			break;
		if (!is_event(at))
			RT_TRY(hold(runs, at++));
		else if (runs->count)
			RT_TRY(pair_after_waiting(track, runs, at++));
	}
	*applied = at - records;
	return NULL;
}
