#include "collect/choice/budget.h"

#include <sys/param.h>

#include "base/order.h"
#include "collect/choice/muting.h"
#include "proto/clock.h"

/* So that a short program, or a burst after a quiet time, is recorded whole. */
static const double tolerated_debt_ns = 2e6;
static const double saved_cpu_ns = 100e6;
/* Calibration sees the best case. In a program a probe also misses caches and changes blocks. */
static const double cost_over_calibrated = 2;
/* Of a hook that finds its site switched off. */
static const double muted_call_ns = 2;
/* Muting aims this far below the budget, so as not to be needed again at once. */
static const double aim = 0.75;
/* Of the budget, left for recording however much goes on costs that muting cannot lower. */
static const double least_part = 0.125;
/* A tiny call counts this many times more, as recording it tells least. */
static const uint64_t tiny_weight = 3;

struct candidate {
	uint32_t function;
	uint64_t calls, weight;
	/* Once it is muted it has no hooks to pay for. */
	bool is_unpatched;
};

typedef RT_VECTOR(struct candidate) candidates;

struct rt_error *rt_budget_begin(struct rt_budget *budget, struct rt_process_state *process,
				 pid_t pid)
{
	*budget = (struct rt_budget){.share = rt_chooser_budget(process->recording->chooser)};
	/* The kernel shows this clock to anyone, so it fails only for a process that has ended. */
	if (!budget->share || clock_getcpuclockid(pid, &budget->cpu_clock) != 0)
		return NULL;
	budget->checked_ns = budget->cleared_ns = rt_clock_ns(budget->cpu_clock);
	process->load.sites = calloc(RT_MAX_SITES, sizeof(*process->load.sites));
	return process->load.sites ? NULL : rt_error_no_memory();
}

/* What recording may cost in `cpu_ns`, with `calls` recorded, once the muted hooks are paid for. */
static double allowance_ns(const struct rt_budget *budget, double cpu_ns, double calls)
{
	double whole = budget->share * cpu_ns;
	return MAX(whole - (calls * budget->muted_for_each_call * muted_call_ns),
		   whole * least_part);
}

static double ns_per_tick(const struct rt_process_state *process)
{
	const Rt__Clock *first = &process->recording->first_clock[process->cycle_counter];
	return (double)(rt_clock_ns(CLOCK_MONOTONIC) - first->monotonic_ns) /
	       (double)(rt_ticks(process->cycle_counter) - first->ticks);
}

static int heaviest_first(const void *left, const void *right, void *context)
{
	(void)context;
	const struct candidate *a = left, *b = right;
	return RT_COMPARE(b->weight, a->weight) ?: RT_COMPARE(a->function, b->function);
}

/* One for each function or `leader`. The calls of those that the user named are only summed. */
static struct rt_error *list_candidates(struct rt_process_state *process, candidates *out,
					double *named_calls)
{
	struct rt_site_table *table = &process->sites;
	bool has_guardian = process->is_attached || process->recording->patcher.unpatch_muted;
	RT_LOCK(&table->lock);
	for (uint32_t id = 1; id <= table->functions.functions.count; id++)
		RT_TRY(RT_VECTOR_PUSH(out, (struct candidate){.function = id}));
	for (uint32_t number = 0; number < table->end; number++) {
		uint32_t id = rt_callee_id(table->sites[number].callee);
		if (table->sites[number].step <= 0 || !out->count)
			continue;
		id = table->functions.functions.items[id - 1].leader ?: id;
		const struct rt_site_load *load = &process->load.sites[number];
		if (table->functions.functions.items[id - 1].is_named) {
			*named_calls += load->calls;
			continue;
		}
		out->items[id - 1].calls += load->calls;
		out->items[id - 1].is_unpatched =
			has_guardian && table->functions.functions.items[id - 1].is_patched;
		out->items[id - 1].weight += load->calls + (tiny_weight * load->tiny_calls);
	}
	RT_VECTOR_SORT(out, heaviest_first, NULL);
	return NULL;
}

/*
 * `cpu_ns` includes the cost that is about to go, so a process that is far over its budget comes
 * down in a few steps. That needs no estimate of how fast it would be untraced.
 */
static struct rt_error *cut_load(struct rt_budget *budget, struct rt_drainer *drainer,
				 double cpu_ns, double call_ns)
{
	RT_CLEANUP(rt_vector_free) candidates listed = {0};
	double named_calls = 0, calls = 0, muted_calls = 0, hooked_calls = 0;
	RT_TRY(list_candidates(&drainer->process, &listed, &named_calls));
	RT_VECTOR_EACH (candidate, &listed)
		calls += (double)candidate->calls;
	double all_calls = calls + named_calls;
	cpu_ns = MAX(cpu_ns, all_calls * call_ns / cost_over_calibrated);
	double affordable = aim * allowance_ns(budget, cpu_ns, all_calls) / call_ns;
	affordable = MAX(affordable - named_calls, affordable * least_part);

	RT_CLEANUP(rt_vector_free) rt_numbers chosen = {0};
	for (size_t i = 0; i < listed.count && calls - muted_calls > affordable; i++) {
		RT_TRY(RT_VECTOR_PUSH(&chosen, listed.items[i].function));
		muted_calls += (double)listed.items[i].calls;
		hooked_calls += listed.items[i].is_unpatched ? 0 : (double)listed.items[i].calls;
	}
	if (!chosen.count)
		return NULL;
	budget->muted_for_each_call = (all_calls * budget->muted_for_each_call + hooked_calls) /
				      MAX(all_calls - muted_calls, 1);
	return rt_mute(drainer, &chosen);
}

static void clear_load(struct rt_budget *budget, struct rt_process_state *process)
{
	memset((void *)process->load.sites, 0, process->sites.end * sizeof(*process->load.sites));
	process->load.events = process->load.untimed_events = 0;
	budget->cleared_ns = budget->checked_ns;
}

struct rt_error *rt_budget_keep(struct rt_budget *budget, struct rt_drainer *drainer)
{
	struct rt_process_state *process = &drainer->process;
	uint64_t cpu_ns = process->load.events ? rt_clock_ns(budget->cpu_clock) : 0;
	/* The kernel moves the clock of a running process only at its own ticks. */
	if (cpu_ns <= budget->checked_ns)
		return NULL;
	double most_saved_ns = budget->share * saved_cpu_ns;
	struct rt_probe_ticks least = rt_probe_cost_least(&process->probe_cost);
	process->load.tiny_ticks =
		(uint64_t)(2 * least.timed * cost_over_calibrated / budget->share);
	double events = (double)atomic_exchange(&process->load.events, 0);
	double untimed_share = (double)atomic_exchange(&process->load.untimed_events, 0) / events;
	/* The calls by which a function proves tiny are no reason to mute it. */
	if (atomic_exchange(&process->tiny.has_learned, false))
		untimed_share = 1;
	double event_ticks = least.timed - (untimed_share * (least.timed - least.untimed));
	double event_ns = event_ticks * cost_over_calibrated * ns_per_tick(process);
	budget->debt_ns += (events * event_ns) -
			   allowance_ns(budget, (double)(cpu_ns - budget->checked_ns), events / 2);
	budget->checked_ns = cpu_ns;

	if (budget->debt_ns > tolerated_debt_ns) {
		RT_TRY(cut_load(budget, drainer, (double)(cpu_ns - budget->cleared_ns),
				2 * event_ns));
		budget->debt_ns = 0;
		clear_load(budget, process);
	} else if (budget->debt_ns < -most_saved_ns) {
		budget->debt_ns = -most_saved_ns;
		clear_load(budget, process);
	}
	return NULL;
}
