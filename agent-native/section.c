#include "agent-native/section.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

#include "agent-native/callers.h"
#include "agent-native/work_stacks.h"

#define SIGNAL_BIT(signal) ((uint64_t)1 << ((signal) - 1))

/*
 * With this glibc has every thread change its ids, and holds a lock of dlopen's meanwhile. A hook
 * needs no such lock, and must not let it in: it may have come from the signal stack, which the
 * kernel would take to be free.
 */
enum {
	SIGSETXID = 33
};

/* A fault kills the process if its signal is blocked, whatever handler the program has. */
static const uint64_t all_but_faults =
	~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |
	  SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS));

/* If the stack is to overflow, let it be now, while the program's handler can still be traced. */
static __attribute__((noinline)) void touch_stack(void)
{
	volatile char deepest[1024];
	deepest[0] = 0;
	(void)deepest[0];
}

static inline void hold_signals(struct rt_section *section, const uint64_t *signals)
{
	section->saved_errno = errno;
	rt_system_call(SYS_rt_sigprocmask,
		       (const long[6]){SIG_BLOCK, (long)signals, (long)&section->signal_mask,
				       sizeof(uint64_t)});
}

static inline void let_signals_in(const struct rt_section *section)
{
	/* Before the signals: a handler that was held back may leave by longjmp. */
	errno = section->saved_errno;
	/* Past the gate, which may by now know of a filter that is about to be installed. */
	rt_system_call(SYS_rt_sigprocmask, (const long[6]){SIG_SETMASK, (long)&section->signal_mask,
							   0, sizeof(uint64_t)});
}

static struct rt_process *stop_hooks(void)
{
	rt_local.activity = RT_IN_AGENT;
	rt_local.active = NULL;
	struct rt_process *counted_in = rt_agent.process;
	if (counted_in)
		counted_in->sections++;
	return counted_in;
}

static void resume_hooks(struct rt_process *counted_in)
{
	struct rt_thread *own = rt_local.own;
	bool writes = own && own->slot && !own->dropping && !rt_local.vfork_parent_tid &&
		      !rt_callers_are_due(own) && rt_phase() == RT_RECORDING;
	rt_local.active = writes ? own : NULL;
	rt_local.activity = RT_IN_PROGRAM;
	if (counted_in)
		counted_in->sections--;
}

void rt_section_enter(struct rt_section *section)
{
	touch_stack();
	hold_signals(section, &(uint64_t){all_but_faults & ~SIGNAL_BIT(SIGSETXID)});
	section->counted_in = stop_hooks();
}

void rt_section_leave(const struct rt_section *section)
{
	resume_hooks(section->counted_in);
	let_signals_in(section);
}

struct errand {
	rt_work *work;
	void *context;
};

/* Hooks stop only here, so the handler of an overflow on the way is still traced. */
static void work_without_hooks(void *context)
{
	const struct errand *errand = context;
	struct rt_process *counted_in = stop_hooks();
	errand->work(errand->context);
	resume_hooks(counted_in);
}

void rt_section_run(rt_work *work, void *context)
{
	struct rt_section section;
	hold_signals(&section, &all_but_faults);
	const int stack = rt_work_stack_take();
	rt_call_on_stack(&(struct errand){work, context}, work_without_hooks,
			 rt_work_stack_top(stack));
	rt_work_stack_give_back(stack);
	let_signals_in(&section);
}
