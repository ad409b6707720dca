#include "collect/choice/modes.h"

#include <errno.h>

struct rt_error *rt_check_modes(const struct rt_choice_options *options)
{
	const struct {
		bool is_asked;
		const char *option, *keeps, *example;
	} need_events[] = {
		{options->stacks.count, "--stack", "a stack for each call", "--stack parse"},
		{options->args.count, "--args", "the values of each call", "--args parse"},
		{options->jit, "--jit", "each compilation", "--jit"},
		{options->flight.keep_ns, "--flight", "the last events", "--flight 5s"},
		{options->flight.triggers.count, "--when", "the events around slow calls",
		 "--when \"parse>50ms\""},
	};
	for (size_t i = 0; options->summary && i < RT_COUNT(need_events); i++) {
		if (need_events[i].is_asked)
			return rt_error_coded(
				EINVAL,
				"--summary keeps only sums, and %s keeps %s; give one "
				"of them, as in 'ringtrace record --summary -- ./app' "
				"or 'ringtrace record %s -- ./app'",
				need_events[i].option, need_events[i].keeps,
				need_events[i].example);
	}
	return NULL;
}
