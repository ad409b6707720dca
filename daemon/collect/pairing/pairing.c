#include "collect/pairing/pairing.h"

#include <sys/param.h>

#include "collect/pairing/jumps.h"
#include "collect/pairing/leaveless.h"
#include "proto/clock.h"
#include "trace/format.h"

enum {
	MOST_RUN = RT_MOST_USUAL_EVENTS,
	LEAST_PACE_RUN = 100
};

#define NOTE_BITS ((uint64_t)(RT_KIND_MASK & ~RT_RECORD_ENTER) << RT_KIND_SHIFT)
#define EXCESS_SITE_BITS ((uint32_t)-RT_MAX_SITES << RT_SITE_SHIFT)
/* A longer pause than this is checked against the clock. */
#define PLAIN_PAUSE_TICKS ((uint64_t)1 << 31)

_Static_assert(offsetof(struct rt_frame, callee) == 0 && offsetof(struct rt_frame, position) == 4,
	       "a frame begins with its key");

static uint32_t site_number(uint64_t word)
{
	return (uint32_t)word >> RT_SITE_SHIFT;
}

/* Under --fast: the places of a run's timed events, counted back from its end. */
struct timed_places {
	size_t count;
	int16_t places[MOST_RUN];
};

/* After a gap, nothing can be calling code that runs where the outermost call was. */
static bool regains_callers(const struct rt_track *track, uint32_t position)
{
	return track->has_root && position - track->root_position < RT_NEAR;
}

/*
 * Distance matters only beside another stack. Without one, the hot loop may also take an outermost
 * call, and the events around a large frame. The site is one whose events can be plain.
 */
static inline bool admits_from_afar(struct rt_track *track, const struct rt_frame *top,
				    uint64_t word)
{
	const struct rt_site *site = &track->process->sites.sites[site_number(word)];
	const uint32_t stack_pointer = word >> RT_POSITION_SHIFT;
	const uint32_t inside = stack_pointer + site->clearance - 1;
	if (atomic_load_explicit(&track->process->parking.weight, memory_order_relaxed) ||
	    rt_lies_in(&track->altstack, inside) || rt_lies_in(&track->altstack, top->position))
		return false;
	if (site->step < 0)
		return !(site->callee & (RT_CALLEE_PLACED | RT_CALLEE_MANAGED)) &&
		       !((top->callee ^ site->callee) & site->match) &&
		       rt_frame_covers(top, inside);
	if (top == track->frames) {
		track->has_root = true;
		track->root_position = stack_pointer + site->rise;
		return true;
	}
	if (rt_frame_function(top) == RT_UNKNOWN_CALLERS)
		return top == track->frames + 1 && !regains_callers(track, inside);
	return rt_frame_covers(top, inside);
}

/*
 * The hot loop: applies events for as long as each is an enter just below the innermost frame, or
 * that frame's leave. Both take the same path, as their order cannot be predicted. There must be
 * room for `count` ops and frames. It stops at a leaveless frame, which may no longer be calling.
 * `has_leaveless` is a constant, and so is whether `timed` is NULL.
 */
static inline __attribute__((always_inline)) size_t
pair_plain_events(struct rt_track *track, const struct rt_copied_record *record, size_t count,
		  struct timed_places *timed, bool has_leaveless)
{
	const struct rt_plain_site *sites = track->process->sites.plain_sites;
	struct rt_op_columns *columns = &track->block.columns;
	uint32_t *ops_end = columns->ops + columns->count + count;
	uint32_t *deltas_end = columns->deltas + columns->count + count;
	uint64_t last = columns->ticks, long_pause = PLAIN_PAUSE_TICKS;
	struct rt_frame *top = rt_track_top(track);
	const struct rt_frame *leaveless = &track->frames[track->leaveless_depth];
	ptrdiff_t at = -(ptrdiff_t)count;
	if (timed && count) {
		long_pause = MIN(track->tiny_watch.long_pause ?: long_pause, long_pause);
		memset(deltas_end + at, 0, count * sizeof(*deltas_end));
	}
	for (; at && !(has_leaveless && top == leaveless); at++, record++) {
		uint64_t word = record->word, position = word >> RT_POSITION_SHIFT << 32, key;
		if (__builtin_expect((uint32_t)word & (NOTE_BITS | EXCESS_SITE_BITS), 0))
			break;
		const struct rt_plain_site *site = &sites[site_number(word)];
		uint64_t ignored = atomic_load_explicit(&site->ignored, memory_order_acquire);
		uint64_t bias = atomic_load_explicit(&site->bias, memory_order_acquire);
		memcpy(&key, top, sizeof(key));
		if (__builtin_expect(~((key - position + bias) | ignored), 0) &&
		    !(ignored && admits_from_afar(track, top, word)))
			break;
		uint32_t op = site->op;
		uint64_t ticks = record->ticks;
		if (!timed || __builtin_expect(ticks != 0, 0)) {
			if (__builtin_expect(ticks - last >= long_pause, 0))
				break;
			if (timed) {
				timed->places[timed->count++] = (int16_t)at;
				op = op < RT_OP_ENTER ? RT_OP_LEAVE : op - RT_CALLEE_UNTIMED;
			}
			deltas_end[at] = (uint32_t)(ticks - last);
			last = ticks;
		}
		key = position + site->key;
		memcpy(top + 1, &key, sizeof(key));
		top[1].events = at;
		ops_end[at] = op;
		top = (struct rt_frame *)((char *)top + site->step);
	}
	track->depth = top - track->frames;
	return count + at;
}

