#include "cli/messages.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/text.h"

static void print_line(const char *text, FILE *out)
{
	fputs("ringtrace: ", out);
	rt_write_text(out, text);
	fputc('\n', out);
}

void rt_print_note(const char *format, ...)
{
	char *formatted;
	va_list arguments;
	va_start(arguments, format);
	int length = vasprintf(&formatted, format, arguments);
	va_end(arguments);
	RT_CLEANUP(rt_free) char *text = length < 0 ? NULL : formatted;

	/* Gathered first, so that a traced program's output cannot split the line. */
	RT_CLEANUP(rt_free) char *line = NULL;
	size_t size;
	FILE *gathered = text ? open_memstream(&line, &size) : NULL;
	if (gathered)
		print_line(text, gathered);
	if (gathered && fclose(gathered) == 0)
		fwrite(line, 1, size, stderr);
	else
		print_line(rt_error_message(rt_error_no_memory()), stderr);
}

void rt_print_error(struct rt_error *err)
{
	rt_print_note("%s", rt_error_message(err));
	rt_error_free(err);
}
