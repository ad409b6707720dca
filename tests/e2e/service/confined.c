/* A collector has its descriptors, and no way to another file or process. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/service/recorded.h"
#include "serve/recordings/collector/confinement.h"
#include "support/files.h"
#include "trace/write/output.h"

enum {
	GRANTED_BYTES = 4096
};

static bool is_denied(long result)
{
	return result < 0 && errno == EPERM;
}

/* Gives the number of the first check that fails. */
static int try_to_leave(const char *own_file)
{
	int file = open(own_file, O_WRONLY | O_CREAT, 0600);
	pid_t test = getppid();
	signal(SIGXFSZ, SIG_IGN);
	struct rt_output *output;
	if (rt_output_new(&output) || rt_give_up_rights(GRANTED_BYTES) ||
	    rt_confine(rt_output_uring_fd(output)))
		return 1;
	struct rt_write within = {file, (const uint8_t *)"x", 1, .offset = GRANTED_BYTES - 1};
	struct rt_write beyond = {file, (const uint8_t *)"x", 1, .offset = GRANTED_BYTES};
	rt_output_start(output, &within);
	rt_output_start(output, &beyond);
	const bool checks[] = {
		rt_output_await(output, &within) == 0,
		rt_output_await(output, &beyond) == EFBIG,
		is_denied(open(own_file, O_RDONLY)),
		is_denied(unlink(own_file)),
		is_denied(socket(AF_UNIX, SOCK_STREAM, 0)),
		is_denied(kill(test, 0)),
		is_denied(execl("/bin/false", "false", NULL)),
		is_denied(syscall(SYS_io_uring_setup, 1, NULL)),
		is_denied(syscall(SYS_io_uring_enter, file, 0, 0, 0, NULL, 0)),
		is_denied(close(rt_output_uring_fd(output))),
	};
	for (size_t i = 0; i < sizeof(checks); i++) {
		if (!checks[i])
			return 2 + (int)i;
	}
	return 0;
}

Test(confined, only_granted_writes_pass_the_filter)
{
	const char *own_file = rt_test_path("granted");
	pid_t child = fork();
	if (child == 0)
		_exit(try_to_leave(own_file));
	int status;
	cr_assert(waitpid(child, &status, 0) == child);
	cr_expect_eq(status, 0, "check %d failed", WEXITSTATUS(status));
}

Test(confined, every_thread_of_a_running_collector_is_under_it)
{
	struct rt_test_daemon *daemon =
		rt_daemon_start(RT_SHORT_GRACE "segment_size = 8M\nquota = 128M\n");
	struct rt_test_process *build = rt_start_waiting(
		rt_daemon_record_command(NULL, RT_ARGV(rt_program("lives.c"), "serves", "1")));
	pid_t collector = rt_collector_pid(daemon, rt_await_trace(0));
	RT_EXPECT_TEXT(rt_test_shell("cat /proc/%d/task/*/status | "
				     "grep -E '^(CapEff|NoNewPrivs|Seccomp):' | sort -u",
				     collector)
			       .out,
		       "CapEff:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2\n");
	RT_EXPECT_TEXT(
		rt_test_shell("awk '/Max file size/ { print $5 }' /proc/%d/limits", collector).out,
		rt_test_format("%d\n", (8 + 128 / 4) << 20));
	rt_test_finish(build);
}
