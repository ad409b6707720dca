#include "collect/probe_cost.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "trace/read/definitions.h"

/* A probe also disturbs the code around it, by an amount that calibration cannot see. */
static const double least_error_share = 0.25;
/* With no clock read to wait for, it may run beside that code, or wait for a cache line. */
static const double least_untimed_error_share = 1;

/* A block's times may leave out a ring block of events at its end. */
enum {
	LEAST_BOUNDING_EVENTS = 1 << 15
};

static void lower_to(struct rt_probe_samples *samples, double ticks)
{
	if (ticks > 0 && rt_is_probe_cost(ticks) && (samples->least == 0 || ticks < samples->least))
		samples->least = ticks;
}

static void add_sample(struct rt_probe_cost *cost, struct rt_probe_samples *samples, double ticks)
{
	/* The program was stopped as it measured, or wrote over its ring. */
	if (!rt_is_probe_cost(ticks))
		return;
	RT_LOCK(&cost->lock);
	lower_to(samples, ticks);
	samples->sum += ticks;
	samples->count++;
}

void rt_probe_cost_add_sample(struct rt_probe_cost *cost, double ticks)
{
	add_sample(cost, &cost->timed, ticks);
}

void rt_probe_cost_add_untimed_sample(struct rt_probe_cost *cost, double ticks)
{
	add_sample(cost, &cost->untimed, ticks);
}

void rt_probe_cost_add_bound(struct rt_probe_cost *cost, double ticks)
{
	RT_LOCK(&cost->lock);
	lower_to(&cost->timed, ticks);
}

void rt_probe_cost_add_untimed_bound(struct rt_probe_cost *cost,
				     const struct rt_block_builder *block)
{
	uint64_t untimed = block->columns.untimed - block->untimed_before;
	if (untimed < LEAST_BOUNDING_EVENTS)
		return;
	uint64_t stalled = block->stalled - block->stalled_before;
	RT_LOCK(&cost->lock);
	lower_to(&cost->untimed, (double)(block->columns.ticks - block->start_ticks - stalled) /
					 (double)(block->columns.events - block->events_before));
}

static double least_of(const struct rt_probe_samples *samples)
{
	return samples->count ? samples->least : 0;
}

struct rt_probe_ticks rt_probe_cost_least(struct rt_probe_cost *cost)
{
	RT_LOCK(&cost->lock);
	return (struct rt_probe_ticks){least_of(&cost->timed), least_of(&cost->untimed)};
}

static double error_of(const struct rt_probe_samples *samples, double least_share)
{
	double spread =
		samples->count ? (samples->sum / (double)samples->count) - samples->least : 0;
	return MAX(spread, samples->least * least_share);
}

/* The least, and not the mean: taking out too much would make a caller shorter than its callee. */
struct rt_error *rt_probe_cost_write(struct rt_probe_cost *cost, struct rt_segment_writer *writer)
{
	RT_LOCK(&cost->lock);
	if (!cost->timed.count)
		return NULL;
	Rt__ProbeCost message = RT__PROBE_COST__INIT;
	message.ticks = cost->timed.least;
	message.error_ticks = error_of(&cost->timed, least_error_share);
	message.untimed_ticks = cost->untimed.least;
	message.untimed_error_ticks = error_of(&cost->untimed, least_untimed_error_share);
	return rt_segment_writer_probe_cost(writer, &message);
}
