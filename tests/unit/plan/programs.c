/* Real programs, with every function patched, give the same results and leave as they enter. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/cleanup.h"
#include "fixture.h"
#include "support/compile.h"
#include "support/files.h"
#include "support/servers.h"

#define PYTHON "/usr/bin/python3"

static struct rt_test_patching patch_most_of(const char *path, const char *library)
{
	const struct rt_test_patching patching = rt_test_patching(path, library);
	size_t patched = 0;
	RT_VECTOR_EACH (function, &patching.plan.functions)
		patched += !function->skipped;
	cr_expect(patched >= 0.95 * patching.plan.functions.count, "%zu of %zu", patched,
		  patching.plan.functions.count);
	return patching;
}

Test(programs, python)
{
	const struct rt_test_patching patching = patch_most_of(PYTHON, "");
	rt_test_expect_same_output(&patching,
				   RT_ARGV(PYTHON, "-B", RT_PLAN_PROGRAM("workload.py")));
	rt_test_expect_balance(&patching, 1500);
}

Test(programs, the_c_library_under_python)
{
	const struct rt_test_patching patching =
		patch_most_of("/lib/x86_64-linux-gnu/libc.so.6", "libc.so.6");
	rt_test_expect_same_output(&patching,
				   RT_ARGV(PYTHON, "-B", RT_PLAN_PROGRAM("workload.py")));
	rt_test_expect_balance(&patching, 100);
}

Test(programs, git)
{
	const struct rt_test_patching patching = patch_most_of("/usr/bin/git", "");
	cr_assert(!chdir(rt_test_scratch()));
	setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
	const char *const *git =
		RT_ARGV("/usr/bin/git", "-C", "work", "-c", "user.name=a", "-c", "user.email=a@a");
	const char *const *patched = rt_test_patched(&patching, git);
	rt_test_output(RT_ARGV("cp", "-r", RT_PLAN_PROGRAMS, "work"));
	rt_test_output(rt_test_join(patched, RT_ARGV("init")));
	for (int i = 0; i < 3; i++) {
		rt_test_output(RT_ARGV("sed", "-i", "5d; s/a/e/", "work/applier.c"));
		rt_test_output(rt_test_join(patched, RT_ARGV("add", ".")));
		rt_test_output(rt_test_join(patched, RT_ARGV("commit", "-m", "Change")));
	}
	rt_test_expect_same_output(&patching,
				   rt_test_join(git, RT_ARGV("log", "-p", "--stat", "--graph")));
	rt_test_expect_same_output(&patching, rt_test_join(git, RT_ARGV("blame", "applier.c")));
	rt_test_expect_same_output(&patching, rt_test_join(git, RT_ARGV("grep", "-n", "in.")));
	rt_test_expect_same_output(&patching, rt_test_join(git, RT_ARGV("fsck", "--strict")));
	rt_test_expect_balance(&patching, 700);
}

Test(programs, cc1plus)
{
	char *path = (char *)rt_test_output(RT_ARGV("g++", "-print-prog-name=cc1plus"));
	path[strcspn(path, "\n")] = 0;
	const char *source = rt_test_path("throws.ii");
	rt_test_output(RT_ARGV("g++", "-E", RT_PLAN_PROGRAM("throws.cpp"), "-o", source));
	const struct rt_test_patching patching = patch_most_of(path, "");
	rt_test_expect_same_output(&patching, RT_ARGV(path, "-quiet", "-fpreprocessed", "-O2", "-g",
						      source, "-o", "-"));
	rt_test_expect_balance(&patching, 5000);
}

/* Starts a server, sends it `request` once it has said `greeting`, and stops it. */
static const char *ask(const char *const *server, const char *greeting, const char *request)
{
	struct rt_test_process *process = rt_test_start(server);
	while (!strcasestr(rt_test_read_line(process), greeting))
		continue;
	RT_CLEANUP(rt_close_fd) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	const struct sockaddr_un address = {AF_UNIX, "socket"};
	cr_assert(!connect(fd, (const struct sockaddr *)&address, sizeof(address)));
	cr_assert(write(fd, request, strlen(request)) == (ssize_t)strlen(request));
	char *answer = rt_test_keep(calloc(1, 1 << 16));
	cr_assert(recv(fd, answer, (1 << 16) - 1, MSG_WAITALL) > 0);
	kill(rt_test_pid(process), SIGTERM);
	cr_expect(rt_test_finish(process).status == 0);
	return answer;
}

