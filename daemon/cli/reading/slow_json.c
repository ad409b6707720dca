#include "analyze/value_words.h"
#include "base/units.h"
#include "cli/reading/async.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/muted.h"
#include "cli/reading/slow_answer.h"
#include "cli/reading/untimed.h"

static void json_histogram(struct rt_json *json, const struct rt_histogram *histogram)
{
	rt_json_open(json, "histogram", '[');
	for (uint32_t i = 0; i < histogram->count;) {
		struct rt_histogram_bar bar = rt_histogram_bar(histogram, i++);
		while (i < histogram->count &&
		       rt_histogram_bar(histogram, i).length.ns == bar.length.ns)
			bar.calls += rt_histogram_bar(histogram, i++).calls;
		rt_json_open(json, NULL, '{');
		rt_json_count(json, "ns", bar.length.ns);
		rt_json_count(json, "calls", bar.calls);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}

void rt_json_slow_functions(struct rt_json *json, const struct rt_selection *selection,
			    const struct rt_slowest *slowest)
{
	rt_json_open(json, "functions", '[');
	RT_VECTOR_EACH (slow, &slowest->calls) {
		if (!rt_is_first_of_function(slowest, slow))
			continue;
		rt_json_open(json, NULL, '{');
		rt_json_function(json, selection->trace, slow->row->subject);
		rt_json_calls(json, slow->row->calls, slow->row->is_muted);
		rt_json_untimed_calls(json, slow->row->untimed_calls);
		rt_json_count_if(json, "p50_ns", slow->row->samples,
				 slow->row->measures[RT_MEASURE_P50].ns);
		rt_json_count_if(json, "p99_ns", slow->row->samples,
				 slow->row->measures[RT_MEASURE_P99].ns);
		rt_json_count_if(json, "max_ns", slow->row->samples,
				 slow->row->measures[RT_MEASURE_MAX].ns);
		json_histogram(json, &slow->row->histogram);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}

static const char *name_at(const struct rt_trace *trace, const struct rt_tree *tree, uint32_t node)
{
	return trace->functions.items[rt_callee_function(tree->paths.all.items[node].callee)].name;
}

/* The names on the way down to `node`, from the one after `above`. */
static struct rt_error *json_path(struct rt_json *json, const struct rt_trace *trace,
				  const struct rt_tree *tree, uint32_t above, uint32_t node)
{
	RT_CLEANUP(rt_vector_free) rt_texts names = {0};
	for (; node != above; node = tree->paths.all.items[node].parent)
		RT_TRY(RT_VECTOR_PUSH(&names, name_at(trace, tree, node)));
	rt_json_open(json, "path", '[');
	while (names.count)
		rt_json_string(json, NULL, names.items[--names.count]);
	rt_json_close(json, ']');
	return NULL;
}

static uint64_t total_at(const struct rt_tree *tree, uint32_t node)
{
	return rt_estimate_of(tree->totals.items[node]).ns;
}

static struct rt_error *json_call(struct rt_json *json, const struct rt_trace *trace,
				  const struct rt_found_call *call, const struct rt_tree *tree)
{
	rt_json_place(json, trace, trace->threads.items[call->thread].process, call->thread);
	rt_json_count(json, "start_ns", rt_found_start_ns(trace, call));
	rt_json_count(json, "end_ns", rt_found_end_ns(trace, call));
	rt_json_count(json, "total_ns", total_at(tree, RT_CONTRAST_ROOT));
	if (call->logical) {
		rt_json_logical_call(json, trace, call->logical);
	} else {
		const struct rt_period period = rt_period_of_call(trace, call);
		const struct rt_split split =
			rt_split_corrected(trace, period, total_at(tree, RT_CONTRAST_ROOT));
		rt_json_period(json, trace, period, &split);
	}
	rt_json_string(json, "origin", rt_origin_names[call->origin].key);
	rt_json_string(json, "end", rt_end_names[call->end].key);
	const struct rt_call_values *values;
	RT_TRY(rt_found_values(trace, call, &values));
	rt_json_values(json, values);
	return NULL;
}

static struct rt_error *json_causes(struct rt_json *json, const struct rt_trace *trace,
				    const struct rt_contrast *contrast)
{
	static const char *const kinds[] = {
		[RT_CAUSE_OWN_TIME] = "own_time",
		[RT_CAUSE_MORE_CALLS] = "more_calls",
		[RT_CAUSE_NEW_CALL] = "new_call",
	};
	rt_json_open(json, "causes", '[');
	RT_VECTOR_EACH (cause, &contrast->causes) {
		rt_json_open(json, NULL, '{');
		rt_json_string(json, "name", name_at(trace, &contrast->slow, cause->node));
		rt_json_string(json, "kind", kinds[cause->kind]);
		if (rt_is_await(trace, &contrast->slow, cause->node))
			rt_json_bool(json, "await", true);
		if (cause->has_untimed_callees)
			rt_json_bool(json, "or_untimed_callees", true);
		rt_json_count(json, "extra_ns", rt_to_unsigned(cause->extra_ns));
		rt_json_count(json, "calls", cause->calls);
		rt_json_count(json, "typical_calls", cause->typical_calls);
		rt_json_string(json, "after",
			       cause->after ? name_at(trace, &contrast->slow, cause->after) : NULL);
		RT_TRY(json_path(json, trace, &contrast->slow, 0, cause->hottest));
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
	return NULL;
}

static void json_trees(struct rt_json *json, const struct rt_slow_answer *answer)
{
	const struct rt_tree *slow = &answer->contrast.slow, *typical = &answer->contrast.typical;
	for (struct rt_tree_tour tour = {0}; !ferror(stdout) && rt_tree_step(slow, &tour);) {
		if (tour.leaving) {
			rt_json_close(json, ']');
			rt_json_close(json, '}');
			continue;
		}
		const struct rt_call_path *node = &slow->paths.all.items[tour.node];
		rt_json_open(json, tour.depth == 1 ? "tree" : NULL, '{');
		rt_json_string(json, "name", name_at(answer->selection->trace, slow, tour.node));
		rt_json_bool(json, "inlined", rt_callee_inlined(node->callee));
		rt_json_count(json, "calls", node->calls);
		rt_json_sum(json, "total", total_at(slow, tour.node), node->untimed_calls);
		rt_json_sum(json, "self", rt_estimate_of(node->self).ns, node->untimed_calls);
		if (answer->slow->typical.depth) {
			node = &typical->paths.all.items[tour.node];
			rt_json_count(json, "typical_calls", node->calls);
			rt_json_sum(json, "typical_total", total_at(typical, tour.node),
				    node->untimed_calls);
			rt_json_sum(json, "typical_self", rt_estimate_of(node->self).ns,
				    node->untimed_calls);
		}
		rt_json_open(json, "children", '[');
	}
}

static struct rt_error *json_meanwhile(struct rt_json *json, const struct rt_trace *trace,
				       const struct rt_meanwhile *meanwhile)
{
	rt_json_open(json, "meanwhile", '[');
	RT_VECTOR_EACH (bystander, &meanwhile->threads) {
		const struct rt_trace_thread *thread = &trace->threads.items[bystander->thread];
		rt_json_open(json, NULL, '{');
		rt_json_place(json, trace, thread->process, bystander->thread);
		rt_json_string(json, "name", thread->name);
		rt_json_count(json, "calls", bystander->calls);
		rt_json_count(json, "total_ns", total_at(&meanwhile->tree, bystander->node));
		RT_TRY(json_path(json, trace, &meanwhile->tree, bystander->root, bystander->node));
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
	return NULL;
}

struct rt_error *rt_json_slow_call(struct rt_json *json, const struct rt_slow_answer *answer)
{
	const struct rt_trace *trace = answer->selection->trace;
	rt_json_open(json, NULL, '{');
	rt_json_function(json, trace, answer->slow->row->subject);
	RT_TRY(json_call(json, trace, &answer->slow->call, &answer->contrast.slow));
	if (answer->slow->call.logical) {
		rt_json_count(json, "awaited_running_ns", answer->contrast.awaited.ns);
		rt_json_split(json, "awaited_", &answer->contrast.awaited.split);
	}
	if (answer->slow->typical.depth) {
		rt_json_open(json, "typical", '{');
		RT_TRY(json_call(json, trace, &answer->slow->typical, &answer->contrast.typical));
		rt_json_close(json, '}');
	} else {
		rt_json_null(json, "typical");
	}
	RT_TRY(json_causes(json, trace, &answer->contrast));
	json_trees(json, answer);
	RT_TRY(json_meanwhile(json, trace, &answer->meanwhile));
	rt_json_close(json, '}');
	return NULL;
}
