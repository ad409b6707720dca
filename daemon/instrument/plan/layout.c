#include "instrument/plan/layout.h"

#include <sys/param.h>

enum {
	/* Each round only moves more, so they would end anyway; this keeps the time linear. */
	MAX_ROUNDS = 24,
	/* No step further than this from a door has a bearing on its island. */
	NEARBY = 160,
};

static bool is_pinned(const struct rt_body *body, const struct rt_step *step)
{
	return (step->instruction.traits & RT_PINNED) || step == &body->steps.items[body->entry];
}

/* Whether it needs a door even if the step before it moves. */
static bool is_jumped_to(const struct rt_body *body, const struct rt_step *step)
{
	return step->staying_sources || is_pinned(body, step);
}

bool rt_layout_has_door(const struct rt_body *body, const struct rt_step *step)
{
	return step->is_moved &&
	       (is_jumped_to(body, step) || (step->follows && !step[-1].is_moved));
}

static bool is_vacated(const struct rt_step *step)
{
	return step->is_moved || step->is_dead;
}

static void stop_staying(struct rt_body *body, const struct rt_step *step)
{
	if (step->target != RT_NO_STEP && !step->is_moved && !step->is_redirected)
		body->steps.items[step->target].staying_sources--;
}

static void move(struct rt_body *body, struct rt_step *step)
{
	stop_staying(body, step);
	step->is_moved = !step->is_dead;
	step->is_redirected = false;
}

static bool can_take_sources(const struct rt_body *body, const struct rt_step *step)
{
	const struct rt_step *steps = body->steps.items;
	for (uint32_t at = step->first_source; at != RT_NO_STEP; at = steps[at].next_source) {
		if (!steps[at].is_movable)
			return false;
	}
	return true;
}

/* Makes all jumps to a moved step go straight to the stub. A short one must move to reach it. */
static void take_sources(struct rt_body *body, const struct rt_step *step)
{
	struct rt_step *steps = body->steps.items;
	for (uint32_t at = step->first_source; at != RT_NO_STEP; at = steps[at].next_source) {
		struct rt_step *source = &steps[at];
		if (source->is_moved || !rt_has_long_displacement(&source->instruction)) {
			move(body, source);
			continue;
		}
		stop_staying(body, source);
		source->is_redirected = true;
	}
}

struct room {
	uint32_t size;
	/* What bounds it; NULL at the end of a part. */
	struct rt_step *next;
};

/* The bytes that a door may overwrite, counted until they are enough. */
static struct room room_at(const struct rt_body *body, struct rt_step *door)
{
	struct room room = {.next = door};
	do {
		room.size += room.next->instruction.size;
		room.next = room.next->is_last_of_part ? NULL : room.next + 1;
	} while (room.size < RT_JUMP_SIZE && room.next && is_vacated(room.next) &&
		 !rt_layout_has_door(body, room.next));
	return room;
}

/* Moves one neighbour, if that disturbs no jump. */
static bool widen(struct rt_body *body, struct rt_step *door, struct rt_step *next)
{
	if (next && !next->is_moved && next->is_movable && !is_jumped_to(body, next))
		move(body, next);
	else if (!is_jumped_to(body, door) && door[-1].is_movable)
		move(body, door - 1);
	else
		return false;
	return true;
}

/* Does away with the door that a step has, or would have if it moved. */
static bool dissolve(struct rt_body *body, struct rt_step *step)
{
	if (!step || !step->is_movable || is_pinned(body, step) || !can_take_sources(body, step) ||
	    (step->follows && !step[-1].is_movable))
		return false;
	move(body, step);
	take_sources(body, step);
	if (step->follows)
		move(body, step - 1);
	return true;
}

/* The steps of one part around a door. */
struct area {
	struct rt_step *first, *last;
	/* Where an island can begin. */
	int64_t lowest, highest;
};

static struct area area_around(const struct rt_body *body, struct rt_step *door)
{
	int64_t from = door->instruction.address + RT_SHORT_JUMP_SIZE;
	struct area area = {door, door, from + INT8_MIN, from + INT8_MAX};
	while (area.first > body->steps.items && !area.first[-1].is_last_of_part &&
	       area.first->instruction.address + 2 * NEARBY > from)
		area.first--;
	while (!area.last->is_last_of_part && area.last->instruction.address < from + 2 * NEARBY)
		area.last++;
	return area;
}

/* The first address from `start` at which a jump would overlap no island. */
static int64_t pass_islands(const struct area *area, int64_t start)
{
	for (const struct rt_step *step = area->first; step <= area->last; step++) {
		if (step->island && step->island + RT_JUMP_SIZE > start &&
		    step->island < start + RT_JUMP_SIZE) {
			start = step->island + RT_JUMP_SIZE;
			step = area->first - 1;
		}
	}
	return start;
}

