#include "collect/flight/saver.h"

#include <errno.h>

static struct rt_error *write_all(struct rt_segment_writer *writer, rt_chunks *chunks, int *failure)
{
	RT_VECTOR_EACH (at, chunks) {
		RT_CLEANUP(rt_chunk_release_at) struct rt_chunk *chunk = RT_TAKE(*at);
		RT_TRY(rt_segment_writer_store(writer, chunk));
	}
	RT_TRY(rt_segment_writer_sync(writer));
	*failure = rt_segment_writer_failure(writer);
	return NULL;
}

static void *run(void *argument)
{
	struct rt_saver *saver = argument;
	RT_LOCK(&saver->lock);
	while (saver->written < saver->added) {
		rt_chunks chunks = saver->queue;
		uint64_t added = saver->added;
		saver->queue = (rt_chunks){0};
		pthread_mutex_unlock(&saver->lock);
		int write_failure = ENOMEM;
		struct rt_error *err = write_all(saver->writer, &chunks, &write_failure);
		rt_chunks_release(&chunks);
		pthread_mutex_lock(&saver->lock);
		saver->write_failure = write_failure;
		if (saver->failure)
			rt_error_free(err);
		else
			saver->failure = err;
		saver->written = added;
		pthread_cond_broadcast(&saver->changed);
	}
	saver->is_busy = false;
	return NULL;
}

static struct rt_error *enqueue(struct rt_saver *saver, rt_chunks *chunks, bool *needs_thread)
{
	RT_LOCK(&saver->lock);
	RT_TRY(RT_TAKE(saver->failure));
	RT_TRY(RT_VECTOR_RESERVE(&saver->queue, saver->queue.count + chunks->count));
	RT_VECTOR_EACH (chunk, chunks)
		saver->queue.items[saver->queue.count++] = *chunk;
	chunks->count = 0;
	saver->added++;
	*needs_thread = !saver->is_busy;
	saver->is_busy = true;
	return NULL;
}

static void join(struct rt_saver *saver)
{
	if (saver->has_thread)
		pthread_join(saver->thread, NULL);
	saver->has_thread = false;
}

struct rt_error *rt_saver_add(struct rt_saver *saver, rt_chunks *chunks)
{
	bool needs_thread;
	RT_TRY(enqueue(saver, chunks, &needs_thread));
	if (!needs_thread)
		return NULL;
	join(saver);
	saver->has_thread = pthread_create(&saver->thread, NULL, run, saver) == 0;
	/* Better that the program waits than that the window is lost. */
	if (!saver->has_thread)
		run(saver);
	return NULL;
}

int rt_saver_wait(struct rt_saver *saver)
{
	RT_LOCK(&saver->lock);
	for (uint64_t added = saver->added; saver->written < added;)
		pthread_cond_wait(&saver->changed, &saver->lock);
	return saver->write_failure;
}

struct rt_error *rt_saver_finish(struct rt_saver *saver)
{
	join(saver);
	return RT_TAKE(saver->failure);
}
