/* Opens the store, and begins, ends and deletes its traces. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/order.h"
#include "base/units.h"
#include "proto/clock.h"
#include "serve/log.h"
#include "serve/store/deletion.h"
#include "serve/store/expiry.h"
#include "serve/store/grants.h"
#include "serve/store/record.h"
#include "serve/wire/framing.h"

#define LOCK_FILE "lock"
#define CONTROL_DIRECTORY "control"

enum {
	/* The trace itself has the whole command. */
	MAX_COMMAND_BYTES = 256,
	NS_PER_US = 1000,
	US_PER_S = 1000000,
};

RT_DEFINE_CLEANUP(struct rt_store, rt_store_close)

DIR *rt_store_list(const struct rt_store *store, const char *path)
{
	RT_CLEANUP(rt_close_fd)
	int fd = openat(store->directory, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (listing)
		rt_take_fd(&fd);
	return listing;
}

size_t rt_store_place(const rt_stored_traces *traces, const char *id)
{
	return RT_BISECT(i, traces->count, strcmp(traces->items[i]->id, id) < 0);
}

static void take_out(rt_stored_traces *traces, const struct rt_stored_trace *trace)
{
	RT_VECTOR_REMOVE(traces, rt_store_place(traces, trace->id), 1);
}

static void forget_files(struct rt_stored_trace *trace)
{
	if (!trace->files)
		return;
	rt_vector_free(&trace->files->grants);
	rt_vector_free(&trace->files->segments);
	free(RT_TAKE(trace->files));
}

static void free_trace(struct rt_stored_trace *trace)
{
	forget_files(trace);
	free(trace);
}

static struct rt_error *find_account(struct rt_store *store, const struct rt_owner *owner,
				     struct rt_account **out)
{
	RT_VECTOR_EACH (account, &store->accounts) {
		*out = *account;
		if (rt_owner_equal(&(*account)->owner, owner))
			return NULL;
	}
	RT_TRY(RT_VECTOR_RESERVE(&store->accounts, store->accounts.count + 1));
	*out = malloc(sizeof(**out));
	if (!*out)
		return rt_error_no_memory();
	**out = (struct rt_account){.owner = *owner, .name = rt_owner_name(owner)};
	store->accounts.items[store->accounts.count++] = *out;
	return NULL;
}

static struct rt_error *add_trace(struct rt_store *store, const char *id,
				  const Rt__OwnerRecord *record, struct rt_stored_trace **out)
{
	struct rt_owner owner = {.uid = record->uid};
	snprintf(owner.unit, sizeof(owner.unit), "%s", record->unit);
	struct rt_account *account = NULL;
	RT_TRY(find_account(store, &owner, &account));
	RT_TRY(RT_VECTOR_RESERVE(&store->traces, store->traces.count + 1));
	RT_TRY(RT_VECTOR_RESERVE(&store->running, store->running.count + 1));
	RT_CLEANUP(rt_free)
	struct rt_trace_files *files = record->ended_ns ? NULL : calloc(1, sizeof(*files));
	size_t length = strnlen(record->command, MAX_COMMAND_BYTES);
	struct rt_stored_trace *trace =
		files || record->ended_ns ? calloc(1, sizeof(*trace) + length + 1) : NULL;
	if (!trace)
		return rt_error_no_memory();
	*trace = (struct rt_stored_trace){
		.account = account,
		.files = RT_TAKE(files),
		.record = {record->started_ns, record->ended_ns, record->bytes,
			   record->charged_bytes, record->expired_bytes, record->expired_events},
		.is_removed = record->removed,
	};
	memcpy(trace->id, id, RT_ID_BYTES);
	memcpy(trace->command, record->command, length);
	if (record->ended_ns) {
		account->deletable += record->charged_bytes;
	} else {
		trace->record.bytes = 0;
		trace->record.charged_bytes = RT_TRACE_OVERHEAD;
		store->running.items[store->running.count++] = trace;
	}
	account->traces++;
	account->charged += trace->record.charged_bytes;
	*out = store->traces.items[store->traces.count++] = trace;
	return NULL;
}

static struct rt_error *load_trace(struct rt_store *store, const char *id)
{
	RT_CLEANUP(rt_wire_free) Rt__OwnerRecord *record = NULL;
	struct rt_error *err = rt_record_load(store, id, &record);
	if (err && rt_error_code(err) == ENOMEM)
		return err;
	if (err) {
		rt_log_error(LOG_WARNING,
			     rt_error_wrap(err, "%s/%s has no known owner, and is left alone",
					   store->config->store, id));
		return NULL;
	}
	struct rt_stored_trace *trace;
	RT_TRY(add_trace(store, id, record, &trace));
	return record->ended_ns ? NULL : rt_grants_recover(store, trace);
}

static int compare_ids(const void *a, const void *b, void *context)
{
	(void)context;
	return strcmp((*(struct rt_stored_trace *const *)a)->id,
		      (*(struct rt_stored_trace *const *)b)->id);
}

static void sort_traces(struct rt_store *store)
{
	RT_VECTOR_SORT(&store->traces, compare_ids, NULL);
	RT_VECTOR_SORT(&store->running, compare_ids, NULL);
}

static struct rt_error *load_traces(struct rt_store *store)
{
	RT_CLEANUP(closedir_at) DIR *listing = rt_store_list(store, ".");
	if (!listing)
		return rt_error_system(errno, "cannot list it");
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (rt_is_trace_id(entry->d_name))
			RT_TRY(load_trace(store, entry->d_name));
		else
			rt_deletion_resume(store, entry->d_name);
	}
	sort_traces(store);
	return NULL;
}

