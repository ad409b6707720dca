#include "base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"

static struct rt_error *cannot_write(const char *path)
{
	return rt_error_system(errno, "cannot write %s", path);
}

static struct rt_error *fill_and_close(FILE *out, const char *path, rt_file_filler *fill,
				       void *context)
{
	struct rt_error *err = fill(out, context);
	bool failed = ferror(out);
	if ((fclose(out) != 0 || failed) && !err)
		return cannot_write(path);
	return err;
}

/* A file with no name leaves nothing behind, however its writer dies. NFS has no such files. */
static int open_unnamed(const char *beside)
{
	RT_CLEANUP(rt_free) char *copy = strdup(beside);
	return copy ? open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
}

static struct rt_error *write_temporary(const char *temporary, const char *path,
					rt_file_filler *fill, void *context)
{
	RT_CLEANUP(rt_close_fd) int unnamed = open_unnamed(temporary);
	char link[32];
	snprintf(link, sizeof(link), "/proc/self/fd/%d", unnamed);
	FILE *out = fopen(link, "ae");
	bool is_unnamed = out;
	if (!is_unnamed)
		out = fopen(temporary, "wxe");
	if (!out)
		return cannot_write(path);
	RT_TRY(fill_and_close(out, path, fill, context));
	if (is_unnamed && linkat(AT_FDCWD, link, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) != 0)
		return cannot_write(path);
	return NULL;
}

struct rt_error *rt_write_whole_file(const char *path, rt_file_filler *fill, void *context)
{
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		FILE *out = fopen(path, "we");
		return out ? fill_and_close(out, path, fill, context) : cannot_write(path);
	}

	/* A symbolic link stays, and its target is replaced. */
	RT_CLEANUP(rt_free) char *resolved = realpath(path, NULL);
	const char *target = resolved ? resolved : path;
	char *name;
	if (asprintf(&name, "%s.%d.part", target, getpid()) < 0)
		return rt_error_no_memory();
	RT_CLEANUP(rt_free) char *temporary = name;

	struct rt_error *err = write_temporary(temporary, path, fill, context);
	if (!err && rename(temporary, target) != 0)
		err = cannot_write(path);
	if (err)
		unlink(temporary);
	return err;
}
