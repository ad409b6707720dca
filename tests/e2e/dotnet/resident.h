/* Resident.cs, a program that takes orders while it is attached to. */
#pragma once

#include "e2e/attach/attaching.h"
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
