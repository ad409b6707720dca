#include "analyze/corrected_time.h"

#include <math.h>

static double quantize(double ns)
{
	return rint(ns * 1024) / 1024;
}

rt_time rt_correct(const struct rt_trace_process *process, double ticks, double events,
		   double untimed)
{
	double timed = events - untimed;
	double cost = (timed * process->probe_ticks) + (untimed * process->untimed_probe_ticks);
	double error = (timed * process->probe_error_ticks) +
		       (untimed * process->untimed_probe_error_ticks);
	return (rt_time){
		quantize((ticks - cost) * process->ns_per_tick),
		quantize(error * process->ns_per_tick),
	};
}

rt_time rt_settle(rt_time sum)
{
	sum[RT_NS] = round(fmin(fmax(sum[RT_NS], 0), 0x1p62));
	return sum;
}

struct rt_estimate rt_estimate_of(rt_time sum)
{
	double ns = rt_settle(sum)[RT_NS];
	return (struct rt_estimate){(uint64_t)ns, ns < sum[RT_ERROR_NS], (float)sum[RT_ERROR_NS]};
}
