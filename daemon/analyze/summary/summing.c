#include "analyze/summary/summing.h"

#include "analyze/summary/path_tallies.h"
#include "analyze/summary/summary_codec.h"

/* An adder hands its paths over beyond this. Only then does the limit apply to them. */
enum {
	MOST_ADDER_PATHS = 1 << 17
};

/* What one thread needs to add a block. There are as many as have ever added at once. */
struct adder {
	struct adder *next;
	struct rt_walker walker;
	struct rt_trace_process process;
	struct rt_tallier tallier;
	struct rt_call_paths paths;
	/* Of the block: real calls, inlined ones, and untimed ones that no known function made. */
	uint64_t calls[2], untimed_outermost;
	rt_time known_time;
};

struct rt_summing {
	/* Guards `idle`, and the recent paths. */
	pthread_mutex_t lock;
	struct adder *idle;
	struct rt_summary recent, whole;
};

struct rt_error *rt_summing_new(struct rt_summing **out)
{
	*out = calloc(1, sizeof(**out));
	return *out ? NULL : rt_error_no_memory();
}

void rt_summing_free(struct rt_summing *summing)
{
	for (struct adder *adder; (adder = summing->idle); free(adder)) {
		summing->idle = adder->next;
		rt_walker_free(&adder->walker);
		rt_vector_free(&adder->process.functions);
		rt_tallier_free(&adder->tallier);
		rt_call_paths_free(&adder->paths);
	}
	rt_summary_free(&summing->recent);
	rt_summary_free(&summing->whole);
	free(summing);
}

/* 1 where the time in known functions begins, -1 where it pauses, and else 0. */
RT_INLINE int boundary_at(const struct rt_frame *frame)
{
	return (rt_callee_function(frame[-1].callee) == RT_UNKNOWN_CALLERS) -
	       (rt_callee_function(frame->callee) == RT_UNKNOWN_CALLERS);
}

/* What the paths imply of the functions is left until they are handed over. */
RT_INLINE struct rt_error *enter(void *context, struct rt_frame *frame,
				 const struct rt_instant *now, enum rt_arrival arrival)
{
	struct adder *adder = context;
	if (arrival == RT_ARRIVAL_CALLED)
		adder->calls[rt_callee_inlined(frame->callee)]++;
	else
		adder->known_time -= (now->time - frame->start) * (double)boundary_at(frame);
	return rt_call_paths_enter(&adder->paths, frame, now, arrival);
}

RT_INLINE struct rt_error *leave(void *context, const struct rt_frame *frame,
				 const struct rt_instant *now, enum rt_end end)
{
	struct adder *adder = context;
	if (RT_UNLIKELY(MIN(frame[-1].callee, frame->callee) <=
			rt_callee(RT_UNKNOWN_CALLERS, true))) {
		int boundary = boundary_at(frame);
		adder->known_time += (now->time - frame->start) * (double)boundary;
		adder->untimed_outermost += boundary > 0 && frame->untimed && rt_ends_call(end);
	}
	RT_TRY(rt_call_paths_leave(&adder->paths, frame, now, end));
	return rt_tally_sample(&adder->tallier, frame, now, end);
}

/* Leaves `from` zeroed. */
static struct rt_error *move_paths(struct rt_call_paths *into, struct rt_call_paths *from)
{
	if (!from->slots)
		return NULL;
	if (!into->slots && from->all.count <= RT_SUMMARY_PATH_LIMIT) {
		*into = *from;
		*from = (struct rt_call_paths){0};
	} else if (!into->slots) {
		RT_TRY(rt_call_paths_reset(into));
	}
	into->limit = RT_SUMMARY_PATH_LIMIT;
	if (from->slots)
		RT_TRY(rt_call_paths_move(into, from, NULL));
	rt_call_paths_free(from);
	return NULL;
}

