#include "trace/read/summary_loader.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/units.h"
#include "trace/read/definitions.h"
#include "trace/text_field.h"

/* The names of C++ templates repeat much of each other. */
enum {
	MOST_SWELLING = 1024
};

static struct rt_trace_process *last_process(const struct rt_trace *trace)
{
	return &trace->processes.items[trace->processes.count - 1];
}

static struct rt_error *load_definitions(struct rt_loader *loader, ProtobufCBinaryData stored)
{
	RT_CLEANUP(rt_vector_free) rt_column column = {0};
	RT_TRY(rt_decode_kept_column(&loader->decoder, stored, MOST_SWELLING, &column));
	for (struct rt_varints left = rt_varints_of(&column); left.at < left.end;) {
		uint64_t type = rt_next_varint(&left);
		uint64_t size = rt_next_varint(&left);
		if (left.overrun || size > (size_t)(left.end - left.at))
			return rt_error_damaged();
		RT_TRY(rt_loader_define(loader, type, left.at, size));
		left.at += size;
	}
	return NULL;
}

struct rt_error *rt_loader_keep_summary(struct rt_loader *loader, ProtobufCMessage **summary)
{
	Rt__Summary *message = (Rt__Summary *)*summary;
	struct rt_trace_process *process = last_process(loader->trace);
	if (!process->is_summary)
		return rt_error_damaged();
	for (size_t i = 0; i < message->n_threads; i++) {
		const Rt__ThreadSums *sums = message->threads[i];
		if (!sums->thread || !isfinite(sums->self_ns) || !isfinite(sums->error_ns))
			return rt_error_damaged();
	}
	RT_TRY(load_definitions(loader, message->definitions));
	free(message->definitions.data);
	message->definitions = (ProtobufCBinaryData){0};
	if (process->summary)
		rt_message_free(&process->summary->base);
	process->summary = (Rt__Summary *)RT_TAKE(*summary);
	return NULL;
}

static struct rt_error *add_thread(struct rt_loader *loader, const Rt__ThreadSums *sums)
{
	struct rt_trace *trace = loader->trace;
	struct rt_trace_thread thread = {.process = trace->processes.count - 1,
					 .id = sums->thread->id,
					 .tid = sums->thread->tid};
	char others[64];
	snprintf(others, sizeof(others), "[%s later thread%s]", rt_format_count(sums->merged).text,
		 sums->merged == 1 ? "" : "s");
	RT_TRY(rt_define_text(trace, sums->merged ? rt_text_field(others) : sums->thread->name,
			      &thread.name));
	const struct rt_trace_block block = {
		.thread = trace->threads.count,
		.start_ticks = sums->start_ticks,
		.end_ticks = MAX(sums->start_ticks, sums->end_ticks),
		.stalled_ticks = sums->stalled_ticks,
		.event_count = sums->events,
		.untimed_count = MIN(sums->untimed_events, sums->events),
	};
	RT_TRY(RT_VECTOR_PUSH(&trace->threads, thread));
	last_process(trace)->thread_count++;
	loader->tally.events += sums->events;
	return RT_VECTOR_PUSH(&trace->blocks, block);
}

static struct rt_error *admit_limit(struct rt_loader *loader, struct rt_trace_process *process)
{
	char notice[400];
	snprintf(
		notice, sizeof(notice),
		"process %u has more than the %s call paths that a summary keeps, and the tree has "
		"the calls on the others as " RT_BEYOND_LIMIT_NAME "; the counts by function are "
		"exact, but --depth and a GLOB miss those calls, and no filter moves their time",
		process->pid, rt_format_count(process->summary->path_limit).text);
	RT_TRY(rt_define_notice(loader, notice));
	Rt__Function beyond = RT__FUNCTION__INIT;
	beyond.id = process->functions.count;
	beyond.name = rt_text_field(RT_BEYOND_LIMIT_NAME);
	return rt_define_function(loader, process, &beyond);
}

struct rt_error *rt_loader_apply_summary(struct rt_loader *loader)
{
	struct rt_trace_process *process = last_process(loader->trace);
	const Rt__Summary *summary = process->summary;
	if (!summary)
		return NULL;
	for (size_t i = 0; i < summary->n_threads; i++)
		RT_TRY(add_thread(loader, summary->threads[i]));
	for (size_t i = 0; i < summary->n_gaps; i++)
		RT_TRY(rt_loader_add_gap(loader, summary->gaps[i], true));
	return summary->path_limit ? admit_limit(loader, process) : NULL;
}
