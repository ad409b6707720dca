/*
 * Preloaded into ringtrace, to have something happen at its worst moment. Each variable asks for
 * one:
 *
 *   STARVE=PID   signals that process as all threads are about to be stopped
 *   SWAP=PID,ADDRESS   signals it before a write to the page there, and lets it unload the library
 *   MOVE=PID     signals it when its switches are recorded on the first CPU alone, and lets it move
 *   TEAR=FILE    removes that file, and kills the guardian two bytes into the first patch
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum {
	SEIZE = 0x4206
};

static bool has_seized_all;

static void wake_rival(pid_t rival)
{
	cpu_set_t its, ours;
	sched_getaffinity(rival, sizeof(its), &its);
	sched_getaffinity(0, sizeof(ours), &ours);
	CPU_XOR(&ours, &ours, &its);
	sched_setaffinity(0, sizeof(ours), &ours);
	kill(rival, SIGUSR1);
}

long ptrace(int request, pid_t thread, void *address, void *data)
{
	/* Borrowing one thread takes options. */
	if (request == SEIZE && !data && !has_seized_all) {
		has_seized_all = true;
		if (getenv("STARVE"))
			wake_rival(atoi(getenv("STARVE")));
	}
	return NEXT(ptrace)(request, thread, address, data);
}

static bool is_held_or_done(pid_t pid)
{
	char path[64], text[256] = "";
	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	int fd = open(path, O_RDONLY);
	bool is_gone = read(fd, text, sizeof(text) - 1) < 0;
	close(fd);
	return is_gone || strstr(text, ") t ") || strstr(text, "(done)");
}

static void let_act(pid_t pid)
{
	kill(pid, SIGUSR1);
	while (!is_held_or_done(pid))
		continue;
}

long syscall(long number, ...)
{
	long a[6];
	va_list rest;
	va_start(rest, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(rest, long);
	va_end(rest);
	if (number == SYS_perf_event_open && getenv("MOVE") && (int)a[1] == atoi(getenv("MOVE")) &&
	    (int)a[2] == 1)
		let_act((pid_t)a[1]);
	return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static void swap_if_due(char *order, size_t size, off_t offset)
{
	pid_t pid = (pid_t)strtol(order, &order, 10);
	off_t page = strtol(order + 1, NULL, 16);
	if (offset < page + 4096 && offset + (off_t)size > page)
		let_act(pid);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off_t offset)
{
	if (getenv("SWAP"))
		swap_if_due(getenv("SWAP"), size, offset);
	if (getenv("TEAR") && has_seized_all && !access(getenv("TEAR"), F_OK) &&
	    !unlink(getenv("TEAR"))) {
		NEXT(pwrite64)(fd, bytes, 2, offset);
		raise(SIGKILL);
	}
	return NEXT(pwrite64)(fd, bytes, size, offset);
}
