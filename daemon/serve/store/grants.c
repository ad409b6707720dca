#include "serve/store/grants.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "base/order.h"
#include "proto/clock.h"
#include "proto/handshake.h"
#include "serve/log.h"
#include "serve/store/expiry.h"
#include "serve/store/tally.h"
#include "trace/format.h"

#define GRANT_SUFFIX ".grant"

static struct rt_store_path grant_path(const struct rt_stored_trace *trace,
				       const struct rt_grant *grant)
{
	char name[64];
	snprintf(name, sizeof(name), "%" PRIu64 ".%" PRIu64 GRANT_SUFFIX, grant->number,
		 grant->bytes);
	return rt_store_path(trace, name);
}

static struct rt_grant *find_grant(const struct rt_stored_trace *trace, uint64_t number)
{
	RT_VECTOR_EACH (grant, &trace->files->grants) {
		if (grant->number == number)
			return grant;
	}
	return NULL;
}

/* The vector has room. */
static void add_grant(struct rt_store *store, struct rt_stored_trace *trace, struct rt_grant grant)
{
	trace->files->grants.items[trace->files->grants.count++] = grant;
	trace->account->charged += rt_disk_charge(grant.bytes);
	store->granted_bytes += grant.bytes;
	store->last_grant = MAX(store->last_grant, grant.number);
}

