#include "serve/wire/download.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/units.h"
#include "base/vector.h"
#include "serve/wire/framing.h"
#include "serve/wire/names.h"
#include "trace/write/new_directory.h"

#define PART_SUFFIX ".part"

enum {
	MAX_FILES = 1 << 20,
	CHUNK_BYTES = 256 << 10,
	/* So that small files do not each cost a round trip. They fit any socket's buffer. */
	REQUESTS_AHEAD = 32,
	/* A running trace is listed again if its oldest files expire during the copy. */
	MAX_ROUNDS = 3,
};

struct file {
	char name[RT_FILE_NAME_BYTES];
	uint64_t size, have;
	/* All of it is here, as a part. */
	bool complete;
};

struct copy {
	struct rt_download *download;
	const char *staging;
	/* The staging directory, and its descriptor. */
	DIR *directory;
	int fd;
	/* In the order of strverscmp(). */
	RT_VECTOR(struct file) files;
	uint8_t *chunk;
	bool overtaken;
};

struct part_name {
	char text[RT_FILE_NAME_BYTES + sizeof(PART_SUFFIX)];
};

static struct part_name part_name(const struct file *file)
{
	struct part_name name;
	snprintf(name.text, sizeof(name.text), "%s" PART_SUFFIX, file->name);
	return name;
}

static struct rt_error *add_file(struct copy *copy, const Rt__StoredFile *listed)
{
	size_t count = copy->files.count;
	if (!rt_is_trace_file_name(listed->name))
		return rt_error_new("the daemon lists '%.64s', which is not a file of a trace",
				    listed->name);
	if (count && strverscmp(copy->files.items[count - 1].name, listed->name) >= 0)
		return rt_error_new("the daemon lists %s twice, or out of order", listed->name);
	if (count == MAX_FILES)
		return rt_error_new("the daemon lists more than %d files", MAX_FILES);
	if (listed->size > INT64_MAX - copy->download->total_bytes)
		return rt_error_new("the daemon gives %s a size that no file has", listed->name);
	copy->download->total_bytes += listed->size;
	struct file file = {.size = listed->size};
	memcpy(file.name, listed->name, strlen(listed->name) + 1);
	return RT_VECTOR_PUSH(&copy->files, file);
}

static struct rt_error *list_files(struct copy *copy)
{
	struct rt_download *download = copy->download;
	copy->files.count = download->total_bytes = 0;
	Rt__FilesRequest request = RT__FILES_REQUEST__INIT;
	request.id = (char *)download->id;
	for (;;) {
		RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
		RT_TRY(rt_client_call(download->client, RT_REQUEST(FILES, files, &request),
				      &response));
		const Rt__FilesResponse *page = response->files;
		download->running = page->trace && page->trace->running;
		for (size_t i = 0; i < page->n_files; i++)
			RT_TRY(add_file(copy, page->files[i]));
		if (!copy->files.count)
			return rt_error_new("the trace %s has no files yet", download->id);
		if (!page->more || !page->n_files)
			return NULL;
		request.after = copy->files.items[copy->files.count - 1].name;
	}
}

static int compare_name(const void *name, const void *file)
{
	return strverscmp(name, ((const struct file *)file)->name);
}

