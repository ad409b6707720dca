/* Attaching to a .NET program that the test has started, usually Resident.cs. */
#pragma once

#include "e2e/dotnet/programs.h"

/* A copy of Resident.dll in the scratch directory, with Hello.dll beside it. */
const char *rt_resident(int version);

/* Starts `command`, which runs Resident.dll, and waits until that takes orders. */
struct rt_test_process *rt_start_resident_by(const char *const *command);
struct rt_test_process *rt_start_resident(int version);

/* Has it call this method of Orders, and returns the result. */
const char *rt_order(struct rt_test_process *resident, const char *method);

/* It must end well, and have said nothing on stderr. */
void rt_end_resident(struct rt_test_process *resident);

struct rt_attached {
	const char *trace;
	struct rt_test_process *ringtrace;
};

const char *const *rt_attach_command_for(pid_t pid, const char *trace, const char *const *options);

/* Returns once ringtrace says that it is recording. `options` may be NULL. */
struct rt_attached rt_attach_to(pid_t pid, const char *const *options);

/* By Ctrl-C, which must succeed. Returns the trace. */
const char *rt_detach_from(struct rt_attached attached);
