#include "support/files.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/text.h"

static char *scratch;
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	remove(path);
	return 0;
}

static void remove_scratch(void)
{
	/* A child that the test forked runs this too. */
	if (getpid() == scratch_owner)
		nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *rt_test_scratch(void)
{
	if (!scratch) {
		scratch = rt_test_format("%s/ringtrace-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
		cr_assert(mkdtemp(scratch), "cannot make %s: %s", scratch, strerror(errno));
		scratch_owner = getpid();
		atexit(remove_scratch);
	}
	return scratch;
}

char *rt_test_path(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *name = rt_test_vformat(format, arguments);
	va_end(arguments);
	return rt_test_format("%s/%s", rt_test_scratch(), name);
}

char *rt_test_read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "re");
	cr_assert(file, "cannot open %s: %s", path, strerror(errno));
	char *bytes, chunk[65536];
	size_t length;
	FILE *copy = open_memstream(&bytes, &length);
	while (!feof(file) && !ferror(file))
		fwrite(chunk, 1, fread(chunk, 1, sizeof(chunk), file), copy);
	cr_assert(!ferror(file), "cannot read %s", path);
	fclose(file);
	fclose(copy);
	if (size)
		*size = length;
	return rt_test_keep(bytes);
}

void rt_test_write_file(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "we");
	cr_assert(file, "cannot create %s: %s", path, strerror(errno));
	size_t written = fwrite(bytes, 1, size, file);
	cr_assert(fclose(file) == 0 && written == size, "cannot write %s", path);
}

void rt_test_write_text(const char *path, const char *text)
{
	rt_test_write_file(path, text, strlen(text));
}
