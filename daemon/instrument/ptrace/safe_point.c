#include "instrument/ptrace/safe_point.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "instrument/ptrace/filters.h"
#include "proto/clock.h"
#include "symbols/spans.h"

enum {
	RETRY_US = 200,
	RETRY_AFTER_HARM_US = 100000,
	/* Before a worse kind of thread is tried too. */
	PATIENT_ATTEMPTS = 3,
	MOST_THREADS_AN_ATTEMPT = 64,
};

/* Best first. */
enum fitness {
	/* The kernel takes its wait up exactly where it was. */
	WAITING,
	/* Its time limit starts afresh, or a SIGCHLD for it would wake another thread. */
	WAITING_FOR_EVENTS,
	RUNNING,
	/* It holds a lock, or a stop would cut its call short. */
	UNFIT,
};

enum hazard {
	/* The C library: safe only while it waits for the program. */
	SAFE_IF_WAITING,
	NEVER_SAFE,
};

struct search {
	struct rt_tracee *tracee;
	const struct rt_address_space *space;
	/* Each value is a hazard. */
	rt_spans code;
	struct rt_proc_status status;
};

static enum fitness fitness_of_call(long call, const uint64_t arguments[static 6])
{
	switch (call) {
	case SYS_futex:
		/* A condition, a semaphore or a join. Mutexes use FUTEX_WAIT. */
		return (arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ? WAITING : UNFIT;
	case SYS_recvfrom:
		return arguments[3] & MSG_WAITALL ? UNFIT : WAITING;
	case SYS_recvmsg:
		return arguments[2] & MSG_WAITALL ? UNFIT : WAITING;
	case SYS_io_uring_enter:
		return arguments[1] ? UNFIT : WAITING_FOR_EVENTS;
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
		return (int)arguments[3] < 0 ? WAITING : WAITING_FOR_EVENTS;
	case SYS_epoll_pwait2:
	case SYS_rt_sigtimedwait:
	case SYS_wait4:
	case SYS_waitid:
		return WAITING_FOR_EVENTS;
	case SYS_accept:
	case SYS_accept4:
	case SYS_clock_nanosleep:
	case SYS_nanosleep:
	case SYS_pause:
	case SYS_poll:
	case SYS_ppoll:
	case SYS_pselect6:
	case SYS_read:
	case SYS_readv:
	case SYS_restart_syscall:
	case SYS_rt_sigsuspend:
	case SYS_select:
		return WAITING;
	default:
		return UNFIT;
	}
}

/* Without stopping it. */
static enum fitness fitness_of_thread(pid_t pid, pid_t thread)
{
	const struct rt_proc_call call = rt_proc_call(pid, thread);
	if (rt_proc_stat(pid, thread).is_kernel_worker)
		return UNFIT;
	return call.is_running ? RUNNING : fitness_of_call(call.number, call.arguments);
}

/* Each attempt begins with another thread, so that one which is never safe holds nothing up. */
static struct rt_error *choose_thread(pid_t pid, unsigned attempt, pid_t *out)
{
	RT_CLEANUP(rt_vector_free) rt_numbers threads = {0};
	RT_TRY(rt_proc_list_threads(pid, &threads));
	enum fitness best = UNFIT, enough = attempt < PATIENT_ATTEMPTS ? WAITING : RUNNING;
	*out = 0;
	for (size_t i = 0;
	     i < threads.count && best > enough && (i < MOST_THREADS_AN_ATTEMPT || !*out); i++) {
		pid_t thread =
			(pid_t)threads.items[(attempt + threads.count - 1 - i % threads.count) %
					     threads.count];
		enum fitness fitness = fitness_of_thread(pid, thread);
		*out = fitness < best ? thread : *out;
		best = MIN(best, fitness);
	}
	return NULL;
}

static struct rt_error *find_hazards(struct search *search)
{
	const struct rt_mappings *mappings = &search->space->mappings;
	const struct rt_mapping *loader = rt_mappings_find(mappings, RT_LOADER_GLOB);
	const struct rt_mapping *agent = rt_mappings_find(mappings, RT_AGENT_GLOB);
	RT_VECTOR_EACH (mapping, &mappings->list) {
		if (!mapping->is_code)
			continue;
		if ((loader && mapping->base == loader->base) ||
		    (agent && mapping->base == agent->base))
			RT_TRY(rt_spans_add(&search->code, mapping->start, mapping->end,
					    NEVER_SAFE));
		/* Any allocator is a part of the C library, as far as locks go. */
		else if (strcmp(mapping->path, "[vdso]") == 0 ||
			 (mapping->base &&
			  rt_address_space_symbol(search->space, mapping, "malloc").address))
			RT_TRY(rt_spans_add(&search->code, mapping->start, mapping->end,
					    SAFE_IF_WAITING));
	}
	return NULL;
}

static struct rt_error *check_standpoint(const struct search *search,
					 const struct rt_standpoint *point)
{
	const struct rt_span *hazard = rt_spans_find(&search->code, point->address);
	bool waits = fitness_of_call(point->call, point->arguments) < RUNNING;
	uintptr_t interrupted =
		rt_tracee_interrupted_address(search->tracee, search->status.caught_signals);
	if ((hazard && (hazard->value == NEVER_SAFE || !waits)) ||
	    rt_spans_find(&search->code, interrupted))
		return rt_error_coded(
			EAGAIN, "its threads stay in the C library, where they may hold locks");
	return rt_tracee_loader_is_busy(search->tracee)
		       ? rt_error_coded(EAGAIN, "it is loading a library")
		       : NULL;
}

static struct rt_error *try_once(const struct search *search, unsigned attempt, bool *did_harm)
{
	if (rt_address_space_is_gone(search->space))
		return rt_address_space_gone();
	pid_t thread;
	RT_TRY(choose_thread(search->space->pid, attempt, &thread));
	if (!thread)
		return rt_error_coded(
			EAGAIN,
			"its threads are all stopped, or in calls that must not be disturbed");
	struct rt_standpoint point;
	RT_TRY(rt_tracee_stop(search->tracee, thread, &point));
	*did_harm = point.was_cut_short;
	struct rt_error *err = check_standpoint(search, &point) ?: rt_filters_check_stopped(thread, &search->status) ?: rt_tracee_borrow(search->tracee);
	if (err)
		rt_tracee_release(search->tracee);
	return err;
}

static void end_search(struct search *search)
{
	rt_vector_free(&search->code);
}

struct rt_error *rt_reach_safe_point(struct rt_tracee *tracee, const struct rt_address_space *space,
				     uint64_t deadline_ns)
{
	RT_CLEANUP(end_search) struct search search = {.tracee = tracee, .space = space};
	RT_TRY(rt_proc_status(space->pid, &search.status));
	RT_TRY(rt_filters_check_threads(space->pid, &search.status));
	RT_TRY(find_hazards(&search));
	for (unsigned attempt = 0;; attempt++) {
		bool did_harm = false;
		struct rt_error *err = try_once(&search, attempt, &did_harm);
		int code = err ? rt_error_code(err) : 0;
		/* EPERM: also for a thread that is ending, or that an earlier guardian still has.
		 */
		if (code != EAGAIN && code != EPERM)
			return err;
		if (rt_clock_ns(CLOCK_MONOTONIC) > deadline_ns)
			return code == EPERM
				       ? err
				       : rt_error_advise(
						 rt_error_wrap(err,
							       "no thread came to a safe point"),
						 "try again later");
		rt_error_free(err);
		usleep(did_harm ? RETRY_AFTER_HARM_US : RETRY_US);
	}
}
