#include "export/slices.h"

#include <sys/param.h>

#include "analyze/sieve.h"

struct slicer {
	struct rt_walker walker;
	const struct rt_slice_writer *writer;
	void *context;
	/* The last that were begun, or RT_NONE. */
	uint32_t process, thread;
	/* It lasts from block to block. A frame's tag is its depth in here, plus one. */
	RT_VECTOR(struct rt_slice) open;
	struct rt_slice_time now;
	double corrected_ns;
};

static void slicer_free(struct slicer *slicer)
{
	rt_walker_free(&slicer->walker);
	rt_vector_free(&slicer->open);
}

RT_INLINE void advance(struct slicer *slicer, const struct rt_frame *frame,
		       const struct rt_instant *now)
{
	const struct rt_walker *walker = &slicer->walker;
	size_t depth = slicer->open.count;
	if (!frame->untimed || !depth || !slicer->open.items[depth - 1].untimed) {
		uint64_t raw_ns =
			rt_trace_time(walker->selection->trace, walker->process, now->ticks);
		slicer->now.raw_ns = MAX(slicer->now.raw_ns, raw_ns);
	}
	/* The clock is rounded, and not each length, so that no error adds up in a caller. */
	slicer->corrected_ns += now->elapsed[RT_NS];
	slicer->now.corrected_ns = (int64_t)MAX(MIN(slicer->corrected_ns, 0x1p60), -0x1p60);
}

RT_INLINE struct rt_error *end_slice(struct slicer *slicer, enum rt_end end, const char *exception)
{
	struct rt_slice *slice = &slicer->open.items[--slicer->open.count];
	slice->stop = slicer->now;
	slice->end = end;
	slice->exception = exception;
	if (slice->depth)
		slice[-1].callees_ns += rt_slice_corrected_ns(slice);
	return slicer->writer->end(slicer->context, slice);
}

/* Has work only where a block does not go on with the stack that the one before it left. */
RT_INLINE struct rt_error *abandon_from(struct slicer *slicer, size_t depth)
{
	while (RT_UNLIKELY(slicer->open.count > depth))
		RT_TRY(end_slice(slicer, RT_END_UNFINISHED, NULL));
	return NULL;
}

static struct rt_error *end_thread(struct slicer *slicer)
{
	if (slicer->thread == RT_NONE || !slicer->writer->end_thread)
		return NULL;
	return slicer->writer->end_thread(slicer->context, slicer->thread);
}

static struct rt_error *change_thread(struct slicer *slicer, uint32_t thread)
{
	const struct rt_slice_writer *writer = slicer->writer;
	uint32_t process = slicer->walker.selection->trace->threads.items[thread].process;
	RT_TRY(end_thread(slicer));
	if (process != slicer->process && writer->begin_process)
		RT_TRY(writer->begin_process(slicer->context, process));
	slicer->process = process;
	slicer->thread = thread;
	slicer->now.raw_ns = 0;
	slicer->corrected_ns = 0;
	return writer->begin_thread ? writer->begin_thread(slicer->context, thread) : NULL;
}

RT_INLINE struct rt_error *enter(void *context, struct rt_frame *frame,
				 const struct rt_instant *now, enum rt_arrival arrival)
{
	struct slicer *slicer = context;
	uint32_t depth = frame[-1].tag;
	frame->tag = depth + 1;
	if (arrival == RT_ARRIVAL_CARRIED && depth < slicer->open.count &&
	    slicer->open.items[depth].callee == frame->callee)
		return NULL;
	RT_TRY(abandon_from(slicer, depth));
	uint32_t thread = slicer->walker.piece->block->thread;
	if (RT_UNLIKELY(thread != slicer->thread))
		RT_TRY(change_thread(slicer, thread));
	advance(slicer, frame, now);

	RT_TRY(RT_VECTOR_RESERVE(&slicer->open, (size_t)depth + 1));
	struct rt_slice *slice = &slicer->open.items[slicer->open.count++];
	slice->thread = thread;
	slice->callee = frame->callee;
	slice->depth = depth;
	slice->origin = arrival == RT_ARRIVAL_CARRIED ? RT_FRAME_INHERITED : frame->origin;
	slice->start = slicer->now;
	slice->untimed = frame->untimed;
	slice->callees_ns = 0;
	slice->events = (struct rt_call_events){frame->entry, 0};
	return slicer->writer->begin ? slicer->writer->begin(slicer->context, slice) : NULL;
}

RT_INLINE struct rt_error *leave(void *context, const struct rt_frame *frame,
				 const struct rt_instant *now, enum rt_end end)
{
	struct slicer *slicer = context;
	advance(slicer, frame, now);
	if (end == RT_END_CARRIED)
		return NULL;
	RT_TRY(abandon_from(slicer, frame->tag));
	slicer->open.items[slicer->open.count - 1].untimed = frame->untimed;
	slicer->open.items[slicer->open.count - 1].events.exit =
		rt_exit_event(&slicer->walker, now, end);
	bool has_type = end == RT_END_THROWN && now->exception;
	return end_slice(slicer, end,
			 has_type ? slicer->walker.process->labels.items[now->exception] : NULL);
}

struct rt_error *rt_slices_write(struct rt_selection *selection,
				 const struct rt_slice_writer *writer, void *context, FILE *out)
{
	static const struct rt_visitor visitor = {enter, leave};
	RT_CLEANUP(slicer_free)
	struct slicer slicer = {
		{.selection = selection}, writer, context, RT_NONE, .thread = RT_NONE};
	RT_VECTOR_EACH (piece, &selection->pieces) {
		if (ferror(out))
			return NULL;
		RT_TRY(rt_walker_load(&slicer.walker, piece));
		RT_TRY(rt_visit(&slicer.walker, &visitor, &slicer));
		if (piece->ends_run)
			RT_TRY(abandon_from(&slicer, 0));
		rt_progress_show(selection->progress, (size_t)(piece - selection->pieces.items) + 1,
				 selection->pieces.count, true);
	}
	return end_thread(&slicer);
}
