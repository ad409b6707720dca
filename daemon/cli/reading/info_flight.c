#include "cli/reading/info_flight.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/messages.h"
#include "cli/reading/function_names.h"

/* In a window; --json has them all. */
enum {
	MOST_PRINTED_REASONS = 5
};

static const struct {
	const char *key, *text;
} reason_names[] = {
	[RT__WINDOW_REASON__REASON_OTHER] = {"other", "a reason that is new since this version"},
	[RT__WINDOW_REASON__REASON_DUMP] = {"dump", "a dump"},
	[RT__WINDOW_REASON__REASON_CRASH] = {"crash", "a crash: the process died without exiting"},
	[RT__WINDOW_REASON__REASON_TRIGGER] = {"trigger", "a trigger: "},
};

static size_t kind_of(const struct rt_trace_reason *reason)
{
	return (size_t)reason->kind < RT_COUNT(reason_names) ? reason->kind : 0;
}

static uint64_t time_of(const struct rt_trace *trace, uint32_t process, uint64_t ticks)
{
	return rt_trace_time(trace, &trace->processes.items[process], ticks);
}

static uint64_t ns_between(const struct rt_trace *trace, uint32_t process, uint64_t start_ticks,
			   uint64_t end_ticks)
{
	return time_of(trace, process, end_ticks) - time_of(trace, process, start_ticks);
}

static uint64_t window_ns(const struct rt_trace *trace, const struct rt_trace_window *window)
{
	return ns_between(trace, window->process, window->start_ticks, window->end_ticks);
}

static uint64_t wanted_ns(const struct rt_trace *trace, const struct rt_trace_window *window)
{
	return ns_between(trace, window->process, window->wanted_start_ticks, window->end_ticks);
}

static uint64_t call_ns(const struct rt_trace *trace, const struct rt_trace_reason *reason)
{
	return ns_between(trace, reason->process, reason->call_start_ticks, reason->call_end_ticks);
}

static bool is_shortened(const struct rt_trace_window *window)
{
	return window->wanted_start_ticks < window->start_ticks;
}

static struct rt_figure duration(uint64_t ns)
{
	return rt_format_duration((double)ns);
}

static void print_reason(const struct rt_trace *trace, const struct rt_trace_reason *reason)
{
	printf("%-13s%s", "  Reason", reason_names[kind_of(reason)].text);
	if (reason->kind == RT__WINDOW_REASON__REASON_TRIGGER) {
		rt_write_function(stdout, trace, reason->function);
		printf(" %s %s, from %s, on thread %u%s",
		       reason->has_returned ? "took" : "had not returned after",
		       duration(call_ns(trace, reason)).text,
		       duration(time_of(trace, reason->process, reason->call_start_ticks)).text,
		       reason->tid, reason->was_cut ? "; --when-limit ended the window first" : "");
	}
	putchar('\n');
}

static void print_window(const struct rt_trace *trace, const struct rt_trace_window *window)
{
	printf("%-13s%s from %s, %s events, pid %u", "Window",
	       duration(window_ns(trace, window)).text,
	       duration(time_of(trace, window->process, window->start_ticks)).text,
	       rt_format_count(window->events).text, trace->processes.items[window->process].pid);
	if (is_shortened(window))
		printf("; shortened from %s, as no more was in memory",
		       duration(wanted_ns(trace, window)).text);
	putchar('\n');
	size_t triggers = 0;
	for (size_t i = 0; i < window->reason_count; i++) {
		const struct rt_trace_reason *reason =
			&trace->flight.reasons.items[window->first_reason + i];
		if (reason->kind != RT__WINDOW_REASON__REASON_TRIGGER ||
		    ++triggers <= MOST_PRINTED_REASONS)
			print_reason(trace, reason);
	}
	if (triggers > MOST_PRINTED_REASONS)
		printf("%-13s%s more triggers, which --json lists\n", "  Reason",
		       rt_format_count(triggers - MOST_PRINTED_REASONS).text);
}

