#include "serve/wire/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "trace/format.h"

bool rt_is_trace_id(const char *text)
{
	for (const char *example = RT_EXAMPLE_ID; *example; example++, text++) {
		if (*example == '-' ? *text != '-' : !isdigit((unsigned char)*text))
			return false;
	}
	return !*text;
}

bool rt_is_trace_file_name(const char *name)
{
	size_t length = strspn(name, "0123456789.abcdefghijklmnopqrstuvwxyz");
	return !name[length] && length < RT_FILE_NAME_BYTES &&
	       (strcmp(name, RT_RECORDING_FILE) == 0 ||
		fnmatch("[0-9]*" RT_SEGMENT_SUFFIX, name, 0) == 0);
}
