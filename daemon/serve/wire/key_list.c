#include "serve/wire/key_list.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/hex.h"
#include "serve/wire/typed_lines.h"

struct rt_key_text rt_key_format(const struct rt_key *key)
{
	struct rt_key_text out;
	rt_hex_write(key->bytes, RT_KEY_BYTES, out.text);
	return out;
}

struct rt_error *rt_key_parse(const char *text, struct rt_key *key)
{
	size_t size;
	if (!rt_hex_read(text, key->bytes, RT_KEY_BYTES, &size) || size != RT_KEY_BYTES)
		return rt_error_new("'%.80s' is not a key, which is 64 hexadecimal digits", text);
	return NULL;
}

static struct rt_error *on_line(void *context, char *line, unsigned number)
{
	rt_key_list *list = context;
	char *rest;
	const char *name = strtok_r(line, " \t", &rest);
	const char *key = strtok_r(NULL, " \t", &rest);
	if (!key || strtok_r(NULL, " \t", &rest))
		return rt_error_new("the line is not NAME KEY; a remark goes after a '#'");
	struct rt_listed_key listed = {.line = number};
	RT_TRY(rt_key_parse(key, &listed.key));
	RT_TRY(RT_VECTOR_RESERVE(list, list->count + 1));
	listed.name = strdup(name);
	if (!listed.name)
		return rt_error_no_memory();
	list->items[list->count++] = listed;
	return NULL;
}

struct rt_error *rt_key_list_read(const char *path, rt_key_list *list)
{
	if (access(path, F_OK) < 0 && errno == ENOENT)
		return NULL;
	return rt_read_typed_lines(path, on_line, list);
}

void rt_key_list_free(rt_key_list *list)
{
	RT_VECTOR_EACH (listed, list)
		free(listed->name);
	rt_vector_free(list);
}

struct rt_error *rt_key_list_append(const char *path, const char *name, const struct rt_key *key)
{
	/* Whatever the umask of whoever enrols, the daemon must be able to read a new list. */
	mode_t mask = umask(022);
	RT_CLEANUP(rt_close_fd)
	int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
	umask(mask);
	if (fd < 0)
		return rt_error_system(errno, "cannot write %s", path);
	char last;
	bool unended = pread(fd, &last, 1, lseek(fd, 0, SEEK_END) - 1) == 1 && last != '\n';
	if (dprintf(fd, "%s%s %s\n", unended ? "\n" : "", name, rt_key_format(key).text) < 0)
		return rt_error_system(errno, "cannot write %s", path);
	return NULL;
}
