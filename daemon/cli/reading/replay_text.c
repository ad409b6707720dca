#include "cli/reading/replay_text.h"

#include "analyze/repeats.h"
#include "analyze/value_words.h"
#include "base/text.h"
#include "cli/reading/cells.h"
#include "cli/reading/reading.h"
#include "cli/reading/splits.h"
#include "export/background.h"
#include "export/phrases.h"

enum {
	START_WIDTH = 13,
	DECIMALS = 9,
	THREAD_WIDTH = 8,
	SECOND = 1000000000,
	/* Nearly every call is shorter. */
	TABLED_NS = 4096,
};

struct printer {
	const struct rt_trace *trace;
	struct rt_timeline *timeline;
	const struct rt_slice_finder *slices;
	/* NULL if they are not folded. */
	struct rt_repeats *repeats;
	struct rt_repeat unfolded;
	struct rt_buffer buffer;
	struct rt_phrases functions, threads, durations;
};

static void printer_free(struct printer *printer)
{
	rt_repeats_close_at(&printer->repeats);
	if (printer->buffer.out)
		fclose(printer->buffer.out);
	rt_buffer_free(&printer->buffer);
	rt_phrases_free(&printer->functions);
	rt_phrases_free(&printer->threads);
	rt_phrases_free(&printer->durations);
}

static void write_thread(FILE *out, const struct rt_trace *trace, uint32_t thread)
{
	fprintf(out, " %*u  ", THREAD_WIDTH - 1, trace->threads.items[thread].tid);
}

static void write_duration(FILE *out, const struct rt_trace *trace, uint32_t ns)
{
	(void)trace;
	fputs(rt_format_time_cell("", ns).text, out);
}

RT_INLINE void add_spaces(struct rt_buffer *buffer, size_t count)
{
	/* A fixed size needs no call. */
	char *at = rt_buffer_room(buffer, 2 * (size_t)RT_MAX_INDENT);
	if (at)
		rt_buffer_keep(buffer, (char *)memset(at, ' ', 2 * (size_t)RT_MAX_INDENT) + count);
}

RT_INLINE void add_times(struct printer *printer, uint64_t start_ns, uint64_t duration_ns)
{
	struct rt_buffer *buffer = &printer->buffer;
	uint64_t seconds = start_ns / SECOND;
	add_spaces(buffer, 1 + (seconds < 10));
	rt_buffer_add_count(buffer, seconds);
	/* The leading 1 keeps the zeros, and makes room for the point. */
	rt_buffer_add_count(buffer, SECOND + (start_ns % SECOND));
	if (!buffer->lacked_memory)
		buffer->bytes.items[buffer->bytes.count - DECIMALS - 1] = '.';
	if (duration_ns < TABLED_NS)
		rt_buffer_add_phrase(buffer, &printer->durations, (uint32_t)duration_ns);
	else
		rt_buffer_add_text(buffer, rt_format_time_cell("", duration_ns).text);
}

static struct rt_error *print_gap(struct printer *printer, const struct rt_timed_gap *timed)
{
	add_times(printer, timed->start_ns, timed->duration_ns);
	if (timed->gap->thread == RT_NONE)
		add_spaces(&printer->buffer, THREAD_WIDTH + 2);
	else
		rt_buffer_add_phrase(&printer->buffer, &printer->threads, timed->gap->thread);
	RT_TRY(rt_buffer_flush(&printer->buffer));
	fprintf(printer->buffer.out, "--- gap: %s events were lost because %s\n",
		rt_format_count(timed->gap->lost_events).text,
		rt_loss_names[timed->gap->cause].text);
	return NULL;
}

static struct rt_error *introduce_thread(struct printer *printer, uint32_t thread)
{
	const struct rt_trace *trace = printer->trace;
	const struct rt_trace_process *process = rt_trace_process_of(trace, thread);
	FILE *out = printer->buffer.out;
	RT_TRY(rt_buffer_flush(&printer->buffer));
	fprintf(out, "%*u  --- thread '", START_WIDTH + RT_TIME_WIDTH + THREAD_WIDTH,
		trace->threads.items[thread].tid);
	rt_write_text(out, trace->threads.items[thread].name);
	fputs("' of ", out);
	rt_write_text(out, rt_process_name(process));
	fprintf(out, ", pid %u\n", process->pid);
	return NULL;
}

static void add_count(struct rt_buffer *buffer, const struct rt_repeat *repeat)
{
	rt_buffer_add_text(buffer, " x ");
	rt_buffer_add_text(buffer, rt_format_count(repeat->count).text);
	if (repeat->in_turn)
		rt_buffer_add_text(buffer, " in turn");
	if (repeat->recursion) {
		rt_buffer_add_text(buffer, ", ");
		rt_buffer_add_text(buffer, rt_format_count(repeat->recursion + 1ULL).text);
		rt_buffer_add_text(buffer, " deep");
	}
	if (repeat->call.untimed)
		return;
	rt_buffer_add_text(buffer, ", longest ");
	rt_buffer_add_text(buffer, rt_format_duration((double)repeat->longest_ns).text);
}

static struct rt_error *add_marks(struct printer *printer, const struct rt_repeat *repeat)
{
	const struct rt_call *call = &repeat->call;
	struct rt_buffer *buffer = &printer->buffer;
	rt_buffer_add_text(buffer, rt_origin_names[call->origin].text);
	const char *exception = rt_call_exception(printer->trace, call);
	if (exception) {
		rt_buffer_add_text(buffer, "  [threw ");
		RT_TRY(rt_buffer_flush(buffer));
		rt_write_text(buffer->out, exception);
	}
	rt_buffer_add_text(buffer, exception ? "]" : rt_end_names[call->end].text);
	const struct rt_logical_slice *slice =
		repeat->count == 1 ? rt_slice_find(printer->slices, call) : NULL;
	if (slice) {
		RT_TRY(rt_buffer_flush(buffer));
		rt_write_slice(buffer->out, printer->slices, slice);
	}
	return NULL;
}

