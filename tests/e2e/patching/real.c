/* Debian's own programs, fully patched, do their work as they do untraced. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "e2e/patching/code.h"
#include "support/files.h"
#include "support/servers.h"

#define PYTHON "/usr/bin/python3"

static void expect_whole_trace(const char *trace, size_t least_functions)
{
	rt_expect_nothing_lost(trace);
	cr_expect_geq(rt_test_json_count(rt_ask("report", trace, NULL), "functions"),
		      least_functions);
}

static void enter_scratch(void)
{
	cr_assert_eq(chdir(rt_test_scratch()), 0);
}

Test(real, python)
{
	expect_whole_trace(
		rt_record_unharmed(NULL, RT_ARGV(PYTHON, "-B", rt_source_path("plan/workload.py")))
			.trace,
		1500);
}

Test(real, git)
{
	enter_scratch();
	setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
	const char *const *git =
		RT_ARGV("/usr/bin/git", "-C", "work", "-c", "user.name=a", "-c", "user.email=a@a");
	rt_test_output(RT_ARGV("cp", "-r", rt_source_path("plan"), "work"));
	rt_test_output(rt_test_join(git, RT_ARGV("init")));
	rt_test_output(rt_record_command(rt_new_trace_path(), NULL,
					 rt_test_join(git, RT_ARGV("add", "."))));
	rt_test_output(rt_record_command(rt_new_trace_path(), NULL,
					 rt_test_join(git, RT_ARGV("commit", "-m", "Begin"))));
	rt_test_output(rt_test_join(git, RT_ARGV("fsck", "--strict")));
	rt_test_output(RT_ARGV("sed", "-i", "5d; s/a/e/", "work/applier.c"));
	expect_whole_trace(
		rt_record_unharmed(NULL, rt_test_join(git, RT_ARGV("diff", "--patience", "--stat",
								   "-p", "HEAD")))
			.trace,
		300);
}

Test(real, cc1plus)
{
	const char *const *compile =
		RT_ARGV("g++", "-O2", "-S", "-o", "-", rt_source_path("symbols/classes.cpp"));
	expect_whole_trace(rt_record_unharmed(RT_ARGV("--module", "cc1plus"), compile).trace, 5000);
}

static struct rt_test_process *start_server(const char *const *command, const char *greeting)
{
	struct rt_test_process *server = rt_test_start(command);
	while (!strcasestr(rt_test_read_line(server), greeting))
		continue;
	return server;
}

static void stop_server(struct rt_test_process *server)
{
	kill(rt_test_pid(server), SIGTERM);
	struct rt_test_result result = rt_test_finish(server);
	cr_expect_eq(result.status, 0, "%s%s", result.out, result.err);
}

static void expect_same_answers(const char *const *server, const char *greeting,
				const char *const *client, size_t least_functions)
{
	const char *trace = rt_new_trace_path(), *answers[2];
	for (int i = 0; i < 2; i++) {
		struct rt_test_process *running =
			start_server(i ? rt_record_command(trace, NULL, server) : server, greeting);
		answers[i] = rt_test_output(client);
		stop_server(running);
	}
	cr_expect_gt(strlen(answers[0]), 40);
	RT_EXPECT_TEXT(answers[1], answers[0]);
	expect_whole_trace(trace, least_functions);
}

#define REDIS RT_ARGV(RT_REDIS("server"), "--port", "0", "--unixsocket", "socket", "--save", "")
#define REDIS_GREETING "ready to accept"

Test(real, redis)
{
	enter_scratch();
	const char *script = "for i = 1, 500 do redis.call('zadd', 'z', i * 7 % 101, 'm' .. i); "
			     "redis.call('pfadd', 'p', i) end "
			     "return {redis.call('zrange', 'z', 40, 60), redis.call('pfcount', "
			     "'p'), {pcall(error, 'thrown')}}";
	expect_same_answers(REDIS, REDIS_GREETING,
			    RT_ARGV(RT_REDIS("cli"), "-s", "socket", "eval", script, "0"), 500);
}

Test(real, nginx)
{
	enter_scratch();
	const char *paths = "";
	for (const char *const *kind = RT_ARGV("client_body", "proxy", "fastcgi", "uwsgi", "scgi");
	     *kind; kind++)
		paths = rt_test_format("%s%s_temp_path .; ", paths, *kind);
	rt_test_write_text("nginx.conf",
			   rt_test_format("daemon off; pid pid; error_log stderr notice; events {} "
					  "http { access_log off; %s server { listen unix:socket; "
					  "location ~ ^/sum/(\\d+) { return 200 \"$1 $arg_with "
					  "$request_method\\n\"; } "
					  "location / { rewrite ^/(.*) /sum/$1 last; } } }",
					  paths));
	const char *client = "import socket\n"
			     "for i in range(20):\n"
			     "    s = socket.socket(socket.AF_UNIX); s.connect('socket')\n"
			     "    s.send(b'GET /%d?with=%d HTTP/1.0\\r\\n\\r\\n' % (i, i * i))\n"
			     "    print(s.makefile('rb').read().split(b'\\r\\n\\r\\n')[1])";
	expect_same_answers(
		RT_ARGV("sh", "-c", "exec \"$0\" -e stderr -p . -c nginx.conf 2>&1", RT_NGINX),
		"start worker process ", RT_ARGV(PYTHON, "-c", client), 300);
}

Test(real, redis_under_load_is_left_byte_for_byte_as_it_was)
{
	enter_scratch();
	struct rt_test_process *server = start_server(REDIS, REDIS_GREETING);
	const char *line = "exec \"$0\" -s socket -l -q -c 8 -n 2000 -r 1000 "
			   "-t set,get,incr,lpush,lpop,sadd,hset,zadd,mset >/dev/null";
	struct rt_test_process *load =
		rt_test_start(RT_ARGV("sh", "-c", line, RT_REDIS("benchmark")));
	for (int i = rt_soak_count(4, 200); i > 0; i--) {
		struct rt_test_result result = rt_test_run(rt_attach_command(
			rt_new_trace_path(), rt_test_pid(server),
			RT_ARGV("--for", "50ms", "--budget", i % 2 ? "1%" : "off")));
		cr_assert(result.status == 0 && strstr(result.err, "recorded ") &&
				  !strstr(result.err, "of process"),
			  "%s", result.err);
		cr_assert_eq(rt_changed_code_bytes(rt_test_pid(server)), 0);
	}
	kill(rt_test_pid(load), SIGKILL);
	struct rt_test_result loaded = rt_test_finish(load);
	cr_expect(loaded.signal == SIGKILL && !*loaded.err, "%s", loaded.err);
	RT_EXPECT_CONTAINS(
		rt_test_output(RT_ARGV(RT_REDIS("cli"), "-s", "socket", "info", "stats")),
		"total_error_replies:0\r");
	stop_server(server);
}
