#include "collect/roster/life.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <time.h>

void rt_life_sample(struct rt_life *life, pid_t pid, int pidfd)
{
	clockid_t clock;
	struct timespec used;
	if (pidfd < 0 || clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
		return;
	/* The number may have gone to another process, unless ours is still there. */
	if (pidfd_send_signal(pidfd, 0, NULL, 0) < 0 && errno != EPERM)
		return;
	life->last.cpu_ns = (uint64_t)used.tv_sec * 1000000000 + used.tv_nsec;
	life->cpu_time = RT__CPU_TIME__CPU_SAMPLED;
}

void rt_life_end(struct rt_life *life, const struct rt_ring_header *ring, Rt__EndCause cause,
		 struct rt_usage seen)
{
	uint32_t parting = ring->parting;
	if (parting == RT_PARTING_EXIT || parting == RT_PARTING_EXEC) {
		cause = parting == RT_PARTING_EXEC ? RT__END_CAUSE__END_EXEC
						   : RT__END_CAUSE__END_EXITED;
		struct rt_usage noted = *(const volatile struct rt_usage *)&ring->parted;
		seen = (struct rt_usage){MIN(noted.monotonic_ns ?: UINT64_MAX, seen.monotonic_ns),
					 noted.cpu_ns};
	}
	life->has_ended = true;
	life->has_died = cause == RT__END_CAUSE__END_EXITED && !parting;
	life->cause = cause;
	life->last.monotonic_ns = MAX(seen.monotonic_ns, life->start_ns);
	if (seen.cpu_ns) {
		life->last.cpu_ns = seen.cpu_ns;
		life->cpu_time = RT__CPU_TIME__CPU_EXACT;
	}
}

void rt_life_describe(const struct rt_life *life, Rt__Row *row)
{
	row->start_ns = life->start_ns;
	row->end_ns = life->has_ended ? life->last.monotonic_ns : 0;
	row->cause = life->cause;
	row->has_died = life->has_died;
	row->cpu_time = life->cpu_time;
	row->cpu_ns = life->last.cpu_ns - MIN(life->inherited_cpu_ns, life->last.cpu_ns);
}
