#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/reading/info_deaths.h"
#include "cli/reading/info_flight.h"
#include "cli/reading/info_json.h"
#include "cli/reading/info_life.h"
#include "cli/reading/info_waits.h"
#include "cli/reading/muted.h"
#include "cli/reading/reading.h"
#include "cli/reading/warnings.h"

enum {
	/* More are summed up by program. */
	MOST_LISTED_PROCESSES = 24,
	MOST_LISTED_SKIPPED = 10,
};

static void print_label(const char *label)
{
	printf("%-13s", label);
}

static void print_field(const char *label, const char *text)
{
	print_label(label);
	rt_write_text(stdout, text);
	putchar('\n');
}

static void print_words(const char *label, const rt_texts *words)
{
	if (!words->count)
		return;
	print_label(label);
	RT_VECTOR_EACH (word, words) {
		const char *quote = !**word || strchr(*word, ' ') ? "'" : "";
		printf("%s%s", word == words->items ? "" : " ", quote);
		rt_write_text(stdout, *word);
		fputs(quote, stdout);
	}
	putchar('\n');
}

static void print_recording(const struct rt_trace *trace)
{
	print_field("Trace", trace->path);
	print_words("Command", &trace->command);
	time_t seconds = (time_t)(trace->start_unix_ns / 1000000000);
	struct tm local;
	char date[64];
	if (seconds && localtime_r(&seconds, &local) &&
	    strftime(date, sizeof(date), "%F %T %Z", &local)) {
		print_label("Recorded");
		printf("%s on ", date);
		rt_write_text(stdout, trace->host);
		fputs(", by ringtrace ", stdout);
		rt_write_text(stdout, trace->ringtrace_version);
		putchar('\n');
	}
	print_label("Lasted");
	fputs(rt_format_duration((double)trace->duration_ns).text, stdout);
	if (trace->has_wait_status && WIFSIGNALED(trace->wait_status))
		printf(", until signal %d (%s)", WTERMSIG(trace->wait_status),
		       strsignal(WTERMSIG(trace->wait_status)));
	else if (trace->has_wait_status)
		printf(", and exited with status %d", WEXITSTATUS(trace->wait_status));
	putchar('\n');
}

static void print_events(const char *label, const struct rt_trace *trace,
			 const struct rt_process_census *census)
{
	print_label(label);
	printf("%s %s, %s lost\n", rt_format_count(census->events).text,
	       trace->is_summary ? "in a summary" : "stored",
	       census->lost_events ? rt_format_count(census->lost_events).text : "none");
}

static void print_correction(const char *label, const struct rt_process_census *census)
{
	if (!census->events)
		return;
	print_label(label);
	printf("%s taken out: a probe cost of %.2f ± %.2f ns an event, and %s of stalls\n",
	       rt_format_duration(census->taken_out_ns).text, census->probe_cost_ns,
	       census->probe_error_ns, rt_format_duration(census->stalled_ns).text);
	if (!census->untimed_events)
		return;
	print_label("");
	printf("%.1f%% of the events read no clock (--fast), and cost %.2f ns each\n",
	       100 * census->untimed_events / (double)census->events, census->untimed_cost_ns);
}

static void print_totals(const struct rt_trace *trace, const struct rt_census *census)
{
	print_events("Events", trace, &census->all);
	for (int cause = 0; cause < RT_LOSS_COUNT; cause++) {
		if (!census->counts.lost_by_cause[cause])
			continue;
		print_label("Lost");
		printf("%s because %s\n", rt_format_count(census->counts.lost_by_cause[cause]).text,
		       rt_loss_names[cause].text);
	}
	print_label("Size");
	printf("%s in %s file%s", rt_format_size(census->bytes).text,
	       rt_format_count(trace->files.count).text, trace->files.count == 1 ? "" : "s");
	if (census->trace_events)
		printf(", %.2f bytes an event",
		       (double)census->bytes / (double)census->trace_events);
	putchar('\n');
	print_correction("Correction", &census->all);

	RT_VECTOR_EACH (file, &trace->files) {
		if (file->state == RT_FILE_WHOLE)
			continue;
		print_label(file->state == RT_FILE_CUT ? "Cut" : "Damaged");
		rt_write_text(stdout, file->path);
		printf(": %s of %s bytes were read\n", rt_format_count(file->usable_size).text,
		       rt_format_count(file->size).text);
	}
	RT_VECTOR_EACH (notice, &trace->notices)
		print_field("Notice", *notice);
	RT_VECTOR_EACH (skipped, &trace->skipped) {
		print_label("Not traced");
		if (skipped == trace->skipped.items + MOST_LISTED_SKIPPED) {
			printf("%s more, which --json lists\n",
			       rt_format_count(trace->skipped.count - MOST_LISTED_SKIPPED).text);
			break;
		}
		rt_write_text(stdout, skipped->name);
		fputs(": ", stdout);
		rt_write_text(stdout, skipped->reason);
		putchar('\n');
	}
}

