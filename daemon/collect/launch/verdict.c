#include "collect/launch/verdict.h"

#include <errno.h>
#include <sys/param.h>

#include "base/units.h"

static const char *way_out_of(int failure)
{
	if (failure == EMFILE)
		return "raise the limit on descriptors (ulimit -n)";
	if (failure == EFBIG)
		return "raise the limit on file size (ulimit -f), or under ringtraced choose fewer "
		       "functions or have 'quota' raised";
	return "free some space, or record elsewhere with -o";
}

struct rt_error *rt_recording_verdict(const struct rt_collector_status *status)
{
	const struct rt_written_totals *written = &status->written;
	if (written->failure)
		return rt_error_advise(
			rt_error_system(written->failure, "cannot write the whole trace"),
			"%s events were lost; %s", rt_format_count(written->lost_events).text,
			way_out_of(written->failure));
	if (status->watches_jit && !status->profiled && !status->refused && !status->unprofiled)
		return rt_error_new("no .NET runtime started, so --jit had nothing to record; "
				    "leave it out for a native program");
	if (written->events || written->lost_events || written->expired_events ||
	    written->compilations || status->refused || status->unprofiled)
		return NULL;
	if (status->watches_jit)
		return rt_error_new(
			"the JIT compiled nothing during the recording; to see code that "
			"is warm already, start the program with 'ringtrace record --jit'");
	if (!status->processes)
		return rt_error_new(
			"no calls were recorded: the agent was not loaded, as happens in a "
			"static, musl or setuid program, a 32-bit one, one with an older glibc, or "
			"one with too few descriptors left; link it dynamically with glibc, or "
			"build it with $(ringtrace cflags)");
	if (status->profiled && !status->ended_with_hooks)
		return rt_error_new(
			"no calls were recorded: no chosen .NET method ran; by default only the "
			"application's own assemblies are chosen, and --module adds others; "
			"'ringtrace info' lists what could not be traced");
	if (!status->ended_with_hooks)
		return rt_error_new(
			"no calls were recorded: the program has no hooks, and was not "
			"patched, as happens with --daemon, --no-auto-patch, a shell, make and the "
			"like; name what to patch with --module, or compile it with "
			"$(ringtrace cflags), or with -finstrument-functions");
	return rt_error_new("no calls were recorded: none of the chosen functions that have hooks "
			    "or are patched ran; the program was idle, or else choose others, or "
			    "compile more of it "
			    "with $(ringtrace cflags)");
}

bool rt_recording_has_only_processes(const struct rt_collector_status *status)
{
	return status->processes > 1 && !status->ended_with_hooks && !status->profiled &&
	       !status->unprofiled && !status->refused && !status->watches_jit &&
	       !status->written.failure;
}

static uint64_t forks_missed(const struct rt_collector_status *status)
{
	return status->forks_begun - MIN(status->forks_greeted, status->forks_begun);
}

struct rt_error *rt_missing_forks(const struct rt_collector_status *status)
{
	if (!forks_missed(status))
		return NULL;
	return rt_error_new("some forked processes (%s) could not reach the collector, and are not "
			    "traced; each needs two free descriptors, the collector's network "
			    "namespace, and a place in its queue, which hundreds at once can fill",
			    rt_format_count(forks_missed(status)).text);
}

struct rt_error *rt_missing_processes(const struct rt_collector_status *status)
{
	const uint64_t others = status->refused + status->execs_missed;
	const uint64_t count = others + forks_missed(status);
	return others && count > 1 ? rt_error_new("in all, %s processes are not traced",
						  rt_format_count(count).text)
				   : NULL;
}
