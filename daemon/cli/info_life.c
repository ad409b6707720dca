#include "cli/info_life.h"

#include <string.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/order.h"
#include "base/text.h"
#include "base/units.h"

static uint64_t since_start(const struct rt_trace *trace, uint64_t monotonic_ns)
{
	return monotonic_ns - MIN(monotonic_ns, trace->start_ns);
}

static uint64_t start_of(const struct rt_trace *trace, const struct rt_trace_process *process)
{
	return process->life.start_ns ? since_start(trace, process->life.start_ns)
				      : rt_trace_time(trace, process, process->start_ticks);
}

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
	printf("from %s", rt_format_duration((double)start_of(trace, process)).text);
	if (ending_of(life))
		printf(" to its %s at %s", ending_of(life),
		       rt_format_duration((double)since_start(trace, life->end_ns)).text);
	else
		fputs(", with no end in the trace", stdout);
	if (life->cpu_time == RT__CPU_TIME__CPU_UNKNOWN)
		puts("; CPU time unknown");
	else
		printf("; CPU time %s%s\n",
		       life->cpu_time == RT__CPU_TIME__CPU_EXACT ? "" : "at least ",
		       rt_format_duration((double)life->cpu_ns).text);
}

static void json_count_or_null(struct rt_json *json, const char *key, bool is_known, uint64_t count)
{
	if (is_known)
		rt_json_count(json, key, count);
	else
		rt_json_null(json, key);
}

void rt_json_life(struct rt_json *json, const struct rt_trace *trace,
		  const struct rt_trace_process *process)
{
	const struct rt_trace_life *life = &process->life;
	rt_json_count(json, "start_ns", start_of(trace, process));
	json_count_or_null(json, "end_ns", ending_of(life), since_start(trace, life->end_ns));
	rt_json_string(json, "ended_by", ending_of(life));
	json_count_or_null(json, "cpu_ns", life->cpu_time != RT__CPU_TIME__CPU_UNKNOWN,
			   life->cpu_ns);
	rt_json_bool(json, "cpu_sampled", life->cpu_time == RT__CPU_TIME__CPU_SAMPLED);
}

struct program {
	const char *executable;
	uint64_t processes, cpu_ns, events;
	bool cpu_is_partial;
};

typedef RT_VECTOR(struct program) program_list;

static struct rt_error *sum_by_program(const struct rt_selection *selection,
				       const struct rt_census *census, program_list *programs)
{
	RT_CLEANUP(rt_map_free) struct rt_map numbers = {0};
	for (uint32_t i = 0; i < selection->trace->processes.count; i++) {
		const struct rt_trace_process *process = &selection->trace->processes.items[i];
		if (!rt_selection_has_process(selection, i))
			continue;
		uint64_t *number = rt_map_at(&numbers, (uintptr_t)process->executable);
		if (!number)
			return rt_error_no_memory();
		if (!*number) {
			RT_TRY(RT_VECTOR_PUSH(programs,
					      (struct program){.executable = process->executable}));
			*number = programs->count;
		}
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a number has its item. */
		programs->items[*number - 1].processes++;
		struct program *program = &programs->items[*number - 1];
		program->cpu_ns += process->life.cpu_ns;
		program->cpu_is_partial |= process->life.cpu_time != RT__CPU_TIME__CPU_EXACT;
		program->events += census->processes[i].events;
	}
	return NULL;
}

static int compare_programs(const void *left, const void *right, void *context)
{
	(void)context;
	const struct program *a = left, *b = right;
	return RT_COMPARE(b->cpu_ns, a->cpu_ns) ?: strcmp(a->executable, b->executable);
}

struct rt_error *rt_print_programs(const struct rt_selection *selection,
				   const struct rt_census *census)
{
	RT_CLEANUP(rt_vector_free) program_list programs = {0};
	RT_TRY(sum_by_program(selection, census, &programs));
	RT_VECTOR_SORT(&programs, compare_programs, NULL);
	printf("\n%9s  %10s   %13s  Program\n", "Processes", "CPU time", "Events");
	bool has_partial = false;
	RT_VECTOR_EACH (program, &programs) {
		printf("%9s  %10s%c  %13s  ", rt_format_count(program->processes).text,
		       rt_format_duration((double)program->cpu_ns).text,
		       program->cpu_is_partial ? '+' : ' ', rt_format_count(program->events).text);
		rt_write_text(stdout, program->executable);
		putchar('\n');
		has_partial |= program->cpu_is_partial;
	}
	printf("\n%s--json lists every process, and --pid shows one.\n",
	       has_partial ? "+ at least: some were killed, or still ran. " : "");
	return NULL;
}
