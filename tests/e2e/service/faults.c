/* Linked into a copy of ringtraced with --wrap, to fail one allocation or system call. */
#include "e2e/service/faults.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "serve/recordings/collector/child.h"

static struct rt_faults *faults;
static atomic_long *countdown;

static void count_crash(int number)
{
	(void)number;
	faults->crashes++;
	_exit(EXIT_FAILURE);
}

__attribute__((constructor)) static void map_faults(int argc, char **argv)
{
	int fd = open(getenv(RT_FAULTS_VARIABLE) ?: "", O_RDWR);
	faults = mmap(NULL, sizeof(*faults), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	bool is_collector = argc > 1 && strcmp(argv[1], "--" RT_COLLECTOR_OPTION) == 0;
	countdown = is_collector ? &faults->collector_countdown : &faults->daemon_countdown;
	signal(SIGSEGV, count_crash);
	signal(SIGABRT, count_crash);
}

static bool is_due(const char *call, int code)
{
	if (!countdown || --*countdown != 0)
		return false;
	snprintf(faults->failed_call, sizeof(faults->failed_call), "%s", call);
	errno = code;
	return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)
 */
/* None of these has more than six arguments, and each fits a register. meson.build lists them. */
#define WRAP(call, failure, code)                                                       \
	long __real_##call(long, long, long, long, long, long);                         \
	long __wrap_##call(long a, long b, long c, long d, long e, long f);             \
	long __wrap_##call(long a, long b, long c, long d, long e, long f)              \
	{                                                                               \
		return is_due(#call, code) ? failure : __real_##call(a, b, c, d, e, f); \
	}
#define ALLOCATION(call) WRAP(call, 0, ENOMEM)
#define SYSTEM_CALL(call) WRAP(call, -1, EIO)
#define GIVES_ERRNO(call) WRAP(call, EAGAIN, EAGAIN)

RT_WRAPPERS
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)
 */
