#include "cli/reading/info_life.h"

#include "analyze/deaths.h"
#include "analyze/programs.h"
#include "base/text.h"
#include "base/units.h"

/* NULL unless the process itself was seen to end. */
static const char *ending_of(const struct rt_trace_life *life)
{
	if (!life->end_ns || life->cause == RT__END_CAUSE__END_STOPPED)
		return NULL;
	return life->cause == RT__END_CAUSE__END_EXEC ? "exec" : "exit";
}

void rt_print_life(const struct rt_trace *trace, const struct rt_trace_process *process)
{
	const struct rt_trace_life *life = &process->life;
	printf("from %s", rt_format_duration((double)rt_process_start_ns(trace, process)).text);
	if (ending_of(life))
		printf(" to its %s at %s",
		       rt_process_has_died(trace, process) ? "death" : ending_of(life),
		       rt_format_duration((double)rt_process_end_ns(trace, process)).text);
	else
		fputs(", with no end in the trace", stdout);
	if (life->cpu_time == RT__CPU_TIME__CPU_UNKNOWN)
		puts("; CPU time unknown");
	else
		printf("; CPU time %s%s\n",
		       life->cpu_time == RT__CPU_TIME__CPU_EXACT ? "" : "at least ",
		       rt_format_duration((double)life->cpu_ns).text);
}

void rt_json_life(struct rt_json *json, const struct rt_trace *trace,
		  const struct rt_trace_process *process)
{
	const struct rt_trace_life *life = &process->life;
	rt_json_count(json, "start_ns", rt_process_start_ns(trace, process));
	rt_json_count_if(json, "end_ns", ending_of(life), rt_process_end_ns(trace, process));
	rt_json_string(json, "ended_by", ending_of(life));
	rt_json_count_if(json, "cpu_ns", life->cpu_time != RT__CPU_TIME__CPU_UNKNOWN, life->cpu_ns);
	rt_json_bool(json, "cpu_sampled", life->cpu_time == RT__CPU_TIME__CPU_SAMPLED);
}

struct rt_error *rt_print_programs(const struct rt_selection *selection,
				   const struct rt_census *census)
{
	RT_CLEANUP(rt_programs_free) struct rt_programs programs = {0};
	RT_TRY(rt_programs_sum(selection, &programs));
	printf("\n%9s  %10s   %13s  Program\n", "Processes", "CPU time", "Events");
	bool has_partial = false;
	RT_VECTOR_EACH (program, &programs.all) {
		uint64_t events = 0;
		for (size_t i = 0; i < program->process_count; i++)
			events += census->processes[program->processes[i]].events;
		printf("%9s  %10s%c  %13s  ", rt_format_count(program->process_count).text,
		       rt_format_duration((double)program->cpu_ns).text,
		       program->cpu_is_partial ? '+' : ' ', rt_format_count(events).text);
		rt_write_text(stdout, program->executable);
		putchar('\n');
		has_partial |= program->cpu_is_partial;
	}
	printf("\n%s--json lists every process, and --pid shows one.\n",
	       has_partial ? "+ at least: some were killed, or still ran. " : "");
	return NULL;
}
