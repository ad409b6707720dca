#include "collect/encoders.h"

#include "base/cleanup.h"

void rt_encoders_init(struct rt_encoders *pool)
{
	*pool = (struct rt_encoders){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.returned = PTHREAD_COND_INITIALIZER,
		.unmade = rt_parallel_workers(RT_MAX_WORKERS),
	};
}

void rt_encoders_destroy(struct rt_encoders *pool)
{
	while (pool->idle_count)
		rt_block_encoder_free(pool->idle[--pool->idle_count]);
}

struct rt_error *rt_encoders_borrow(struct rt_encoders *pool, struct rt_block_encoder **out)
{
	RT_LOCK(&pool->lock);
	while (!pool->idle_count && !pool->unmade)
		pthread_cond_wait(&pool->returned, &pool->lock);
	if (pool->idle_count) {
		*out = pool->idle[--pool->idle_count];
		return NULL;
	}
	RT_TRY(rt_block_encoder_new(out));
	pool->unmade--;
	return NULL;
}

void rt_encoders_return(struct rt_encoders *pool, struct rt_block_encoder *encoder)
{
	RT_LOCK(&pool->lock);
	pool->idle[pool->idle_count++] = encoder;
	pthread_cond_signal(&pool->returned);
}
