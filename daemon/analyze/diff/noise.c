#include "analyze/diff/noise.h"

#include <math.h>
#include <sys/param.h>

#include "base/order.h"
#include "base/units.h"

/* What the same code can differ by, from another core's use of shared caches and units. */
static const double machine_spread = 0.4;
/* A handful of calls must stand this far clear of the other run's. */
static const double least_clearance = 0.25;
/* Of the whole run. A function's change must be this large to matter. */
static const double least_share = 0.01;
static const double least_ns = 1e6;
/* The scheduler takes the CPU for about this long, and about this often. */
static const double hiccup_ns = 10e6;
/* A thread that was woken still counts as blocked until it runs. On a busy machine, on average. */
static const double wakeup_ns = 250e3;
/* It may stand in line until the scheduler's next tick, and so every time. */
static const double tick_ns = 4e6;
/* The mean of a command's turns on a CPU includes the many prompt ones of its start. */
static const double queue_spread = 3;
/* Two clocks' steps: a percentile can move this far by rounding alone. */
static const double least_shift_ns = 25;

enum {
	/* For percentiles to count, and for the machine's own change of speed to be told. */
	LEAST_SAMPLES = 8,
	LEAST_WITNESSES = 10,
	/* For all of one run's calls to outlast all of the other's, and not by chance. */
	LEAST_CLEAR_SAMPLES = 3,
};

/* One direction of the comparison. */
struct trial {
	enum rt_side before, after;
	const struct rt_run_totals *totals;
	bool omits_preempted;
	double threshold;
	/* How much slower the machine itself was, at least 1. */
	double drift;
	/* The most that outliers added to any function. A long call hides as much within it. */
	double hiccups_ns;
	/* Some function's few waits differ among themselves, as late wakeups would make them. */
	bool has_uneven_waits;
};

uint64_t rt_outlier_count(const struct rt_change *change)
{
	const struct rt_run_figures *old = &change->runs[RT_OLD], *new = &change->runs[RT_NEW];
	return MIN(MIN(old->samples, new->samples) / 4,
		   3 + rt_to_unsigned(fmax(old->total_ns, new->total_ns) / hiccup_ns));
}

double rt_outlier_ns(const struct rt_profile_row *row, uint64_t count)
{
	double total_ns = (double)row->measures[RT_MEASURE_TOTAL].ns;
	uint64_t taken = 0;
	double sum = 0;
	for (uint32_t i = row->histogram.count; i--;) {
		struct rt_histogram_bar bar = rt_histogram_bar(&row->histogram, i);
		if (taken + bar.calls > count)
			return fmin(sum - ((double)taken * (double)bar.length.ns), total_ns);
		taken += bar.calls;
		sum += (double)bar.calls * (double)bar.length.ns;
	}
	return 0;
}

/* How far a percentile is known, or 0 if there are too few calls for one. */
static double precision_ns(const struct rt_run_figures *run)
{
	if (run->samples < LEAST_SAMPLES)
		return 0;
	return least_shift_ns + (run->error_ns / (double)MAX(run->calls, run->samples));
}

static int compare_doubles(const void *left, const void *right, void *context)
{
	(void)context;
	return RT_COMPARE(*(const double *)left, *(const double *)right);
}

static bool has_uneven_waits(const struct rt_run_figures *run)
{
	return run->samples < LEAST_SAMPLES &&
	       fmin(run->max_ns - run->p10_ns, run->waited_ns) > tick_ns;
}

/* The machine was slower if many functions were, alike. Also finds the hiccups. */
static struct rt_error *measure_machine(const struct rt_changes *changes, struct trial *trial)
{
	RT_CLEANUP(rt_vector_free) RT_VECTOR(double) ratios = {0};
	RT_VECTOR_EACH (change, &changes->functions) {
		const struct rt_run_figures *before = &change->runs[trial->before];
		const struct rt_run_figures *after = &change->runs[trial->after];
		trial->hiccups_ns = fmax(trial->hiccups_ns, after->outlier_ns - before->outlier_ns);
		trial->has_uneven_waits |= has_uneven_waits(before) || has_uneven_waits(after);
		if (precision_ns(before) && precision_ns(after) &&
		    before->p50_ns > precision_ns(before))
			RT_TRY(RT_VECTOR_PUSH(&ratios, after->p50_ns / before->p50_ns));
	}
	RT_VECTOR_SORT(&ratios, compare_doubles, NULL);
	trial->drift = ratios.count < LEAST_WITNESSES ? 1 : ratios.items[ratios.count * 3 / 4];
	trial->drift = fmin(fmax(trial->drift, 1), 1 + machine_spread);
	return NULL;
}

/* Whether the short calls and the usual ones have both grown, which no hiccup explains. */
static bool has_shifted(const struct trial *trial, const struct rt_run_figures *before,
			const struct rt_run_figures *after)
{
	double factor = trial->drift * (1 + trial->threshold);
	double margin = precision_ns(before) + precision_ns(after);
	return precision_ns(before) && precision_ns(after) &&
	       after->p10_ns > (before->p10_ns * factor) + margin &&
	       after->p50_ns > (before->p50_ns * factor) + margin;
}

/* Of under ten calls, the p10 is the shortest. */
static bool stands_clear(const struct trial *trial, const struct rt_run_figures *before,
			 const struct rt_run_figures *after)
{
	if (!trial->omits_preempted || MIN(before->samples, after->samples) < LEAST_CLEAR_SAMPLES)
		return false;
	/* Threads that wake together can all be late alike. The wakeups of one thread vary. */
	double wakeup_delay_ns =
		trial->totals[trial->after].has_one_thread && !trial->has_uneven_waits
			? tick_ns + after->max_ns - after->p10_ns
			: 2 * hiccup_ns;
	double late_ns = fmin(after->waited_ns / (double)after->samples, wakeup_delay_ns) +
			 (after->jit_ns / (double)after->samples);
	double longest_ns = before->max_ns * trial->drift;
	return after->p10_ns >
	       longest_ns + fmax(longest_ns * fmax(least_clearance, trial->threshold), late_ns);
}

