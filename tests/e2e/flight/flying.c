#include "e2e/flight/flying.h"

#include <signal.h>
#include <stdlib.h>

#include "support/files.h"

struct rt_flying rt_fly_by(const char *trace, const char *const *command)
{
	struct rt_flying flying = {.trace = trace, .process = rt_test_start(command)};
	flying.name = rt_test_read_line(flying.process);
	flying.pid = (pid_t)strtol(flying.name, NULL, 10);
	cr_assert(flying.pid > 0, "%s", flying.name);
	return flying;
}

struct rt_flying rt_fly(const char *const *options)
{
	setenv("RINGTRACE_SOCKET", rt_test_path("no daemon"), 1);
	const char *trace = rt_new_trace_path();
	return rt_fly_by(
		trace, rt_record_command(trace, options, RT_ARGV(rt_program("flight.c"), "serve")));
}

void rt_give_orders(struct rt_flying *flying, const char *orders)
{
	rt_test_send(flying->process, orders);
	for (; (orders = strchr(orders, '\n')); orders++)
		flying->events = strtol(rt_test_read_line(flying->process), NULL, 10);
}

const char *rt_land(struct rt_flying *flying)
{
	struct rt_test_result result = rt_test_finish(flying->process);
	cr_assert_eq(result.status, 0, "%s", result.err);
	/* `serve` has returned. */
	flying->events++;
	return result.err;
}

void rt_shoot_down(struct rt_flying *flying)
{
	cr_assert(!kill(flying->pid, SIGKILL));
	cr_assert_eq(rt_test_finish(flying->process).signal, SIGKILL);
}

json_object *rt_flight_of(const char *trace)
{
	return rt_test_json_field(rt_ask("info", trace, NULL), "flight");
}

const char *rt_window_reasons(const char *trace)
{
	const char *text = "";
	RT_JSON_EACH (window, rt_flight_of(trace), "windows") {
		const char *space = "";
		RT_JSON_EACH (reason, window, "reasons") {
			const char *kind = rt_test_json_string(reason, "reason");
			text = rt_test_format("%s%s%s", text, space, kind);
			if (strcmp(kind, "trigger") == 0)
				text = rt_test_format("%s:%s", text,
						      rt_test_json_string(reason, "name"));
			space = " ";
		}
		text = rt_test_format("%s\n", text);
	}
	return text;
}

json_object *rt_only_reason(const char *trace)
{
	json_object *flight = rt_flight_of(trace);
	cr_assert_eq(rt_test_json_count(flight, "windows"), 1);
	json_object *window = rt_test_json_at(flight, "windows", 0);
	cr_assert_eq(rt_test_json_count(window, "reasons"), 1);
	return rt_test_json_at(window, "reasons", 0);
}

void rt_expect_accounted(const char *trace, int64_t emitted)
{
	json_object *info = rt_ask("info", trace, NULL);
	cr_expect_eq(rt_test_json_int(info, "lost_events"), 0);
	cr_expect_eq(rt_test_json_count(info, "cut_files"), 0);
	int64_t told = rt_test_json_int(info, "events") + rt_test_json_int(info, "expired_events");
	cr_expect_eq(told, emitted, "%ld of %ld events are accounted for", told, emitted);
}
