#include "serve/store_answers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/order.h"
#include "proto/clock.h"
#include "serve/connection.h"
#include "serve/log.h"
#include "serve/recordings/recordings.h"
#include "serve/store/expiry.h"
#include "serve/store/record.h"
#include "serve/wire/framing.h"

/* Each keeps an answer well within RT_MAX_RESPONSE_BYTES. */
enum {
	TRACES_PER_PAGE = 1000,
	FILES_PER_PAGE = 10000,
};

/* Room for a repeated field of `count` messages: the pointers, and after them what they point to.
 */
static void *new_rows(const ProtobufCMessageDescriptor *type, size_t count)
{
	void **rows = calloc(count + 1, sizeof(*rows) + type->sizeof_message);
	for (size_t i = 0; rows && i < count; i++) {
		rows[i] = (char *)(rows + count) + i * type->sizeof_message;
		protobuf_c_message_init(type, rows[i]);
	}
	return (void *)rows;
}

static bool is_visible(const struct rt_exchange *exchange, const struct rt_stored_trace *trace)
{
	return !trace->is_removed && rt_caller_sees(exchange->caller, &trace->account->owner);
}

static struct rt_error *find_trace(const struct rt_exchange *exchange, const char *id,
				   struct rt_stored_trace **out)
{
	const rt_stored_traces *traces = &exchange->service->store->traces;
	size_t place = rt_store_place(traces, id);
	if (place == traces->count || strcmp(traces->items[place]->id, id) != 0 ||
	    !is_visible(exchange, traces->items[place]))
		return rt_error_coded(ENOENT,
				      "there is no trace '%.64s'; 'ringtrace ls' lists them", id);
	*out = traces->items[place];
	return NULL;
}

static void describe(const struct rt_store *store, struct rt_stored_trace *trace,
		     Rt__StoredTrace *out)
{
	rt__stored_trace__init(out);
	out->id = trace->id;
	out->command = trace->command;
	out->owner = trace->account->name.text;
	out->started_ns = trace->record.started_ns;
	out->bytes = trace->record.bytes;
	out->running = !trace->record.ended_ns;
	out->expired_bytes = trace->record.expired_bytes;
	out->expired_events = trace->record.expired_events;
	if (!trace->files)
		return;
	RT_VECTOR_EACH (grant, &trace->files->grants) {
		struct stat file;
		if (*grant->name && fstatat(store->directory,
					    rt_store_path(trace, grant->name).text, &file, 0) == 0)
			out->bytes += file.st_size;
	}
}

struct rt_error *rt_answer_list(const struct rt_exchange *exchange)
{
	const struct rt_store *store = exchange->service->store;
	const char *after = exchange->request->list->after;
	RT_CLEANUP(rt_free)
	Rt__StoredTrace **rows = new_rows(&rt__stored_trace__descriptor, TRACES_PER_PAGE);
	if (!rows)
		return rt_error_no_memory();
	Rt__ListResponse list = RT__LIST_RESPONSE__INIT;
	list.traces = rows;
	for (size_t i = rt_store_place(&store->traces, after); i < store->traces.count; i++) {
		struct rt_stored_trace *trace = store->traces.items[i];
		if (!is_visible(exchange, trace) || strcmp(trace->id, after) == 0)
			continue;
		list.more = list.n_traces == TRACES_PER_PAGE;
		if (list.more)
			break;
		describe(store, trace, rows[list.n_traces++]);
	}
	rt_connection_reply(exchange->connection, RT_RESPONSE(LIST, list, &list));
	return NULL;
}

struct file_name {
	char text[RT_FILE_NAME_BYTES];
};

static int compare_names(const void *a, const void *b, void *context)
{
	(void)context;
	return strverscmp(a, b);
}

