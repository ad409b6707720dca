#include "cli/reading/info_waits.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "proto/pauses.h"

/* A loss is told to every process that was running, so the most of any is the least of all. */
static struct rt_wait_sources sum_sources(const struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	struct rt_wait_sources sum = {0};
	for (uint32_t i = 0; i < trace->processes.count; i++) {
		const struct rt_wait_sources *own = &trace->processes.items[i].waits;
		if (!rt_selection_has_process(selection, i))
			continue;
		sum.has_switches |= own->has_switches;
		sum.has_pauses |= own->has_pauses;
		sum.lost_switches = MAX(sum.lost_switches, own->lost_switches);
		sum.lost_pauses += own->lost_pauses;
		if (!own->has_switches)
			sum.why_not = sum.why_not ?: own->why_not;
	}
	if (trace->is_summary)
		sum.why_not = "a summary keeps none; record without --summary";
	return sum;
}

static void print_collections(const struct rt_selection *selection)
{
	uint64_t counts[RT_GENERATION_MASK + 1] = {0}, all_ns = 0, longest_ns = 0;
	RT_VECTOR_EACH (collection, &selection->trace->waits->collections) {
		if (!rt_selection_has_collection(selection, collection))
			continue;
		const struct rt_period pause =
			rt_period_of_collection(selection->trace, collection);
		counts[collection->detail & RT_GENERATION_MASK]++;
		all_ns += pause.end_ns - pause.start_ns;
		longest_ns = MAX(longest_ns, pause.end_ns - pause.start_ns);
	}
	if (!longest_ns) {
		fputs("none", stdout);
		return;
	}
	printf("%s in all, and %s at most; ", rt_format_duration((double)all_ns).text,
	       rt_format_duration((double)longest_ns).text);
	for (int generation = 0; generation <= 2; generation++)
		printf("%s%s of gen %d", generation ? ", " : "",
		       rt_format_count(counts[generation]).text, generation);
}

void rt_print_wait_sources(const struct rt_selection *selection, void (*label)(const char *text))
{
	const struct rt_wait_sources sum = sum_sources(selection);
	if (sum.has_switches || sum.why_not) {
		label("Switches");
		fputs(sum.has_switches ? "recorded" : "not recorded", stdout);
		if (sum.lost_switches)
			printf(", but at least %s were LOST, and the split is unknown there",
			       rt_format_count(sum.lost_switches).text);
		if (sum.why_not) {
			fputs(sum.has_switches ? "; not for every process: " : ": ", stdout);
			rt_write_text(stdout, sum.why_not);
		}
		putchar('\n');
	}
	if (!sum.has_pauses || !selection->trace->waits)
		return;
	label("GC pauses");
	print_collections(selection);
	if (sum.lost_pauses)
		printf("; %s pauses of any kind were LOST", rt_format_count(sum.lost_pauses).text);
	putchar('\n');
}

void rt_json_wait_sources(struct rt_json *json, const struct rt_selection *selection)
{
	const struct rt_wait_sources sum = sum_sources(selection);
	rt_json_open(json, "switches", '{');
	rt_json_bool(json, "recorded", sum.has_switches);
	rt_json_string(json, "why_not", sum.why_not);
	rt_json_count(json, "lost", sum.lost_switches);
	rt_json_close(json, '}');
	if (!sum.has_pauses || !selection->trace->waits) {
		rt_json_null(json, "collections");
		return;
	}
	rt_json_count(json, "lost_pauses", sum.lost_pauses);
	rt_json_open(json, "collections", '[');
	RT_VECTOR_EACH (collection, &selection->trace->waits->collections) {
		if (rt_selection_has_collection(selection, collection))
			rt_json_collection(json, selection->trace, collection);
	}
	rt_json_close(json, ']');
}