Test(programs, redis)
{
	const struct rt_test_patching patching = patch_most_of(RT_REDIS("server"), "");
	cr_assert(!chdir(rt_test_scratch()));
	const char *const *server =
		RT_ARGV(RT_REDIS("server"), "--port", "0", "--unixsocket", "socket");
	const char *request =
		"EVAL \"for i = 1, 2000 do redis.call('zadd', 'z', i * 7 % 101, 'm' .. i);"
		" redis.call('lpush', 'l', i); redis.call('pfadd', 'p', i) end\" 0\r\n"
		"ZRANGE z 100 120 WITHSCORES\r\nSORT l LIMIT 5 9 DESC\r\nPFCOUNT p\r\n"
		"HSET h a 1 b 2\r\nHINCRBYFLOAT h a 0.25\r\nXADD s 1-1 k v\r\nXRANGE s - +\r\n"
		"GEOADD g 13.3 38.1 a 15.1 37.5 b\r\nGEODIST g a b\r\nFLUSHALL\r\nQUIT\r\n";
	const char *answer = ask(server, "ready to accept", request);
	RT_EXPECT_CONTAINS(answer, "1.25");
	RT_EXPECT_TEXT(ask(rt_test_patched(&patching, server), "ready to accept", request), answer);
	rt_test_expect_balance(&patching, 500);
}

Test(programs, nginx)
{
	const struct rt_test_patching patching = patch_most_of(RT_NGINX, "");
	cr_assert(!chdir(rt_test_scratch()));
	rt_test_write_text("page.html",
			   "<!--# set var=\"a\" value=\"b\" --><!--# echo var=\"a\" -->"
			   "<!--# include virtual=\"/old/x%20y?z\" -->");
	rt_test_write_text(
		"nginx.conf",
		"daemon off; master_process off; pid pid; error_log /dev/stdout notice; events {}"
		"http { access_log log; client_body_temp_path t; proxy_temp_path t;"
		"fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;"
		"server { listen unix:socket; root .; ssi on; rewrite ^/old/(.*) /new/$1;"
		"location /new { return 200 \"$uri $args\"; } } }");
	const char *const *server =
		RT_ARGV(RT_NGINX, "-p", rt_test_scratch(), "-c", "nginx.conf", "-e", "stderr");
	const char *request = "GET /page.html HTTP/1.0\r\n\r\n";
	const char *answer = ask(rt_test_patched(&patching, server), "event method", request);
	RT_EXPECT_CONTAINS(answer, "HTTP/1.1 200 OK\r\n");
	RT_EXPECT_TEXT(strstr(answer, "\r\n\r\n") ?: answer, "\r\n\r\nb/new/x y z");
	rt_test_expect_balance(&patching, 400);
}

static void expect_calls(const char *program, const char *patched, const char *expected)
{
	const struct rt_test_patching patching = rt_test_patching(patched, "");
	rt_test_expect_same_output(&patching, RT_ARGV(patched));
	RT_EXPECT_TEXT(rt_test_describe(&patching, program, "@(thrower|passer|catcher)"), expected);
}

#define UNWOUND "passer 10, 5 with no leave\nthrower 10, 5 with no leave\n"

static const char *expect_throws(const char *const *compiler)
{
	const char *program = rt_test_compile(
		"throws", rt_test_join(compiler, RT_ARGV(RT_PLAN_PROGRAM("throws.cpp"))), NULL);
	expect_calls(program, rt_test_strip(program), "catcher 10\n" UNWOUND);
	return program;
}

Test(unwinding, exceptions_pass_through_patched_frames)
{
	expect_throws(RT_ARGV("g++", "-O0"));
	expect_throws(RT_ARGV("g++", "-O2", "-fcf-protection", "-fpatchable-function-entry=7,2"));
	expect_throws(RT_ARGV("clang++-19", "-O2", "-fpatchable-function-entry=5"));
}

Test(unwinding, the_unwinder_itself_can_be_patched)
{
	expect_throws(RT_ARGV("g++", "-O2", "-no-pie", "-static-libstdc++", "-static-libgcc"));
}

Test(unwinding, an_instruction_that_throws_by_faulting_is_not_displaced)
{
	expect_throws(RT_ARGV("g++", "-O2", "-fnon-call-exceptions", "-DFAULTS"));
}

Test(unwinding, panics_pass_through_patched_frames)
{
	const char *program = rt_test_compile(
		"panics", RT_ARGV("/usr/bin/rustc", "-O", RT_PLAN_PROGRAM("panics.rs")), NULL);
	expect_calls(program, rt_test_strip(program), UNWOUND);
}
