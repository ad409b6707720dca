#include "collect/functions/module_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "proto/handshake.h"

/* A child of fork sends no files: it counts on these, if its parent has gone. */
enum {
	MOST_UNHELD_FILES = 32
};

void rt_module_files_init(struct rt_module_files *cache, const struct rt_debug_opener *debug_opener)
{
	*cache = (struct rt_module_files){.lock = PTHREAD_MUTEX_INITIALIZER,
					  .debug_opener = debug_opener};
	TAILQ_INIT(&cache->files);
}

static void close_file(struct rt_module_file *file)
{
	rt_image_close(file->image);
	rt_image_close(file->source_image);
	rt_vector_free(&file->valued_code);
	rt_close_fd(&file->fd);
	free(file->path);
	free(file);
}

void rt_module_files_destroy(struct rt_module_files *cache)
{
	for (struct rt_module_file *file = TAILQ_FIRST(&cache->files), *next; file; file = next) {
		next = TAILQ_NEXT(file, link);
		close_file(file);
	}
	TAILQ_INIT(&cache->files);
}

static bool same_file(const struct rt_file_identity *a, const struct rt_file_identity *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

/* Files that could not be had have no identity, and are told apart by `path`. */
static struct rt_module_file *find(struct rt_module_files *cache,
				   const struct rt_file_identity *identity, const char *path)
{
	RT_LOCK(&cache->lock);
	for (struct rt_module_file *file = TAILQ_FIRST(&cache->files); file;
	     file = TAILQ_NEXT(file, link)) {
		if (same_file(&file->identity, identity) &&
		    (identity->inode || (path && strcmp(file->path, path) == 0))) {
			cache->unheld -= file->holders++ == 0;
			return file;
		}
	}
	return NULL;
}

struct rt_module_file *rt_module_files_find(struct rt_module_files *cache,
					    const struct rt_file_identity *identity)
{
	return find(cache, identity, NULL);
}

static struct rt_error *insert(struct rt_module_files *cache,
			       const struct rt_file_identity *identity, const char *path, int fd,
			       struct rt_module_file **out)
{
	RT_CLEANUP(rt_free) struct rt_module_file *file = malloc(sizeof(*file));
	RT_CLEANUP(rt_free) char *path_copy = strdup(path);
	if (!file || !path_copy)
		return rt_error_no_memory();
	*file = (struct rt_module_file){
		.path = RT_TAKE(path_copy),
		.fd = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.cache = cache,
		.identity = *identity,
		.holders = 1,
	};
	/* A file that is no ELF file has no image, which is reported when a function needs it. */
	if (file->fd >= 0)
		rt_error_free(rt_image_borrow(file->fd, path, cache->debug_opener, &file->image));
	if (file->image)
		rt_error_free(
			rt_image_borrow(file->fd, path, cache->debug_opener, &file->source_image));

	RT_LOCK(&cache->lock);
	TAILQ_INSERT_TAIL(&cache->files, file, link);
	*out = RT_TAKE(file);
	return NULL;
}

static void read_path(int fd, char target[static PATH_MAX])
{
	static const char deleted[] = " (deleted)";
	char proc_path[32];
	snprintf(proc_path, sizeof(proc_path), "/proc/self/fd/%d", fd);
	ssize_t length = readlink(proc_path, target, PATH_MAX - 1);
	target[length > 0 ? length : 0] = '\0';
	ssize_t mark = length - (ssize_t)strlen(deleted);
	if (mark > 0 && strcmp(target + mark, deleted) == 0)
		target[mark] = '\0';
}

struct rt_error *rt_module_files_add(struct rt_module_files *cache, int fd,
				     struct rt_module_file **out)
{
	struct stat status;
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return rt_error_new("a module that it sent is not a regular file");
	struct rt_file_identity identity = rt_file_identity_of(&status);
	*out = rt_module_files_find(cache, &identity);
	if (*out)
		return NULL;
	char path[PATH_MAX];
	read_path(fd, path);
	return insert(cache, &identity, path, fd, out);
}

struct rt_error *rt_module_files_seek(struct rt_module_files *cache,
				      const struct rt_file_identity *identity, const char *path,
				      struct rt_module_file **out)
{
	struct stat status;
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
		struct rt_file_identity found = rt_file_identity_of(&status);
		RT_CLEANUP(rt_close_fd)
		int fd = same_file(&found, identity) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
						     : -1;
		if (fd >= 0)
			return rt_module_files_add(cache, fd, out);
	}
	const struct rt_file_identity none = {0};
	*out = find(cache, &none, path);
	return *out ? NULL : insert(cache, &none, path, -1, out);
}

struct rt_module_file *rt_module_file_hold(struct rt_module_file *file)
{
	if (file) {
		RT_LOCK(&file->cache->lock);
		file->holders++;
	}
	return file;
}

void rt_module_file_release(struct rt_module_file *file)
{
	if (!file)
		return;
	struct rt_module_files *cache = file->cache;
	RT_LOCK(&cache->lock);
	if (--file->holders)
		return;
	TAILQ_REMOVE(&cache->files, file, link);
	TAILQ_INSERT_TAIL(&cache->files, file, link);
	if (++cache->unheld <= MOST_UNHELD_FILES)
		return;
	struct rt_module_file *oldest = TAILQ_FIRST(&cache->files);
	while (oldest->holders)
		oldest = TAILQ_NEXT(oldest, link);
	TAILQ_REMOVE(&cache->files, oldest, link);
	cache->unheld--;
	close_file(oldest);
}