struct rt_error *rt_answer_files(const struct rt_exchange *exchange)
{
	const struct rt_store *store = exchange->service->store;
	const Rt__FilesRequest *request = exchange->request->files;
	struct rt_stored_trace *trace;
	RT_TRY(find_trace(exchange, request->id, &trace));
	RT_CLEANUP(closedir_at) DIR *listing = rt_store_list(store, trace->id);
	if (!listing)
		return rt_error_system(errno, "cannot list the trace %s", trace->id);
	RT_CLEANUP(rt_vector_free) RT_VECTOR(struct file_name) names = {0};
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (!rt_is_trace_file_name(entry->d_name) ||
		    strverscmp(entry->d_name, request->after) <= 0)
			continue;
		RT_TRY(RT_VECTOR_RESERVE(&names, names.count + 1));
		memcpy(names.items[names.count++].text, entry->d_name, strlen(entry->d_name) + 1);
	}
	RT_VECTOR_SORT(&names, compare_names, NULL);

	Rt__StoredTrace described;
	describe(store, trace, &described);
	Rt__FilesResponse files = RT__FILES_RESPONSE__INIT;
	files.trace = &described;
	files.n_files = MIN(names.count, FILES_PER_PAGE);
	files.more = names.count > FILES_PER_PAGE;
	RT_CLEANUP(rt_free)
	Rt__StoredFile **rows = files.files = new_rows(&rt__stored_file__descriptor, files.n_files);
	if (!rows)
		return rt_error_no_memory();
	for (size_t i = 0; i < files.n_files; i++) {
		struct stat file;
		rows[i]->name = names.items[i].text;
		if (fstatat(store->directory, rt_store_path(trace, rows[i]->name).text, &file, 0) <
		    0)
			return rt_error_system(errno, "cannot list the trace %s", trace->id);
		rows[i]->size = file.st_size;
	}
	rt_connection_reply(exchange->connection, RT_RESPONSE(FILES, files, &files));
	return NULL;
}

