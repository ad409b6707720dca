/* Fails the Nth allocation or system call, for each N. The sanitizers' build finds the leaks. */
#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "e2e/service/faults.h"
#include "e2e/service/recorded.h"
#include "support/files.h"

/* Some failures are waited out, so several daemons share the values of N. */
enum {
	LANES = 8
};

static struct rt_faults *faults;
static struct rt_test_daemon *service;

static void start_faulty_daemon(void)
{
	const char *path = rt_test_path("faults");
	rt_test_write_file(path, &(struct rt_faults){0}, sizeof(*faults));
	faults = mmap(NULL, sizeof(*faults), PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR),
		      0);
	setenv(RT_FAULTS_VARIABLE, path, 1);
	service = rt_daemon_prepare("grace = 400ms\nmax_recordings = 1000\n");
	service->wrapper = rt_test_join(
		RT_ARGV("sh", "-c", "shift; exec \"$0\" \"$@\"", RT_FAULTY_RINGTRACED), NULL);
	rt_daemon_launch(service);
}

TestSuite(faults, .init = start_faulty_daemon);

#define EXPECT(condition, result)                                                  \
	cr_expect(condition, "call %ld, %s, failed: not %s; status %d\n%s%s", nth, \
		  faults->failed_call, #condition, (result).status, (result).out, (result).err)

static struct criterion_test_params lanes(void)
{
	static long firsts[LANES];
	for (long i = 0; i < LANES; i++)
		firsts[i] = i + 1;
	return cr_make_param_array(long, firsts, LANES);
}

static void fail_each_call(atomic_long *countdown, long first, long step, void (*round)(long nth))
{
	long nth = first - step;
	do {
		*countdown = nth += step;
		round(nth);
		cr_assert(!faults->crashes, "a crash when call %ld, %s, failed", nth,
			  faults->failed_call);
	} while (atomic_exchange(countdown, 0) <= 0);
	cr_expect_gt(nth, 10);
	rt_daemon_stop(service, SIGTERM);
	const char *log = rt_daemon_log(service);
	const char *finding = strstr(log, "Sanitizer") ?: strstr(log, "runtime error");
	cr_expect_null(finding, "%.4000s", finding);
}

/* The program runs as ever, or is not started. A trace that nothing warns of is whole. */
static void record_once(long nth)
{
	struct rt_test_result result = rt_test_run(
		rt_test_join(RT_ARGV("timeout", "-s", "KILL", "20"),
			     rt_daemon_record_command(NULL, RT_ARGV(rt_program("plain.c")))));
	bool has_run = !strcmp(result.out, "25\n");
	EXPECT(result.status == 125 ? *result.err : result.status == 0 && has_run, result);
	const char *id = strstr(result.err, " in 2");
	if (!id || strchr(result.err, '\n')[1])
		return;
	/* Reading the trace is no part of the round. */
	long left = atomic_exchange(&faults->daemon_countdown, 0);
	struct rt_test_result report = RT_RUN("report", rt_test_format("%.22s", id + 4));
	EXPECT(*report.err || strstr(report.out, "sum_of_squares"), report);
	faults->daemon_countdown = left;
}

ParameterizedTestParameters(faults, in_the_daemon_while_it_records)
{
	return lanes();
}

ParameterizedTest(const long *first, faults, in_the_daemon_while_it_records)
{
	fail_each_call(&faults->daemon_countdown, *first, LANES, record_once);
}

ParameterizedTestParameters(faults, in_the_collector)
{
	return lanes();
}

ParameterizedTest(const long *first, faults, in_the_collector)
{
	fail_each_call(&faults->collector_countdown, *first, LANES, record_once);
}

static const char *sample;

static void fetch_once(long nth)
{
	const char *copy = rt_test_path("copy-%ld", nth);
	struct rt_test_result result = RT_RUN("fetch", sample, "-o", copy);
	if (result.status) {
		EXPECT(result.status == 1 && *result.err && access(copy, F_OK), result);
		return;
	}
	result = rt_test_shell("diff -r -x owner '%s/%s' '%s'", service->store, sample, copy);
	EXPECT(result.status == 0, result);
}

Test(faults, in_the_daemon_while_it_serves_a_fetch)
{
	rt_test_output(rt_daemon_record_command(NULL, RT_ARGV(rt_program("plain.c"))));
	sample = rt_await_trace(0);
	fail_each_call(&faults->daemon_countdown, 1, 1, fetch_once);
}
