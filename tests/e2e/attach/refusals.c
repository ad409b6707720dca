/* What cannot be attached to is refused with the reason, and is left untouched. */
#include <limits.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/attach/attaching.h"
#include "support/files.h"

static void expect_refused(struct rt_test_process *service, const char *const *options,
			   const char *const *words)
{
	const char *before = rt_maps(rt_test_pid(service)), *trace = rt_new_trace_path();
	rt_expect_refusal(
		rt_test_run(rt_attach_command(trace, rt_test_pid(service),
					      rt_test_join(RT_ARGV("--for", "1ms"), options))),
		1, words);
	RT_EXPECT_TEXT(rt_maps(rt_test_pid(service)), before);
	cr_expect_neq(access(trace, F_OK), 0);
}

static struct rt_test_process *start(void)
{
	return rt_start_service(NULL, rt_program("service.c"));
}

Test(refusals, a_wrong_command_line)
{
	rt_expect_refusal(rt_test_run(RT_ARGV(RT_RINGTRACE, "attach")), 2,
			  RT_ARGV("PID", "--unit"));
	rt_expect_refusal(rt_test_run(RT_ARGV(RT_RINGTRACE, "attach", "shop")), 2,
			  RT_ARGV("'shop'", "ringtrace ps"));
	/* Beyond the kernel's limit. */
	rt_expect_refusal(rt_test_run(rt_attach_command(rt_new_trace_path(), INT_MAX, NULL)), 1,
			  RT_ARGV("no such process"));
	rt_expect_refusal(
		rt_test_run(RT_ARGV(RT_RINGTRACE, "attach", "--unit", "ringtrace-test-absent")), 1,
		RT_ARGV("has no processes"));
}

Test(refusals, a_pattern_that_matches_nothing_gets_near_names)
{
	struct rt_test_process *service = start();
	expect_refused(service, RT_ARGV("--only", "aple"), RT_ARGV("--only 'aple'", "'apple'"));
	expect_refused(service, RT_ARGV("--only", "apple", "--skip", "paer"),
		       RT_ARGV("--skip 'paer'"));
	expect_refused(service, RT_ARGV("--module", "servic"),
		       RT_ARGV("--module 'servic'", "'service'"));
	rt_expect_clean_end(service, "");
}

Test(refusals, a_program_that_has_no_hooks_and_cannot_be_patched)
{
	const char *go =
		rt_copy_binary(rt_compile(&rt_hookless_toolchain, "service.c", NULL), "service");
	rt_test_output(RT_ARGV("objcopy", "--rename-section", ".comment=.go.buildinfo", go));
	expect_refused(rt_start_service(NULL, go), NULL, RT_ARGV("cannot patch", "Go"));
	expect_refused(rt_start_service(NULL, rt_compile(&rt_hookless_toolchain, "service.c",
							 RT_ARGV("-static"))),
		       NULL, RT_ARGV("static"));
}

Test(refusals, a_musl_program)
{
	const char *source = rt_test_path("echo.c"), *binary = rt_test_path("echo");
	rt_test_write_text(
		source,
		"#include <stdio.h>\nint main(void) { puts(\"ok\"); fflush(stdout); getchar(); }");
	rt_test_output(RT_ARGV("musl-gcc", source, "-o", binary));
	struct rt_test_process *service = rt_test_start(RT_ARGV(binary));
	rt_test_read_line(service);
	expect_refused(service, NULL, RT_ARGV("musl", "glibc"));
}

Test(refusals, another_profiler)
{
	const char *library =
		rt_compile(&rt_hookless_toolchain, "own_hooks.c", RT_ARGV("-shared", "-fPIC"));
	expect_refused(rt_start_service(rt_preloading(library), rt_program("service.c")), NULL,
		       RT_ARGV("another profiler", "own_hooks"));
}

Test(refusals, another_ringtrace)
{
	struct rt_test_process *service = start();
	struct rt_attached first = rt_attach(rt_test_pid(service), NULL);
	rt_tell_service(service, "work 2");
	expect_refused(service, NULL, RT_ARGV("another ringtrace"));
	rt_tell_service(service, "work 3");
	rt_expect_counts(rt_detach(first), "apple 5\n");
}

Test(refusals, a_debugger)
{
	struct rt_test_process *service = start();
	cr_assert_eq(ptrace(PTRACE_SEIZE, rt_test_pid(service), NULL, NULL), 0);
	expect_refused(service, NULL, RT_ARGV("debugger", rt_test_format("%d", gettid())));
}

Test(refusals, a_stopped_process)
{
	struct rt_test_process *service = start();
	rt_test_suspend(service);
	expect_refused(service, NULL, RT_ARGV("stopped", "kill -CONT"));
	kill(rt_test_pid(service), SIGCONT);
	rt_expect_attachable(service, rt_test_pid(service));
}

Test(refusals, a_seccomp_filter_that_our_calls_would_trip)
{
	const int calls[] = {SYS_memfd_create, SYS_socket, SYS_mprotect, SYS_tgkill};
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++) {
		struct rt_test_process *service = start();
		rt_tell_service(service, rt_test_format("forbid %d", calls[i]));
		expect_refused(service, NULL, RT_ARGV("seccomp filter"));
		rt_expect_clean_end(service, "");
	}
}

Test(refusals, a_thread_whose_signal_handler_interrupted_the_c_library)
{
	struct rt_test_process *service = start();
	rt_test_send(service, "interrupt_libc\n");
	RT_EXPECT_TEXT(rt_test_read_line(service), "waiting");
	expect_refused(service, NULL, RT_ARGV("safe point"));
	rt_tell_service(service, "");
	rt_expect_attachable(service, rt_test_pid(service));
}
