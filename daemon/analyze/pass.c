#include "analyze/pass.h"

#include <sys/param.h>

#include "base/parallel.h"

/* Written at each event, so it shares no cache line, nor a pair that is fetched together. */
struct worker {
	_Alignas(128) struct rt_walker walker;
	_Alignas(128) char part[];
};

struct attempt {
	struct rt_selection *selection;
	const struct rt_pass *pass;
	void *answer;
	struct worker *workers[RT_MAX_WORKERS];
	size_t worker_count;
	/* For each piece. */
	bool *damaged;
};

static void attempt_free(struct attempt *attempt)
{
	for (size_t i = 0; i < attempt->worker_count && attempt->workers[i]; i++) {
		struct worker *worker = attempt->workers[i];
		if (attempt->pass->free_part)
			attempt->pass->free_part(worker->part);
		rt_walker_free(&worker->walker);
		free(worker);
	}
	free(attempt->damaged);
}

static struct rt_error *hire_workers(struct attempt *attempt)
{
	attempt->worker_count = rt_parallel_workers(attempt->selection->pieces.count);
	const size_t alignment = _Alignof(struct worker);
	const size_t size = roundup(sizeof(struct worker) + attempt->pass->part_size, alignment);
	for (size_t i = 0; i < attempt->worker_count; i++) {
		struct worker *worker = attempt->workers[i] = aligned_alloc(alignment, size);
		if (!worker)
			return rt_error_no_memory();
		memset(worker, 0, size);
		worker->walker.selection = attempt->selection;
	}
	attempt->damaged = calloc(attempt->selection->pieces.count + 1, sizeof(bool));
	return attempt->damaged ? NULL : rt_error_no_memory();
}

static struct rt_error *read_piece(const struct attempt *attempt, struct worker *worker,
				   size_t place)
{
	const struct rt_pass *pass = attempt->pass;
	struct rt_piece *piece = &attempt->selection->pieces.items[place];
	enum rt_need need = pass->need_of
				    ? pass->need_of(attempt->answer, attempt->selection, place)
				    : RT_NEED_WALK;
	if (need == RT_NEED_NOTHING)
		return NULL;
	if (need == RT_NEED_CHECKSUM)
		return rt_read_columns(&worker->walker.decoder, attempt->selection->trace,
				       piece->block, NULL);
	RT_TRY(rt_walker_load(&worker->walker, piece));
	return pass->walk(attempt->answer, worker->part, &worker->walker);
}

static struct rt_error *walk_piece(void *context, size_t worker_index, size_t piece)
{
	struct attempt *attempt = context;
	struct worker *worker = attempt->workers[worker_index];
	if (worker_index == 0)
		rt_progress_show(attempt->selection->progress, piece,
				 attempt->selection->pieces.count, false);
	struct rt_error *err = read_piece(attempt, worker, piece);
	if (!err || rt_error_code(err) != RT_BYTES_DAMAGED)
		return err;
	rt_error_free(err);
	attempt->damaged[piece] = true;
	return NULL;
}

static struct rt_error *run_once(struct rt_selection *selection, const struct rt_pass *pass,
				 void *answer, bool *found_damage)
{
	RT_CLEANUP(attempt_free) struct attempt attempt = {selection, pass, .answer = answer};
	RT_TRY(hire_workers(&attempt));
	if (pass->reset)
		RT_TRY(pass->reset(answer));
	RT_TRY(rt_parallel_for(selection->pieces.count, attempt.worker_count, walk_piece,
			       &attempt));
	rt_progress_show(selection->progress, 1, 1, false);

	struct rt_trace *trace = selection->trace;
	for (size_t i = 0; i < selection->pieces.count; i++) {
		if (!attempt.damaged[i])
			continue;
		*found_damage = true;
		RT_TRY(rt_trace_give_up_block(
			trace, (size_t)(selection->pieces.items[i].block - trace->blocks.items)));
	}
	for (size_t i = 0; pass->merge && !*found_damage && i < attempt.worker_count; i++)
		RT_TRY(pass->merge(answer, attempt.workers[i]->part));
	return NULL;
}

struct rt_error *rt_pass_run(struct rt_selection *selection, const struct rt_pass *pass,
			     void *answer)
{
	if (selection->trace->is_summary)
		return rt_error_needs_events("this command");
	for (;;) {
		bool found_damage = false;
		RT_TRY(run_once(selection, pass, answer, &found_damage));
		if (!found_damage)
			return NULL;
		rt_selection_drop_damaged(selection);
	}
}
