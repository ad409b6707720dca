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
