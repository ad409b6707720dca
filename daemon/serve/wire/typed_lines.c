#include "serve/wire/typed_lines.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"

#define BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
	MAX_BYTES = 1 << 20
};

static char *trim(char *line)
{
	/* Files that were joined have one on later lines too. */
	while (strncmp(line, BOM, strlen(BOM)) == 0)
		line += strlen(BOM);
	while (isspace((unsigned char)*line))
		line++;
	char *end = line;
	while (*end && !(*end == '#' && (end == line || isspace((unsigned char)end[-1]))))
		end++;
	while (end > line && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	return line;
}

static struct rt_error *read_text(const char *path, char text[static MAX_BYTES + 1])
{
	FILE *file = fopen(path, "re");
	if (!file)
		return rt_error_system(errno, "cannot read %s", path);
	size_t size = fread(text, 1, MAX_BYTES + 1, file);
	int failure = ferror(file) ? errno : 0;
	fclose(file);
	if (failure)
		return rt_error_system(failure, "cannot read %s", path);
	if (size > MAX_BYTES)
		return rt_error_new("%s is larger than the limit of 1 MiB", path);
	if (memchr(text, 0, size))
		return rt_error_new("%s is UTF-16, or is not text; save it as UTF-8", path);
	text[size] = '\0';
	return NULL;
}

struct rt_error *rt_read_typed_lines(const char *path, rt_line_handler *handle, void *context)
{
	RT_CLEANUP(rt_free) char *text = calloc(MAX_BYTES + 1, 1);
	if (!text)
		return rt_error_no_memory();
	RT_TRY(read_text(path, text));
	unsigned number = 1;
	for (char *next = text; *next; number++) {
		char *line = next;
		char *end = line + strcspn(line, "\r\n");
		next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
		line = trim(line);
		if (strstr(line, NO_BREAK_SPACE))
			return rt_error_new("%s:%u: '%s' has a no-break space; type a plain one",
					    path, number, line);
		struct rt_error *err = *line ? handle(context, line, number) : NULL;
		if (err)
			return rt_error_wrap(err, "%s:%u", path, number);
	}
	return NULL;
}
