#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/hex.h"

enum {
	MAX_BUILD_ID = 64
};

/* The name comes from the traced program: open no device, and never wait for a FIFO. */
static int open_directly(void *context, const char *path)
{
	(void)context;
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

const struct rt_debug_opener rt_debug_opener_direct = {.open = open_directly};

struct search {
	const struct rt_debug_opener *opener;
	struct rt_build_id build_id;
	/* Decides when there is no build ID. */
	uint32_t crc;
	struct rt_elf_file found;
};

static uint32_t crc_of(int fd)
{
	uint8_t block[1 << 16];
	uLong crc = 0;
	ssize_t size;
	for (off_t at = 0; (size = pread(fd, block, sizeof(block), at)) > 0; at += size)
		crc = crc32(crc, block, size);
	return crc;
}

static bool matches(const struct search *search, const struct rt_elf_file *file)
{
	const struct rt_build_id *id = &search->build_id;
	if (!id->size)
		return crc_of(file->fd) == search->crc;
	return file->build_id.size == id->size &&
	       !memcmp(file->build_id.bytes, id->bytes, id->size);
}

static RT_PRINTF(2) void try_path(struct search *search, const char *format, ...)
{
	if (search->found.elf)
		return;
	char path[PATH_MAX];
	va_list arguments;
	va_start(arguments, format);
	int length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	RT_CLEANUP(rt_close_fd)
	int fd = length < PATH_MAX ? search->opener->open(search->opener->context, path) : -1;
	if (fd < 0)
		return;

	struct rt_elf_file *file = &search->found;
	rt_error_free(rt_elf_file_open(fd, file));
	/* A debuglink may have the name of the stripped file itself, whose build ID matches. */
	bool is_useful = rt_elf_file_has_symtab(file) || rt_elf_file_has_dwarf(file);
	if (!is_useful || !matches(search, file))
		rt_elf_file_close(file);
}

static void try_build_id(struct search *search)
{
	const struct rt_build_id *id = &search->build_id;
	if (!id->size || id->size > MAX_BUILD_ID)
		return;
	char hex[2 * MAX_BUILD_ID + 1];
	rt_hex_write(id->bytes, id->size, hex);
	try_path(search, RT_DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex, hex + 2);
}

struct rt_elf_file rt_debug_file_find(const struct rt_elf_file *file, const char *path,
				      const struct rt_debug_opener *opener)
{
	struct search search = {.opener = opener, .build_id = file->build_id};
	try_build_id(&search);

	const char *link = dwelf_elf_gnu_debuglink(file->elf, &search.crc);
	if (link) {
		const char *name = basename(path);
		int directory = (int)(name - path);
		if (strcmp(link, name) != 0)
			try_path(&search, "%.*s%s", directory, path, link);
		try_path(&search, "%.*s.debug/%s", directory, path, link);
		try_path(&search, RT_DEBUG_ROOT "/%.*s%s", directory, path, link);
	}
	return search.found;
}

struct rt_elf_file rt_debug_file_find_shared(Dwarf *dwarf, const struct rt_debug_opener *opener)
{
	const char *path;
	const void *id;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id);
	if (id_size <= 0)
		return (struct rt_elf_file){0};
	struct search search = {.opener = opener, .build_id = {id, id_size}};
	try_build_id(&search);
	try_path(&search, "%s", path);
	return search.found;
}
