#include "serve/log.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

void rt_log(int priority, const char *format, ...)
{
	char text[PIPE_BUF / 4 - 4];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	/* One write, so that the lines of the daemon and its collectors do not mix. */
	char line[PIPE_BUF];
	FILE *out = fmemopen(line, sizeof(line), "w");
	if (!out)
		return;
	/* Only the journal reads priorities. A desktop's terminal may inherit its variable. */
	struct stat stream;
	if (getenv("JOURNAL_STREAM") && fstat(STDERR_FILENO, &stream) == 0 &&
	    !S_ISCHR(stream.st_mode))
		fprintf(out, "<%d>", priority);
	else if (priority <= LOG_WARNING)
		fputs(priority == LOG_WARNING ? "warning: " : "error: ", out);
	rt_write_text(out, text);
	fputc('\n', out);
	long size = ftell(out);
	fclose(out);
	if (size > 0)
		fwrite(line, 1, size, stderr);
}

void rt_log_error(int priority, struct rt_error *err)
{
	if (err)
		rt_log(priority, "%s", rt_error_message(err));
	rt_error_free(err);
}
