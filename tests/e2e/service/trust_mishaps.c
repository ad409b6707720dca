/* Whatever befalls the service, the program runs on, and what was stored stays. */
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "e2e/service/recorded.h"
#include "support/files.h"
#include "support/random.h"

enum {
	CALLS = 50000,
	BATCHES = 6
};

static const char *const *server(long calls)
{
	return rt_test_join(RT_ARGV(rt_program("lives.c"), "serves", rt_test_format("%ld", calls)),
			    NULL);
}

static long stored_events(const char *id)
{
	return rt_test_json_int(RT_ASK("info", id), "events");
}

/* The signal comes while a batch is being stored. The seed chooses the batch and the moment. */
static void expect_to_outlive(bool hits_daemon, bool hits_collector, int signal, uint64_t seed)
{
	struct rt_test_random random = {seed};
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE "segment_size = 64K\n");
	struct rt_test_process *service = rt_start_waiting(rt_service_command(server(CALLS)));
	const char *id = rt_await_trace(0);
	rt_await_processes(1);
	int collector = pidfd_open(rt_collector_pid(daemon, id), 0);
	long batches = 1 + (long)rt_test_random_below(&random, BATCHES), stored = 0;
	for (long i = 0; i < batches; i++)
		rt_prompt(service);
	while (!stored)
		stored = stored_events(id);

	rt_test_send(service, "go\n");
	usleep(rt_test_random_below(&random, 5000));
	if (hits_collector)
		cr_assert(!pidfd_send_signal(collector, signal, NULL, 0));
	if (hits_daemon)
		cr_assert(!kill(rt_test_pid(daemon->process), signal));
	/* More than its ring holds. */
	for (int i = 0; i < 30; i++, batches++)
		rt_test_send(service, "go\n");
	struct rt_test_result result = rt_test_finish(service);
	cr_expect_eq(result.status, 0);
	cr_expect_eq(result.out_size, 31 * strlen("waiting\n"));
	RT_EXPECT_TEXT(result.err, "");

	pidfd_send_signal(collector, SIGCONT, NULL, 0);
	if (hits_daemon && signal == SIGKILL) {
		rt_test_finish(daemon->process);
		rt_daemon_launch(daemon);
	}
	cr_assert(!kill(rt_test_pid(daemon->process), SIGCONT));
	json_object *info = RT_ASK("info", rt_await_ended_trace(0));
	long events = rt_test_json_int(info, "events"), emitted = 2 + 2 * CALLS * (batches + 1);
	cr_expect_geq(events, stored);
	cr_expect_eq(rt_test_json_bool(info, "cut"), hits_collector && signal == SIGKILL);
	if (!rt_test_json_bool(info, "cut"))
		cr_expect_eq(events + rt_test_json_int(info, "lost_events"), emitted);
	rt_daemon_stop(daemon, SIGTERM);
}

Test(mishaps, the_daemon_is_killed)
{
	expect_to_outlive(true, false, SIGKILL, 1);
}

Test(mishaps, the_daemon_is_stopped)
{
	expect_to_outlive(true, false, SIGSTOP, 2);
}

Test(mishaps, the_collector_is_killed)
{
	expect_to_outlive(false, true, SIGKILL, 3);
}

Test(mishaps, both_are_killed)
{
	expect_to_outlive(true, true, SIGKILL, 4);
}

Test(mishaps, both_are_stopped)
{
	expect_to_outlive(true, true, SIGSTOP, 5);
}

/* The store is 2 MB of memory that only the daemon has mounted. Gives a path to it. */
static const char *start_on_small_disk(const char *keep_free)
{
	cr_assert_eq(geteuid(), 0, "this test needs root");
	struct rt_test_daemon *daemon = rt_daemon_prepare(rt_test_format(
		RT_SHORT_GRACE "quota = 1G\nsegment_size = 64K\nkeep_free = %s\n", keep_free));
	cr_assert(!mkdir(daemon->store, 0700));
	const char *script = "mount -t tmpfs -o size=2m,mode=700 store \"$0\" && exec \"$@\"";
	daemon->wrapper = rt_test_join(
		RT_ARGV("unshare", "--mount", "sh", "-c", script, daemon->store), NULL);
	rt_daemon_launch(daemon);
	return rt_test_format("/proc/%d/root%s", rt_test_pid(daemon->process), daemon->store);
}

static void expect_all_accounted_for(const char *id, long calls, const char *missing)
{
	json_object *info = RT_ASK("info", id);
	long stored = rt_test_json_int(info, "events"),
	     lost = rt_test_json_int(info, "lost_events"),
	     expired = rt_test_json_int(info, "expired_events");
	cr_expect(stored + lost + expired == 2 + 2 * calls && rt_test_json_int(info, missing),
		  "%ld stored, %ld lost and %ld expired, of %ld", stored, lost, expired,
		  2 + 2 * calls);
}

/* Beside the spare there is room for one segment, which must make way for the next. */
Test(mishaps, a_small_disk_keeps_its_floor_and_files_that_are_not_traces)
{
	const char *disk = start_on_small_disk("1850K");
	const char *foreign = rt_test_format("%s/notes", disk);
	rt_test_write_text(foreign, "kept");
	struct rt_test_process *build =
		rt_start_waiting(rt_daemon_record_command(NULL, server(2000000)));
	rt_prompt(build);
	cr_expect_eq(rt_test_finish(build).status, 0);
	struct statvfs room;
	cr_assert(!statvfs(disk, &room));
	cr_expect_geq(room.f_bavail * room.f_frsize, 1850 << 10);
	RT_EXPECT_TEXT(rt_test_read_file(foreign, NULL), "kept");
	expect_all_accounted_for(rt_await_trace(0), 2000000, "expired_events");
	cr_expect_eq(rt_test_json_int(RT_ASK("info", rt_await_trace(0)), "lost_events"), 0);
}

Test(mishaps, a_disk_that_something_else_fills_costs_only_counted_events)
{
	const char *filler = rt_test_format("%s/filler", start_on_small_disk("0"));
	struct rt_test_process *build = rt_start_waiting(
		rt_daemon_record_command(RT_ARGV("--ring-size", "64K"), server(10L * CALLS)));
	rt_prompt(build);
	RT_EXPECT_CONTAINS(rt_test_shell("cat /dev/zero >'%s'", filler).err, "No space");
	rt_prompt(build);
	cr_assert(!unlink(filler));
	rt_prompt(build);
	struct rt_test_result result = rt_test_finish(build);
	cr_expect_eq(result.status, 0, "%s", result.err);
	expect_all_accounted_for(rt_await_trace(0), 30L * CALLS, "lost_events");
}
