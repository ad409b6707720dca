/* An io_uring that fails once it is open neither stops the work nor keeps a CPU busy. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <liburing.h>
#include <pthread.h>
#include <seccomp.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "instrument/procfs.h"
#include "serve/loop.h"
#include "trace/write/output.h"

/* For this thread, and only the calls that have all these flags. */
static void fail_to_enter(int code, unsigned flags)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	cr_assert(!seccomp_rule_add(filter, SCMP_ACT_ERRNO(code), SCMP_SYS(io_uring_enter), 1,
				    SCMP_A3(SCMP_CMP_MASKED_EQ, flags, flags)));
	cr_assert(!seccomp_load(filter));
	seccomp_release(filter);
}

static void stop(void *loop)
{
	rt_loop_stop(loop);
}

static struct rt_error *run_until_ready(int fd)
{
	struct rt_loop *loop;
	RT_TRY(rt_loop_new(&loop));
	struct rt_watch watch = {.fd = fd, .ready = stop, .context = loop};
	struct rt_error *err = rt_loop_watch(loop, &watch, POLLIN) ?: rt_loop_run(loop);
	rt_loop_unwatch(loop, &watch);
	rt_loop_free(loop);
	return err;
}

Test(ring_failures, a_watch_that_fails_is_an_error_and_not_an_event)
{
	struct rt_error *err = run_until_ready(999);
	cr_assert(err);
	cr_expect_str_eq(rt_error_message(err), "cannot watch a descriptor: Bad file descriptor");
	rt_error_free(err);
}

Test(ring_failures, the_loop_goes_on_when_the_ring_takes_nothing)
{
	int ends[2];
	cr_assert(!pipe(ends) && write(ends[1], "", 1) == 1);
	/* The last filter's answer counts. */
	const int codes[] = {ENOMEM, EAGAIN, EBUSY};
	for (size_t i = 0; i < RT_COUNT(codes); i++) {
		fail_to_enter(codes[i], 0);
		cr_assert_null(run_until_ready(ends[0]));
	}
}

struct blockage {
	int pipe[2];
	pid_t writer;
};

static void *clear_once_asleep(void *argument)
{
	const struct blockage *blockage = argument;
	while (rt_proc_stat(getpid(), blockage->writer).state != 'S')
		sched_yield();
	char bytes[1 << 16];
	cr_expect_gt(read(blockage->pipe[0], bytes, sizeof(bytes)), 0);
	return NULL;
}

Test(ring_failures, a_write_that_cannot_be_waited_for_is_slept_on)
{
	struct rt_output *output;
	cr_assert_null(rt_output_new(&output));
	struct blockage blockage = {.writer = gettid()};
	static const uint8_t page[4096];
	cr_assert(!pipe(blockage.pipe) && fcntl(blockage.pipe[1], F_SETPIPE_SZ, sizeof(page)) > 0);
	cr_assert_eq(write(blockage.pipe[1], page, sizeof(page)), sizeof(page));
	fail_to_enter(ENOMEM, IORING_ENTER_GETEVENTS);
	struct rt_write blocked = {.fd = blockage.pipe[1], .bytes = page, .size = sizeof(page)};
	/* Where the host denies io_uring there is no wait, and pwrite refuses a pipe. */
	const int expected = rt_output_uring_fd(output) < 0 ? ESPIPE : 0;
	rt_output_start(output, &blocked);
	pthread_t clearer;
	cr_assert(!pthread_create(&clearer, NULL, clear_once_asleep, &blockage));
	cr_expect_eq(rt_output_await(output, &blocked), expected);
	pthread_join(clearer, NULL);
	rt_output_free(output);
}
