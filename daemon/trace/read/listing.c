#include "trace/read/listing.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "trace/read/frame_reader.h"

/* A summary's file lasts at least a second. */
enum {
	MOST_SUCCESSORS = 100
};

void rt_paths_free(rt_paths *paths)
{
	RT_VECTOR_EACH (path, paths)
		free(*path);
	rt_vector_free(paths);
}

RT_PRINTF(2) static struct rt_error *add_path(rt_paths *paths, const char *format, ...);

static struct rt_error *add_path(rt_paths *paths, const char *format, ...)
{
	RT_TRY(RT_VECTOR_RESERVE(paths, paths->count + 1));
	va_list arguments;
	va_start(arguments, format);
	int length = vasprintf(&paths->items[paths->count], format, arguments);
	va_end(arguments);
	if (length < 0)
		return rt_error_no_memory();
	paths->count++;
	return NULL;
}

static int compare_paths(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

struct rt_error *rt_list_trace_files(const char *path, rt_paths *files)
{
	RT_CLEANUP(closedir_at) DIR *directory = opendir(path);
	if (!directory && errno == ENOTDIR)
		return add_path(files, "%s", path);
	if (!directory)
		return rt_error_advise(rt_error_system(errno, "cannot open the trace %s", path),
				       "give a directory that 'ringtrace record' made");

	const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
	for (const struct dirent *entry; (errno = 0, entry = readdir(directory));) {
		if (strcmp(entry->d_name, RT_RECORDING_FILE) == 0 ||
		    fnmatch("*" RT_SEGMENT_SUFFIX, entry->d_name, FNM_PERIOD) == 0)
			RT_TRY(add_path(files, "%s%s%s", path, slash, entry->d_name));
	}
	if (errno)
		return rt_error_system(errno, "cannot list %s", path);
	if (files->count)
		qsort((void *)files->items, files->count, sizeof(*files->items), compare_paths);
	return NULL;
}

struct rt_error *rt_refresh_trace_file(rt_paths *files, size_t index, bool *is_needed)
{
	char **path = &files->items[index];
	*is_needed = true;
	if (access(*path, F_OK) == 0 || fnmatch("*.*" RT_SEGMENT_SUFFIX, basename(*path), 0) != 0)
		return NULL;
	const char *number = memrchr(*path, '.', strlen(*path) - strlen(RT_SEGMENT_SUFFIX));
	int stem = (int)(++number - *path);
	*is_needed = index + 1 == files->count || strncmp(path[0], path[1], stem) != 0;
	unsigned long segment = strtoul(number, NULL, 10);
	for (unsigned later = 1; *is_needed && later <= MOST_SUCCESSORS; later++) {
		char next[PATH_MAX];
		snprintf(next, sizeof(next), "%.*s%lu" RT_SEGMENT_SUFFIX, stem, *path,
			 segment + later);
		if (access(next, F_OK) != 0)
			continue;
		char *copy = strdup(next);
		if (!copy)
			return rt_error_no_memory();
		free(*path);
		*path = copy;
		break;
	}
	return NULL;
}

/* When the directory's recording was last written, or 0 if it is not a trace. */
static uint64_t written_at(const char *directory)
{
	char path[NAME_MAX + sizeof("/" RT_RECORDING_FILE)];
	snprintf(path, sizeof(path), "%s/" RT_RECORDING_FILE, directory);
	struct stat status;
	if (stat(path, &status) != 0)
		return 0;

	/* A trace that is unreadable, cut or too new counts: opening it will say what is wrong. */
	RT_CLEANUP(rt_frame_reader_close) struct rt_frame_reader reader = {0};
	struct rt_error *err = rt_frame_reader_open(&reader, path);
	if (!err)
		err = rt_read_file_header(&reader);
	bool foreign = err && rt_error_code(err) == RT_BYTES_FOREIGN;
	rt_error_free(err);
	if (foreign)
		return 0;
	return ((uint64_t)status.st_mtim.tv_sec * 1000000000) + (uint64_t)status.st_mtim.tv_nsec +
	       1;
}

struct rt_error *rt_find_newest_trace(char **path)
{
	RT_CLEANUP(closedir_at) DIR *directory = opendir(".");
	if (!directory)
		return rt_error_system(errno, "cannot list the current directory");

	char newest[NAME_MAX + 1] = "";
	uint64_t newest_time = 0;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		uint64_t time = strcmp(entry->d_name, "..") != 0 ? written_at(entry->d_name) : 0;
		if (time > newest_time ||
		    (time && time == newest_time && strverscmp(entry->d_name, newest) > 0)) {
			newest_time = time;
			snprintf(newest, sizeof(newest), "%s", entry->d_name);
		}
	}
	if (!newest_time)
		return rt_error_new("there is no trace in the current directory; name one, or make "
				    "one with 'ringtrace record -- COMMAND'");
	*path = strdup(newest);
	return *path ? NULL : rt_error_no_memory();
}
