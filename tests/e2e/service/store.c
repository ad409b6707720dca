/* The quota, the free-space floor and the age limit. */
#include <errno.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/units.h"
#include "e2e/harness/recording.h"
#include "e2e/service/shelf.h"
#include "support/files.h"

enum {
	MIB = 1 << 20
};

static const struct rt_owner alice = {.uid = 2001}, bob = {.uid = 2002};

static void expect_stored(const struct rt_test_daemon *daemon, const char *const *ids)
{
	const char *names = "control\nlock\n";
	for (; *ids; ids++)
		names = rt_test_format("%s%s\n", names, *ids);
	RT_EXPECT_TEXT(rt_names_in(daemon->store), rt_test_sort_lines(names));
}

static void expect_no_room(struct rt_shelf *shelf, struct rt_stored_trace *trace, uint64_t bytes,
			   int code)
{
	uint64_t grant;
	int fd;
	struct rt_error *err = rt_store_grant(shelf->store, trace, bytes, &grant, &fd);
	cr_expect(err && rt_error_code(err) == code);
	rt_error_free(err);
}

Test(store, the_quota_takes_the_owners_oldest_traces_and_nothing_else)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare("quota = 2500K\n");
	struct rt_shelf *shelf = rt_shelf_open(daemon);
	const char *foreign = "20000101-000000-000000";
	rt_test_output(RT_ARGV("mkdir", rt_test_format("%s/%s", daemon->store, foreign)));
	const char *others = rt_shelve_zeros(shelf, bob, "", MIB);
	const char *first = rt_shelve_zeros(shelf, alice, "", MIB);
	const char *second = rt_shelve_zeros(shelf, alice, "", MIB);
	rt_shelf_close(shelf);
	shelf = rt_shelf_open(daemon);
	const char *third = rt_shelve_zeros(shelf, alice, "", MIB);
	expect_stored(daemon, RT_ARGV(foreign, others, second, third));
	RT_EXPECT_CONTAINS(rt_daemon_log(daemon),
			   rt_test_format("<5>deleted the trace %s of ", first));
	RT_EXPECT_CONTAINS(rt_daemon_log(daemon), "(1.00 MiB): over the quota\n");

	struct rt_stored_trace *hopeless = rt_shelf_begin(shelf, alice, "");
	expect_no_room(shelf, hopeless, 3 * MIB, EDQUOT);
	rt_store_end(shelf->store, hopeless);
	expect_stored(daemon, RT_ARGV(foreign, others, second, third));
	rt_shelf_close(shelf);
}

Test(store, the_floor_takes_the_owners_oldest_traces_or_refuses)
{
	/* Sparse files, and margins so wide that other use of the disk cannot matter. */
	struct rt_test_daemon *daemon = rt_daemon_prepare("quota = 100%\nkeep_free = 0\n");
	struct rt_shelf *shelf = rt_shelf_open(daemon);
	struct statvfs disk;
	cr_assert(!statvfs(daemon->store, &disk));
	uint64_t part = disk.f_bavail * disk.f_frsize / 8;
	const char *others = rt_shelve_zeros(shelf, bob, "", 2 * part);
	rt_shelve_zeros(shelf, alice, "", 2 * part);
	const char *newer = rt_shelve_zeros(shelf, alice, "", 2 * part);
	shelf->config.keep_free.bytes = 8 * part;
	const char *newest = rt_shelve_zeros(shelf, alice, "", part);
	struct rt_stored_trace *trace = rt_shelf_begin(shelf, (struct rt_owner){.uid = 2003}, "");
	expect_no_room(shelf, trace, part, ENOSPC);
	rt_store_end(shelf->store, trace);
	expect_stored(daemon, RT_ARGV(others, newer, newest));
	RT_EXPECT_CONTAINS(rt_daemon_log(daemon), "the disk is nearly full\n");
	rt_shelf_close(shelf);
}