static int64_t end_of(const struct rt_step *step)
{
	return (int64_t)step->instruction.address + step->instruction.size;
}

/* Seeks an island in a run of steps from `first`, which it moves if `may_move`. Gives 0 if none. */
static uint32_t island_from(struct rt_body *body, const struct area *area, struct rt_step *first,
			    bool may_move)
{
	int64_t start = first->instruction.address;
	if (!first->is_movable || (!may_move && !is_vacated(first)))
		return 0;
	/* Any other is in the run of a step before it. */
	if (first->is_moved && !rt_layout_has_door(body, first))
		return 0;
	if (!is_vacated(first) && pass_islands(area, start) != start)
		return 0;
	int64_t island =
		pass_islands(area, MAX(area->lowest, start + (first->is_dead ? 0 : RT_JUMP_SIZE)));
	if (island > area->highest)
		return 0;
	struct rt_step *last = first;
	while (end_of(last) < island + RT_JUMP_SIZE) {
		if (last == area->last)
			return 0;
		last++;
		if (!last->is_movable || is_jumped_to(body, last) ||
		    (!may_move && !is_vacated(last)))
			return 0;
	}
	for (struct rt_step *step = first; step <= last; step++)
		move(body, step);
	return island;
}

/* A door's jump may reach into the padding after it. */
static bool is_under_door(const struct rt_body *body, const struct area *area,
			  const struct rt_step *step)
{
	for (const struct rt_step *before = step; before > area->first;) {
		before--;
		if (before->instruction.address + RT_JUMP_SIZE <= step->instruction.address)
			break;
		if (rt_layout_has_door(body, before))
			return true;
	}
	return false;
}

static bool find_island(struct rt_body *body, struct rt_step *door)
{
	const struct area area = area_around(body, door);
	for (int may_move = 0; may_move <= 1; may_move++) {
		for (struct rt_step *first = area.first; first <= area.last; first++) {
			if (end_of(first) + NEARBY - INT8_MAX < area.lowest ||
			    (first->is_dead && is_under_door(body, &area, first)))
				continue;
			door->island = island_from(body, &area, first, may_move);
			if (door->island)
				return true;
		}
	}
	return false;
}

enum outcome {
	SETTLED,
	CHANGED,
	STUCK,
};

/* Gives each door room for a long jump if that is cheap, and for a short one at any price. */
static enum outcome widen_doors(struct rt_body *body)
{
	enum outcome outcome = SETTLED;
	for (size_t i = 0; i < body->steps.count; i++) {
		struct rt_step *door = &body->steps.items[i];
		while (rt_layout_has_door(body, door)) {
			const struct room room = room_at(body, door);
			if (room.size >= RT_JUMP_SIZE)
				break;
			if (widen(body, door, room.next)) {
				door -= !rt_layout_has_door(body, door);
				continue;
			}
			if (room.size >= RT_SHORT_JUMP_SIZE)
				break;
			if (!dissolve(body, door) && !dissolve(body, room.next))
				return STUCK;
			outcome = CHANGED;
		}
	}
	return outcome;
}

static enum outcome place_islands(struct rt_body *body)
{
	enum outcome outcome = SETTLED;
	RT_VECTOR_EACH (door, &body->steps) {
		if (!rt_layout_has_door(body, door))
			continue;
		const struct room room = room_at(body, door);
		if (room.size >= RT_JUMP_SIZE)
			continue;
		if (room.size >= RT_SHORT_JUMP_SIZE && find_island(body, door))
			continue;
		if (dissolve(body, door) || dissolve(body, room.next))
			outcome = CHANGED;
		else if (outcome == SETTLED)
			return STUCK;
	}
	if (outcome == CHANGED) {
		RT_VECTOR_EACH (step, &body->steps)
			step->island = 0;
	}
	return outcome;
}

bool rt_layout_choose(struct rt_body *body)
{
	struct rt_step *entry = &body->steps.items[body->entry];
	if (!entry->is_movable || !can_take_sources(body, entry))
		return false;
	move(body, entry);
	/* A loop that begins at the entry must not pass the hook again. */
	take_sources(body, entry);
	RT_VECTOR_EACH (step, &body->steps) {
		if (!step->is_exit)
			continue;
		if (!step->is_movable)
			return false;
		move(body, step);
	}
	enum outcome outcome = CHANGED;
	for (int round = 0; outcome == CHANGED && round < MAX_ROUNDS; round++)
		outcome = widen_doors(body) ?: place_islands(body);
	return outcome == SETTLED;
}
