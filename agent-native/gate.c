#include "agent-native/gate.h"

#include <errno.h>
#include <string.h>

#include "agent-native/arch/arch.h"
#include "proto/seccomp.h"

/* As many as the kernel takes for one thread. A filter is kept as its length, and then its code. */
enum {
	MOST_INSTRUCTIONS = 1 << 15
};
static struct sock_filter filters[MOST_INSTRUCTIONS];
static _Atomic uint32_t filters_size;
static _Atomic bool is_closed;

/* Not inlined, so that a program without filters needs no room for it on a stack that may be small.
 */
static __attribute__((noinline)) bool filters_allow(uint32_t size, long number,
						    const long arguments[static 6])
{
	struct seccomp_data call = {.nr = (int)number, .arch = RT_AUDIT_ARCH};
	memcpy(call.args, arguments, sizeof(call.args));
	for (uint32_t at = 0; at < size; at += 1 + filters[at].k) {
		if (!rt_filter_allows(&filters[at + 1], filters[at].k, &call))
			return false;
	}
	return true;
}

bool rt_gate_allows(long number, const long arguments[static 6])
{
	/* Acquire: the size is stored after the filter. */
	uint32_t size = atomic_load_explicit(&filters_size, memory_order_acquire);
	return !is_closed && (!size || filters_allow(size, number, arguments));
}

void rt_gate_close(void)
{
	is_closed = true;
}

bool rt_gate_add_filter(const struct sock_fprog *filter)
{
	uint32_t size = filters_size;
	/* Each thread of a program may install the same one. */
	for (uint32_t at = 0; at < size; at += 1 + filters[at].k) {
		if (filters[at].k == filter->len &&
		    !memcmp(&filters[at + 1], filter->filter, filter->len * sizeof(filters[0])))
			return true;
	}
	if (size + 1 + filter->len > MOST_INSTRUCTIONS)
		return false;
	filters[size].k = filter->len;
	memcpy(&filters[size + 1], filter->filter, filter->len * sizeof(filters[0]));
	atomic_store_explicit(&filters_size, size + 1 + filter->len, memory_order_release);
	return true;
}

long rt_result_or_errno(long result)
{
	enum {
		MOST_ERRNO = 4095
	};
	if (result >= 0 || result < -MOST_ERRNO)
		return result;
	errno = (int)-result;
	return -1;
}

long rt_gate_call(long number, const long arguments[static 6])
{
	return rt_result_or_errno(
		rt_gate_allows(number, arguments) ? rt_system_call(number, arguments) : -EPERM);
}