static void print_process(const struct rt_selection *selection, const struct rt_census *census,
			  uint32_t place)
{
	const struct rt_trace *trace = selection->trace;
	const struct rt_trace_process *process = &trace->processes.items[place];
	printf("\nProcess %s: ", rt_format_count(process->id).text);
	rt_write_text(stdout, process->executable);
	printf(", pid %u", process->pid);
	if (process->parent_id)
		printf(", from process %s", rt_format_count(process->parent_id).text);
	putchar('\n');
	/* A lone process repeats what was said of the whole recording. */
	if (trace->processes.count > 1 || !trace->command.count)
		print_words("  Arguments", &process->arguments);
	print_label("  Ran");
	rt_print_life(trace, process);
	if (trace->processes.count > 1) {
		print_events("  Events", trace, &census->processes[place]);
		print_correction("  Correction", &census->processes[place]);
	}
	RT_VECTOR_EACH (muted, &trace->muted) {
		if (muted->process != place || !rt_selection_has_muted(selection, muted))
			continue;
		print_label("  Muted");
		rt_write_function(stdout, trace, muted->function);
		printf(", from %s\n",
		       rt_format_duration((double)rt_muted_from_ns(trace, muted)).text);
	}
	for (size_t id = 1; id < process->modules.count; id++)
		print_field("  Module", trace->modules.items[process->modules.items[id]].path);
	for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count;
	     i++) {
		if (!rt_selection_has_thread(selection, i))
			continue;
		print_label("  Thread");
		printf("%u '", trace->threads.items[i].tid);
		rt_write_text(stdout, trace->threads.items[i].name);
		printf("', %s events\n", rt_format_count(census->thread_events[i]).text);
	}
}

static struct rt_error *answer(struct rt_selection *selection, const void *own)
{
	const struct rt_reading_settings *settings = own;
	RT_CLEANUP(rt_census_free) struct rt_census census = {0};
	RT_TRY(rt_census_take(selection, &census));
	RT_TRY(rt_selection_load_waits(selection));
	RT_CLEANUP(rt_deaths_free) rt_deaths deaths = {0};
	RT_TRY(rt_deaths_find(selection, &deaths));
	rt_warn_of_losses(selection);
	if (settings->json) {
		rt_print_info_json(selection, &census, &deaths);
		return NULL;
	}
	print_recording(selection->trace);
	print_totals(selection->trace, &census);
	rt_print_wait_sources(selection, print_label);
	rt_print_flight(selection);
	rt_print_deaths(selection->trace, &deaths);
	size_t selected = 0;
	for (uint32_t i = 0; i < selection->trace->processes.count; i++)
		selected += rt_selection_has_process(selection, i);
	if (selected > MOST_LISTED_PROCESSES && !selection->filter.pids.count)
		return rt_print_programs(selection, &census);
	for (uint32_t i = 0; i < selection->trace->processes.count; i++) {
		if (rt_selection_has_process(selection, i))
			print_process(selection, &census, i);
	}
	return NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	return rt_read_trace(invocation, invocation->operands[0], answer);
}

const struct rt_command rt_info_command = {
	.name = "info",
	.summary = "what a trace holds, and what it lacks",
	.operands = "[TRACE]",
	.description =
		"Checks every block, and prints the processes, threads and modules, the events\n"
		"stored and lost, and how much of the tracer's own cost is taken out of times.\n"
		"For a process that crashed, it shows where each thread stood.\n"
		"With no TRACE, it reads the newest in the current directory.\n",
	.examples = "ringtrace info\n"
		    "ringtrace info my-trace --pid 4242 --json\n",
	.groups = RT_READING_GROUPS((const struct rt_option[]){{0}}),
	.settings_size = sizeof(struct rt_reading_settings),
	.max_operands = 1,
	.is_paged = true,
	.run = run,
};
