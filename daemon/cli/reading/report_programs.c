#include "cli/reading/report_programs.h"

#include <string.h>
#include <sys/param.h>

#include "base/order.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/reading/cells.h"
#include "cli/reading/reading.h"

enum {
	COSTLIEST_PROCESSES = 5,
	PROCESSES_WIDTH = 11,
	OPERANDS_WIDTH = 50,
};

static void print_times(uint64_t part_ns, uint64_t other_ns, double whole_ns)
{
	printf("%5.1f%%", whole_ns ? 100 * (double)part_ns / whole_ns : 0);
	rt_print_estimate((struct rt_estimate){.ns = part_ns});
	rt_print_estimate((struct rt_estimate){.ns = other_ns});
}

/* Another process that ran the same program, or NULL. */
static const struct rt_trace_process *peer_of(const struct rt_trace *trace,
					      const struct rt_trace_process *process)
{
	RT_VECTOR_EACH (other, &trace->processes) {
		if (other != process && other->executable == process->executable)
			return other;
	}
	return NULL;
}

static bool has_argument(const struct rt_trace_process *process, const char *argument)
{
	RT_VECTOR_EACH (each, &process->arguments) {
		if (*each == argument)
			return true;
	}
	return false;
}

/* A compiler's arguments fill many lines, and the few that its peers lack say which job it was. */
static void print_job(const struct rt_trace *trace, const struct rt_trace_process *process)
{
	const struct rt_trace_process *peer = peer_of(trace, process);
	rt_write_text(stdout, rt_process_name(process));
	size_t width = 0;
	const char *last = "";
	for (size_t i = 1; i < process->arguments.count; i++) {
		const char *argument = process->arguments.items[i];
		if (*argument == '-' || (peer && has_argument(peer, argument)) ||
		    strcmp(basename(argument), last) == 0)
			continue;
		last = basename(argument);
		width += 1 + strlen(last);
		if (width > OPERANDS_WIDTH) {
			fputs(" ...", stdout);
			break;
		}
		putchar(' ');
		rt_write_text(stdout, last);
	}
	putchar('\n');
}

static int compare_cpu_times(const void *left, const void *right, void *context)
{
	const struct rt_trace_process *processes = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	return RT_COMPARE(processes[b].life.cpu_ns, processes[a].life.cpu_ns) ?: RT_COMPARE(a, b);
}

static struct rt_error *print_costliest(const struct rt_trace *trace,
					const struct rt_programs *programs, double all_cpu_ns)
{
	RT_CLEANUP(rt_vector_free) RT_VECTOR(uint32_t) places = {0};
	RT_VECTOR_EACH (place, &programs->processes)
		RT_TRY(RT_VECTOR_PUSH(&places, *place));
	RT_VECTOR_SORT(&places, compare_cpu_times, trace->processes.items);
	places.count = MIN(places.count, COSTLIEST_PROCESSES);
	printf("\n%6s%*s%*s%*s  the costliest processes, and their own files\n", "CPU%",
	       RT_TIME_WIDTH, "CPU", RT_TIME_WIDTH, "wall", PROCESSES_WIDTH, "pid");
	RT_VECTOR_EACH (place, &places) {
		const struct rt_trace_process *process = &trace->processes.items[*place];
		print_times(process->life.cpu_ns,
			    rt_process_end_ns(trace, process) - rt_process_start_ns(trace, process),
			    all_cpu_ns);
		printf("%*u  ", PROCESSES_WIDTH, process->pid);
		print_job(trace, process);
	}
	return NULL;
}

