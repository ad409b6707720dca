#include "agent-native/own_stack.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "agent-native/gate.h"
#include "agent-native/state.h"
#include "proto/ring.h"

enum {
	/* The kernel keeps at least this much clear below the first thread's stack. */
	MOST_FIRST_STACK_BYTES = 128 << 20,
	LEAST_STACK_BYTES = 16 << 10,
	LEAST_DESCRIPTOR_BYTES = 1792,
	MOST_DESCRIPTOR_TO_TOP_BYTES = 64 << 10,
};

/* glibc puts a thread's descriptor at the top of its stack, and in it that stack's base and size.
 */
static uint64_t stack_in_descriptor(void)
{
	uintptr_t self = pthread_self();
	const uintptr_t *words = (const uintptr_t *)self;
	for (size_t i = 0; i + 1 < LEAST_DESCRIPTOR_BYTES / sizeof(*words); i++) {
		uintptr_t base = words[i], size = words[i + 1];
		if (base && base < self && size >= LEAST_STACK_BYTES && size < base &&
		    base + size - self < MOST_DESCRIPTOR_TO_TOP_BYTES)
			return rt_stack_payload(base, size);
	}
	return 0;
}

uint64_t rt_own_stack(bool is_first_thread)
{
	/* A child of fork is the first thread of its process, on whatever stack it was forked. */
	uint64_t stack = stack_in_descriptor();
	struct rlimit limit;
	if (stack || !is_first_thread ||
	    RT_SYSCALL(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit) < 0)
		return stack;
	size_t size = MIN(MAX(limit.rlim_cur, rt_agent.first_stack_bytes), MOST_FIRST_STACK_BYTES);
	return rt_stack_payload(getauxval(AT_RANDOM) - size, size);
}
