#include "agent-native/peeking.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/uio.h>

#include "agent-native/gate.h"
#include "agent-native/managed/managed.h"
#include "agent-native/own_filters.h"
#include "agent-native/remarks.h"
#include "agent-native/settings.h"
#include "agent-native/state.h"
#include "proto/own_calls.h"
#include "proto/seccomp.h"

#define CAUSE                                                                                     \
	": the program has a seccomp filter, or code to install one, that is not known to allow " \
	"process_vm_readv"

enum {
	SMALLEST_PAGE_BYTES = 4096
};

/* A child of fork keeps the verdict: the gate knows of the filters that have come since. */
static _Atomic bool may_peek;
static _Atomic bool has_complained;

static bool has_only_vetted_filters(void)
{
	static char status[RT_MOST_STATUS_BYTES];
	int fd = (int)RT_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	long size = RT_SYSCALL(SYS_read, fd, status, sizeof(status) - 1);
	RT_SYSCALL(SYS_close, fd);
	status[MAX(size, 0)] = '\0';
	uint32_t count = rt_filter_count(status);
	return !count || count == rt_settings.vetted_filters;
}

void rt_peeking_begin(void)
{
	has_complained = false;
	may_peek = has_only_vetted_filters();
}

void rt_peeking_examine(const ElfW(Ehdr) * module, uintptr_t bias)
{
	if (memcmp(module->e_ident, ELFMAG, SELFMAG) != 0)
		return;
	const ElfW(Phdr) *segments = (const void *)((const char *)module + module->e_phoff);
	if (rt_own_calls_of(segments, module->e_phnum, bias) & RT_OWN_SECCOMP)
		may_peek = false;
}

static bool peek(uintptr_t address, void *out, size_t size, const char *complaint)
{
	const struct iovec to = {out, size}, from = {(void *)address, size};
	int saved_errno = errno;
	/* By the thread's id, as the process's stops working when its first thread ends. */
	long thread = rt_local.active ? rt_local.active->tid : RT_SYSCALL(SYS_gettid);
	long done = may_peek ? RT_SYSCALL(SYS_process_vm_readv, thread, &to, 1, &from, 1) : -1;
	if (done < 0 && (!may_peek || errno != EFAULT))
		rt_notice_once(&has_complained, complaint);
	errno = saved_errno;
	return done == (long)size;
}

void rt_managed_expect_peeks(void)
{
	if (!rt_settings.takes_values)
		rt_peeking_begin();
}

bool rt_managed_peek(uintptr_t address, void *out, size_t size)
{
	return peek(address, out, size, "--jit does not name the targets of calls" CAUSE);
}

/* A page at a time, so that none is touched beyond the string's last. */
uint32_t rt_peek_text(uintptr_t address, char out[static RT_MAX_TEXT_UNITS + 1])
{
	if (!address)
		return rt_text_head(RT_TEXT_NULL, 0);
	uint32_t length = 0;
	while (length <= RT_MAX_TEXT_UNITS) {
		uint32_t end =
			length + SMALLEST_PAGE_BYTES - ((address + length) % SMALLEST_PAGE_BYTES);
		end = MIN(end, RT_MAX_TEXT_UNITS + 1);
		if (!peek(address + length, out + length, end - length,
			  "--args shows strings by their address only" CAUSE))
			return rt_text_head(length ? RT_TEXT_CUT : RT_TEXT_UNREADABLE, length);
		/* Not strnlen: the program may have its own, with hooks. */
		for (; length < end; length++) {
			if (!((volatile char *)out)[length])
				return rt_text_head(RT_TEXT_WHOLE, length);
		}
	}
	return rt_text_head(RT_TEXT_CUT, RT_MAX_TEXT_UNITS);
}
