/* One process on the roster: its watch for death, its files, and its row. */
#pragma once

#include "collect/process.h"
#include "collect/roster/life.h"
#include "collect/roster/rows.h"

struct rt_roster_entry {
	struct rt_traced_process *process;
	uint64_t id, ring_id;
	pid_t pid;
	bool is_attached;
	/* -1 once it is known to be dead, or has ended. */
	int pidfd;
	struct rt_life life;
	/* Once it is found dead: when, and the round of greetings that must end before it does. */
	uint64_t death_ns, death_ticks, last_round;
	/* Its part of the allowance. */
	uint64_t ring_bytes;
	uint64_t row_written_ns;
	/* The files that it sent, held for as long as it may call into them. */
	RT_VECTOR(struct rt_module_file *) files;
};

/* Has `poll_fd` give the entry when the process dies. If it has already, `pidfd` stays -1. */
RT_MUST_CHECK struct rt_error *rt_roster_entry_watch(struct rt_roster_entry *entry, int poll_fd);

/* Samples its CPU time once more. */
void rt_roster_entry_unwatch(struct rt_roster_entry *entry, int poll_fd);

/* Does not keep `fd`. */
RT_MUST_CHECK struct rt_error *rt_roster_entry_hold_file(struct rt_roster_entry *entry,
							 struct rt_module_files *cache, int fd);

RT_MUST_CHECK struct rt_error *rt_roster_entry_write_row(const struct rt_roster_entry *entry,
							 struct rt_rows *rows);

/* Leaves `process` to the caller. */
void rt_roster_entry_free(struct rt_roster_entry *entry);
RT_DEFINE_CLEANUP(struct rt_roster_entry, rt_roster_entry_free)
