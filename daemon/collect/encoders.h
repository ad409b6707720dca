/* A block encoder for each core, lent to whichever thread needs one. */
#pragma once

#include <pthread.h>

#include "base/parallel.h"
#include "trace/write/block_encoder.h"

struct rt_encoders {
	pthread_mutex_t lock;
	pthread_cond_t returned;
	struct rt_block_encoder *idle[RT_MAX_WORKERS];
	size_t idle_count, unmade;
};

void rt_encoders_init(struct rt_encoders *pool);
void rt_encoders_destroy(struct rt_encoders *pool);

/* Waits if all are in use. */
RT_MUST_CHECK struct rt_error *rt_encoders_borrow(struct rt_encoders *pool,
						  struct rt_block_encoder **out);
void rt_encoders_return(struct rt_encoders *pool, struct rt_block_encoder *encoder);
