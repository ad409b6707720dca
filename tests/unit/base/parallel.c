#include "base/parallel.h"

#include <stdatomic.h>

#include "support/text.h"

enum {
	JOBS = 10000
};

static struct rt_error *count_run(void *context, size_t worker, size_t index)
{
	((atomic_int *)context)[index]++;
	return worker < 4 ? NULL : rt_error_new("no such worker");
}

Test(parallel, each_job_runs_once)
{
	static atomic_int runs[JOBS];
	cr_assert_null(rt_parallel_for(JOBS, 4, count_run, runs));
	int once = 0;
	for (int i = 0; i < JOBS; i++)
		once += runs[i] == 1;
	cr_expect_eq(once, JOBS);
}

static struct rt_error *fail(void *context, size_t worker, size_t index)
{
	(void)worker, (void)index;
	++*(atomic_int *)context;
	return rt_error_new("failed");
}

Test(parallel, an_error_stops_the_jobs_that_have_not_begun)
{
	atomic_int runs = 0;
	struct rt_error *err = rt_parallel_for(JOBS, 4, fail, &runs);
	RT_EXPECT_TEXT(rt_error_message(err), "failed");
	cr_expect_leq(runs, 4);
	rt_error_free(err);
}
