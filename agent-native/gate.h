/*
 * The agent's one way to the kernel. The C library's functions may be cancellation points or be
 * replaced by the program, and a seccomp filter may kill the program for a call that it never made.
 */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <sys/syscall.h>

/* From what the kernel gave, to what syscall() would. */
long rt_result_or_errno(long result);

long rt_gate_call(long number, const long arguments[static 6]);

#define RT_SIX_LONGS(a, b, c, d, e, f, ...) \
	(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)

/* As syscall(), but it fails with EPERM where a filter would do worse than fail it. */
#define RT_SYSCALL(number, ...) \
	rt_gate_call(number,    \
		     (const long[]){RT_SIX_LONGS(__VA_ARGS__ __VA_OPT__(, ) 0, 0, 0, 0, 0, 0, 0)})

/* Under the lock. Copies a filter that the program is installing. False if there is no room. */
bool rt_gate_add_filter(const struct sock_fprog *filter);

/* For good, and without the lock: no call goes through. */
void rt_gate_close(void);

/* Whether every filter lets this call go through. */
bool rt_gate_allows(long number, const long arguments[static 6]);
