/* A recording that is handed to ringtraced outlives the command, and is put back all the same. */
#include "e2e/service/daemon.h"

#include <signal.h>

#include "e2e/attach/attaching.h"

static struct rt_test_process *start(void)
{
	return rt_start_service(
		NULL, rt_compile(rt_usual_toolchain, "service.c", RT_ARGV("-DTELLS_OWNER")));
}

static const char *hand_over(struct rt_test_process *service, const char *const *options)
{
	const char *line =
		rt_test_output(rt_test_join(RT_ARGV(RT_RINGTRACE, "attach", "--daemon",
						    rt_test_format("%d", rt_test_pid(service))),
					    options));
	return rt_test_format("%.*s", (int)strcspn(line, "\n"), line);
}

static void await_hooks_put_back(struct rt_test_process *service)
{
	while (strcmp(rt_tell_service(service, "owner"), "libc.so.6 off") != 0)
		continue;
}

Test(attach_by_daemon, it_records_until_it_is_stopped)
{
	struct rt_test_daemon *daemon = rt_daemon_start("");
	struct rt_test_process *service = start();
	const char *id = hand_over(service, RT_ARGV("--skip", "pear"));
	rt_tell_service(service, "work 100");
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV(RT_RINGTRACE, "stop", id)), "");
	rt_expect_counts(id, "work 1\napple 100\n");
	cr_expect_eq(rt_test_json_count(RT_ASK("report", id), "functions"), 2);
	await_hooks_put_back(service);
	cr_expect_eq(RT_RUN("stop", id).status, 0);
	rt_expect_refusal(RT_RUN("stop", "20270102-093000-123456"), 1,
			  RT_ARGV("20270102-093000-123456"));
	rt_expect_clean_end(service, "");
	rt_daemon_stop(daemon, SIGTERM);
}

Test(attach_by_daemon, it_ends_by_itself_when_the_time_is_up)
{
	struct rt_test_daemon *daemon = rt_daemon_start("");
	struct rt_test_process *service = start();
	hand_over(service, RT_ARGV("--for", "10ms"));
	await_hooks_put_back(service);
	while (rt_test_json_bool(rt_test_json_at(RT_ASK("ls"), "traces", 0), "running"))
		continue;
	rt_expect_attachable(service, rt_test_pid(service));
	rt_daemon_stop(daemon, SIGTERM);
}