static __attribute__((noinline)) size_t pair_timed_events(struct rt_track *track,
							  const struct rt_copied_record *records,
							  size_t count)
{
	return pair_plain_events(track, records, count, NULL, false);
}

static __attribute__((noinline, nonnull)) size_t
pair_fast_events(struct rt_track *track, const struct rt_copied_record *records, size_t count,
		 struct timed_places *timed)
{
	return pair_plain_events(track, records, count, timed, false);
}

static __attribute__((noinline)) size_t pair_above_leaveless(struct rt_track *track,
							     const struct rt_copied_record *records,
							     size_t count,
							     struct timed_places *timed)
{
	return timed ? pair_plain_events(track, records, count, timed, true)
		     : pair_plain_events(track, records, count, NULL, true);
}

/* The position of an inlined copy may be known less well than its host's. */
static void share_hosts_position(struct rt_frame *frame)
{
	if (frame->callee & RT_CALLEE_INLINED && rt_frame_is_near(frame - 1, frame->position - 1))
		frame->position = frame[-1].position;
}

/*
 * Few frames outlive a run, so the hot loop leaves them unfinished: `events` is their record's
 * place, counted back from the `end` that it was given. With no `timed`, all the events are.
 */
static void complete_run(struct rt_track *track, const struct rt_copied_record *records,
			 size_t count, size_t end, const struct timed_places *timed)
{
	struct rt_op_columns *columns = &track->block.columns;
	struct rt_frame *frame = rt_track_top(track);
	while ((int64_t)frame->events < 0)
		frame--;
	size_t timed_so_far = 0;
	uint64_t ticks = columns->ticks;
	while (++frame <= rt_track_top(track)) {
		size_t index = end + frame->events;
		while (timed && timed_so_far < timed->count &&
		       end + timed->places[timed_so_far] <= index)
			ticks = records[end + timed->places[timed_so_far++]].ticks;
		frame->callee |= records[index].ticks ? 0 : RT_CALLEE_UNTIMED;
		frame->stack_pointer = records[index].word >> RT_POSITION_SHIFT;
		frame->origin = RT_FRAME_CALLED;
		frame->ticks = records[index].ticks ?: ticks;
		frame->events = columns->events + index + 1;
		frame->untimed = timed ? columns->untimed + index + 1 - timed_so_far : 0;
		frame->stalled = track->block.stalled;
		frame->earlier_ticks = frame->earlier_events = frame->earlier_untimed = 0;
		share_hosts_position(frame);
	}
	size_t timed_count = timed ? timed->count : count;
	if (timed_count)
		columns->ticks =
			records[timed ? end + timed->places[timed_count - 1] : count - 1].ticks;
	columns->count += count;
	columns->events += count;
	columns->untimed += count - timed_count;
}

uint64_t rt_checked_ticks(struct rt_track *track, uint64_t ticks)
{
	uint64_t last = track->block.columns.ticks;
	if (ticks - last < PLAIN_PAUSE_TICKS)
		return ticks;
	bool is_sound =
		ticks > last && ticks < rt_ticks(track->process->cycle_counter) + PLAIN_PAUSE_TICKS;
	return is_sound ? ticks : last;
}

static uint32_t callee_in_event(const struct rt_track *track, const struct rt_site *site)
{
	return site->callee | (track->is_in_untimed_event ? RT_CALLEE_UNTIMED : 0);
}

static struct rt_error *pair_enter(struct rt_track *track, const struct rt_site *site,
				   uint32_t stack_pointer, uint64_t ticks)
{
	struct rt_frame frame = {
		.callee = callee_in_event(track, site),
		.position = stack_pointer + site->rise,
		.stack_pointer = stack_pointer,
	};
	RT_TRY(rt_leaveless_make_way(track, frame.position));
	if (site->async_role)
		return rt_async_enter(track, site, &frame, ticks);
	if (site->callee & RT_CALLEE_MANAGED)
		return rt_track_enter(track, &frame, ticks);
	uint32_t inside = stack_pointer + site->clearance - 1;
	size_t depth_before = track->depth;
	RT_TRY(rt_jump_to(track, inside, false, ticks));
	if (track->depth < depth_before && site->callee & RT_CALLEE_PLACED)
		track->process->penter_has_unwound = true;
	if (track->depth == 1 && rt_track_floor(track) && regains_callers(track, inside))
		RT_TRY(rt_track_close_to(track, 0, RT_CLOSE_UNFINISHED, ticks));
	if (!track->depth) {
		track->has_root = true;
		track->root_position = frame.position;
	}
	RT_TRY(rt_track_enter(track, &frame, ticks));
	share_hosts_position(rt_track_top(track));
	return NULL;
}