static struct rt_error *add_values(struct printer *printer, const struct rt_call *call)
{
	const struct rt_call_values *values;
	RT_TRY(rt_trace_values(printer->trace, call->thread, rt_callee_function(call->callee),
			       call->events, &values));
	if (!values)
		return NULL;
	RT_TRY(rt_buffer_flush(&printer->buffer));
	rt_write_values(printer->buffer.out, values);
	return NULL;
}

/* Of calls that were folded, the longest's. */
static void add_waits(struct printer *printer, const struct rt_repeat *repeat)
{
	const struct rt_period period = {repeat->call.thread, repeat->longest_start_ns,
					 repeat->longest_start_ns + repeat->longest_ns};
	const struct rt_split split = rt_split_raw(printer->trace, period);
	const struct rt_split_text waits = rt_format_waits(&split);
	if (!*waits.text)
		return;
	rt_buffer_add_text(&printer->buffer, repeat->count > 1 ? "  [longest: " : "  [");
	rt_buffer_add_text(&printer->buffer, waits.text);
	rt_buffer_add_text(&printer->buffer, "]");
}

static struct rt_error *print_call(struct printer *printer, const struct rt_repeat *repeat)
{
	struct rt_buffer *buffer = &printer->buffer;
	const struct rt_call *call = &repeat->call;
	if (call->untimed)
		rt_buffer_add_text(buffer, "            -        -");
	else
		add_times(printer, call->start_ns, call->duration_ns);
	rt_buffer_add_phrase(buffer, &printer->threads, call->thread);
	add_spaces(buffer, 2 * (size_t)(call->depth < RT_MAX_INDENT ? call->depth : RT_MAX_INDENT));
	if (call->depth >= RT_MAX_INDENT) {
		rt_buffer_add_text(buffer, "[");
		rt_buffer_add_count(buffer, call->depth + 1);
		rt_buffer_add_text(buffer, "] ");
	}
	rt_buffer_add_phrase(buffer, &printer->functions, rt_callee_function(call->callee));
	if (RT_UNLIKELY(printer->trace->signatures.count))
		RT_TRY(add_values(printer, call));
	if (repeat->count > 1)
		add_count(buffer, repeat);
	if (rt_callee_inlined(call->callee))
		rt_buffer_add_text(buffer, "  [inlined]");
	if (call->origin != RT_FRAME_CALLED || call->end != RT_END_RETURNED)
		RT_TRY(add_marks(printer, repeat));
	if (repeat->longest_ns >= RT_NOTABLE_WAIT_NS && !call->untimed)
		add_waits(printer, repeat);
	rt_buffer_add_text(buffer, "\n");
	return rt_buffer_flush_if_full(buffer);
}

static struct rt_error *next_line(struct printer *printer, const struct rt_repeat **repeat)
{
	if (printer->repeats)
		return rt_repeats_next(printer->repeats, repeat);
	const struct rt_call *call;
	RT_TRY(rt_timeline_next(printer->timeline, &call));
	if (call)
		rt_repeat_init(&printer->unfolded, call);
	*repeat = call ? &printer->unfolded : NULL;
	return NULL;
}

static struct rt_error *print_lines(struct printer *printer, const rt_timed_gaps *gaps)
{
	RT_CLEANUP(rt_free)
	bool *introduced = calloc(printer->trace->threads.count + 1, sizeof(bool));
	if (!introduced)
		return rt_error_no_memory();
	fprintf(printer->buffer.out, "%*s%*s%*s  function\n", START_WIDTH, "start (s)",
		RT_TIME_WIDTH, "took", THREAD_WIDTH, "thread");
	for (size_t gap = 0; !ferror_unlocked(printer->buffer.out);) {
		const struct rt_repeat *repeat;
		RT_TRY(next_line(printer, &repeat));
		for (; gap < gaps->count &&
		       (!repeat || gaps->items[gap].start_ns < repeat->call.start_ns);
		     gap++)
			RT_TRY(print_gap(printer, &gaps->items[gap]));
		if (!repeat)
			break;
		if (!introduced[repeat->call.thread])
			RT_TRY(introduce_thread(printer, repeat->call.thread));
		introduced[repeat->call.thread] = true;
		RT_TRY(print_call(printer, repeat));
	}
	return rt_buffer_flush(&printer->buffer);
}

struct rt_error *rt_print_replay(const struct rt_trace *trace, struct rt_timeline *timeline,
				 const rt_timed_gaps *gaps, const struct rt_slice_finder *slices,
				 bool is_whole)
{
	RT_CLEANUP(printer_free)
	struct printer printer = {trace, .timeline = timeline, .slices = slices};
	if (!is_whole)
		RT_TRY(rt_repeats_open(timeline, trace->threads.count, &printer.repeats));
	RT_TRY(rt_phrases_init(&printer.functions, trace, trace->functions.count,
			       is_whole ? rt_write_function : rt_write_short_function));
	RT_TRY(rt_phrases_init(&printer.threads, trace, trace->threads.count, write_thread));
	RT_TRY(rt_phrases_init(&printer.durations, trace, TABLED_NS, write_duration));
	RT_TRY(rt_background_open(stdout, &printer.buffer.out));
	return print_lines(&printer, gaps);
}
