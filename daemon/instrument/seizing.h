/* Seizing one more thread of a process, while others of it are held. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* PTRACE_SEIZE. Meanwhile it reaps any child or tracee of the caller's that has died. */
bool rt_seize_another(pid_t thread);
