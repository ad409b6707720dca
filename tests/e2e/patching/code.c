#include "e2e/patching/code.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *rt_hookless(const char *source, const char *const *flags)
{
	return rt_compile(&rt_hookless_toolchain, source, flags);
}

/* A second file follows, so that the last function too has padding to jump from. */
const char *rt_hookless_plugin(const char *name)
{
	const char *built =
		rt_hookless("plugin.c", RT_ARGV("-shared", "-fPIC", "-O0", "-falign-functions=32",
						rt_source_path("c_frame.c"),
						rt_test_format("-DNAME=%s", name)));
	return rt_copy_binary(built, rt_test_format("lib%s.so", name));
}

static size_t count_differences(int memory, off_t address, const char *path, off_t offset,
				size_t size)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);
	char *mapped = malloc(size), *stored = calloc(1, size);
	cr_assert(pread(memory, mapped, size, address) == (ssize_t)size &&
			  pread(file, stored, size, offset) > 0,
		  "%s", path);
	size_t differences = 0;
	for (size_t i = memcmp(mapped, stored, size) ? 0 : size; i < size; i++)
		differences += mapped[i] != stored[i];
	free(mapped);
	free(stored);
	close(file);
	return differences;
}

size_t rt_changed_code_bytes(pid_t pid)
{
	int memory = open(rt_test_format("/proc/%d/mem", pid), O_RDONLY | O_CLOEXEC);
	size_t differences = 0, files = 0;
	char *lines = (char *)rt_maps(pid);
	for (char *line; (line = strsep(&lines, "\n"));) {
		const char *path = strchr(line, '/'), *rights = strstr(line, " r-xp ");
		if (!path || !rights || strstr(path, "(deleted)"))
			continue;
		off_t start = strtoll(line, &line, 16), end = strtoll(line + 1, NULL, 16);
		differences += count_differences(memory, start, path,
						 strtoll(rights + strlen(" r-xp "), NULL, 16),
						 end - start);
		files++;
	}
	close(memory);
	cr_assert_gt(files, 2);
	return differences;
}

static bool is_among(const char *name, const char *const *names)
{
	while (names && *names && strcmp(*names, name) != 0)
		names++;
	return names && *names;
}

const char *rt_all_counts(const char *trace, const char *const *except)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	RT_JSON_EACH (row, rt_ask("report", trace, NULL), "functions") {
		const char *name = rt_test_json_string(row, "name");
		if (!is_among(name, except) && !strstr(name, " [tail call"))
			fprintf(out, "%s %ld\n", name, rt_test_json_int(row, "calls"));
	}
	fclose(out);
	return rt_test_sort_lines(rt_test_keep(text));
}