void rt_print_flight(const struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	const struct rt_trace_flight *flight = &trace->flight;
	if (!flight->keep_ns)
		return;
	printf("%-13skept %s in at most %s; %s events outside its windows expired", "Flight",
	       duration(flight->keep_ns).text, rt_format_size(flight->memory_bytes).text,
	       rt_format_count(flight->expired_events).text);
	if (flight->expired_losses)
		printf(", %s of them unseen by the collector",
		       rt_format_count(flight->expired_losses).text);
	putchar('\n');
	RT_VECTOR_EACH (trigger, &flight->triggers) {
		printf("%-13s'", "Trigger");
		rt_write_text(stdout, trigger->text);
		printf("': %s call%s, %s saved\n", rt_format_count(trigger->calls).text,
		       trigger->calls == 1 ? "" : "s", rt_format_count(trigger->saved_calls).text);
	}
	RT_VECTOR_EACH (window, &flight->windows) {
		if (rt_selection_has_process(selection, window->process))
			print_window(trace, window);
	}
}

static void json_reason(struct rt_json *json, const struct rt_trace *trace,
			const struct rt_trace_reason *reason)
{
	rt_json_open(json, NULL, '{');
	rt_json_string(json, "reason", reason_names[kind_of(reason)].key);
	if (reason->kind == RT__WINDOW_REASON__REASON_TRIGGER) {
		rt_json_string(json, "trigger", trace->flight.triggers.items[reason->trigger].text);
		rt_json_string(json, "name", trace->functions.items[reason->function].name);
		rt_json_count(json, "tid", reason->tid);
		rt_json_count(json, "start_ns",
			      time_of(trace, reason->process, reason->call_start_ticks));
		rt_json_count(json, "duration_ns", call_ns(trace, reason));
		rt_json_bool(json, "returned", reason->has_returned);
		rt_json_bool(json, "cut_by_limit", reason->was_cut);
	}
	rt_json_close(json, '}');
}

static void json_window(struct rt_json *json, const struct rt_trace *trace,
			const struct rt_trace_window *window)
{
	rt_json_open(json, NULL, '{');
	rt_json_count(json, "pid", trace->processes.items[window->process].pid);
	rt_json_count(json, "start_ns", time_of(trace, window->process, window->start_ticks));
	rt_json_count(json, "duration_ns", window_ns(trace, window));
	rt_json_count(json, "wanted_ns", wanted_ns(trace, window));
	rt_json_bool(json, "shortened", is_shortened(window));
	rt_json_count(json, "events", window->events);
	rt_json_open(json, "reasons", '[');
	for (size_t i = 0; i < window->reason_count; i++)
		json_reason(json, trace, &trace->flight.reasons.items[window->first_reason + i]);
	rt_json_close(json, ']');
	rt_json_close(json, '}');
}

void rt_json_flight(struct rt_json *json, const struct rt_selection *selection)
{
	const struct rt_trace_flight *flight = &selection->trace->flight;
	if (!flight->keep_ns)
		return;
	rt_json_open(json, "flight", '{');
	rt_json_count(json, "keep_ns", flight->keep_ns);
	rt_json_count(json, "memory_bytes", flight->memory_bytes);
	rt_json_count(json, "unseen_events", flight->expired_losses);
	rt_json_open(json, "triggers", '[');
	RT_VECTOR_EACH (trigger, &flight->triggers) {
		rt_json_open(json, NULL, '{');
		rt_json_string(json, "trigger", trigger->text);
		rt_json_count(json, "calls", trigger->calls);
		rt_json_count(json, "saved_calls", trigger->saved_calls);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
	rt_json_open(json, "windows", '[');
	RT_VECTOR_EACH (window, &flight->windows) {
		if (rt_selection_has_process(selection, window->process))
			json_window(json, selection->trace, window);
	}
	rt_json_close(json, ']');
	rt_json_close(json, '}');
}

void rt_warn_of_windows(const struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	const struct rt_trace_flight *flight = &trace->flight;
	if (flight->keep_ns && !flight->windows.count && !trace->blocks.count)
		rt_print_note_on(
			selection->title,
			"this flight recording has saved no window; 'ringtrace dump', a crash "
			"or --when saves one");
	else if (flight->expired_events)
		rt_print_note_on(
			selection->title,
			"this flight recording holds %zu window%s; %s other events expired",
			flight->windows.count, flight->windows.count == 1 ? "" : "s",
			rt_format_count(flight->expired_events).text);
	RT_VECTOR_EACH (window, &flight->windows) {
		if (!is_shortened(window) || !rt_selection_has_process(selection, window->process))
			continue;
		rt_print_note_on(selection->title,
				 "a window was shortened from %s to %s, as no more was in memory; "
				 "--flight-memory sets how much",
				 duration(wanted_ns(trace, window)).text,
				 duration(window_ns(trace, window)).text);
		return;
	}
}
