#include "cli/reading/warnings.h"

#include "analyze/words.h"
#include "base/units.h"
#include "cli/messages.h"
#include "cli/reading/info_flight.h"
#include "cli/reading/muted.h"
#include "cli/reading/untimed.h"

enum {
	/* A killed build may leave thousands of cut files. `info` lists them all. */
	MAX_WARNINGS = 3,
	MAX_REASONS = 20,
};

static void warn_of_cut_files(const struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	size_t count = 0;
	RT_VECTOR_EACH (file, &trace->files) {
		if (file->state == RT_FILE_WHOLE || count++ >= MAX_WARNINGS)
			continue;
		rt_print_note_on(
			selection->title,
			"%s %s; it was read up to its last whole block, at byte %s", file->path,
			file->state == RT_FILE_CUT ? "was cut short, or is still being written"
						   : "is damaged, and so was cut short",
			rt_format_count(file->usable_size).text);
	}
	if (count > MAX_WARNINGS)
		rt_print_note_on(selection->title,
				 "%zu more files were cut; 'ringtrace info' lists them",
				 count - MAX_WARNINGS);
}

static void warn_of_lost_pauses(const struct rt_selection *selection)
{
	uint64_t lost = 0;
	RT_VECTOR_EACH (process, &selection->trace->processes)
		lost += process->waits.lost_pauses;
	if (lost)
		rt_print_note_on(
			selection->title,
			"%s pauses of .NET were lost because the collector fell behind, so "
			"the times for GC, JIT and locks are too low",
			rt_format_count(lost).text);
}

void rt_warn_of_losses(const struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	warn_of_cut_files(selection);
	struct rt_event_counts counts = rt_selection_count(selection);
	for (int cause = 0; cause < RT_LOSS_COUNT; cause++) {
		if (counts.lost_by_cause[cause])
			rt_print_note_on(selection->title, "%s events were lost because %s",
					 rt_format_count(counts.lost_by_cause[cause]).text,
					 rt_loss_names[cause].text);
	}
	warn_of_lost_pauses(selection);
	if (trace->expired_events)
		rt_print_note_on(selection->title,
				 "at least %s earlier events are in segments that are not here",
				 rt_format_count(trace->expired_events).text);
	rt_warn_of_windows(selection);
	if (trace->flight.keep_ns && !trace->blocks.count)
		return;

	if (trace->jit_parts.count && !trace->blocks.count)
		rt_print_note_on(selection->title,
				 "the trace has no calls, as --jit records none without --only or "
				 "--module; 'ringtrace jit' reads it");
	else if (trace->blocks.count && !selection->pieces.count && !counts.lost)
		rt_print_note_on(selection->title,
				 "there are no events in the chosen threads and time");
	else if (!trace->blocks.count && !counts.lost && trace->processes.count > 1)
		rt_print_note_on(selection->title,
				 "the trace has no events, but 'ringtrace report' and 'view' show "
				 "the times of its %s processes",
				 rt_format_count(trace->processes.count).text);
	else if (!trace->blocks.count &&
		 (trace->notices.count || counts.lost || rt_trace_is_cut(trace)))
		rt_print_note_on(selection->title, "the trace has no events");
	else if (!trace->blocks.count)
		rt_print_note_on(selection->title,
				 "the trace has no events; build the program with the flags that "
				 "'ringtrace cflags' prints, and record it again");
}

static void warn_of_notices(const struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	const rt_texts *notices = &trace->notices;
	size_t limit = trace->blocks.count ? MAX_WARNINGS : MAX_REASONS;
	for (size_t i = 0; i < notices->count && i < limit; i++)
		rt_print_note_on(selection->title, "%s", notices->items[i]);
	if (notices->count > limit)
		rt_print_note_on(selection->title, "'ringtrace info' has %zu more notices",
				 notices->count - limit);
}

void rt_warn_of_trace(const struct rt_selection *selection)
{
	warn_of_notices(selection);
	warn_of_cut_files(selection);
}

void rt_warn(const struct rt_selection *selection)
{
	warn_of_notices(selection);
	rt_warn_of_muted(selection);
	rt_warn_of_untimed(selection);
	rt_warn_of_losses(selection);
}
