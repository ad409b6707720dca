#include "cli/messages.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/text.h"

static void print_line(const char *subject, const char *text, FILE *out)
{
	fputs("ringtrace: ", out);
	if (subject)
		fprintf(out, "%s: ", subject);
	rt_write_text(out, text);
	fputc('\n', out);
}

__attribute__((format(printf, 2, 0))) static void print_note(const char *subject,
							     const char *format, va_list arguments)
{
	char *formatted;
	int length = vasprintf(&formatted, format, arguments);
	RT_CLEANUP(rt_free) char *text = length < 0 ? NULL : formatted;

	/* Gathered first, so that a traced program's output cannot split the line. */
	RT_CLEANUP(rt_free) char *line = NULL;
	size_t size;
	FILE *gathered = text ? open_memstream(&line, &size) : NULL;
	if (gathered)
		print_line(subject, text, gathered);
	if (gathered && fclose(gathered) == 0)
		fwrite(line, 1, size, stderr);
	else
		print_line(NULL, rt_error_message(rt_error_no_memory()), stderr);
}

void rt_print_note_on(const char *subject, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	print_note(subject, format, arguments);
	va_end(arguments);
}

void rt_print_note(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	print_note(NULL, format, arguments);
	va_end(arguments);
}

void rt_print_error(struct rt_error *err)
{
	rt_print_note("%s", rt_error_message(err));
	rt_error_free(err);
}
