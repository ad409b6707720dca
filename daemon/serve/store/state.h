/* What the files of the store share. */
#pragma once

#include <dirent.h>
#include <limits.h>
#include <sys/param.h>

#include "base/vector.h"
#include "proto/service.pb-c.h"
#include "serve/store.h"
#include "serve/wire/names.h"

#define RT_OWNER_FILE "owner"

enum {
	RT_DISK_BLOCK = 4096,
	/* A trace's directory, its owner's record and its note of what expired. */
	RT_TRACE_OVERHEAD = 3 * RT_DISK_BLOCK,
};

struct rt_account {
	struct rt_owner owner;
	struct rt_owner_name name;
	uint64_t traces;
	/* The sum of its traces' charges and grants, and the part of that which may be deleted. */
	uint64_t charged, deletable;
};

/* On disk it is the file "<number>.<bytes>.grant", and its name is a second link to that. */
struct rt_grant {
	uint64_t number, bytes;
	char name[RT_FILE_NAME_BYTES];
};

struct rt_settled_segment {
	char name[RT_FILE_NAME_BYTES];
	uint64_t bytes, written_ns;
};

/* A running trace's. Segments are oldest first, and the first few are gone. */
struct rt_trace_files {
	RT_VECTOR(struct rt_grant) grants;
	RT_VECTOR(struct rt_settled_segment) segments;
	size_t gone;
};

/* Small, as the daemon holds every one. */
struct rt_stored_trace {
	struct rt_account *account;
	/* NULL once it has ended. */
	struct rt_trace_files *files;
	/* As in its OwnerRecord. The sizes leave out the files that are still granted. */
	struct {
		uint64_t started_ns, ended_ns, bytes, charged_bytes, expired_bytes, expired_events;
	} record;
	bool is_removed;
	char id[RT_ID_BYTES];
	char command[];
};

typedef RT_VECTOR(struct rt_stored_trace *) rt_stored_traces;

/* See deletion.h. `steps` is the work done in this turn of the loop. */
struct rt_deletions {
	struct rt_doomed_trace *first;
	uint64_t bytes, steps;
	struct rt_timer turn;
};

struct rt_store {
	const struct rt_config *config;
	struct rt_loop *loop;
	int directory, control, lock;
	/* Both in the order of their ids. */
	rt_stored_traces traces, running;
	RT_VECTOR(struct rt_account *) accounts;
	uint64_t granted_bytes, last_grant;
	/* Runs when the oldest data reaches the age limit: at `expiry_ns`, unless that is 0. */
	struct rt_timer expiry;
	uint64_t expiry_ns;
	struct rt_deletions deletions;
};

struct rt_store_path {
	char text[RT_ID_BYTES + NAME_MAX + 1];
};

/* Of a file of the trace, from the store's directory. */
struct rt_store_path rt_store_path(const struct rt_stored_trace *trace, const char *name);

static inline uint64_t rt_disk_charge(uint64_t bytes)
{
	return roundup(bytes, RT_DISK_BLOCK);
}

/* The place of the first trace whose id is not before `id`. */
size_t rt_store_place(const rt_stored_traces *traces, const char *id);

/* Deletes a trace that has ended, logs `why`, and frees the trace. */
void rt_store_delete(struct rt_store *store, struct rt_stored_trace *trace, const char *why);

/* Opens a directory of the store. NULL, with errno set, on failure. */
DIR *rt_store_list(const struct rt_store *store, const char *path);
