#include "base/whole_file.h"

#include <errno.h>
#include <stdbool.h>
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

	FILE *out = fopen(temporary, "wxe");
	if (!out)
		return cannot_write(path);
	struct rt_error *err = fill_and_close(out, path, fill, context);
	if (!err && rename(temporary, target) != 0)
		err = cannot_write(path);
	if (err)
		unlink(temporary);
	return err;
}