Test(store, a_long_recording_loses_its_start_counts_it_and_still_opens)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare("");
	const char *sample = rt_sample_trace();
	long bytes = strtol(rt_test_shell("cat '%s'/* | wc -c", sample).out, NULL, 10);
	rt_test_write_text(daemon->config, rt_test_format("quota = %ld\n", bytes * 2 / 3));
	struct rt_shelf *shelf = rt_shelf_open(daemon);
	const char *id = rt_shelve_copy(shelf, rt_own_self(), sample);
	rt_shelf_close(shelf);
	rt_daemon_launch(daemon);

	json_object *row = rt_test_json_at(RT_ASK("ls"), "traces", 0),
		    *report = RT_ASK("report", id);
	int64_t expired = rt_test_json_int(row, "expired_events");
	cr_expect_gt(expired, 0);
	cr_expect_leq(rt_test_json_int(row, "bytes"), bytes * 2 / 3);
	cr_expect_eq(rt_test_json_int(row, "bytes") + rt_test_json_int(row, "expired_bytes"),
		     bytes);
	cr_expect_eq(expired + rt_test_json_int(report, "events"),
		     rt_test_json_int(RT_ASK("report", sample), "events"));
	cr_expect_eq(rt_test_json_int(report, "lost_events"), 0);
	RT_EXPECT_CONTAINS(RT_RUN("report", id).err,
			   rt_test_format("the oldest %s events", rt_format_count(expired).text));
	RT_EXPECT_CONTAINS(rt_daemon_log(daemon), "<5>deleted 1.0.rtrace (");
}

static long count_files(const struct rt_test_daemon *daemon, const char *pattern)
{
	return strtol(rt_test_shell("find '%s' -name '%s' | wc -l", daemon->store, pattern).out,
		      NULL, 10);
}

Test(store, a_huge_trace_is_deleted_between_other_work_and_across_a_restart)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare("quota = 5M\n");
	struct rt_shelf *shelf = rt_shelf_open(daemon);
	struct rt_stored_trace *huge = rt_shelf_begin(shelf, alice, "");
	for (int process = 1; process <= 1000; process++)
		rt_store_settle(shelf->store, huge,
				rt_shelf_write(shelf, huge, process, 0, NULL, 1));
	rt_store_end(shelf->store, huge);
	const char *next = rt_shelve_zeros(shelf, alice, "", 2 * MIB);
	rt_shelf_close(shelf);
	cr_expect_gt(count_files(daemon, "*.rtrace"), 500,
		     "it was deleted in one turn of the loop");

	rt_daemon_launch(daemon);
	RT_EXPECT_TEXT(rt_listed(RT_ASK("ls"), "id"), rt_test_format("%s\n", next));
	while (strstr(rt_names_in(daemon->store), "deleting-"))
		RT_ASK("status");
	expect_stored(daemon, RT_ARGV(next));
	rt_daemon_stop(daemon, SIGTERM);
}

Test(store, a_lowered_limit_takes_a_running_traces_segments_a_few_at_a_time)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare("");
	struct rt_shelf *shelf = rt_shelf_open(daemon);
	struct rt_stored_trace *trace = rt_shelf_begin(shelf, alice, "");
	for (int segment = 0; segment < 200; segment++)
		rt_store_settle(shelf->store, trace,
				rt_shelf_write(shelf, trace, 1, segment, NULL, 1));
	shelf->config.quota = (struct rt_space){.bytes = 64 << 10};
	rt_shelf_write(shelf, trace, 2, 0, NULL, 1);
	cr_expect_eq(count_files(daemon, "1.*.rtrace"), 200 - 64);
	shelf->config.max_age_ns = 1;
	rt_store_expire(shelf->store);
	cr_expect_eq(count_files(daemon, "1.*.rtrace"), 200 - 2 * 64);
	rt_shelf_close(shelf);

	rt_test_write_text(daemon->config, "max_age = 1ns\n");
	rt_daemon_launch(daemon);
	while (count_files(daemon, "*.rtrace"))
		RT_ASK("status");
	rt_daemon_stop(daemon, SIGTERM);
}

