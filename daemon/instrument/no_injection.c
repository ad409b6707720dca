/* For a processor on which ringtrace cannot make another process's thread call a function. */
#include "instrument/patch/halt.h"
#include "instrument/ptrace/injection.h"
#include "instrument/ptrace/snapshot.h"

static struct rt_error *refusal(void)
{
	return rt_error_new("attaching to native code needs x86-64; use `ringtrace record`");
}

struct rt_error *rt_inject_attach(struct rt_address_space *space,
				  const struct rt_agent_settings *settings)
{
	(void)space, (void)settings;
	return refusal();
}

struct rt_error *rt_inject_detach(struct rt_address_space *space, uint64_t ticket)
{
	(void)space, (void)ticket;
	return refusal();
}

struct rt_error *rt_inject_call(const struct rt_address_space *space, const char *function,
				const uint64_t numbers[static 3])
{
	(void)space, (void)function, (void)numbers;
	return refusal();
}

struct rt_error *rt_halt(const struct rt_address_space *space, const struct rt_halt_job *job)
{
	(void)space, (void)job;
	return refusal();
}

struct rt_error *rt_snapshot_take(const struct rt_target *target, rt_snapshot *threads)
{
	(void)target, (void)threads;
	return rt_error_new("reading another process's stacks needs x86-64");
}
