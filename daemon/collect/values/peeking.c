#include "collect/values/peeking.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/kernel_file.h"
#include "proto/seccomp.h"

static unsigned count_filters(void)
{
	char status[RT_MOST_STATUS_BYTES];
	return rt_read_kernel_file(status, sizeof(status), "/proc/self/status")
		       ? rt_filter_count(status)
		       : 0;
}

/* Only root can read a filter, so a child finds out by risking its life. */
static bool child_survives(void)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return false;
	RT_CLEANUP(rt_close_fd) int answer = ends[0];
	char byte = 0;
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0L);
		const struct iovec place = {&byte, 1};
		_exit(process_vm_readv(getpid(), &place, 1, &place, 1, 0) != 1 ||
		      write(ends[1], &byte, 1) != 1);
	}
	close(ends[1]);
	bool has_answered = read(answer, &byte, 1) == 1;
	if (child > 0)
		waitpid(child, NULL, 0);
	return has_answered;
}

unsigned rt_count_vetted_filters(void)
{
	unsigned count = count_filters();
	return count && count != RT_UNKNOWN_FILTERS && child_survives() ? count : 0;
}