struct rt_error *rt_store_grant(struct rt_store *store, struct rt_stored_trace *trace,
				uint64_t bytes, uint64_t *grant, int *fd)
{
	RT_TRY(RT_VECTOR_RESERVE(&trace->files->grants, trace->files->grants.count + 1));
	RT_TRY(rt_make_room(store, trace->account, rt_disk_charge(bytes)));
	/* From the clock, so that no later daemon gives a number that was settled. */
	struct rt_grant fresh = {MAX(store->last_grant + 1, rt_clock_ns(CLOCK_REALTIME)), bytes,
				 ""};
	*fd = openat(store->directory, grant_path(trace, &fresh).text,
		     O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (*fd < 0)
		return rt_error_system(errno, "cannot add a file to the trace %s", trace->id);
	add_grant(store, trace, fresh);
	*grant = fresh.number;
	return NULL;
}

struct rt_error *rt_store_name(struct rt_store *store, struct rt_stored_trace *trace,
			       uint64_t grant, uint64_t process_id, uint32_t segment)
{
	struct rt_grant *found = find_grant(trace, grant);
	if (!found)
		return rt_error_new("the trace %s has no grant %" PRIu64, trace->id, grant);
	if (*found->name)
		return NULL;
	char name[RT_FILE_NAME_BYTES] = RT_RECORDING_FILE;
	if (process_id || segment)
		snprintf(name, sizeof(name), "%" PRIu64 ".%" PRIu32 RT_SEGMENT_SUFFIX, process_id,
			 segment);
	if (linkat(store->directory, grant_path(trace, found).text, store->directory,
		   rt_store_path(trace, name).text, 0) < 0)
		return rt_error_system(errno, "cannot add %s to the trace %s", name, trace->id);
	memcpy(found->name, name, sizeof(name));
	return NULL;
}

static struct rt_error *add_file(struct rt_store *store, struct rt_stored_trace *trace,
				 const char *name, const struct stat *file)
{
	struct rt_settled_segment segment = {.bytes = file->st_size,
					     .written_ns = rt_file_identity_of(file).modified_ns};
	uint64_t charge = rt_disk_charge(segment.bytes);
	trace->record.bytes += segment.bytes;
	trace->record.charged_bytes += charge;
	trace->account->charged += charge;
	if (strcmp(name, RT_RECORDING_FILE) == 0)
		return NULL;
	snprintf(segment.name, sizeof(segment.name), "%.*s", RT_FILE_NAME_BYTES - 1, name);
	RT_TRY(RT_VECTOR_PUSH(&trace->files->segments, segment));
	trace->account->deletable += charge;
	rt_expire_in_time(store, segment.written_ns);
	return NULL;
}

void rt_store_settle(struct rt_store *store, struct rt_stored_trace *trace, uint64_t grant)
{
	struct rt_grant *found = find_grant(trace, grant);
	if (!found)
		return;
	struct rt_grant settled = *found;
	*found = trace->files->grants.items[--trace->files->grants.count];
	trace->account->charged -= rt_disk_charge(settled.bytes);
	store->granted_bytes -= settled.bytes;

	struct rt_store_path path = grant_path(trace, &settled);
	struct stat file;
	if (*settled.name && fstatat(store->directory, path.text, &file, 0) == 0)
		rt_log_error(LOG_ERR, add_file(store, trace, settled.name, &file));
	unlinkat(store->directory, path.text, 0);
}

void rt_store_discard(struct rt_store *store, struct rt_stored_trace *trace, uint64_t grant)
{
	struct rt_grant *found = find_grant(trace, grant);
	if (found && *found->name &&
	    unlinkat(store->directory, rt_store_path(trace, found->name).text, 0) == 0)
		*found->name = '\0';
	rt_store_settle(store, trace, grant);
}

/* Or a full segment, which cannot expire while it is open, could keep out the next for good. */
void rt_store_make_way(struct rt_store *store, struct rt_stored_trace *trace, uint64_t grant,
		       uint64_t bytes)
{
	const struct rt_grant *found = find_grant(trace, grant);
	struct rt_disk_room room;
	struct rt_error *err = found ? rt_measure_room(store, &room) : NULL;
	struct stat file;
	if (!found || err || fstatat(store->directory, grant_path(trace, found).text, &file, 0)) {
		rt_error_free(err);
		return;
	}
	const struct rt_shortage shortage =
		rt_shortage_for(store, trace->account, room, rt_disk_charge(bytes));
	const uint64_t deletable = trace->account->deletable;
	/* What it holds is missing from the disk, besides being a part of its grant. */
	if (MAX(shortage.over_quota, shortage.under_floor) > deletable &&
	    shortage.over_quota <= deletable + rt_disk_charge(found->bytes) &&
	    shortage.under_floor <= deletable + found->bytes + rt_disk_charge(file.st_size))
		rt_store_settle(store, trace, grant);
}

static int compare_segments(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_settled_segment *a = left;
	const struct rt_settled_segment *b = right;
	return RT_COMPARE(a->written_ns, b->written_ns) ?: strverscmp(a->name, b->name);
}

/* `places` gets the place of each grant, by its inode. */
static struct rt_error *recover_grants(struct rt_store *store, struct rt_stored_trace *trace,
				       DIR *listing, struct rt_map *places)
{
	for (const struct dirent *entry; (entry = readdir(listing));) {
		char *rest;
		struct rt_grant grant = {.number = strtoull(entry->d_name, &rest, 10)};
		grant.bytes = *rest == '.' ? strtoull(rest + 1, &rest, 10) : 0;
		struct stat file;
		if (strcmp(rest, GRANT_SUFFIX) ||
		    fstatat(store->directory, rt_store_path(trace, entry->d_name).text, &file, 0))
			continue;
		RT_TRY(RT_VECTOR_RESERVE(&trace->files->grants, trace->files->grants.count + 1));
		uint64_t *place = rt_map_at(places, file.st_ino);
		if (!place)
			return rt_error_no_memory();
		*place = trace->files->grants.count;
		add_grant(store, trace, grant);
	}
	return NULL;
}

struct rt_error *rt_grants_recover(struct rt_store *store, struct rt_stored_trace *trace)
{
	RT_CLEANUP(closedir_at) DIR *listing = rt_store_list(store, trace->id);
	if (!listing)
		return rt_error_system(errno, "cannot list the trace %s", trace->id);
	RT_CLEANUP(rt_map_free) struct rt_map places = {0};
	RT_TRY(recover_grants(store, trace, listing, &places));
	rewinddir(listing);
	for (const struct dirent *entry; (entry = readdir(listing));) {
		const char *name = entry->d_name;
		struct stat file;
		if (!rt_is_trace_file_name(name) || rt_is_tally(name) ||
		    fstatat(store->directory, rt_store_path(trace, name).text, &file, 0) < 0)
			continue;
		const uint64_t *place = rt_map_find(&places, file.st_ino);
		if (place)
			memcpy(trace->files->grants.items[*place].name, name, strlen(name) + 1);
		else
			RT_TRY(add_file(store, trace, name, &file));
	}
	RT_VECTOR_SORT(&trace->files->segments, compare_segments, NULL);
	return NULL;
}
