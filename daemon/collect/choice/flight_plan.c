#include "collect/choice/flight_plan.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "proto/clock.h"

#define WHEN_EXAMPLE "--when 'handle_request>50ms'"

enum {
	LEAST_MEMORY_BYTES = 1 << 20,
	USUAL_HOURLY_BYTES = 512 << 20,
};
static const uint64_t usual_keep_ns = 5000000000, hour_ns = 3600000000000;
static const uint64_t longest_ns = 24 * 3600000000000;

static char *copy_trimmed(const char *start, const char *end)
{
	start += strspn(start, " \t");
	while (end > start && strchr(" \t\r", end[-1]))
		end--;
	return strndup(start, end - start);
}

/* By its last '>', as a name may hold others. */
static struct rt_error *parse_trigger(const char *text, struct rt_trigger *out)
{
	const char *sign = strrchr(text, '>');
	if (!sign)
		return rt_error_new("it has no '>', which a shell takes away outside quotes");
	out->text = strdup(text);
	out->glob = copy_trimmed(text, sign);
	RT_CLEANUP(rt_free) char *limit = copy_trimmed(sign + 1, strchr(sign, '\0'));
	if (!out->text || !out->glob || !limit)
		return rt_error_no_memory();
	if (!*out->glob)
		return rt_error_new("it names no function");
	RT_TRY(rt_parse_duration(limit, &out->limit_ns));
	if (!out->limit_ns || out->limit_ns > longest_ns)
		return rt_error_new("its time must be above 0, and at most 1d");
	return NULL;
}

/* Consumes `cause`. */
static struct rt_error *refuse_trigger(const char *text, struct rt_error *cause)
{
	struct rt_error *err = rt_error_coded(
		EINVAL, "--when '%s' is no trigger: %s; write it as in " WHEN_EXAMPLE, text,
		rt_error_message(cause));
	rt_error_free(cause);
	return err;
}

static struct rt_error *check_options(const struct rt_flight_options *options)
{
	if (options->keep_ns > longest_ns)
		return rt_error_coded(EINVAL,
				      "--flight keeps at most 1d; write it as in --flight 5s");
	if (options->hourly_bytes && !options->triggers.count)
		return rt_error_coded(EINVAL, "--when-limit needs a trigger, as in " WHEN_EXAMPLE
					      " --when-limit 1G");
	if (options->memory_bytes && !options->keep_ns && !options->triggers.count)
		return rt_error_coded(EINVAL,
				      "--flight-memory needs a flight recording, as in --flight 5s "
				      "--flight-memory 64M");
	if (options->memory_bytes && options->memory_bytes < LEAST_MEMORY_BYTES)
		return rt_error_coded(
			EINVAL, "--flight-memory must be at least 1M, as in --flight-memory 64M");
	return NULL;
}

struct rt_error *rt_flight_plan_make(const struct rt_flight_options *options,
				     struct rt_flight_plan *plan)
{
	RT_TRY(check_options(options));
	if (!options->keep_ns && !options->triggers.count)
		return NULL;
	plan->keep_ns = options->keep_ns ?: usual_keep_ns;
	plan->memory_bytes = options->memory_bytes ?: RT_USUAL_FLIGHT_BYTES;
	plan->hourly_bytes = options->hourly_bytes ?: USUAL_HOURLY_BYTES;
	plan->calls_left = RT_HOURLY_CALLS;
	plan->bytes_left = (double)plan->hourly_bytes;
	plan->refilled_ns = rt_clock_ns(CLOCK_MONOTONIC);
	RT_VECTOR_EACH (text, &options->triggers) {
		RT_TRY(RT_VECTOR_PUSH(&plan->triggers, (struct rt_trigger){0}));
		struct rt_trigger *trigger = &plan->triggers.items[plan->triggers.count - 1];
		struct rt_error *err = parse_trigger(*text, trigger);
		if (err)
			return refuse_trigger(*text, err);
		trigger->lead_ns = options->keep_ns ?: MIN(trigger->limit_ns, usual_keep_ns);
	}
	return NULL;
}

void rt_flight_plan_free(struct rt_flight_plan *plan)
{
	RT_VECTOR_EACH (trigger, &plan->triggers) {
		free(trigger->text);
		free(trigger->glob);
	}
	rt_vector_free(&plan->triggers);
}

static void refill(struct rt_flight_plan *plan)
{
	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
	double hours = (double)(now - plan->refilled_ns) / (double)hour_ns;
	double hourly_bytes = (double)plan->hourly_bytes;
	plan->refilled_ns = now;
	plan->calls_left = MIN(plan->calls_left + (hours * RT_HOURLY_CALLS), RT_HOURLY_CALLS);
	plan->bytes_left = MIN(plan->bytes_left + (hours * hourly_bytes), hourly_bytes);
}

bool rt_flight_plan_admit(struct rt_flight_plan *plan)
{
	RT_LOCK(&plan->lock);
	refill(plan);
	if (plan->calls_left < 1 || plan->bytes_left <= 0)
		return false;
	plan->calls_left--;
	return true;
}

bool rt_flight_plan_stands_out(struct rt_flight_plan *plan, uint64_t call_ns)
{
	RT_LOCK(&plan->lock);
	return call_ns / 2 > plan->longest_call_ns;
}

void rt_flight_plan_note_call(struct rt_flight_plan *plan, uint64_t call_ns)
{
	RT_LOCK(&plan->lock);
	plan->longest_call_ns = MAX(plan->longest_call_ns, call_ns);
}

bool rt_flight_plan_charge(struct rt_flight_plan *plan, uint64_t bytes)
{
	RT_LOCK(&plan->lock);
	refill(plan);
	plan->bytes_left -= (double)bytes;
	return plan->bytes_left > 0;
}
