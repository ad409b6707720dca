/* RFC 4180, with a row for each function as `report` has it, or for each call. */
#include <inttypes.h>

#include "analyze/profile.h"
#include "analyze/words.h"
#include "base/order.h"
#include "base/text.h"
#include "export/callees.h"
#include "export/fit.h"
#include "export/phrases.h"
#include "export/slices.h"
#include "export/time_text.h"

/* Excel and LibreOffice Calc have 2^20 rows, and one is the heading. */
static const struct rt_viewer viewer = {"a spreadsheet", .capacity = (1 << 20) - 1};

static void write_cell(FILE *out, const char *text)
{
	rt_write_csv_string(out, text);
	fputc(',', out);
}

static void write_function(FILE *out, const struct rt_trace *trace, uint32_t callee)
{
	const struct rt_trace_module *module = rt_module_of(trace, callee);
	write_cell(out, rt_function_of(trace, callee)->name);
	write_cell(out, module->name);
	fprintf(out, "%s,", rt_runtime_name(module->runtime));
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct rt_profile_row *a = left;
	const struct rt_profile_row *b = right;
	bool by_calls = ((const struct rt_export *)context)->weight == RT_WEIGHT_CALLS;
	return (by_calls ? RT_COMPARE(b->calls, a->calls) : 0)
		       ?: RT_COMPARE(b->measures[RT_MEASURE_SELF].ns,
				     a->measures[RT_MEASURE_SELF].ns)
		       ?: RT_COMPARE(a->subject, b->subject);
}

static void write_function_row(FILE *out, const struct rt_trace *trace,
			       const struct rt_profile_row *row)
{
	const struct rt_trace_function *function = &trace->functions.items[row->subject];
	write_function(out, trace, rt_callee(row->subject, false));
	fprintf(out, "%" PRIu64 ",%" PRIu64 ",", row->calls, row->inlined_calls);
	for (int i = 0; i < RT_MEASURE_COUNT; i++) {
		if (i < RT_MEASURE_MIN ? !row->untimed_calls : row->samples > 0)
			fprintf(out, "%" PRIu64, row->measures[i].ns);
		fputc(',', out);
	}
	fprintf(out, "%d,", row->is_muted);
	write_cell(out, function->signature);
	write_cell(out, function->file);
	fprintf(out, "%u,%" PRIu64 "\r\n", function->line, row->untimed_calls);
}

static struct rt_error *write_functions(const struct rt_export *job, FILE *out)
{
	RT_CLEANUP(rt_profile_free) rt_profile profile = {0};
	RT_TRY(rt_profile_build(job->selection, RT_BY_FUNCTION, &profile));
	job->warn(job->selection);
	RT_VECTOR_SORT(&profile, compare_rows, job);
	fputs("name,module,runtime,calls,inlined_calls,self_ns,total_ns,min_ns,p50_ns,p99_ns,"
	      "max_ns,muted,signature,file,line,untimed_calls\r\n",
	      out);
	RT_VECTOR_EACH (row, &profile)
		write_function_row(out, job->selection->trace, row);
	return NULL;
}

struct call_table {
	struct rt_buffer buffer;
	struct rt_phrases callees, threads;
	struct rt_time_text start;
};

static void call_table_free(struct call_table *table)
{
	rt_buffer_free(&table->buffer);
	rt_phrases_free(&table->callees);
	rt_phrases_free(&table->threads);
}

static void write_callee(FILE *out, const struct rt_trace *trace, uint32_t callee)
{
	write_function(out, trace, callee);
	fprintf(out, "%d,", rt_callee_inlined(callee));
}

static void write_thread(FILE *out, const struct rt_trace *trace, uint32_t thread)
{
	const struct rt_trace_process *process = rt_trace_process_of(trace, thread);
	write_cell(out, rt_process_name(process));
	fprintf(out, "%u,", process->pid);
	write_cell(out, trace->threads.items[thread].name);
	fprintf(out, "%u,", trace->threads.items[thread].tid);
}

static void add_times(struct call_table *table, const struct rt_slice *slice)
{
	struct rt_buffer *buffer = &table->buffer;
	rt_buffer_add_time(buffer, &table->start, slice->start.raw_ns);
	rt_buffer_add_text(buffer, ",");
	rt_buffer_add_count(buffer, slice->stop.raw_ns - slice->start.raw_ns);
	rt_buffer_add_text(buffer, ",");
	rt_buffer_add_signed(buffer, rt_slice_corrected_ns(slice));
	rt_buffer_add_text(buffer, ",");
	rt_buffer_add_signed(buffer, rt_slice_corrected_ns(slice) - slice->callees_ns);
	rt_buffer_add_text(buffer, ",");
}

static struct rt_error *write_call_row(void *context, const struct rt_slice *slice)
{
	struct call_table *table = context;
	struct rt_buffer *buffer = &table->buffer;
	rt_buffer_add_phrase(buffer, &table->callees, slice->callee);
	rt_buffer_add_phrase(buffer, &table->threads, slice->thread);
	rt_buffer_add_count(buffer, slice->depth);
	if (slice->untimed)
		rt_buffer_add_text(buffer, ",,,,,");
	else
		add_times(table, slice);
	if (RT_UNLIKELY(slice->exception)) {
		RT_TRY(rt_buffer_flush(buffer));
		write_cell(buffer->out, slice->exception);
	} else {
		rt_buffer_add_text(buffer, ",");
	}
	rt_buffer_add_text(buffer, rt_origin_names[slice->origin].key);
	rt_buffer_add_text(buffer, ",");
	rt_buffer_add_text(buffer, rt_end_names[slice->end].key);
	rt_buffer_add_text(buffer, "\r\n");
	return rt_buffer_flush_if_full(buffer);
}

static struct rt_error *write_calls(const struct rt_export *job, FILE *out)
{
	static const struct rt_slice_writer writer = {.end = write_call_row};
	const struct rt_trace *trace = job->selection->trace;
	RT_TRY(rt_prepare_slices(job, &viewer));
	RT_CLEANUP(call_table_free) struct call_table table = {.buffer.out = out};
	RT_TRY(rt_phrases_init(&table.callees, trace, rt_callee_count(trace), write_callee));
	RT_TRY(rt_phrases_init(&table.threads, trace, trace->threads.count, write_thread));
	rt_time_text_init(&table.start, ",", false);
	fputs("name,module,runtime,inlined,process,pid,thread,tid,depth,start_ns,duration_ns,"
	      "corrected_ns,self_ns,exception,origin,end\r\n",
	      out);
	RT_TRY(rt_slices_write(job->selection, &writer, &table, out));
	return rt_buffer_flush(&table.buffer);
}

struct rt_error *rt_export_csv(const struct rt_export *job, FILE *out)
{
	return job->rows == RT_ROWS_CALLS ? write_calls(job, out) : write_functions(job, out);
}
