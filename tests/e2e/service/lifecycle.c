/* The daemon's config, its reloads, and what it owes to systemd. */
#include <signal.h>
#include <unistd.h>

#include "e2e/harness/recording.h"
#include "e2e/service/daemon.h"
#include "support/files.h"

static int64_t quota(void)
{
	return rt_test_json_int(RT_ASK("status"), "quota_bytes");
}

static struct rt_test_result check(const struct rt_test_daemon *daemon, const char *config)
{
	rt_test_write_text(daemon->config, config);
	return rt_test_run(RT_ARGV(RT_RINGTRACED, "--check", "--config", daemon->config));
}

Test(lifecycle, a_bad_config_names_its_file_line_and_key)
{
	const struct rt_test_daemon *daemon = rt_daemon_prepare("");
	const char *const cases[][2] = {
		{"qouta = 1G", "unknown key 'qouta'; did you mean"},
		{"quota = lots", "quota: "},
		{"quota = 101%", "quota: '101%' is not a share"},
		{"grace = 6M", "grace: '6M' is minutes or months"},
		{"keep_free = 15", "keep_free: '15' keeps next to nothing free"},
		{"keys = ~/keys", "keys: no shell expands '~/keys' here"},
		{"quota = 0", "quota: '0' holds no trace"},
		{"MAX_AGE = 1d", "max_age: it is set on line 1 too"},
		{"max_connections = 0", "max_connections: it must be at least 1"},
		{"listen = 7447", "listen: '7447' is not HOST:PORT"},
		{"admin_group = no-such-group", "admin_group: there is no group"},
		{"store = \"/a b\"", "store: write it without quotes"},
		{"[alice]", "[alice]: this file has no sections"},
		{"quota =\u00a01G", "'quota =\u00a01G' has a no-break space"},
		{"quota", "'quota' is not KEY = VALUE"},
		{rt_test_format("store = /%0200d", 0), "store: the line is longer"},
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		rt_expect_refusal(
			check(daemon, rt_test_format("max_age = 2d\r\n\r\n%s\n", cases[i][0])), 1,
			RT_ARGV(rt_test_format("%s:3: %s", daemon->config, cases[i][1])));
}

Test(lifecycle, the_printed_defaults_are_a_good_config_when_uncommented)
{
	const struct rt_test_daemon *daemon = rt_daemon_prepare("");
	const char *config =
		rt_test_shell("'%s' --defaults | sed 's/^#\\([a-z]\\)/\\1/'", RT_RINGTRACED).out;
	RT_EXPECT_CONTAINS(config, "\nquota = 10%\n");
	RT_EXPECT_TEXT(check(daemon, config).out, "the config is good; keys enrolled: 0\n");
}

Test(lifecycle, a_config_reads_the_same_however_it_was_saved)
{
	struct rt_test_daemon *daemon = rt_daemon_start("\xef\xbb\xbfQuota = 3m\r\n");
	cr_expect_eq(quota(), 3 << 20);
	rt_test_write_text(daemon->config,
			   "max_age=1D\r\r\t QUOTA\t= 50 % UP TO 4 MiB # small\r; end");
	rt_daemon_reload(daemon);
	cr_expect_eq(quota(), 4 << 20, "%s", rt_daemon_log(daemon));
}

Test(lifecycle, a_list_of_keys_is_found_from_the_configs_folder)
{
	const struct rt_test_daemon *daemon = rt_daemon_prepare("");
	rt_test_write_text(rt_test_path("team"), rt_test_format("root %064d\n", 0));
	RT_EXPECT_TEXT(check(daemon, "keys = team\n").out,
		       "the config is good; keys enrolled: 1\n");
}

Test(lifecycle, a_bad_reload_keeps_the_old_config)
{
	struct rt_test_daemon *daemon = rt_daemon_start("quota = 1M\n");
	rt_test_write_text(daemon->config, "quota = 2M\nmax_age = soon\n");
	rt_daemon_reload(daemon);
	cr_expect_eq(quota(), 1 << 20);
	RT_EXPECT_CONTAINS(rt_daemon_log(daemon),
			   rt_test_format("\n<3>%s:2: max_age: ", daemon->config));
	rt_daemon_stop(daemon, SIGTERM);
}

Test(lifecycle, it_feeds_the_watchdog_and_says_when_it_stops)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare("");
	daemon->wrapper = RT_ARGV("WATCHDOG_USEC=200000");
	rt_daemon_launch(daemon);
	for (int i = 0; i < 3; i++)
		rt_daemon_await(daemon, "WATCHDOG=1");
	kill(rt_test_pid(daemon->process), SIGTERM);
	rt_daemon_await(daemon, "STOPPING=1");
	cr_expect_eq(rt_test_finish(daemon->process).status, 0);
	cr_expect_neq(access(daemon->socket, F_OK), 0);
}

Test(lifecycle, the_first_client_of_an_activated_socket_is_served)
{
	const struct rt_test_daemon *daemon = rt_daemon_prepare("");
	const char *unused = rt_test_path("unused");
	struct rt_test_process *systemd = rt_test_start(RT_ARGV(
		"sh", "-c", "exec \"$@\" 2>&1", "sh", "systemd-socket-activate", "-l",
		daemon->socket, RT_RINGTRACED, "--socket", unused, "--store", daemon->store));
	RT_EXPECT_CONTAINS(rt_test_read_line(systemd), "Listening on");
	cr_expect_eq(RT_RUN("status").status, 0);
	cr_expect_neq(access(unused, F_OK), 0);
	kill(rt_test_pid(systemd), SIGTERM);
	cr_expect_eq(rt_test_finish(systemd).status, 0);
	cr_expect_eq(access(daemon->socket, F_OK), 0);
}

Test(lifecycle, it_takes_over_from_a_killed_daemon_and_not_from_a_live_one)
{
	struct rt_test_daemon *daemon = rt_daemon_start("");
	rt_expect_refusal(rt_test_run(RT_ARGV(RT_RINGTRACED, "--socket", rt_test_path("other"),
					      "--store", daemon->store)),
			  1, RT_ARGV("<3>another ringtraced has the store"));
	unsetenv("JOURNAL_STREAM");
	rt_expect_refusal(rt_test_run(RT_ARGV(RT_RINGTRACED, "--socket", daemon->socket, "--store",
					      rt_test_path("other"))),
			  1, RT_ARGV("error: ", "Address already in use"));
	cr_expect_eq(RT_RUN("status").status, 0);
	rt_daemon_stop(daemon, SIGKILL);
	rt_daemon_launch(daemon);
	cr_expect_eq(RT_RUN("status").status, 0);
}

Test(lifecycle, ringtrace_starts_without_the_libraries_of_the_service)
{
	const char *libraries = rt_test_output(RT_ARGV("ldd", RT_RINGTRACE));
	RT_EXPECT_CONTAINS(libraries, "libc.so");
	for (const char *const *name = RT_ARGV("libssl", "libcrypto", "libsystemd"); *name; name++)
		cr_expect_null(strstr(libraries, *name), "%s", libraries);
}
