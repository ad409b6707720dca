/* What the commands that ask ringtraced share. */
#pragma once

#include "base/json_writer.h"
#include "cli/command.h"
#include "serve/wire/download.h"
#include "serve/wire/framing.h"

/* The first member of such a command's settings. */
struct rt_stored_settings {
	const char *host;
	bool json;
};

/* Its one field is a `const char *`. */
extern const struct rt_option rt_host_options[];
extern const struct rt_option rt_stored_json_options[];

#define RT_STORED_GROUPS(...)                                                                   \
	(const struct rt_option_group[])                                                        \
	{                                                                                       \
		{"Options", rt_host_options, 0}, {NULL, rt_stored_json_options, 0}, __VA_ARGS__ \
	}

/* The fields of a stored trace. */
void rt_json_stored_trace(struct rt_json *json, const Rt__StoredTrace *trace);

/* Prints a name that came from the daemon, then spaces up to `width`, and one at least. */
void rt_print_padded(const char *text, int width);

/* Connects and downloads, with progress if stderr is a terminal. Set only the download's `id`. */
RT_MUST_CHECK struct rt_error *rt_fetch(const char *host, struct rt_download *download,
					const char *path, bool replace);