static struct rt_error *print_steps(const struct rt_trace *trace,
				    const struct rt_programs *programs)
{
	RT_CLEANUP(rt_steps_free) struct rt_steps steps = {0};
	RT_TRY(rt_steps_weigh(trace, programs, &steps));
	if (!steps.elapsed_ns)
		return NULL;
	printf("\n%6s%*s%*s%*s  the steps that held it up: %s in all, %.1f at a time\n", "time%",
	       RT_TIME_WIDTH, "share", RT_TIME_WIDTH, "alone", PROCESSES_WIDTH, "pid",
	       rt_format_duration(steps.elapsed_ns).text, steps.busy_ns / steps.elapsed_ns);
	steps.all.count = MIN(steps.all.count, COSTLIEST_PROCESSES);
	RT_VECTOR_EACH (step, &steps.all) {
		const struct rt_trace_process *process = &trace->processes.items[step->process];
		print_times(rt_to_unsigned(step->share_ns), rt_to_unsigned(step->alone_ns),
			    steps.elapsed_ns);
		printf("%*u  ", PROCESSES_WIDTH, process->pid);
		print_job(trace, process);
	}
	return NULL;
}

struct rt_error *rt_print_program_times(const struct rt_trace *trace,
					const struct rt_programs *programs, uint64_t top)
{
	double all_cpu_ns = 0;
	RT_VECTOR_EACH (program, &programs->all)
		all_cpu_ns += (double)program->cpu_ns;
	printf("%6s%*s%*s%*s  program\n", "CPU%", RT_TIME_WIDTH, "CPU", RT_TIME_WIDTH, "wall",
	       PROCESSES_WIDTH, "processes");
	size_t rows = MIN(programs->all.count, top ?: SIZE_MAX);
	for (size_t i = 0; i < rows; i++) {
		const struct rt_program_sums *program = &programs->all.items[i];
		print_times(program->cpu_ns, program->wall_ns, all_cpu_ns);
		rt_print_cell(rt_format_count(program->process_count).text, PROCESSES_WIDTH);
		fputs("  ", stdout);
		rt_write_text(stdout, program->executable);
		puts(program->cpu_is_partial ? "  [at least: some were killed, or still ran]" : "");
	}
	if (rows < programs->all.count)
		printf("... and %s more\n", rt_format_count(programs->all.count - rows).text);
	if (programs->processes.count > programs->all.count)
		RT_TRY(print_costliest(trace, programs, all_cpu_ns));
	return print_steps(trace, programs);
}

static struct rt_error *json_steps(struct rt_json *json, const struct rt_trace *trace,
				   const struct rt_programs *programs)
{
	RT_CLEANUP(rt_steps_free) struct rt_steps steps = {0};
	RT_TRY(rt_steps_weigh(trace, programs, &steps));
	rt_json_count(json, "elapsed_ns", rt_to_unsigned(steps.elapsed_ns));
	rt_json_open(json, "steps", '[');
	RT_VECTOR_EACH (step, &steps.all) {
		const struct rt_trace_process *process = &trace->processes.items[step->process];
		rt_json_open(json, NULL, '{');
		rt_json_string(json, "name", rt_process_name(process));
		rt_json_count(json, "pid", process->pid);
		rt_json_count(json, "process", process->id);
		rt_json_count(json, "share_ns", rt_to_unsigned(step->share_ns));
		rt_json_count(json, "alone_ns", rt_to_unsigned(step->alone_ns));
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
	return NULL;
}

struct rt_error *rt_json_program_times(struct rt_json *json, const struct rt_trace *trace,
				       const struct rt_programs *programs)
{
	rt_json_open(json, "programs", '[');
	RT_VECTOR_EACH (program, &programs->all) {
		rt_json_open(json, NULL, '{');
		rt_json_string(json, "name",
			       rt_process_name(&trace->processes.items[*program->processes]));
		rt_json_string(json, "path", program->executable);
		rt_json_count(json, "processes", program->process_count);
		rt_json_count(json, "cpu_ns", program->cpu_ns);
		rt_json_bool(json, "cpu_sampled", program->cpu_is_partial);
		rt_json_count(json, "wall_ns", program->wall_ns);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
	return json_steps(json, trace, programs);
}
