#include "trace/write/new_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "trace/format.h"

/* By its name and its first bytes, of which a trace that was cut may have only some. */
static bool is_trace_file(int directory, const char *name)
{
	if (strcmp(name, RT_RECORDING_FILE) != 0 &&
	    fnmatch("[0-9]*" RT_SEGMENT_SUFFIX, name, 0) != 0)
		return false;
	RT_CLEANUP(rt_close_fd)
	int fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	char magic[sizeof(RT_TRACE_MAGIC) - 1];
	ssize_t size = read(fd, magic, sizeof(magic));
	return size >= 0 && memcmp(magic, RT_TRACE_MAGIC, size) == 0;
}

static const char *next_name(DIR *listing)
{
	const struct dirent *entry;
	do {
		entry = readdir(listing);
	} while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
	return entry ? entry->d_name : NULL;
}

static struct rt_error *empty_trace(const char *path)
{
	RT_CLEANUP(closedir_at) DIR *listing = opendir(path);
	if (!listing)
		return rt_error_advise(rt_error_system(errno, "cannot replace '%s'", path),
				       "only a trace is replaced: choose another place with -o");
	int directory = dirfd(listing);
	if (directory < 0)
		return rt_error_system(errno, "cannot replace '%s'", path);
	for (const char *name; (name = next_name(listing));) {
		if (!is_trace_file(directory, name))
			return rt_error_new(
				"'%s' is not a trace, as it holds '%s'; only a trace is "
				"replaced: choose another place with -o",
				path, name);
	}
	rewinddir(listing);
	for (const char *name; (name = next_name(listing));) {
		if (unlinkat(directory, name, 0) < 0)
			return rt_error_system(errno, "cannot remove '%s/%s'", path, name);
	}
	return NULL;
}

struct rt_error *rt_trace_directory_create(const char *path, bool replace, int *out)
{
	if (mkdir(path, 0700) < 0) {
		int code = errno;
		struct rt_error *err = rt_error_system(code, "cannot create '%s'", path);
		if (code != EEXIST)
			return rt_error_advise(err, "choose another place with -o");
		if (!replace)
			return rt_error_advise(err, "it already exists: choose another place with "
						    "-o, or replace a trace with --force");
		rt_error_free(err);
		RT_TRY(empty_trace(path));
	}
	*out = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *out < 0 ? rt_error_system(errno, "cannot open '%s'", path) : NULL;
}

struct rt_error *rt_trace_directory_remove(const char *path)
{
	RT_TRY(empty_trace(path));
	return rmdir(path) < 0 ? rt_error_system(errno, "cannot remove '%s'", path) : NULL;
}

static int create_file(int directory, const char *name)
{
	int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd < 0 ? -errno : fd;
}

int rt_trace_create_recording_file(int directory)
{
	return create_file(directory, RT_RECORDING_FILE);
}

struct segment_name {
	char text[64];
};

static struct segment_name segment_name(uint64_t process_id, uint32_t segment)
{
	struct segment_name name;
	snprintf(name.text, sizeof(name.text), "%" PRIu64 ".%" PRIu32 RT_SEGMENT_SUFFIX, process_id,
		 segment);
	return name;
}

void rt_trace_remove_segment_file(int directory, uint64_t process_id, uint32_t segment)
{
	unlinkat(directory, segment_name(process_id, segment).text, 0);
}

int rt_trace_create_segment_file(int directory, uint64_t process_id, uint32_t segment)
{
	return create_file(directory, segment_name(process_id, segment).text);
}