/* Whether the frame at `depth` can be the one that leaves by `site`, from `position`. */
static bool can_leave(const struct rt_track *track, size_t depth, const struct rt_site *site,
		      uint32_t position, bool must_be_near)
{
	const struct rt_frame *frame = &track->frames[depth];
	if ((frame->callee ^ site->callee) & site->match)
		return false;
	if (site->callee & RT_CALLEE_PLACED)
		return frame->position == position + site->rise;
	if (must_be_near ? rt_frame_is_near(frame, position) : rt_frame_covers(frame, position))
		return true;
	/* A function that jumps to its leave hook is above a position that is only a bound. */
	return depth == track->depth && frame->position % 2 &&
	       (!must_be_near || position - frame->position < RT_NEAR);
}

/* The depth of the innermost such frame; or 0. */
static size_t find_frame(const struct rt_track *track, const struct rt_site *site,
			 uint32_t position, bool must_be_near)
{
	for (size_t depth = track->depth; depth > rt_track_floor(track); depth--) {
		if (can_leave(track, depth, site, position, must_be_near))
			return depth;
	}
	return 0;
}

static struct rt_error *pair_leave(struct rt_track *track, const struct rt_site *site,
				   uint32_t position, uint64_t ticks)
{
	bool top_is_near = track->depth && can_leave(track, track->depth, site, position, true);
	struct rt_parked_stack *other =
		top_is_near ? NULL : rt_parking_take_near(&track->process->parking, position);
	if (other)
		RT_TRY(rt_jump_resume(track, other, track->depth ? ticks : 0));

	/* A frame that is far above has grown by alloca. */
	size_t depth =
		find_frame(track, site, position, true) ?: find_frame(track, site, position, false);
	if (depth) {
		RT_TRY(rt_jump_abandon(track, depth, position, ticks));
		return rt_track_leave(track, ticks, NULL);
	}
	RT_TRY(rt_jump_to(track, position, false, ticks));
	return rt_track_mark(track, RT_OP_STRAY_LEAVE, ticks,
			     rt_stored_callee(callee_in_event(track, site)));
}

/* Any frames above it are native ones that were abandoned, or have lost their leave. */
static struct rt_error *pair_managed_leave(struct rt_track *track, const struct rt_site *site,
					   uint64_t ticks, const uint64_t *exception)
{
	if (site->async_role)
		return rt_async_leave(track, site, ticks, exception);
	size_t depth = find_frame(track, site, 0, false);
	if (!depth)
		return rt_track_mark(track, RT_OP_STRAY_LEAVE, ticks,
				     rt_stored_callee(callee_in_event(track, site)));
	RT_TRY(rt_track_close_to(track, depth, RT_CLOSE_UNWOUND, ticks));
	return rt_track_leave(track, ticks, exception);
}

/* Gives NULL in `*site` if the event is not to be stored, and counts it if that is a loss. */
static struct rt_error *site_of_event(struct rt_track *track, uint32_t number,
				      const struct rt_site **site)
{
	RT_TRY(rt_site_table_resolve(&track->process->sites, number, site));
	if (!*site)
		track->unplaced[number == RT_SITE_OVER_LIMIT ? RT__GAP_CAUSE__GAP_LIMIT
							     : RT__GAP_CAUSE__GAP_CORRUPT_RING]++;
	if (*site && !(*site)->step) {
		/* A library that is loaded again has its sites switched on again. */
		rt_site_table_silence(&track->process->sites, number);
		*site = NULL;
	}
	return NULL;
}

struct rt_error *rt_pair_thrown_leave(struct rt_track *track, uint64_t payload, uint64_t ticks)
{
	const struct rt_site *site;
	RT_TRY(site_of_event(track, payload % (1 << RT_SITE_BITS), &site));
	if (!site)
		return NULL;
	uint64_t label;
	RT_TRY(rt_site_table_exception(&track->process->sites, (uint32_t)(payload >> RT_SITE_BITS),
				       &label));
	return pair_managed_leave(track, site, ticks, &label);
}

