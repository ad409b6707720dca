#include "analyze/longest_calls.h"

#include <sys/param.h>

#include "analyze/cutoff.h"
#include "analyze/sieve.h"
#include "base/order.h"

struct search {
	const struct rt_trace *trace;
	size_t most;
	pthread_mutex_t lock;
	struct rt_longest_calls *longest;
};

struct part {
	const struct rt_walker *walker;
	/* The cutoff only rises, so one that a worker saw earlier lets too many pass, and no less.
	 */
	uint64_t cutoff_ticks;
	/* Of the block. */
	uint64_t seen;
	RT_VECTOR(struct rt_kept_call) found;
};

RT_INLINE struct rt_error *note_depth(void *context, struct rt_frame *frame,
				      const struct rt_instant *now, enum rt_arrival arrival)
{
	(void)context, (void)now, (void)arrival;
	frame->tag = frame[-1].tag + 1;
	return NULL;
}

static struct rt_error *add_call(struct part *part, const struct rt_frame *frame,
				 struct rt_ending ending)
{
	const struct rt_walker *walker = part->walker;
	uint64_t piece = walker->piece - walker->selection->pieces.items;
	struct rt_kept_call kept = {rt_call_of(walker, frame, frame[-1].tag, &ending),
				    piece << 32 | part->seen};
	return RT_VECTOR_PUSH(&part->found, kept);
}

RT_INLINE struct rt_error *weigh_call(void *context, const struct rt_frame *frame,
				      const struct rt_instant *now, enum rt_end end)
{
	struct part *part = context;
	if (RT_UNLIKELY(end == RT_END_CARRIED))
		return NULL;
	part->seen++;
	if (RT_UNLIKELY(now->ticks - frame->start_ticks >= part->cutoff_ticks))
		return add_call(part, frame,
				(struct rt_ending){.ticks = now->ticks,
						   .end = end,
						   .exception = now->exception,
						   .exit = rt_exit_event(part->walker, now, end)});
	return NULL;
}

static uint64_t duration_at(const void *calls, size_t index)
{
	return ((const struct rt_kept_call *)calls)[index].call.duration_ns;
}

static void drop_shortest(struct rt_longest_calls *longest, size_t most)
{
	struct rt_kept_call *calls = longest->calls.items;
	uint64_t cutoff = rt_cutoff(calls, longest->calls.count, duration_at, most);
	longest->cutoff_ns = MAX(longest->cutoff_ns, cutoff);
	size_t count = 0;
	RT_VECTOR_EACH (kept, &longest->calls) {
		if (kept->call.duration_ns >= cutoff)
			calls[count++] = *kept;
	}
	longest->calls.count = count;
}

static uint64_t cutoff_in_ticks(struct search *search, const struct rt_trace_process *process)
{
	/* Each end of a call is rounded to a nanosecond. */
	const uint64_t rounding_ns = 2;
	RT_LOCK(&search->lock);
	uint64_t ns = MAX(search->longest->cutoff_ns, rounding_ns) - rounding_ns;
	return (uint64_t)MIN((double)ns / process->ns_per_tick, 0x1p63);
}

static struct rt_error *walk_block(void *answer, void *own, struct rt_walker *walker)
{
	static const struct rt_visitor visitor = {note_depth, weigh_call};
	struct search *search = answer;
	struct rt_longest_calls *longest = search->longest;
	struct part *part = own;
	part->walker = walker;
	part->cutoff_ticks = cutoff_in_ticks(search, walker->process);
	part->seen = part->found.count = 0;
	RT_TRY(rt_visit(walker, &visitor, part));

	RT_LOCK(&search->lock);
	longest->thread_calls[walker->piece->block->thread] += part->seen;
	RT_VECTOR_EACH (kept, &part->found) {
		if (kept->call.duration_ns >= longest->cutoff_ns)
			RT_TRY(RT_VECTOR_PUSH(&longest->calls, *kept));
	}
	if (longest->calls.count > search->most + search->most / 2)
		drop_shortest(longest, search->most);
	return NULL;
}

static struct rt_error *reset_search(void *answer)
{
	struct search *search = answer;
	rt_longest_calls_free(search->longest);
	search->longest->thread_calls = calloc(search->trace->threads.count + 1, sizeof(uint64_t));
	return search->longest->thread_calls ? NULL : rt_error_no_memory();
}

static void free_part(void *own)
{
	rt_vector_free(&((struct part *)own)->found);
}

static int compare_calls(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_kept_call *a = left, *b = right;
	return RT_COMPARE(a->call.thread, b->call.thread) ?: RT_COMPARE(a->call.depth, b->call.depth) ?: RT_COMPARE(a->order, b->order);
}

struct rt_error *rt_longest_calls_find(struct rt_selection *selection, size_t most,
				       struct rt_longest_calls *longest)
{
	static const struct rt_pass pass = {sizeof(struct part), reset_search, walk_block,
					    .free_part = free_part};
	struct search search = {selection->trace, most, PTHREAD_MUTEX_INITIALIZER, longest};
	RT_TRY(rt_sifted_pass_run(selection, &pass, &search));
	drop_shortest(longest, most);
	RT_VECTOR_SORT(&longest->calls, compare_calls, NULL);
	return NULL;
}

void rt_longest_calls_free(struct rt_longest_calls *longest)
{
	rt_vector_free(&longest->calls);
	free(longest->thread_calls);
	*longest = (struct rt_longest_calls){0};
}
