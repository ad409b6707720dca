#include "serve/store/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "serve/wire/framing.h"

struct rt_store_path rt_store_path(const struct rt_stored_trace *trace, const char *name)
{
	struct rt_store_path path;
	snprintf(path.text, sizeof(path.text), "%s/%s", trace->id, name);
	return path;
}

struct rt_error *rt_record_load(const struct rt_store *store, const char *id, Rt__OwnerRecord **out)
{
	struct rt_store_path path;
	snprintf(path.text, sizeof(path.text), "%s/" RT_OWNER_FILE, id);
	RT_CLEANUP(rt_close_fd) int fd = openat(store->directory, path.text, O_RDONLY | O_CLOEXEC);
	struct {
		uint32_t length;
		uint8_t message[RT_DISK_BLOCK];
	} file;
	ssize_t size = fd < 0 ? -1 : read(fd, &file, sizeof(file));
	if (size < 0)
		return rt_error_system(errno, "cannot read %s", path.text);
	if (size <= RT_PREFIX_BYTES || file.length != size - RT_PREFIX_BYTES)
		return rt_error_new("%s is damaged", path.text);
	return rt_wire_unpack(&rt__owner_record__descriptor, file.message, file.length, out);
}

struct rt_error *rt_store_write(const struct rt_store *store, const struct rt_stored_trace *trace,
				const char *name, const void *bytes, size_t size)
{
	struct rt_store_path draft = rt_store_path(trace, "draft");
	struct rt_store_path path = rt_store_path(trace, name);
	RT_CLEANUP(rt_close_fd)
	int fd = openat(store->directory, draft.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
			0600);
	ssize_t written = fd < 0 ? -1 : write(fd, bytes, size);
	if (written >= 0 && (size_t)written < size)
		errno = ENOSPC;
	else if (written >= 0 &&
		 !renameat(store->directory, draft.text, store->directory, path.text))
		return NULL;
	return rt_error_system(errno, "cannot write %s/%s", store->config->store, path.text);
}

struct rt_error *rt_record_save(const struct rt_store *store, const struct rt_stored_trace *trace)
{
	Rt__OwnerRecord record = RT__OWNER_RECORD__INIT;
	record.uid = trace->account->owner.uid;
	record.unit = trace->account->owner.unit;
	record.command = (char *)trace->command;
	record.started_ns = trace->record.started_ns;
	record.ended_ns = trace->record.ended_ns;
	record.bytes = trace->record.bytes;
	record.charged_bytes = trace->record.charged_bytes;
	record.expired_bytes = trace->record.expired_bytes;
	record.expired_events = trace->record.expired_events;
	record.removed = trace->is_removed;
	RT_CLEANUP(rt_free) uint8_t *bytes = NULL;
	size_t size;
	RT_TRY(rt_wire_pack(&record.base, &bytes, &size));
	return rt_store_write(store, trace, RT_OWNER_FILE, bytes, size);
}
