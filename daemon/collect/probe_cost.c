#include "collect/probe_cost.h"

#include <sys/param.h>

#include "base/cleanup.h"

/* A probe also disturbs the code around it, by an amount that calibration cannot see. */
static const double least_error_share = 0.25;

static void lower_to(struct rt_probe_cost *cost, double ticks)
{
	if (ticks > 0 && (cost->least == 0 || ticks < cost->least))
		cost->least = ticks;
}

void rt_probe_cost_add_sample(struct rt_probe_cost *cost, double ticks)
{
	RT_LOCK(&cost->lock);
	lower_to(cost, ticks);
	cost->sum += ticks;
	cost->samples++;
}

void rt_probe_cost_add_bound(struct rt_probe_cost *cost, double ticks)
{
	RT_LOCK(&cost->lock);
	lower_to(cost, ticks);
}

/* The least, and not the mean: taking out too much would make a caller shorter than its callee. */
struct rt_error *rt_probe_cost_write(struct rt_probe_cost *cost, struct rt_segment_writer *writer)
{
	RT_LOCK(&cost->lock);
	if (!cost->samples)
		return NULL;
	double spread = cost->sum / (double)cost->samples - cost->least;
	return rt_segment_writer_probe_cost(writer, cost->least,
					    MAX(spread, cost->least * least_error_share));
}