static struct rt_error *hand_over_paths(struct rt_summing *summing, struct adder *adder)
{
	if (adder->paths.slots)
		RT_TRY(rt_tally_paths(&adder->paths, NULL, adder->tallier.own.items));
	RT_LOCK(&summing->lock);
	return move_paths(&summing->recent.paths, &adder->paths);
}

/* A function's place is its id, and any label will do. */
static struct rt_error *adopt_process(struct adder *adder, const struct rt_fresh_block *block)
{
	__auto_type functions = adder->process.functions;
	adder->process = block->process;
	adder->process.functions = functions;
	adder->process.labels.count = UINT32_MAX;
	for (uint32_t id = functions.count; id <= block->last_function; id++)
		RT_TRY(RT_VECTOR_PUSH(&adder->process.functions, id));
	return NULL;
}

static struct rt_error *add_block(struct rt_summing *summing, struct adder *adder,
				  const struct rt_fresh_block *fresh, Rt__ThreadSums *thread)
{
	static const struct rt_visitor visitor = {enter, leave};
	/* The run began with an empty stack, before any time. */
	static const struct rt_trace_block run;
	const struct rt_trace_block block = rt_block_of(fresh->events);
	struct rt_piece piece = {.block = &block, .run = &run};
	RT_TRY(adopt_process(adder, fresh));
	if (!adder->paths.slots)
		RT_TRY(rt_call_paths_reset(&adder->paths));
	RT_TRY(rt_tallier_prepare(&adder->tallier, &summing->recent.functions,
				  adder->process.functions.count));
	adder->walker.decoder.takes_plain = fresh->is_plain;
	RT_TRY(rt_walker_take(&adder->walker, &adder->process, &piece, fresh->columns));

	adder->calls[0] = adder->calls[1] = adder->untimed_outermost = 0;
	adder->known_time = (rt_time){0};
	RT_TRY(rt_walk(&adder->walker, &visitor, adder));
	thread->calls += adder->calls[0];
	thread->inlined_calls += adder->calls[1];
	thread->untimed_calls += adder->untimed_outermost;
	thread->self_ns += adder->known_time[RT_NS];
	thread->error_ns += adder->known_time[RT_ERROR_NS];
	return adder->paths.all.count > MOST_ADDER_PATHS ? hand_over_paths(summing, adder) : NULL;
}

static struct adder *borrow_adder(struct rt_summing *summing)
{
	RT_LOCK(&summing->lock);
	struct adder *adder = summing->idle;
	if (!adder)
		return calloc(1, sizeof(*adder));
	summing->idle = adder->next;
	return adder;
}

struct rt_error *rt_summing_add(struct rt_summing *summing, const struct rt_fresh_block *block,
				Rt__ThreadSums *thread)
{
	struct adder *adder = borrow_adder(summing);
	if (!adder)
		return rt_error_no_memory();
	struct rt_error *err = add_block(summing, adder, block, thread);
	RT_LOCK(&summing->lock);
	adder->next = summing->idle;
	summing->idle = adder;
	return err;
}

static struct rt_error *gather_recent(struct rt_summing *summing)
{
	for (struct adder *adder = summing->idle; adder; adder = adder->next) {
		RT_TRY(hand_over_paths(summing, adder));
		RT_TRY(rt_tallier_flush(&adder->tallier));
	}
	return NULL;
}

struct rt_error *rt_summing_encode_recent(struct rt_summing *summing, Rt__Summary *out)
{
	RT_TRY(gather_recent(summing));
	return rt_summary_encode(&summing->recent, out);
}

struct rt_error *rt_summing_turn(struct rt_summing *summing, bool keeps_whole)
{
	RT_TRY(gather_recent(summing));
	if (keeps_whole) {
		RT_TRY(rt_tallies_move(&summing->whole.functions, &summing->recent.functions));
		RT_TRY(move_paths(&summing->whole.paths, &summing->recent.paths));
	}
	rt_summary_free(&summing->recent);
	return NULL;
}

struct rt_error *rt_summing_encode_whole(const struct rt_summing *summing, Rt__Summary *out)
{
	return rt_summary_encode(&summing->whole, out);
}