struct rt_error *rt_answer_read(const struct rt_exchange *exchange)
{
	const Rt__ReadRequest *request = exchange->request->read;
	struct rt_stored_trace *trace;
	RT_TRY(find_trace(exchange, request->id, &trace));
	if (!rt_is_trace_file_name(request->name))
		return rt_error_coded(EINVAL, "'%.64s' is not a file of a trace", request->name);
	RT_CLEANUP(rt_close_fd)
	int fd =
		openat(exchange->service->store->directory,
		       rt_store_path(trace, request->name).text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	struct stat file;
	if (fd < 0 || fstat(fd, &file) < 0)
		return rt_error_system(errno, "cannot read %s of %s", request->name, trace->id);
	uint64_t offset = MIN(request->offset, (uint64_t)file.st_size);
	Rt__ReadResponse read = RT__READ_RESPONSE__INIT;
	read.size = MIN(request->size, file.st_size - offset);
	rt_connection_reply_file(exchange->connection, RT_RESPONSE(READ, read, &read),
				 rt_take_fd(&fd), offset, read.size);
	return NULL;
}

static struct rt_error *find_own_trace(const struct rt_exchange *exchange, const char *id,
				       const char *verb, struct rt_stored_trace **out)
{
	const struct rt_owner *caller = &exchange->caller->owner;
	RT_TRY(find_trace(exchange, id, out));
	if (caller->uid != 0 && !rt_owner_equal(caller, &(*out)->account->owner))
		return rt_error_coded(EPERM, "only %s and root may %s the trace %s",
				      (*out)->account->name.text, verb, (*out)->id);
	return NULL;
}

struct rt_error *rt_answer_stop(const struct rt_exchange *exchange)
{
	struct rt_stored_trace *trace;
	RT_TRY(find_own_trace(exchange, exchange->request->stop->id, "stop", &trace));
	Rt__StopResponse stopped = RT__STOP_RESPONSE__INIT;
	stopped.running = !trace->record.ended_ns;
	if (stopped.running)
		rt_recordings_stop(exchange->service->recordings, trace);
	rt_connection_reply(exchange->connection, RT_RESPONSE(STOP, stop, &stopped));
	return NULL;
}

struct rt_error *rt_answer_inquire(const struct rt_exchange *exchange)
{
	struct rt_stored_trace *trace;
	RT_TRY(find_own_trace(exchange, exchange->request->inquire->id, "ask about", &trace));
	if (!exchange->caller->pid)
		return rt_error_coded(EPERM, "only a process on this host can ask a recording");
	if (trace->record.ended_ns)
		return rt_error_coded(ESRCH,
				      "the recording %s has ended; 'ringtrace fetch' copies it",
				      trace->id);
	Rt__InquireResponse ready = RT__INQUIRE_RESPONSE__INIT;
	int fd = rt_connection_hand_over(exchange->connection,
					 RT_RESPONSE(INQUIRE, inquire, &ready));
	if (fd >= 0)
		rt_recordings_send_client(exchange->service->recordings, trace, fd);
	return NULL;
}

struct rt_error *rt_answer_remove(const struct rt_exchange *exchange)
{
	struct rt_service *service = exchange->service;
	const struct rt_owner *caller = &exchange->caller->owner;
	struct rt_stored_trace *trace;
	RT_TRY(find_own_trace(exchange, exchange->request->remove->id, "remove", &trace));
	char why[RT_UNIT_BYTES + 16];
	snprintf(why, sizeof(why), "removed by %s", rt_owner_name(caller).text);
	if (trace->record.ended_ns) {
		rt_store_delete(service->store, trace, why);
	} else {
		rt_log(LOG_NOTICE, "stopping the recording %s: %s", trace->id, why);
		trace->is_removed = true;
		rt_log_error(LOG_ERR, rt_record_save(service->store, trace));
		rt_recordings_stop(service->recordings, trace);
	}
	Rt__RemoveResponse removed = RT__REMOVE_RESPONSE__INIT;
	rt_connection_reply(exchange->connection, RT_RESPONSE(REMOVE, remove, &removed));
	return NULL;
}

static void add_recordings(const struct rt_exchange *exchange, Rt__StoredTrace **described,
			   Rt__StatusResponse *status)
{
	const struct rt_service *service = exchange->service;
	RT_VECTOR_EACH (trace, &service->store->running) {
		if (!is_visible(exchange, *trace) || status->n_recordings == RT_MAX_STATUS_ROWS)
			continue;
		struct rt_recording_figures figures =
			rt_recordings_figures(service->recordings, *trace);
		Rt__RunningRecording *row = status->recordings[status->n_recordings];
		row->trace = described[status->n_recordings++];
		describe(service->store, *trace, row->trace);
		row->processes = figures.processes;
		row->events = figures.events;
		row->lost_events = figures.lost_events;
		row->events_per_second = figures.events_per_second;
	}
}

static void add_disk_use(const struct rt_exchange *exchange, Rt__StatusResponse *status)
{
	RT_VECTOR_EACH (account, &exchange->service->store->accounts) {
		if (!(*account)->traces || !rt_caller_sees(exchange->caller, &(*account)->owner) ||
		    status->n_use == RT_MAX_STATUS_ROWS)
			continue;
		Rt__DiskUse *row = status->use[status->n_use++];
		row->owner = (*account)->name.text;
		row->traces = (*account)->traces;
		row->bytes = (*account)->charged;
	}
}

struct rt_error *rt_answer_status(const struct rt_exchange *exchange)
{
	const struct rt_service *service = exchange->service;
	const struct rt_store *store = service->store;
	struct rt_disk_room room;
	RT_TRY(rt_measure_room(store, &room));
	RT_CLEANUP(rt_free)
	void *recordings = new_rows(&rt__running_recording__descriptor, store->running.count);
	RT_CLEANUP(rt_free)
	void *traces = new_rows(&rt__stored_trace__descriptor, store->running.count);
	RT_CLEANUP(rt_free) void *use = new_rows(&rt__disk_use__descriptor, store->accounts.count);
	if (!recordings || !traces || !use)
		return rt_error_no_memory();

	Rt__StatusResponse status = RT__STATUS_RESPONSE__INIT;
	status.version = RT_VERSION;
	status.uptime_ns = rt_clock_ns(CLOCK_MONOTONIC) - service->started_ns;
	status.loop = (char *)rt_loop_kind(service->loop);
	status.quota_bytes = room.quota;
	status.free_bytes = room.free;
	status.floor_bytes = room.floor;
	status.refused_processes = rt_recordings_refused(service->recordings, exchange->caller);
	status.recordings = recordings;
	status.use = use;
	add_recordings(exchange, traces, &status);
	add_disk_use(exchange, &status);
	rt_connection_reply(exchange->connection, RT_RESPONSE(STATUS, status, &status));
	return NULL;
}
