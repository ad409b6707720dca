#include "collect/pairing/parking.h"

#include "base/cleanup.h"

enum {
	CHAINS = 1 << 14,
	MOST_WEIGHT = 1 << 20
};

LIST_HEAD(chain, rt_parked_stack);

struct rt_parking_index {
	struct chain by_serial[CHAINS];
	/* By the stack pointer of the innermost frame, in steps of RT_NEAR. */
	struct chain by_place[CHAINS];
};

void rt_parking_init(struct rt_parking *parking)
{
	*parking = (struct rt_parking){.lock = PTHREAD_MUTEX_INITIALIZER};
	TAILQ_INIT(&parking->oldest_first);
}

static struct chain *chain_at(struct rt_parking *parking, uint32_t position)
{
	/* Stacks lie a power of two apart, so the step's number alone would collide. */
	return &parking->index->by_place[(position / RT_NEAR * 0x9e3779b1U >> 16) % CHAINS];
}

static const struct rt_frame *innermost(const struct rt_parked_stack *stack)
{
	return &stack->frames[stack->depth - 1];
}

static struct rt_parked_stack *unlist(struct rt_parking *parking, struct rt_parked_stack *stack)
{
	if (stack->serial)
		LIST_REMOVE(stack, same_serial);
	if (stack->has_place)
		LIST_REMOVE(stack, same_place);
	TAILQ_REMOVE(&parking->oldest_first, stack, by_age);
	parking->weight -= stack->depth + 1;
	return stack;
}

static void shed_down_to(struct rt_parking *parking, size_t weight)
{
	for (struct rt_parked_stack *stack = TAILQ_FIRST(&parking->oldest_first), *next;
	     stack && parking->weight > weight; stack = next) {
		next = TAILQ_NEXT(stack, by_age);
		free(unlist(parking, stack));
	}
}

void rt_parking_destroy(struct rt_parking *parking)
{
	shed_down_to(parking, 0);
	free(RT_TAKE(parking->index));
}

/* Whatever was parked at the same place has been written over, or copied away by its owner. */
static void take_place(struct rt_parking *parking, struct rt_parked_stack *stack)
{
	uint32_t place = innermost(stack)->stack_pointer;
	struct chain *chain = chain_at(parking, place);
	struct rt_parked_stack *old = LIST_FIRST(chain);
	while (old && innermost(old)->stack_pointer != place)
		old = LIST_NEXT(old, same_place);
	LIST_INSERT_HEAD(chain, stack, same_place);
	if (old && old->serial) {
		LIST_REMOVE(old, same_place);
		old->has_place = false;
	} else if (old) {
		free(unlist(parking, old));
	}
}

struct rt_error *rt_parking_add(struct rt_parking *parking, struct rt_parked_stack *stack)
{
	RT_LOCK(&parking->lock);
	if (!parking->index)
		parking->index = calloc(1, sizeof(*parking->index));
	if (!parking->index) {
		free(stack);
		return rt_error_no_memory();
	}
	shed_down_to(parking, MOST_WEIGHT);
	TAILQ_INSERT_TAIL(&parking->oldest_first, stack, by_age);
	parking->weight += stack->depth + 1;
	if (stack->serial)
		LIST_INSERT_HEAD(&parking->index->by_serial[stack->serial % CHAINS], stack,
				 same_serial);
	stack->has_place =
		stack->depth && rt_frame_function(innermost(stack)) != RT_UNKNOWN_CALLERS;
	if (stack->has_place)
		take_place(parking, stack);
	return NULL;
}

struct rt_parked_stack *rt_parking_take_serial(struct rt_parking *parking, uint32_t serial)
{
	RT_LOCK(&parking->lock);
	if (!parking->index)
		return NULL;
	struct rt_parked_stack *stack = LIST_FIRST(&parking->index->by_serial[serial % CHAINS]);
	while (stack && stack->serial != serial)
		stack = LIST_NEXT(stack, same_serial);
	return stack ? unlist(parking, stack) : NULL;
}

static bool runs_at(const struct rt_parked_stack *stack, uint32_t position)
{
	for (size_t i = stack->depth; i-- > 0;) {
		if (rt_frame_covers(&stack->frames[i], position))
			return rt_frame_is_near(&stack->frames[i], position);
	}
	return false;
}

struct rt_parked_stack *rt_parking_take_near(struct rt_parking *parking, uint32_t position)
{
	if (!atomic_load_explicit(&parking->weight, memory_order_relaxed))
		return NULL;
	RT_LOCK(&parking->lock);
	struct rt_parked_stack *best = NULL;
	int64_t least = 2L * RT_NEAR;
	for (int step = -1; step <= 1; step++) {
		for (struct rt_parked_stack *stack =
			     LIST_FIRST(chain_at(parking, position + step * RT_NEAR));
		     stack; stack = LIST_NEXT(stack, same_place)) {
			int64_t distance =
				labs((long)rt_height(innermost(stack)->stack_pointer, position));
			if (distance < least && runs_at(stack, position)) {
				best = stack;
				least = distance;
			}
		}
	}
	return best ? unlist(parking, best) : NULL;
}