/* The function's share of them, by the time that it waited. */
static double wakeups_of(const struct rt_run_totals *all, const struct rt_run_figures *run)
{
	return (double)all->wakeups * fmin(run->waited_ns / fmax(all->blocked_ns, 1), 1);
}

/* The part of its waits that may be the line for a CPU, on a machine that was more than busy. */
static double queued_ns(const struct trial *trial, const struct rt_run_figures *after)
{
	const struct rt_run_totals *all = &trial->totals[trial->after];
	double wakeups = fmax(wakeups_of(all, after), (double)MIN(after->calls, all->wakeups));
	return fmin(after->waited_ns,
		    wakeups * queue_spread * fmax(all->mean_queued_ns - wakeup_ns, 0));
}

/* What the scheduler may have added to a function's time. */
static double scheduling_ns(const struct trial *trial, const struct rt_run_figures *after)
{
	if (!trial->omits_preempted)
		return hiccup_ns;
	/* It can still hold up the JIT, a wakeup, or a thread that is waited for. */
	const struct rt_run_totals *all = &trial->totals[trial->after];
	double crowding_ns = fmax(all->preempted_ns - trial->totals[trial->before].preempted_ns, 0);
	return least_ns + after->jit_ns +
	       fmin(after->waited_ns,
		    hiccup_ns + (wakeups_of(all, after) * wakeup_ns) + crowding_ns);
}

/* On a calm machine, a wait is not both slow in its work and woken late. */
static double allowance_ns(const struct trial *trial, const struct rt_run_figures *before,
			   const struct rt_run_figures *after)
{
	double was_ns = before->total_ns - before->outlier_ns;
	double waited_ns = trial->omits_preempted && !trial->has_uneven_waits
				   ? fmin(before->waited_ns, was_ns)
				   : 0;
	double spread = fmax(trial->threshold, machine_spread);
	return ((was_ns - waited_ns) * spread) +
	       fmax(waited_ns * spread, scheduling_ns(trial, after));
}

static bool is_slower(const struct trial *trial, const struct rt_run_figures *before,
		      const struct rt_run_figures *after)
{
	if (before->untimed_calls || after->untimed_calls)
		return false;
	double was_ns = before->total_ns - before->outlier_ns;
	double growth = after->total_ns - after->outlier_ns - was_ns - after->error_ns -
			before->error_ns - queued_ns(trial, after);
	if (growth < fmax(least_ns, least_share * trial->totals[trial->before].ns) ||
	    growth <= was_ns * trial->threshold)
		return false;
	return has_shifted(trial, before, after) || stands_clear(trial, before, after) ||
	       growth > allowance_ns(trial, before, after) + (2 * trial->hiccups_ns);
}

static double raw_ns(const struct rt_run_totals *totals)
{
	return totals->ns + ((double)totals->calls * totals->call_cost_ns);
}

static bool has_more_calls(const struct trial *trial, const struct rt_run_figures *before,
			   const struct rt_run_figures *after)
{
	const struct rt_run_totals *all = &trial->totals[trial->before];
	double calls = (double)before->calls, added = (double)after->calls - calls;
	if (added <= calls * trial->threshold || added <= 3 * sqrt(calls))
		return false;
	/* The same work, in smaller pieces. */
	if (!before->untimed_calls && !after->untimed_calls &&
	    after->total_ns + after->error_ns <=
		    (before->total_ns - before->error_ns) * (1 + trial->threshold))
		return false;
	double added_ns = added * ((after->total_ns / (double)after->calls) + all->call_cost_ns);
	/* A loop that spins until a deadline makes more calls on a faster machine, in no more time.
	 */
	return added_ns >= least_share * raw_ns(all) &&
	       raw_ns(&trial->totals[trial->after]) - raw_ns(all) >= added_ns / 2;
}

static enum rt_verdict verdict_of(const struct rt_change *change, const struct trial *forward,
				  const struct trial *backward)
{
	const struct rt_run_figures *old = &change->runs[RT_OLD], *new = &change->runs[RT_NEW];
	if (old->function == RT_NONE)
		return RT_VERDICT_ADDED;
	if (new->function == RT_NONE)
		return RT_VERDICT_REMOVED;
	if (old->is_muted || new->is_muted)
		return RT_VERDICT_SAME;
	if (has_more_calls(forward, old, new))
		return RT_VERDICT_MORE_CALLS;
	if (is_slower(forward, old, new))
		return RT_VERDICT_SLOWER;
	if (has_more_calls(backward, new, old))
		return RT_VERDICT_FEWER_CALLS;
	return is_slower(backward, new, old) ? RT_VERDICT_FASTER : RT_VERDICT_SAME;
}

struct rt_error *rt_judge_changes(struct rt_changes *changes, double threshold)
{
	struct trial forward = {RT_OLD, RT_NEW, changes->totals, changes->omits_preempted,
				.threshold = threshold};
	struct trial backward = {RT_NEW, RT_OLD, changes->totals, changes->omits_preempted,
				 .threshold = threshold};
	RT_TRY(measure_machine(changes, &forward));
	RT_TRY(measure_machine(changes, &backward));
	RT_VECTOR_EACH (change, &changes->functions)
		change->verdict = verdict_of(change, &forward, &backward);
	return NULL;
}