/* Keeps what an earlier attempt left of the listed files, and removes the rest. */
static struct rt_error *take_stock(struct copy *copy)
{
	struct rt_download *download = copy->download;
	int directory = copy->fd;
	download->have_bytes = 0;
	rewinddir(copy->directory);
	for (const struct dirent *entry; (entry = readdir(copy->directory));) {
		char name[sizeof(entry->d_name)];
		const char *suffix = strrchr(entry->d_name, '.') ?: entry->d_name;
		snprintf(name, sizeof(name), "%.*s", (int)(suffix - entry->d_name), entry->d_name);
		struct file *file = bsearch(name, copy->files.items, copy->files.count,
					    sizeof(*file), compare_name);
		struct stat part;
		if (file && strcmp(suffix, PART_SUFFIX) == 0 &&
		    fstatat(directory, entry->d_name, &part, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISREG(part.st_mode) && (uint64_t)part.st_size <= file->size) {
			file->have = part.st_size;
			file->complete = file->have == file->size;
			download->have_bytes += file->have;
		} else {
			unlinkat(directory, entry->d_name, 0);
		}
	}
	struct statvfs disk;
	uint64_t wanted = download->total_bytes - download->have_bytes;
	if (fstatvfs(directory, &disk) == 0 && disk.f_blocks &&
	    wanted > disk.f_bavail * disk.f_frsize)
		return rt_error_new("the trace needs %s, and the disk of %s has %s free",
				    rt_format_size(wanted).text, copy->staging,
				    rt_format_size(disk.f_bavail * disk.f_frsize).text);
	return NULL;
}

static struct rt_error *ask_for(const struct copy *copy, struct file *file)
{
	Rt__ReadRequest request = RT__READ_REQUEST__INIT;
	request.id = (char *)copy->download->id;
	request.name = file->name;
	request.offset = file->have;
	request.size = file->size - file->have;
	return rt_client_send(copy->download->client, RT_REQUEST(READ, read, &request));
}

static struct rt_error *append(const struct copy *copy, struct file *file, uint64_t size)
{
	struct rt_download *download = copy->download;
	RT_CLEANUP(rt_close_fd)
	int fd = openat(copy->fd, part_name(file).text,
			O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0)
		return rt_error_system(errno, "cannot write in %s", copy->staging);
	while (size) {
		size_t chunk = MIN(size, CHUNK_BYTES);
		RT_TRY(rt_client_read(download->client, copy->chunk, chunk));
		for (size_t done = 0; done < chunk;) {
			ssize_t written = write(fd, copy->chunk + done, chunk - done);
			if (written < 0)
				return rt_error_system(errno, "cannot write in %s", copy->staging);
			done += written;
		}
		size -= chunk;
		download->have_bytes += chunk;
		download->copied_bytes += chunk;
		if (download->progress)
			download->progress(download);
	}
	file->complete = true;
	return close(rt_take_fd(&fd)) < 0
		       ? rt_error_system(errno, "cannot write in %s", copy->staging)
		       : NULL;
}

static struct rt_error *receive(struct copy *copy, struct file *file)
{
	RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
	struct rt_error *err =
		rt_client_receive(copy->download->client, RT__REQUEST__KIND_READ, &response);
	if (err && rt_error_code(err) == ENOENT && copy->download->running) {
		rt_error_free(err);
		copy->overtaken = true;
		return NULL;
	}
	RT_TRY(err);
	if (response->read->size != file->size - file->have)
		return rt_error_new("the daemon sends %s bytes of %s, where it listed %s",
				    rt_format_count(response->read->size).text, file->name,
				    rt_format_count(file->size - file->have).text);
	return append(copy, file, response->read->size);
}

/* From the last to the first, so that what expires meanwhile leaves no hole in a process. */
static struct rt_error *copy_files(struct copy *copy)
{
	struct file *files = copy->files.items;
	size_t unasked = copy->files.count;
	for (size_t i = copy->files.count; i-- > 0;) {
		for (; unasked && unasked + REQUESTS_AHEAD > i; unasked--) {
			if (!files[unasked - 1].complete)
				RT_TRY(ask_for(copy, &files[unasked - 1]));
		}
		if (!files[i].complete)
			RT_TRY(receive(copy, &files[i]));
	}
	return NULL;
}

static struct rt_error *publish(const struct copy *copy, const char *path, bool replace)
{
	if (copy->overtaken && !copy->files.items[copy->files.count - 1].complete)
		return rt_error_new("the trace %s was removed during the copy", copy->download->id);
	if (replace && access(path, F_OK) == 0)
		RT_TRY(rt_trace_directory_remove(path));
	int directory = copy->fd;
	RT_VECTOR_EACH (file, &copy->files) {
		if (!file->complete)
			unlinkat(directory, part_name(file).text, 0);
		else if (renameat(directory, part_name(file).text, directory, file->name) < 0)
			return rt_error_system(errno, "cannot write in %s", copy->staging);
	}
	if (rename(copy->staging, path) == 0)
		return NULL;
	struct rt_error *err = rt_error_system(errno, "cannot create '%s'", path);
	rt_remove_tree(copy->staging);
	return err;
}

static struct rt_error *open_staging(struct copy *copy)
{
	if (mkdir(copy->staging, 0700) < 0 && errno != EEXIST)
		return rt_error_advise(rt_error_system(errno, "cannot create %s", copy->staging),
				       "choose another place with -o");
	RT_CLEANUP(rt_close_fd)
	int fd = open(copy->staging, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return rt_error_system(errno, "cannot open %s", copy->staging);
	if (status.st_uid != geteuid() ||
	    (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK))
		return rt_error_new("another fetch is using %s; choose another place with -o",
				    copy->staging);
	copy->directory = fdopendir(fd);
	if (!copy->directory)
		return rt_error_no_memory();
	copy->fd = rt_take_fd(&fd);
	return NULL;
}

static struct rt_error *run_copy(struct copy *copy, const char *path, bool replace)
{
	for (int round = 0; round == 0 || (copy->overtaken && round < MAX_ROUNDS); round++) {
		copy->overtaken = false;
		RT_TRY(list_files(copy));
		if (!copy->directory)
			RT_TRY(open_staging(copy));
		RT_TRY(take_stock(copy));
		RT_TRY(copy_files(copy));
	}
	return publish(copy, path, replace);
}

struct rt_error *rt_download(struct rt_download *download, const char *path, bool replace)
{
	if (!rt_is_trace_id(download->id))
		return rt_error_new("there is no trace '%s'; an id is like " RT_EXAMPLE_ID
				    ", and 'ringtrace ls' lists them",
				    download->id);
	if (!replace && faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return rt_error_new(
			"'%s' already exists; choose another place with -o, or replace a "
			"trace with --force",
			path);
	RT_CLEANUP(rt_free) char *parent = strdup(path);
	RT_CLEANUP(rt_free) uint8_t *chunk = malloc(CHUNK_BYTES);
	char *name;
	if (!parent || !chunk ||
	    asprintf(&name, "%s/.%s" PART_SUFFIX, dirname(parent), download->id) < 0)
		return rt_error_no_memory();
	RT_CLEANUP(rt_free) char *staging = name;

	struct copy copy = {.download = download, .staging = staging, .chunk = chunk};
	struct rt_error *err = run_copy(&copy, path, replace);
	if (err && copy.directory && !download->have_bytes)
		rt_remove_tree(staging);
	closedir_at(&copy.directory);
	rt_vector_free(&copy.files);
	return err;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	remove(path);
	return 0;
}

void rt_remove_tree(const char *path)
{
	nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
