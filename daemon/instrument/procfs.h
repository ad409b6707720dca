/* What /proc says of a process. An error's code is ESRCH if the process has gone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vector.h"

/* `name` is within the process's directory. Gives -1 and sets errno on failure. */
int rt_proc_open(pid_t pid, const char *name, int flags);

/* The whole file, and a NUL after it. The caller frees *text. `size` may be NULL. */
RT_MUST_CHECK struct rt_error *rt_proc_read(pid_t pid, const char *name, char **text, size_t *size);

/* Appends the numbers that name a folder's entries: processes, or threads. */
RT_MUST_CHECK struct rt_error *rt_proc_list(const char *folder, rt_numbers *out);
RT_MUST_CHECK struct rt_error *rt_proc_list_threads(pid_t pid, rt_numbers *out);

struct rt_proc_status {
	char state;
	pid_t group, parent, tracer;
	uid_t uid;
	uint64_t size_kb, locked_kb, capabilities;
	uint64_t caught_signals, blocked_signals, pending_signals;
	unsigned seccomp_mode, seccomp_filters;
	bool has_shadow_stack;
};

/* `id` may be a thread's. */
RT_MUST_CHECK struct rt_error *rt_proc_status(pid_t id, struct rt_proc_status *out);

struct rt_proc_stat {
	/* 'X' if it has gone. */
	char state;
	/* One of io_uring's or vhost's, which are listed among a process's own threads. */
	bool is_kernel_worker;
	/* In clock ticks since the boot. */
	uint64_t start_ticks;
};

struct rt_proc_stat rt_proc_stat(pid_t pid, pid_t thread);

struct rt_proc_call {
	bool is_running;
	/* -1 if it sleeps in none, or that cannot be read. `stack_pointer` is then 0. */
	long number;
	uint64_t arguments[6], stack_pointer;
};

/* The system call that the thread sleeps in. It takes the right to ptrace, but stops nothing. */
struct rt_proc_call rt_proc_call(pid_t pid, pid_t thread);

/* By its control group's freezer. */
bool rt_proc_is_frozen(pid_t pid);

/* Whether the process has our namespace of this kind, such as "net". */
bool rt_proc_shares_namespace(pid_t pid, const char *kind);

struct rt_mapping {
	uintptr_t start, end;
	/* Where the file's first byte is mapped, or 0. */
	uintptr_t base;
	uint64_t inode;
	bool is_code, is_guard;
	/* Without " (deleted)". */
	const char *path;
};

/* A zeroed one is empty. */
struct rt_mappings {
	RT_VECTOR(struct rt_mapping) list;
	char *text;
};

RT_MUST_CHECK struct rt_error *rt_mappings_read(pid_t pid, struct rt_mappings *out);
void rt_mappings_free(struct rt_mappings *mappings);

/* The first whose file's name matches, or NULL. A memfd's name begins with "memfd:". */
const struct rt_mapping *rt_mappings_find(const struct rt_mappings *mappings, const char *glob);

/* The first that ends after `address`, or NULL. */
const struct rt_mapping *rt_mappings_from(const struct rt_mappings *mappings, uintptr_t address);

/* The first code of the module after that of `code`, or of the first module; NULL at the end. */
const struct rt_mapping *rt_mappings_next_module(const struct rt_mappings *mappings,
						 const struct rt_mapping *code);

/* Appends its arguments, and then NULL. They point into *text, which the caller frees. */
RT_MUST_CHECK struct rt_error *rt_proc_command(pid_t pid, char **text, rt_texts *out);

/* One that the user typed. */
RT_MUST_CHECK struct rt_error *rt_parse_pid(const char *text, pid_t *out);
