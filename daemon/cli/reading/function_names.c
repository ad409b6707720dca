#include "cli/reading/function_names.h"

#include <string.h>

#include "base/text.h"

enum {
	LONG_NAME = 100,
	LONG_ARGUMENTS = 24,
};

/* The '>' that closes the '<' at `open`, or NULL, as after "operator<". */
static const char *find_closing(const char *open)
{
	size_t depth = 0;
	for (const char *at = open; (at = strpbrk(at, "<>")); at++) {
		depth += *at == '<' ? 1 : -1;
		if (!depth)
			return at;
	}
	return NULL;
}

static void write_shortened(FILE *out, const char *name)
{
	RT_CLEANUP(rt_free) char *copy = strlen(name) > LONG_NAME ? strdup(name) : NULL;
	char *end = copy;
	for (const char *open, *close;
	     copy && (open = strchr(name, '<')) && (close = find_closing(open)); name = close) {
		bool is_long = close - open > LONG_ARGUMENTS;
		end = mempcpy(end, name, (size_t)((is_long ? open : close) - name));
		end = stpcpy(end, is_long ? "<..." : "");
	}
	if (end != copy)
		rt_write_text(out, copy);
	rt_write_text(out, name);
}

static void write_function(FILE *out, const struct rt_trace *trace, uint32_t function,
			   void (*write_name)(FILE *out, const char *name))
{
	const struct rt_trace_function *named = &trace->functions.items[function];
	write_name(out, named->has_namesakes && *named->signature ? named->signature : named->name);
	/* An await is in no module, and its name already has its line. */
	if (!named->has_namesakes || !*trace->modules.items[named->module].name)
		return;
	fputs("  (", out);
	rt_write_text(out, trace->modules.items[named->module].name);
	if (*named->file) {
		fputs(", ", out);
		rt_write_text(out, basename(named->file));
		fprintf(out, ":%u", named->line);
	}
	fputc(')', out);
}

void rt_write_function(FILE *out, const struct rt_trace *trace, uint32_t function)
{
	write_function(out, trace, function, rt_write_text);
}

void rt_write_short_function(FILE *out, const struct rt_trace *trace, uint32_t function)
{
	write_function(out, trace, function, write_shortened);
}
