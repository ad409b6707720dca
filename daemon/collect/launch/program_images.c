#include "collect/launch/program_images.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "symbols/elf_file.h"

struct tour {
	rt_image_visitor *visit;
	void *context;
};

static struct rt_error *add_file(const struct tour *tour, const char *path, bool is_executable)
{
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct rt_image *image = NULL;
	if (fd >= 0)
		rt_error_free(rt_image_open(fd, path, &rt_debug_opener_direct, &image));
	struct rt_error *err =
		image ? tour->visit(tour->context, image, path, is_executable) : NULL;
	rt_image_close(image);
	return err;
}

/* With a NUL after it, for the caller to free; or NULL. */
static char *read_section(const char *path, const char *name, size_t *size)
{
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	RT_CLEANUP(rt_elf_file_close) struct rt_elf_file file = {0};
	if (fd >= 0)
		rt_error_free(rt_elf_file_open(fd, &file));
	GElf_Shdr section;
	if (!rt_elf_file_section_named(&file, name, &section) || section.sh_size > INT32_MAX)
		return NULL;
	*size = section.sh_size;
	RT_CLEANUP(rt_free) char *bytes = calloc(*size + 1, 1);
	return bytes && rt_elf_file_read(&file, section.sh_addr, bytes, *size) ? RT_TAKE(bytes)
									       : NULL;
}

/* Every host of .NET has the name of the library that finds the runtime among its strings. */
bool rt_program_is_plain_native(const char *path)
{
	static const char host_mark[] = "libhostfxr.so";
	size_t size;
	RT_CLEANUP(rt_free) char *strings = read_section(path, ".rodata", &size);
	return strings && !memmem(strings, size, host_mark, strlen(host_mark));
}

static struct rt_error *add_listed(const struct tour *tour, FILE *listing)
{
	RT_CLEANUP(rt_free) char *line = NULL;
	for (size_t room = 0; getline(&line, &room, listing) > 0;) {
		/* "NAME => PATH (ADDRESS)", or without the name if that is a path. */
		const char *arrow = strstr(line, " => ");
		const char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");
		char *address = strrchr(path, '(');
		if (!address || address == path)
			continue;
		address[-1] = '\0';
		RT_TRY(add_file(tour, path, false));
	}
	return NULL;
}

static struct rt_error *add_libraries(const struct tour *tour, const char *path)
{
	RT_CLEANUP(rt_free) char *loader = read_section(path, ".interp", &(size_t){0});
	char program[PATH_MAX];
	int ends[2];
	/* Only glibc's can list a program's libraries without running any. */
	if (!loader || strncmp(basename(loader), "ld-linux", strlen("ld-linux")) != 0 ||
	    !realpath(path, program) || pipe2(ends, O_CLOEXEC) < 0)
		return NULL;
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	pid_t child;
	int code = posix_spawn(&child, loader, &actions, NULL,
			       (char *[]){loader, "--list", program, NULL}, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	FILE *listing = fdopen(ends[0], "r");
	struct rt_error *err = listing ? add_listed(tour, listing) : rt_error_no_memory();
	listing ? fclose(listing) : close(ends[0]);
	if (!code)
		waitpid(child, NULL, 0);
	return err;
}

struct rt_error *rt_visit_program_images(const char *path, rt_image_visitor *visit, void *context)
{
	const struct tour tour = {visit, context};
	RT_TRY(add_file(&tour, path, true));
	return add_libraries(&tour, path);
}