static struct rt_error *pair_at_site(struct rt_track *track, const struct rt_site *site,
				     uint32_t position, uint64_t ticks)
{
	RT_TRY(rt_tail_jump_make_way(track, site, position, ticks));
	if (site->step > 0)
		return pair_enter(track, site, position, ticks);
	return site->callee & RT_CALLEE_MANAGED ? pair_managed_leave(track, site, ticks, NULL)
						: pair_leave(track, site, position, ticks);
}

static struct rt_error *pair_any_event(struct rt_track *track,
				       const struct rt_copied_record *record)
{
	const struct rt_site *site;
	RT_TRY(site_of_event(track, site_number(record->word), &site));
	if (!site)
		return NULL;
	uint64_t ticks = rt_checked_ticks(track, record->ticks);
	RT_TRY(rt_tiny_suspect(track, ticks - track->block.columns.ticks));
	track->is_in_untimed_event = track->process->is_fast && !record->ticks;
	struct rt_error *err = pair_at_site(track, site, record->word >> RT_POSITION_SHIFT, ticks);
	track->is_in_untimed_event = false;
	return err;
}

static void note_pace(struct rt_track *track, const struct rt_copied_record *records, size_t count)
{
	if (count < LEAST_PACE_RUN)
		return;
	double pace = (double)(records[count - 1].ticks - records[0].ticks) / (double)(count - 1);
	if (track->fastest_pace == 0 || pace < track->fastest_pace)
		track->fastest_pace = pace;
}

/* Gives the number of events that were plain. */
static size_t pair_run(struct rt_track *track, const struct rt_copied_record *records, size_t run)
{
	struct timed_places places, *timed = track->process->is_fast ? &places : NULL;
	places.count = 0;
	size_t plain;
	if (track->leaveless_depth)
		plain = pair_above_leaveless(track, records, run, timed);
	else if (timed)
		plain = pair_fast_events(track, records, run, timed);
	else
		plain = pair_timed_events(track, records, run);
	complete_run(track, records, plain, run, timed);
	if (!timed || timed->count == plain)
		note_pace(track, records, plain);
	return plain;
}

static struct rt_error *shed_leaveless(struct rt_track *track)
{
	return track->leaveless_depth ? rt_leaveless_shed(track) : NULL;
}

/* Readies the track for the hot loop, and cuts `*run` to what that may take. */
static inline struct rt_error *begin_run(struct rt_track *track, size_t *run)
{
	if (track->depth + MOST_RUN >= RT_MAX_DEPTH) {
		RT_TRY(rt_track_gap(track, RT__GAP_CAUSE__GAP_LIMIT, 0, 0));
		RT_TRY(rt_track_lose_callers(track, 0));
	}
	*run = MIN(*run, MOST_RUN);
	RT_TRY(shed_leaveless(track));
	/* Even an empty run takes the address of its columns. */
	return rt_track_reserve(track, MAX(*run, 1), *run);
}

/* Most frames of tail jumps end at the next event, which the hot loop can then take. */
static struct rt_error *settle_tail_jump(struct rt_track *track,
					 const struct rt_copied_record *next)
{
	const struct rt_site *site;
	RT_TRY(rt_site_table_resolve(&track->process->sites, site_number(next->word), &site));
	RT_TRY(rt_tail_jump_settle(track, site));
	if (!site || !site->step || track->process->is_fast)
		return NULL;
	return rt_tail_jump_make_way(track, site, next->word >> RT_POSITION_SHIFT,
				     rt_checked_ticks(track, next->ticks));
}

static struct rt_error *end_runs(struct rt_track *track, const struct rt_copied_record *records,
				 size_t count)
{
	if (track->process->load.sites)
		rt_load_count(&track->process->load, records, count);
	return shed_leaveless(track);
}

struct rt_error *rt_pair_usual_events(struct rt_track *track, const struct rt_copied_record *events,
				      size_t count, size_t *applied)
{
	if (track->tail_jump.site && count)
		RT_TRY(settle_tail_jump(track, events));
	RT_TRY(begin_run(track, &count));
	*applied = pair_run(track, events, count);
	return end_runs(track, events, *applied);
}

struct rt_error *rt_pair_events(struct rt_track *track, const struct rt_copied_record *records,
				size_t count, size_t *applied)
{
	if (track->tail_jump.site && count && !(records->word & NOTE_BITS))
		RT_TRY(settle_tail_jump(track, records));
	size_t done = 0;
	while (done < count && !(records[done].word & NOTE_BITS)) {
		size_t run = count - done;
		RT_TRY(begin_run(track, &run));
		size_t plain = pair_run(track, records + done, run);
		done += plain;
		if (plain < run && !(records[done].word & NOTE_BITS)) {
			RT_TRY(shed_leaveless(track));
			RT_TRY(pair_any_event(track, &records[done++]));
			RT_TRY(rt_track_write_if_full(track));
		}
	}
	*applied = done;
	return end_runs(track, records, done);
}
