#include "serve/store/deletion.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "serve/log.h"
#include "serve/store/record.h"
#include "serve/wire/framing.h"

#define PREFIX "deleting-"

/* A file is a step, and so is each MiB of it. A turn then takes some tens of milliseconds. */
enum {
	STEPS_IN_A_TURN = 256,
	BLOCKS_IN_A_STEP = (1 << 20) / S_BLKSIZE
};

struct rt_doomed_trace {
	char name[sizeof(PREFIX) + RT_ID_BYTES];
	/* NULL until its turn comes. */
	DIR *listing;
	uint64_t bytes;
	struct rt_doomed_trace *next;
};

struct doomed_path {
	char text[sizeof(PREFIX) + sizeof(struct rt_store_path)];
};

static struct doomed_path path_in(const struct rt_doomed_trace *doomed, const char *name)
{
	struct doomed_path path;
	snprintf(path.text, sizeof(path.text), "%s/%s", doomed->name, name);
	return path;
}

/* False if it has none left but its record. */
static bool delete_a_file(struct rt_store *store, struct rt_doomed_trace *doomed)
{
	struct rt_deletions *deletions = &store->deletions;
	const struct dirent *entry = doomed->listing ? readdir(doomed->listing) : NULL;
	if (!entry || entry->d_name[0] == '.' || strcmp(entry->d_name, RT_OWNER_FILE) == 0)
		return entry != NULL;
	struct stat file = {0};
	struct doomed_path path = path_in(doomed, entry->d_name);
	fstatat(store->directory, path.text, &file, AT_SYMLINK_NOFOLLOW);
	unlinkat(store->directory, path.text, 0);
	uint64_t freed = MIN(doomed->bytes, rt_disk_charge(file.st_size));
	doomed->bytes -= freed;
	deletions->bytes -= freed;
	deletions->steps += 1 + file.st_blocks / BLOCKS_IN_A_STEP;
	return true;
}

static void forget_first(struct rt_deletions *deletions)
{
	struct rt_doomed_trace *doomed = deletions->first;
	deletions->first = doomed->next;
	deletions->bytes -= doomed->bytes;
	closedir_at(&doomed->listing);
	free(doomed);
}

/* The record goes last, so that a trace that was deleted in part still has an owner. */
static void delete_directory(const struct rt_store *store, const struct rt_doomed_trace *doomed)
{
	if (doomed->listing)
		unlinkat(store->directory, path_in(doomed, RT_OWNER_FILE).text, 0);
	if (unlinkat(store->directory, doomed->name, AT_REMOVEDIR) < 0 && errno != ENOENT)
		rt_log_error(LOG_ERR, rt_error_system(errno, "cannot delete %s/%s",
						      store->config->store, doomed->name));
}

static void begin_turn(void *context);

static void go_on(struct rt_store *store)
{
	struct rt_deletions *deletions = &store->deletions;
	while (deletions->first && deletions->steps < STEPS_IN_A_TURN) {
		struct rt_doomed_trace *doomed = deletions->first;
		doomed->listing = doomed->listing ?: rt_store_list(store, doomed->name);
		if (delete_a_file(store, doomed))
			continue;
		delete_directory(store, doomed);
		forget_first(deletions);
		deletions->steps++;
	}
	deletions->turn.due = begin_turn;
	deletions->turn.context = store;
	if (deletions->steps)
		rt_loop_after(store->loop, &deletions->turn, 0);
}

static void begin_turn(void *context)
{
	struct rt_store *store = context;
	store->deletions.steps = 0;
	go_on(store);
}

static void add(struct rt_store *store, const char *name, uint64_t bytes)
{
	struct rt_doomed_trace *doomed = malloc(sizeof(*doomed));
	if (!doomed) {
		rt_log_error(LOG_ERR, rt_error_wrap(rt_error_no_memory(), "cannot delete %s/%s",
						    store->config->store, name));
		return;
	}
	*doomed = (struct rt_doomed_trace){.bytes = bytes, .next = store->deletions.first};
	snprintf(doomed->name, sizeof(doomed->name), "%s", name);
	store->deletions.first = doomed;
	store->deletions.bytes += bytes;
	go_on(store);
}

void rt_deletion_begin(struct rt_store *store, const struct rt_stored_trace *trace)
{
	char name[sizeof(PREFIX) + RT_ID_BYTES];
	snprintf(name, sizeof(name), PREFIX "%s", trace->id);
	/* A full disk may have no room for the new name. */
	bool is_renamed = renameat(store->directory, trace->id, store->directory, name) == 0;
	add(store, is_renamed ? name : trace->id, trace->record.charged_bytes);
}

void rt_deletion_resume(struct rt_store *store, const char *name)
{
	if (strncmp(name, PREFIX, strlen(PREFIX)) != 0 || !rt_is_trace_id(name + strlen(PREFIX)))
		return;
	RT_CLEANUP(rt_wire_free) Rt__OwnerRecord *record = NULL;
	rt_error_free(rt_record_load(store, name, &record));
	add(store, name, record ? record->charged_bytes : 0);
}

uint64_t rt_deletion_bytes(const struct rt_store *store)
{
	return store->deletions.bytes;
}

void rt_deletion_stop(struct rt_store *store)
{
	rt_loop_cancel(store->loop, &store->deletions.turn);
	while (store->deletions.first)
		forget_first(&store->deletions);
}
