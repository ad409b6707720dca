#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"

struct rt_error {
	int code;
	const char *message;
};

static const struct rt_error no_memory = {ENOMEM, "out of memory"};

struct rt_error *rt_error_no_memory(void)
{
	return (struct rt_error *)&no_memory;
}

/* The message is `before`, the formatted text and `after`, with `separator` between them. */
__attribute__((format(printf, 5, 0))) static struct rt_error *
compose(int code, const char *before, const char *separator, const char *after, const char *format,
	va_list arguments)
{
	char *formatted;
	if (vasprintf(&formatted, format, arguments) < 0)
		return rt_error_no_memory();
	RT_CLEANUP(rt_free) char *text = formatted;

	size_t size = strlen(before) + strlen(separator) + strlen(text) + strlen(after) + 1;
	struct rt_error *err = malloc(sizeof(*err) + size);
	if (!err)
		return rt_error_no_memory();
	char *message = (char *)(err + 1);
	snprintf(message, size, "%s%s%s%s%s", before, *before ? separator : "", text,
		 *after ? separator : "", after);
	*err = (struct rt_error){code, message};
	return err;
}

struct rt_error *rt_error_new(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct rt_error *err = compose(0, "", "", "", format, arguments);
	va_end(arguments);
	return err;
}

struct rt_error *rt_error_system(int code, const char *format, ...)
{
	char buffer[128];
	const char *reason = strerror_r(code, buffer, sizeof(buffer));
	va_list arguments;
	va_start(arguments, format);
	struct rt_error *err = compose(code, "", ": ", reason, format, arguments);
	va_end(arguments);
	return err;
}

struct rt_error *rt_error_coded(int code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct rt_error *err = compose(code, "", "", "", format, arguments);
	va_end(arguments);
	return err;
}

struct rt_error *rt_error_wrap(struct rt_error *cause, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct rt_error *err = compose(cause->code, "", ": ", cause->message, format, arguments);
	va_end(arguments);
	rt_error_free(cause);
	return err;
}

struct rt_error *rt_error_advise(struct rt_error *cause, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct rt_error *err = compose(cause->code, cause->message, "; ", "", format, arguments);
	va_end(arguments);
	rt_error_free(cause);
	return err;
}

const char *rt_error_message(const struct rt_error *err)
{
	return err->message;
}

int rt_error_code(const struct rt_error *err)
{
	return err->code;
}

void rt_error_free(struct rt_error *err)
{
	if (err != &no_memory)
		free(err);
}
