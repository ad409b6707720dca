#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>

struct kept {
	struct kept *next;
	void *memory;
};

/* Memory that can be reached from here is no leak. */
static struct kept *all_kept;

void *rt_test_keep(void *memory)
{
	struct kept *kept = malloc(sizeof(*kept));
	if (!memory || !kept)
		abort();
	kept->memory = memory;
	kept->next = __atomic_exchange_n(&all_kept, kept, __ATOMIC_RELAXED);
	return memory;
}

char *rt_test_vformat(const char *format, va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		abort();
	return rt_test_keep(text);
}

char *rt_test_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = rt_test_vformat(format, arguments);
	va_end(arguments);
	return text;
}

static size_t list_length(const char *const *list)
{
	size_t length = 0;
	while (list && list[length])
		length++;
	return length;
}

const char *const *rt_test_join(const char *const *first, const char *const *second)
{
	size_t split = list_length(first), length = split + list_length(second);
	const char **joined = rt_test_keep(calloc(length + 1, sizeof(*joined)));
	for (size_t i = 0; i < length; i++)
		joined[i] = rt_test_format("%s", i < split ? first[i] : second[i - split]);
	return joined;
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *rt_test_sort_lines(const char *text)
{
	char *rest = rt_test_format("%s", text);
	char **lines = rt_test_keep(calloc(strlen(text) + 1, sizeof(*lines)));
	size_t count = 0;
	for (char *line; (line = strsep(&rest, "\n"));)
		if (*line)
			lines[count++] = line;
	qsort(lines, count, sizeof(*lines), compare_lines);
	char *sorted = rt_test_keep(calloc(strlen(text) + 2, 1)), *end = sorted;
	for (size_t i = 0; i < count; i++)
		end = stpcpy(stpcpy(end, lines[i]), "\n");
	return sorted;
}