/* Gives -1 and sets errno on failure. */
static int make_directory(int parent, const char *path)
{
	if (mkdirat(parent, path, 0700) < 0 && errno != EEXIST)
		return -1;
	return openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static struct rt_error *open_directories(struct rt_store *store)
{
	const char *path = store->config->store;
	store->directory = make_directory(AT_FDCWD, path);
	if (store->directory >= 0)
		store->lock =
			openat(store->directory, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (store->lock >= 0)
		store->control = make_directory(store->directory, CONTROL_DIRECTORY);
	if (store->control < 0)
		return rt_error_advise(rt_error_system(errno, "cannot open the store %s", path),
				       "choose another with --store");
	if (fcntl(store->lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0)
		return rt_error_new("another ringtraced has the store %s; stop it, or choose "
				    "another store with --store",
				    path);
	return NULL;
}

pid_t rt_store_holder(const char *path)
{
	RT_CLEANUP(rt_close_fd) int directory = open(path, O_PATH | O_CLOEXEC);
	if (directory < 0)
		return 0;
	RT_CLEANUP(rt_close_fd)
	int fd = openat(directory, LOCK_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct flock lock = {.l_type = F_WRLCK};
	return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? MAX(lock.l_pid, 0) : 0;
}

struct rt_error *rt_store_open(const struct rt_config *config, struct rt_loop *loop,
			       struct rt_store **out)
{
	RT_CLEANUP(rt_store_close_at) struct rt_store *store = malloc(sizeof(*store));
	if (!store)
		return rt_error_no_memory();
	*store = (struct rt_store){config, loop, .directory = -1, .control = -1, .lock = -1};
	RT_TRY(open_directories(store));
	struct rt_error *err = load_traces(store);
	if (err)
		return rt_error_wrap(err, "the store %s", config->store);
	rt_store_expire(store);
	*out = RT_TAKE(store);
	return NULL;
}

void rt_store_close(struct rt_store *store)
{
	rt_loop_cancel(store->loop, &store->expiry);
	rt_deletion_stop(store);
	RT_VECTOR_EACH (trace, &store->traces)
		free_trace(*trace);
	RT_VECTOR_EACH (account, &store->accounts)
		free(*account);
	rt_vector_free(&store->traces);
	rt_vector_free(&store->running);
	rt_vector_free(&store->accounts);
	rt_close_fd(&store->directory);
	rt_close_fd(&store->control);
	rt_close_fd(&store->lock);
	free(store);
}

int rt_store_control_directory(const struct rt_store *store)
{
	return store->control;
}

static void write_id(uint64_t start_ns, char id[static RT_ID_BYTES])
{
	time_t seconds = (time_t)(start_ns / NS_PER_US / US_PER_S);
	struct tm utc;
	size_t length = strftime(id, RT_ID_BYTES, "%Y%m%d-%H%M%S-", gmtime_r(&seconds, &utc));
	snprintf(id + length, RT_ID_BYTES - length, "%06u",
		 (unsigned)(start_ns / NS_PER_US % US_PER_S));
}

/*
 * Later than every trace, even if the clock has been set back. A trace that was renamed or damaged
 * may have any id, whatever its record says.
 */
static uint64_t next_start(const struct rt_store *store, char id[static RT_ID_BYTES])
{
	uint64_t start_ns = rt_clock_ns(CLOCK_REALTIME);
	if (store->traces.count) {
		const struct rt_stored_trace *last = store->traces.items[store->traces.count - 1];
		start_ns = MAX(start_ns, last->record.started_ns + NS_PER_US);
	}
	for (;; start_ns += NS_PER_US) {
		write_id(start_ns, id);
		size_t place = rt_store_place(&store->traces, id);
		bool is_listed = place < store->traces.count &&
				 strcmp(store->traces.items[place]->id, id) == 0;
		if (!is_listed && faccessat(store->directory, id, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
			return start_ns;
	}
}

struct rt_error *rt_store_create(struct rt_store *store, const struct rt_owner *owner,
				 const char *command, struct rt_stored_trace **out)
{
	char id[RT_ID_BYTES];
	Rt__OwnerRecord record = RT__OWNER_RECORD__INIT;
	record.uid = owner->uid;
	record.unit = (char *)owner->unit;
	record.command = (char *)command;
	record.started_ns = next_start(store, id);
	bool is_last = rt_store_place(&store->traces, id) == store->traces.count;
	struct rt_stored_trace *trace;
	RT_TRY(add_trace(store, id, &record, &trace));
	if (!is_last)
		sort_traces(store);
	struct rt_error *err = mkdirat(store->directory, id, 0700) < 0
				       ? rt_error_system(errno, "cannot add a trace to the store")
				       : rt_record_save(store, trace);
	if (err)
		rt_store_end(store, trace);
	else
		*out = trace;
	return err;
}

const char *rt_stored_id(const struct rt_stored_trace *trace)
{
	return trace->id;
}

const struct rt_owner *rt_stored_owner(const struct rt_stored_trace *trace)
{
	return &trace->account->owner;
}

struct rt_stored_trace *rt_store_next_running(const struct rt_store *store,
					      const struct rt_stored_trace *previous)
{
	size_t place = previous ? rt_store_place(&store->running, previous->id) + 1 : 0;
	return place < store->running.count ? store->running.items[place] : NULL;
}

void rt_store_end(struct rt_store *store, struct rt_stored_trace *trace)
{
	while (trace->files->grants.count)
		rt_store_settle(store, trace, trace->files->grants.items[0].number);
	for (size_t i = trace->files->gone; i < trace->files->segments.count; i++)
		trace->account->deletable -= rt_disk_charge(trace->files->segments.items[i].bytes);
	trace->account->deletable += trace->record.charged_bytes;
	forget_files(trace);
	take_out(&store->running, trace);
	trace->record.ended_ns = rt_clock_ns(CLOCK_REALTIME);

	if (trace->is_removed) {
		rt_store_delete(store, trace, "removed while it ran");
	} else if (!trace->record.bytes && !trace->record.expired_bytes) {
		rt_store_delete(store, trace, "nothing was written to it");
	} else {
		rt_log_error(LOG_ERR, rt_record_save(store, trace));
		rt_expire_in_time(store, trace->record.ended_ns);
	}
}

void rt_store_delete(struct rt_store *store, struct rt_stored_trace *trace, const char *why)
{
	struct rt_account *account = trace->account;
	rt_deletion_begin(store, trace);
	rt_log(LOG_NOTICE, "deleted the trace %s of %s (%s): %s", trace->id, account->name.text,
	       rt_format_size(trace->record.bytes).text, why);
	account->traces--;
	account->charged -= trace->record.charged_bytes;
	account->deletable -= trace->record.charged_bytes;
	take_out(&store->traces, trace);
	free_trace(trace);
}
