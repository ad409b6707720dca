#include "instrument/ptrace/x86_64_hold.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "instrument/ptrace/x86_64_frame.h"
#include "proto/clock.h"

enum {
	/* To be woken by each stop would cost more, and to look sooner would keep them from a CPU.
	 */
	RECHECK_US = 50,
	RECHECK_US_A_THREAD = 4,
	STARVED_ROUND_NS = 200000,
};
static const uint64_t most_starved_ns = 10000000000;

/* Leaves stops to whoever waits for them. */
static void reap_dead(int signal)
{
	(void)signal;
	int saved = errno;
	siginfo_t event = {0};
	while (waitid(P_ALL, 0, &event, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
	       event.si_pid && event.si_code != CLD_TRAPPED && event.si_code != CLD_STOPPED) {
		waitpid(event.si_pid, NULL, WNOHANG | __WALL);
		event.si_pid = 0;
	}
	errno = saved;
}

static enum rt_hold_state seize(pid_t pid, struct rt_held_thread *thread)
{
	const struct rt_proc_stat stat = rt_proc_stat(pid, thread->id);
	thread->was_running = stat.state == 'R';
	if (stat.is_kernel_worker)
		return RT_HOLD_KERNEL_WORKER;
	if (ptrace(PTRACE_SEIZE, thread->id, 0, 0) == 0)
		return RT_HOLD_SEIZED;
	return strchr("ZX", rt_proc_stat(pid, thread->id).state) ? RT_HOLD_GONE : RT_HOLD_DENIED;
}

/*
 * Seizing waits for an exec that is under way, and that waits until we have reaped the threads
 * that it has killed. So a handler reaps them, and the kernel then starts the seizing again.
 */
void rt_hold_seize(struct rt_hold *hold)
{
	struct sigaction before;
	sigset_t child;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap_dead, .sa_flags = SA_RESTART},
		  &before);
	pthread_sigmask(SIG_UNBLOCK, &child, NULL);
	/* One that died since the last call has sent its signal already. */
	reap_dead(SIGCHLD);
	RT_VECTOR_EACH (thread, &hold->threads) {
		if (thread->state == RT_HOLD_UNTRIED)
			thread->state = seize(hold->pid, thread);
	}
	pthread_sigmask(SIG_BLOCK, &child, NULL);
	sigaction(SIGCHLD, &before, NULL);
}

void rt_hold_interrupt(struct rt_hold *hold, bool running)
{
	RT_VECTOR_EACH (thread, &hold->threads) {
		if (thread->state != RT_HOLD_SEIZED || thread->was_running != running)
			continue;
		ptrace(PTRACE_INTERRUPT, thread->id, 0, 0);
		thread->state = RT_HOLD_STOPPING;
	}
}

/* By its id, or the kernel would look through them all for each. */
static void look_for_stop(const struct rt_hold *hold, struct rt_held_thread *thread)
{
	int status = 0;
	if (!waitpid(thread->id, &status, __WALL | WNOHANG))
		return;
	bool is_event = status >> 16;
	if (!WIFSTOPPED(status) ||
	    !rt_read_registers(thread->id, is_event && WSTOPSIG(status) != SIGTRAP,
			       &thread->registers)) {
		thread->state = RT_HOLD_GONE;
		return;
	}
	thread->state = RT_HOLD_STOPPED;
	thread->signal = is_event ? 0 : WSTOPSIG(status);
	if (hold->stopped)
		hold->stopped(hold->context, thread);
}

bool rt_hold_await(struct rt_hold *hold, uint64_t deadline_ns)
{
	for (;;) {
		const bool is_late = rt_clock_ns(CLOCK_MONOTONIC) >= deadline_ns;
		unsigned awaited = 0;
		RT_VECTOR_EACH (thread, &hold->threads) {
			if (thread->state == RT_HOLD_STOPPING)
				look_for_stop(hold, thread);
			awaited += thread->state == RT_HOLD_STOPPING;
		}
		if (!awaited || is_late)
			return !awaited;
		usleep(RECHECK_US + (awaited * RECHECK_US_A_THREAD));
	}
}

void rt_hold_release(struct rt_held_thread *thread)
{
	if (thread->state != RT_HOLD_STOPPED)
		return;
	ptrace(PTRACE_DETACH, thread->id, 0, (uintptr_t)thread->signal);
	thread->state = RT_HOLD_RELEASED;
}

static void release_stopped(struct rt_hold *hold)
{
	RT_VECTOR_EACH (thread, &hold->threads) {
		if (thread->was_running)
			rt_hold_release(thread);
	}
	RT_VECTOR_EACH (thread, &hold->threads)
		rt_hold_release(thread);
}

static bool has_one_about_to_stop(const struct rt_hold *hold)
{
	RT_VECTOR_EACH (thread, &hold->threads) {
		if (thread->state == RT_HOLD_STOPPING &&
		    strchr("Rt", rt_proc_stat(hold->pid, thread->id).state))
			return true;
	}
	return false;
}

/* One that only lacks a CPU has had its wait broken into, and would be left with the EINTR. */
static void release_all(struct rt_hold *hold)
{
	release_stopped(hold);
	const uint64_t deadline_ns = rt_clock_ns(CLOCK_MONOTONIC) + most_starved_ns;
	while (has_one_about_to_stop(hold) && rt_clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		rt_hold_await(hold, rt_clock_ns(CLOCK_MONOTONIC) + STARVED_ROUND_NS);
		release_stopped(hold);
	}
}

struct tracing {
	struct rt_hold *hold;
	struct rt_error *(*work)(void *);
};

static void *trace(void *argument)
{
	const struct tracing *tracing = argument;
	struct rt_error *err = tracing->work(tracing->hold->context);
	release_all(tracing->hold);
	return err;
}

struct rt_error *rt_hold_run(struct rt_hold *hold, struct rt_error *(*work)(void *))
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	/* Only its tracer's end lets go of a thread that has never stopped. */
	pthread_t tracer;
	struct tracing tracing = {hold, work};
	void *outcome = NULL;
	int failure = pthread_create(&tracer, NULL, trace, &tracing);
	if (!failure)
		pthread_join(tracer, &outcome);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return failure ? rt_error_system(failure, "cannot start a thread") : outcome;
}
