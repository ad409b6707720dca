#include "analyze/steps.h"

#include "base/map.h"
#include "base/order.h"

/* A process begins or ends. */
struct turn {
	uint64_t ns;
	/* A place among the steps. */
	uint32_t step;
	bool ends;
};

struct relatives {
	uint32_t parent, running_children;
	bool runs;
};

struct sweep {
	const struct rt_trace *trace;
	struct rt_steps *steps;
	RT_VECTOR(struct turn) turns;
	/* In step with the steps. */
	RT_VECTOR(struct relatives) relatives;
	/* From one more than a PID to the latest step that had it. */
	struct rt_map by_pid;
	size_t working;
	/* What a step that had worked from the very start would have by now. */
	double share_ns, alone_ns;
};

static void sweep_free(struct sweep *sweep)
{
	rt_vector_free(&sweep->turns);
	rt_vector_free(&sweep->relatives);
	rt_map_free(&sweep->by_pid);
}

static void set_state(struct sweep *sweep, uint32_t step, bool runs, int more_children)
{
	struct relatives *own = &sweep->relatives.items[step];
	int worked = own->runs && !own->running_children;
	own->runs = runs;
	own->running_children += more_children;
	int change = (own->runs && !own->running_children) - worked;
	sweep->working += change;
	sweep->steps->all.items[step].share_ns -= change * sweep->share_ns;
	sweep->steps->all.items[step].alone_ns -= change * sweep->alone_ns;
}

static struct rt_error *take_turn(struct sweep *sweep, const struct turn *turn)
{
	struct relatives *own = &sweep->relatives.items[turn->step];
	if (!turn->ends) {
		const struct rt_trace_process *process =
			&sweep->trace->processes.items[sweep->steps->all.items[turn->step].process];
		const uint64_t *parent = rt_map_find(&sweep->by_pid, process->parent_pid + 1ULL);
		own->parent = parent ? (uint32_t)*parent : RT_NONE;
		uint64_t *latest = rt_map_at(&sweep->by_pid, process->pid + 1ULL);
		if (!latest)
			return rt_error_no_memory();
		*latest = turn->step;
	}
	set_state(sweep, turn->step, !turn->ends, 0);
	if (own->parent != RT_NONE)
		set_state(sweep, own->parent, sweep->relatives.items[own->parent].runs,
			  turn->ends ? -1 : 1);
	return NULL;
}

static void pass_time(struct sweep *sweep, double ns)
{
	if (!sweep->working)
		return;
	sweep->share_ns += ns / (double)sweep->working;
	sweep->alone_ns += sweep->working == 1 ? ns : 0;
	sweep->steps->elapsed_ns += ns;
	sweep->steps->busy_ns += ns * (double)sweep->working;
}

static int compare_turns(const void *left, const void *right, void *context)
{
	(void)context;
	const struct turn *a = left, *b = right;
	return RT_COMPARE(a->ns, b->ns) ?: RT_COMPARE(a->ends, b->ends) ?: RT_COMPARE(a->step, b->step);
}

static int compare_steps(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_step *a = left, *b = right;
	return RT_COMPARE(b->share_ns, a->share_ns) ?: RT_COMPARE(a->process, b->process);
}

struct rt_error *rt_steps_weigh(const struct rt_trace *trace, const struct rt_programs *programs,
				struct rt_steps *steps)
{
	RT_CLEANUP(sweep_free) struct sweep sweep = {trace, .steps = steps};
	RT_VECTOR_EACH (place, &programs->processes) {
		const struct rt_trace_process *process = &trace->processes.items[*place];
		const uint32_t step = steps->all.count;
		RT_TRY(RT_VECTOR_PUSH(&steps->all, (struct rt_step){.process = *place}));
		RT_TRY(RT_VECTOR_PUSH(&sweep.relatives, (struct relatives){0}));
		RT_TRY(RT_VECTOR_PUSH(
			&sweep.turns,
			(struct turn){rt_process_start_ns(trace, process), step, false}));
		RT_TRY(RT_VECTOR_PUSH(&sweep.turns, (struct turn){rt_process_end_ns(trace, process),
								  step, true}));
	}
	RT_VECTOR_SORT(&sweep.turns, compare_turns, NULL);
	uint64_t now = 0;
	RT_VECTOR_EACH (turn, &sweep.turns) {
		pass_time(&sweep, (double)(turn->ns - now));
		now = turn->ns;
		RT_TRY(take_turn(&sweep, turn));
	}
	RT_VECTOR_SORT(&steps->all, compare_steps, NULL);
	return NULL;
}

void rt_steps_free(struct rt_steps *steps)
{
	rt_vector_free(&steps->all);
}