Test(store, grants_hold_across_a_restart)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare("quota = 2500K\n");
	struct rt_shelf *shelf = rt_shelf_open(daemon);
	struct rt_stored_trace *trace = rt_shelf_begin(shelf, alice, "");
	const char *directory = rt_test_format("%s/%s", daemon->store, rt_stored_id(trace));
	uint64_t first = rt_shelf_write(shelf, trace, 1, 0, NULL, MIB), spare;
	int fd;
	RT_MUST_WORK(rt_store_grant(shelf->store, trace, MIB, &spare, &fd));
	rt_shelf_close(shelf);

	shelf = rt_shelf_open(daemon);
	trace = rt_store_next_running(shelf->store, NULL);
	cr_assert(trace && !rt_store_next_running(shelf->store, trace));
	expect_no_room(shelf, trace, MIB, EDQUOT);
	RT_MUST_WORK(rt_store_name(shelf->store, trace, spare, 1, 1));
	rt_store_settle(shelf->store, trace, first);
	rt_shelf_write(shelf, trace, 1, 2, NULL, MIB);
	rt_store_end(shelf->store, trace);
	RT_EXPECT_TEXT(rt_names_in(directory),
		       "0.expired.1048576.rtrace\n1.1.rtrace\n1.2.rtrace\nowner\n");
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV("find", daemon->store, "-perm", "/077")), "");
	rt_shelf_close(shelf);
}

Test(store, a_dynamic_users_trace_belongs_to_its_unit)
{
	const struct rt_owner web = {61200, "web.service"}, web_later = {61300, "web.service"};
	const struct rt_owner heir = {61200, "mail.service"}, number = {.uid = 61200};
	cr_expect(rt_caller_sees(&(struct rt_caller){.owner = web_later}, &web));
	cr_expect_not(rt_caller_sees(&(struct rt_caller){.owner = heir}, &web));
	cr_expect_not(rt_caller_sees(&(struct rt_caller){.owner = number}, &web));

	struct rt_test_daemon *daemon = rt_daemon_prepare("quota = 1500K\n");
	struct rt_shelf *shelf = rt_shelf_open(daemon);
	const char *old = rt_shelve_zeros(shelf, web, "", MIB);
	rt_shelf_close(shelf);
	shelf = rt_shelf_open(daemon);
	const char *heirs = rt_shelve_zeros(shelf, heir, "", MIB);
	expect_stored(daemon, RT_ARGV(old, heirs));
	expect_stored(daemon, RT_ARGV(heirs, rt_shelve_zeros(shelf, web_later, "", MIB)));
	rt_shelf_close(shelf);
}

Test(store, a_trace_goes_when_it_reaches_the_age_limit)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare("max_age = 0\n");
	struct rt_shelf *shelf = rt_shelf_open(daemon);
	const char *id = rt_shelve_zeros(shelf, alice, "", 1);
	rt_shelf_close(shelf);
	rt_daemon_launch(daemon);
	expect_stored(daemon, RT_ARGV(id));
	rt_test_write_text(daemon->config, "max_age = 1s\n");
	rt_daemon_reload(daemon);
	rt_daemon_await_log(daemon, "past the age limit\n");
	expect_stored(daemon, (const char *[]){NULL});
	rt_daemon_stop(daemon, SIGTERM);
}

Test(store, a_running_trace_loses_only_settled_segments_to_the_age_limit)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare("max_age = 1ns\n");
	struct rt_shelf *shelf = rt_shelf_open(daemon);
	struct rt_stored_trace *trace = rt_shelf_begin(shelf, alice, "");
	rt_store_settle(shelf->store, trace, rt_shelf_write(shelf, trace, 0, 0, NULL, 10));
	rt_store_settle(shelf->store, trace, rt_shelf_write(shelf, trace, 1, 0, NULL, 10));
	uint64_t open = rt_shelf_write(shelf, trace, 1, 1, NULL, 10);
	rt_store_expire(shelf->store);
	RT_EXPECT_TEXT(
		rt_names_in(rt_test_format("%s/%s", daemon->store, rt_stored_id(trace))),
		rt_test_format("0.expired.10.rtrace\n1.1.rtrace\n%lu.10.grant\nowner\nrecording\n",
			       open));
	rt_shelf_close(shelf);
}
