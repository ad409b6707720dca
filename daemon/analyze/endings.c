#include "analyze/endings.h"

#include "analyze/pass.h"

/* How a block changes the stack: it ends some frames that it found open, and leaves some open. */
struct turnover {
	/* In the selection's `endings`, innermost first. */
	uint32_t first_ended, ended;
	uint32_t left_open;
};

struct search {
	struct rt_selection *selection;
	pthread_mutex_t lock;
	/* For each piece. */
	struct turnover *turnovers;
};

struct search_part {
	const struct rt_walker *walker;
	RT_VECTOR(struct rt_ending) ended;
	uint32_t left_open;
};

RT_INLINE struct rt_error *note_if_carried(void *context, struct rt_frame *frame,
					   const struct rt_instant *now, enum rt_arrival arrival)
{
	(void)context, (void)now;
	frame->tag = arrival == RT_ARRIVAL_CARRIED;
	return NULL;
}

RT_INLINE struct rt_error *note_turnover(void *context, const struct rt_frame *frame,
					 const struct rt_instant *now, enum rt_end end)
{
	struct search_part *part = context;
	if (end == RT_END_CARRIED)
		part->left_open += !frame->tag;
	else if (RT_UNLIKELY(frame->tag))
		return RT_VECTOR_PUSH(&part->ended,
				      (struct rt_ending){now->ticks, end, RT_NONE, now->exception,
							 frame->untimed,
							 rt_exit_event(part->walker, now, end)});
	return NULL;
}

static struct rt_error *search_block(void *answer, void *own, struct rt_walker *walker)
{
	static const struct rt_visitor visitor = {note_if_carried, note_turnover};
	struct search *search = answer;
	struct search_part *part = own;
	struct rt_selection *selection = search->selection;
	part->walker = walker;
	part->ended.count = part->left_open = 0;
	RT_TRY(rt_walk(walker, &visitor, part));

	RT_LOCK(&search->lock);
	search->turnovers[walker->piece - selection->pieces.items] =
		(struct turnover){selection->endings.count, part->ended.count, part->left_open};
	RT_VECTOR_EACH (ending, &part->ended)
		RT_TRY(RT_VECTOR_PUSH(&selection->endings, *ending));
	return NULL;
}

static struct rt_error *reset_search(void *answer)
{
	((struct search *)answer)->selection->endings.count = 0;
	return NULL;
}

static void free_search_part(void *own)
{
	rt_vector_free(&((struct search_part *)own)->ended);
}

/* Plays each run backwards, with the stack as a chain of endings that the blocks share. */
static void link_endings(struct rt_selection *selection, const struct turnover *turnovers)
{
	struct rt_ending *endings = selection->endings.items;
	uint32_t top = RT_NONE;
	for (size_t i = selection->pieces.count; i--;) {
		struct rt_piece *piece = &selection->pieces.items[i];
		top = piece->open_ending = piece->ends_run ? RT_NONE : top;
		for (uint32_t left = turnovers[i].left_open; left && top != RT_NONE; left--)
			top = endings[top].outer;
		for (uint32_t ended = turnovers[i].ended; ended--;) {
			endings[turnovers[i].first_ended + ended].outer = top;
			top = turnovers[i].first_ended + ended;
		}
	}
}

struct rt_error *rt_endings_find(struct rt_selection *selection)
{
	static const struct rt_pass pass = {sizeof(struct search_part), reset_search, search_block,
					    .free_part = free_search_part};
	RT_CLEANUP(rt_free)
	struct turnover *turnovers = calloc(selection->pieces.count + 1, sizeof(*turnovers));
	if (!turnovers)
		return rt_error_no_memory();
	struct search search = {selection, PTHREAD_MUTEX_INITIALIZER, turnovers};
	RT_TRY(rt_pass_run(selection, &pass, &search));
	link_endings(selection, turnovers);
	selection->has_endings = true;
	return NULL;
}

struct pairing {
	struct rt_walker *walker;
	/* The ending of the next frame to be left open. */
	uint32_t later;
};

RT_INLINE struct rt_error *number_frame(void *context, struct rt_frame *frame,
					const struct rt_instant *now, enum rt_arrival arrival)
{
	(void)now, (void)arrival;
	frame->tag = ((struct pairing *)context)->walker->endings.count++;
	return NULL;
}

RT_INLINE struct rt_error *store_ending(void *context, const struct rt_frame *frame,
					const struct rt_instant *now, enum rt_end end)
{
	struct pairing *pairing = context;
	struct rt_walker *walker = pairing->walker;
	struct rt_ending ending = {now->ticks,	   end,
				   RT_NONE,	   now->exception,
				   frame->untimed, rt_exit_event(walker, now, end)};
	if (end == RT_END_CARRIED) {
		ending.end = RT_END_UNFINISHED;
		if (pairing->later != RT_NONE)
			ending = walker->selection->endings.items[pairing->later];
		pairing->later = ending.outer;
	}
	if (ending.ticks >= walker->range.until)
		ending = (struct rt_ending){
			walker->range.until, RT_END_UNFINISHED, RT_NONE, 0, false, 0};
	walker->endings.items[frame->tag] = ending;
	return NULL;
}

struct rt_error *rt_endings_of_block(struct rt_walker *walker)
{
	static const struct rt_visitor visitor = {number_frame, store_ending};
	const struct rt_trace_block *block = walker->piece->block;
	walker->endings.count = 0;
	RT_TRY(RT_VECTOR_RESERVE(&walker->endings, (size_t)block->depth + block->op_count));
	struct pairing pairing = {walker, walker->piece->open_ending};
	return rt_walk(walker, &visitor, &pairing);
}
